package testfiles

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/litter"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// baseQuestions bounds the stray files of one change that the base is searched for, at a pass over the tree each.
const baseQuestions = 32

// keepUsed gives another role to each scratch file that the base or the rest of the change uses, directly or not.
func (x *Index) keepUsed(change *candidates.Change, roles map[string]verdict.Role) {
	byWord := map[string][]candidates.File{}
	asked := 0
	for _, f := range change.Files {
		if roles[f.Path] != verdict.RoleScratch {
			continue
		}
		if mayBeMissing(f.Path) && asked < baseQuestions {
			if asked++; x.missed(f.Path) {
				roles[f.Path] = plainRole(f.Path)
				continue
			}
		}
		for _, word := range x.wordsFor(f.Path) {
			byWord[word] = append(byWord[word], f)
		}
	}
	having := func(role verdict.Role) []candidates.File {
		return slices.DeleteFunc(slices.Clone(change.Files), func(f candidates.File) bool { return roles[f.Path] != role })
	}
	if len(having(verdict.RoleCode)) == 0 {
		for _, f := range newModules(having(verdict.RoleScratch)) {
			roles[f.Path] = verdict.RoleCode
		}
	}
	for _, role := range []verdict.Role{verdict.RoleCode, verdict.RoleTest, verdict.RoleDocs} {
		for users := having(role); len(users) > 0 && len(byWord) > 0; users = users[1:] {
			for _, word := range references(users[0]) {
				for _, f := range byWord[word] {
					switch {
					case roles[f.Path] != verdict.RoleScratch || role == verdict.RoleDocs && isCode(f.Path):
						continue
					case role == verdict.RoleCode:
						roles[f.Path] = plainRole(f.Path)
					default:
						roles[f.Path] = role
					}
					users = append(users, f)
				}
				delete(byWord, word)
			}
		}
	}
}

var definition = lazy.Regexp(`(?m)^(?:async |pub |export )?(?:def|class|function|fn|const|module)\b|^(?:module\.)?exports\b`)

// newModules picks the work of a change that edits no code. Beside a reproduction, they are only its props.
func newModules(stray []candidates.File) (modules []candidates.File) {
	for _, f := range stray {
		top, _, _ := strings.Cut(f.Path, "/")
		if throwaway().MatchString(top) {
			return nil
		} else if isCode(f.Path) && mayBeMissing(f.Path) && !isScratchName(top) && !isScratchName(path.Base(f.Path)) &&
			!copySuffix().MatchString(f.Path) && definition().Match(f.New.Content) {
			modules = append(modules, f)
		}
	}
	return modules
}

// wordsFor lists what another file would call this one, or the new folder that it is in.
func (x *Index) wordsFor(name string) []string {
	words := []string{path.Base(name)}
	top, _, nested := strings.Cut(name, "/")
	switch {
	case litter.IsByproduct(name) || litter.IsLock(name):
		return words
	case nested && !x.Has(top) && (builtFolder().MatchString(top) || isScratchName(top)):
		return []string{top}
	case nested && !x.Has(top) && !throwaway().MatchString(words[0]):
		words = append(words, top)
	}
	if !strings.HasPrefix(words[0], moduleName(name)) {
		words = words[1:] // every package has an __init__.py
	}
	return append(words, moduleName(name))
}

var (
	// loading is a line that imports, or one name in a list of imports.
	loading = lazy.Regexp(`^\s*(?:from|use|pub|mod|source|\.) |\b(?:import|require|include|load)\w*\s*[^\s.,]|^\s*\w+,?\s*$`)
	// fileWord is a string without spaces, or a word with a dot or a slash.
	fileWord = lazy.Regexp("[\"'`][^\\s\"'`]+[\"'`]|[\\w./-]*(?:/|\\w\\.\\w)[\\w./-]*")
)

// references are the words that an edit adds, where they can mean a file.
func references(f candidates.File) (words []string) {
	if f.New == nil || strings.HasSuffix(f.Path, "ignore") {
		return nil
	}
	var before []byte
	if f.Old != nil {
		before = f.Old.Content
	}
	isSetting := !isCode(f.Path) && !IsDocumentation(f.Path)
	for line := range bytes.Lines(litter.AddedLines(before, f.New.Content)) {
		if !isSetting && !loading().Match(line) {
			line = bytes.Join(fileWord().FindAll(line, -1), []byte(" "))
		}
		words = slices.AppendSeq(words, litter.Words(line))
	}
	return words
}

// mayBeMissing spares the search for what no project waits for.
func mayBeMissing(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	base := path.Base(name)
	return !litter.IsByproduct(name) && !litter.IsLock(name) && !IsDocumentation(name) && !builtFolder().MatchString(top) &&
		!throwaway().MatchString(top) && !throwaway().MatchString(base) && path.Ext(name) != ".log"
}

// findMissed reports whether the base already uses a file that it lacks, so that adding it may be the fix.
func (x *Index) findMissed(target string) bool {
	word := path.Base(target)
	if isCode(target) {
		if x.sourceUses(target) {
			return true
		}
		word = target // a script is started by its path
	}
	top, _, nested := strings.Cut(target, "/")
	folder := regexp.MustCompile(`["'](?:\./)?` + regexp.QuoteMeta(top) + `["'/]`)
	return slices.ContainsFunc(x.listing().files, func(name string) bool {
		if IsDocumentation(name) || x.MayBeTest(name) || !isCode(name) && !setting().MatchString(path.Base(name)) {
			return false
		}
		text, _ := fs.ReadFile(x.tree, name) // an unreadable file uses nothing
		return nested && !x.Has(top) && bytes.Contains(text, []byte(top)) && folder.Match(text) ||
			bytes.Contains(text, []byte(word)) && slices.Contains(slices.Collect(litter.Words(text)), path.Base(target))
	})
}
