// Package facts is what one file says about itself. Facts depend on nothing but the
// file's text and language, so they can be kept by the hash of the text.
package facts

import "slices"

// File is the facts of one file. It never changes once made. Lines count from 1;
// offsets are bytes of the text as textio.Decode gives it.
type File struct {
	Language    string
	Lines       int32
	SourceLines int32  // those that carry code; 0 where the language is not measured
	Package     string // as a package clause declares it
	Constraint  string // a Go file's //go:build expression
	Traits      Traits
	Doc         Span

	Symbols    []Symbol // in source order, so parents come first
	Imports    []Import
	Exports    []Export
	Refs       []Ref
	Compounds  [][]Value // the parts of the values that are made of others
	Blocks     []Block
	Notes      []Note
	ErrorLines []int32 // where the parser gave up; the facts around them still hold
	Omitted    int32   // symbols left out for a limit

	// UnreadWords are the sorted words of the statements with errors, if each error stays within one statement of a function.
	UnreadWords []string

	Compiled *Compiled // nil unless a SCIP index of this text has been added
}

// GarbledLines are the ErrorLines, unless the errors left all declarations and all other statements as they are.
func (f *File) GarbledLines() []int32 {
	if len(f.UnreadWords) > 0 {
		return nil
	}
	return f.ErrorLines
}

// MayHide reports whether text that was not understood could declare the name.
func (f *File) MayHide(name string) bool {
	return len(f.GarbledLines()) > 0 || slices.Contains(f.UnreadWords, name)
}

// Span is a range of bytes. The zero Span means that there is none.
type Span struct{ Start, End int32 }

// In returns the span's part of source.
func (s Span) In(source []byte) []byte { return source[s.Start:s.End] }

// Top stands for a file's top level wherever the index of a symbol is expected.
const Top = -1

// Symbol is a declaration, a key of a data file or a heading. Local variables are not symbols.
type Symbol struct {
	Name      string
	Qualified string // with the names of what holds it: Class.method, Receiver.Method, a.b[].c, a heading's slug
	Kind      Kind
	Traits    Traits
	Parent    int32 // the symbol that holds it in the text, or Top

	Span                     Span  // with its decorators, without its doc comment
	Body                     Span  // what a skeleton leaves out
	Doc                      Span  // the docstring, or the comment block directly above
	StartLine, Line, EndLine int32 // Line is that of its name
	Signature                string

	// Owner is the type of a member that is declared outside it, as Go's methods are.
	Owner Value
	// Type is what a variable or field holds, what a function returns, or what an alias stands for.
	Type Value
	// Call is how a function, or a value of a type, is called: a Callable, or something that holds some.
	Call    Value
	Params  []Param // of a function, or those that a dataclass's own fields give its constructor
	Measure Measure
	Shape   *Shape // for keys and headings
}

// Param is one parameter of a function.
type Param struct {
	Name   string
	Traits Traits
}

// Measure describes a function's body. It is zero for other symbols, and where the language is not measured.
type Measure struct {
	Complexity  int32 // cyclomatic, from 1
	SourceLines int32
	Tokens      int32
	BodyKey     uint64 // equal for bodies that differ only in comments and layout
}

// Shape describes a key's value or a heading.
type Shape struct {
	Preview    string
	Children   int32
	Uniformity string // of a collection: uniform, mixed or unverified
	Level      int32  // of a heading
}

// Import is one name, or one whole module, that a file takes from elsewhere.
type Import struct {
	Module string // as written: ..pkg.mod, ./util, net/http, crate::a::b
	Name   string // the member taken: "" for the module itself, "*" for all of its names
	Alias  string // the name that it has in this file, or "" if it gets none
	Line   int32
	Within int32 // the symbol that holds it, or Top
	Traits Traits
	Form   string // how it is written: import, from, require, include, use, link, image
}

// Export is a name in an explicit list: Python's __all__, or JavaScript's exports.
type Export struct {
	Name  string // "default" for a default export
	Value Value  // what it stands for
	Line  int32
}

// GlobalUsing is the Export of a C# file that has global usings, by which the index finds such files.
const GlobalUsing = "global using"

// Ref is one use of a name that is not a local variable.
type Ref struct {
	Name         string
	Line, Column int32 // the column counts bytes from 0
	Within       int32 // the innermost symbol that holds it, or Top
	Role         Role
	Traits       Traits
	// From is, for a Member, the value that the name is selected from. For a bare
	// name it is the symbol or import that scopes bind it to, or zero if it is free.
	From Value
	// Args counts a call's positional arguments, and Keywords has the names of the others, joined by spaces.
	Args     int32
	Keywords string
}

