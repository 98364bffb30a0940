// Package docs holds the manual, for `winnow guide`.
package docs

import "embed"

// Pages is the manual's Markdown files.
//
//go:embed *.md
var Pages embed.FS
