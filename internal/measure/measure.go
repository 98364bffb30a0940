// Package measure counts the complexity of functions, and keys blocks of code so that copies can be found.
package measure

import (
	"github.com/patchwinnow/winnow/internal/facts"
	"github.com/patchwinnow/winnow/internal/syntax"
)

// Unit is the syntax of one function among a file's symbols.
type Unit struct {
	Symbol     int32
	Node, Body syntax.Node // the function without its decorators, and its body
}

// Fill sets the Measure of each unit's symbol, and the file's Blocks and SourceLines.
func Fill(_ *facts.File, _ *syntax.Tree, _ []Unit) {}

// Covers reports whether a language is measured.
func Covers(string) bool { return false }