// Role is what a reference does with its name.
type Role uint8

// The roles, which are also the types of the graph's edges.
const (
	Uses Role = iota
	Calls
	Extends
	Implements
	Imports
)

func (r Role) String() string {
	return [...]string{"uses", "calls", "extends", "implements", "imports"}[r]
}

// Value is as much as one file can tell about an expression. The graph works out the rest.
// The zero Value is one about which nothing is known.
type Value struct {
	Form     Form
	Position uint8 // of a Passed
	Depth    int8  // 1 for a collection of what the rest describes, as []T is; -1 for one of its elements
	Index    int32
}

// Form says how to read a Value's Index.
type Form uint8

// The forms of a Value.
const (
	Unknown    Form = iota
	OfSymbol        // the symbol itself
	OfImport        // what the import brings
	OfRef           // what the reference names
	ResultOf        // what calling the reference gives
	InstanceOf      // a value of the type that the reference names
	SelfIn          // a value of the type that the symbol is, or is a member of
	ClassIn         // that type itself: cls, Self
	SuperIn         // the bases of that type
	Builtin         // a value of a type that the language provides, such as a string

	// For these, Index is into File.Compounds.
	Callable // a function, whose parts are its result and then its parameters
	OneOf    // any of its parts
	Returned // what calling its one part gives
	Passed   // what its one part takes as the parameter at Position
	ListOf   // its first part, a library's container, which holds values like its second
	MapOf    // the same, except that a loop over it does not give them
	Iterated // what a loop over its one part gives
	Awaited  // what awaiting a call of its one part gives, in Python
	Entered  // what `with` gives for its one part
	Proof    // a truth value, which if true shows that what was tested is like its one part
	Narrowed // what its first part proves, if that is a Proof, or else its second
)

// IsCompound reports whether a value of this form is made of others.
func (f Form) IsCompound() bool { return f >= Callable }

// Block is a function, loop, branch or try, keyed so that copies with other names and literals are equal.
type Block struct {
	Key           uint64
	Line, EndLine int32
	Tokens        int32
	SourceLines   int32
}

// Note is a comment that a reader should see: TODO, FIXME, HACK, XXX, NOTE, WHY, a placeholder, or the citation of an ADR or RFC.
type Note struct {
	Tag  string
	Text string
	Line int32
}

// Traits is a set of yes-or-no facts.
type Traits uint32

// Has reports whether t holds any of the traits.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }

// The traits, by what may have them.
const (
	// Of symbols.
	Exported   Traits = 1 << iota // other files may use it, by the language's rule or convention; of an import: passed on to importers
	Decorated                     // by something that may change or register it
	Static                        // a member that takes no instance
	ClassBound                    // a member that takes its class, as a classmethod does
	Abstract                      // it has no body: a prototype, an overload's signature, an interface's method
	Overrides                     // marked as overriding, or part of a trait's implementation
	Accessor                      // a function that is read like a field
	Entry                         // the language's runtime or test runner calls it
	Partial                       // one part of a type or namespace that other declarations add to
	Async                         // calling it gives a promise, a coroutine or a generator, not its Type
	Assigned                      // a field that a method declares by assigning to it; outlines leave it out; of a file: it assigns its exports, as in CommonJS

	// Of symbols, imports and references.
	Conditional // under an if or a try, so it may not happen; of a reference: guarded against the name's absence
	TypeOnly    // gone at run time

	// Of imports.
	Deferred // inside a function, so not run when the file loads
	System   // #include <...>
	Rooted   // Python's `import a.b`, whose Alias stands for a

	// Of references.
	Member  // selected from a value: x.name
	Spread  // a call whose arguments cannot be counted
	Written // assigned to
	OfMacro // it can only name a macro
	Key     // a key of an object literal or a JSX attribute, whose From is the type that its place asks for
	Stored  // a value in an object literal

	// Of parameters.
	Optional // also of a Python import whose failure is provided for
	Rest
	KeywordRest
	KeywordOnly
	PositionalOnly

	// Of files and types.
	Dynamic   // it makes names at run time, so a name that is not found may still exist
	Generated // a tool wrote it, by its own word
)
