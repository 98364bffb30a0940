package testfiles_test

import "testing"

func TestOnlyRealImportsMakeAHelperProductCode(t *testing.T) {
	for extension, c := range map[string]struct{ line, before, after string }{
		".py":   {"from tests.kit import same", `"""`, `"""`},
		".js":   {`const kit = require("./tests/kit")`, "/*", "*/"},
		".ts":   {`export * from "./tests/kit"`, "const s = `", "`"},
		".c":    {`#include "tests/kit.c"`, "/*", "*/"},
		".java": {"import tests.kit;", "/*", "*/"},
		".kt":   {"import tests.kit", "/*", "*/"},
		".rb":   {`require_relative "tests/kit"`, "=begin", "=end"},
		".lua":  {`local kit = require("tests.kit")`, "--[[", "]]"},
	} {
		helper := "tests/kit" + extension
		for source, want := range map[string]bool{c.line: false, c.before + "\n" + c.line + "\n" + c.after: true} {
			if indexOf(map[string]string{"app" + extension: source + "\n", helper: ""}).IsTest(helper) != want {
				t.Errorf("beside %q, IsTest(%s) = %t", source, helper, !want)
			}
		}
	}
}
