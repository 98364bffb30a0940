package candidates

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

const (
	gitHeader = "diff --git "
	standIn   = ".git" // a name that no real file has
)

var (
	mailHeader      = lazy.Regexp(`^(?:From|commit) [0-9a-f]{40,64}\b`)
	extendedHeader  = lazy.Regexp(`^(?:(?:old|new|deleted file|new file) mode |(?:copy|rename) (?:from|to|old|new) |(?:dis)?similarity index |index )`)
	emptyBlobIndex  = lazy.Regexp(`^index 0+\.\.(?:e69de29|473a0f4)`)
	encodedMail     = lazy.Regexp(`(?i)^Content-Transfer-Encoding: *(?:quoted-printable|base64)`)
	submoduleLog    = lazy.Regexp(`^Submodule .* [0-9a-f]{7,}\.\.\.?[0-9a-f]{7,}`)
	newSubmoduleLog = lazy.Regexp(`^Submodule (.*) 0{7,}\.\.\.?[0-9a-f]{7,}`)
	onlyIn          = lazy.Regexp(`^Only in (.*?)/?: (.+)$`)
	// notCompared is what diff -r says in place of a file's content.
	notCompared = lazy.Regexp(`^(?:File .* while file |Symbolic links .* differ$)`)
	plainBinary = lazy.Regexp(`^Binary files (.*) and (.*) differ$`)
)

// startsFile reports whether a file's header begins at the first of lines.
func startsFile(lines []string) bool {
	return strings.HasPrefix(lines[0], gitHeader) || strings.HasPrefix(lines[0], "diff --cc ") || startsNames(lines)
}

func startsNames(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

// diffParser walks the lines of a diff, which keep their endings.
type diffParser struct {
	*Candidate
	lines     []string
	commit    commit
	inMessage bool            // of a commit, which may quote anything
	written   map[string]bool // by the patches of commit
}

func (c *Candidate) parseDiff(lines []string) {
	d := &diffParser{Candidate: c, lines: c.undoTransport(lines), written: map[string]bool{}}
	var last *filePatch
	for len(d.lines) > 0 && !c.full() {
		line := trimEnding(d.lines[0])
		switch {
		case strings.HasPrefix(line, "diff --cc ") || strings.HasPrefix(line, "@@@ -"):
			c.problem(c.count, "", Unsupported, "a combined diff of a merge has no single base to apply to")
			return
		case last == nil && encodedMail().MatchString(line):
			c.problem(c.count, "", Unsupported, "the mail's body is encoded; decode it with git mailinfo")
			return
		case startsFile(d.lines):
			from := d.lines
			d.inMessage = false
			if last = d.file(); last != nil && !c.repeats(last, from[:len(from)-len(d.lines)]) {
				d.add(last)
			}
		case strings.HasPrefix(line, "@@") && last != nil && len(last.hunks) > 0:
			d.hunks(last)
		case mailHeader().MatchString(line):
			d.endCommit()
			clear(c.sections)
			last, d.inMessage = nil, true
			d.take(1)
		default:
			d.skipProse(last != nil)
		}
	}
	d.endCommit()
}

// skipProse passes a line that is outside every file's section, unless it shows that an edit would be lost.
func (d *diffParser) skipProse(afterFile bool) {
	unfinished := !strings.HasSuffix(d.lines[0], "\n")
	line := trimEnding(d.take(1)[0])
	indentedFile := afterFile && indentOf(line) != "" && len(d.lines) > 0 &&
		startsNames([]string{strings.TrimSpace(line), strings.TrimSpace(d.lines[0])})
	hunkFollows := len(d.lines) > 0 && isHunkLine(d.lines[0])
	switch {
	case line == "" || len(d.Problems) > 0:
	case strings.HasPrefix(line, "@@") && hunkFollows, strings.HasPrefix(line, "+++ ") && d.startsWith("@@"):
		d.problem(d.nextIndex(), "", Malformed, "a hunk has no --- and +++ lines to name its file")
	case !d.inMessage && d.refuseForeign(line):
	case indentedFile:
		d.problem(d.nextIndex(), "", Malformed, "a file's diff is indented, unlike the others")
	case newSubmoduleLog().MatchString(line):
		d.last = append(d.last, stub{d.nextIndex(), newSubmoduleLog().FindStringSubmatch(line)[1:], repairGitlink, true})
	case submoduleLog().MatchString(line):
		d.problem(d.nextIndex(), "", Unsupported, "the diff moves a submodule to another commit")
	case plainBinary().MatchString(line):
		m := plainBinary().FindStringSubmatch(line)
		names := diffNames{old: m[1], new: m[2]}
		d.last = append(d.last, stub{d.nextIndex(), names.readings(), repairBinaryStub, isDevNull(m[1])})
	case onlyIn().MatchString(line):
		name := strings.Join(onlyIn().FindStringSubmatch(line)[1:], "/")
		name, _ = pastPrefix(name)
		d.last = append(d.last, stub{d.nextIndex(), []string{name}, repairIgnoredText, false})
	case notCompared().MatchString(line):
		d.repair(d.count, "", repairIgnoredText, "the diff has no content for: "+clip(line))
	case unfinished && (line == "@" || len(line) > 3 && strings.HasPrefix(gitHeader, line)), len(d.lines) == 0 && strings.HasPrefix(line, "--- a/"):
		d.problem(d.nextIndex(), "", Truncated, "the diff ends inside a header")
	case afterFile && isChange(line) && !proseLine().MatchString(line):
		d.ignored(fmt.Sprintf("the line %q outside every hunk", clip(line)))
	}
}

// undoTransport removes the CR that an editor or shell put on every line. The
// headers tell: a faithful diff of a CRLF file has CR only in its hunks.
func (c *Candidate) undoTransport(lines []string) []string {
	header := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, gitHeader) || strings.HasPrefix(line, "+++ ")
	})
	if header < 0 || !strings.HasSuffix(lines[header], "\r\n") {
		return lines
	}
	c.repair(0, "", repairLineEndings, "the diff was saved with CRLF endings")
	restored := make([]string, len(lines))
	for i, line := range lines {
		if restored[i] = trimEnding(line); strings.HasSuffix(line, "\n") {
			restored[i] += "\n"
		}
	}
	return restored
}

func (d *diffParser) add(p *filePatch) {
	if p.stub != "" {
		names := p.names
		if p.source != "" {
			names = []string{p.source}
		}
		d.last = append(d.last, stub{p.index, names, p.stub, p.operation == create})
		return
	}
	// One git diff never renames a file that it also edits, so these are diffs in sequence.
	if p.operation == rename && d.written[p.source] {
		d.endCommit()
	}
	d.commit = append(d.commit, p)
	if p.source == "" {
		d.written[p.names[0]] = true
	}
}

func (d *diffParser) endCommit() {
	if len(d.commit) > 0 {
		d.steps = append(d.steps, d.commit)
	}
	d.commit, d.written = nil, map[string]bool{}
}

// take removes the first n lines.
func (d *diffParser) take(n int) []string {
	taken := d.lines[:n]
	d.lines = d.lines[n:]
	return taken
}

func (d *diffParser) takeWhile(keep func(string) bool) []string {
	n := 0
	for n < len(d.lines) && keep(d.lines[n]) {
		n++
	}
	return d.take(n)
}

func (d *diffParser) startsWith(prefix string) bool {
	return len(d.lines) > 0 && strings.HasPrefix(d.lines[0], prefix)
}

// file reads one file's header and hunks. It returns nil after recording a problem.
func (d *diffParser) file() *filePatch {
	p := &filePatch{index: d.count, isDiff: true}
	var names diffNames
	var extended []string
	if d.startsWith(gitHeader) {
		names.readGitHeader(trimEnding(d.take(1)[0])[len(gitHeader):])
		extended = d.takeWhile(extendedHeader().MatchString)
	}
	binary := d.binaryPatch()
	named := startsNames(d.lines) && binary == nil && !names.precedesOtherFile(extended, d.lines)
	if named {
		pair := d.take(2)
		names.readPair(trimEnding(pair[0])[4:], trimEnding(pair[1])[4:])
	}
	p.names, p.operation = names.readings(), names.operation
	failure := p.readExtended(extended, binary)
	if failure == nil && binary == nil {
		d.hunks(p)
		failure = cmp.Or(p.checkPointer(), d.checkComplete(p, named, extended))
	}
	if d.count == p.index {
		d.nextIndex()
	}
	if failure != nil {
		d.problem(p.index, p.names[0], failure.status, "%s", failure.reason)
		return nil
	}
	return p
}

func (d *diffParser) binaryPatch() []string {
	if d.startsWith("Binary files ") {
		d.take(1)
		return []string{"Binary files differ\n"}
	}
	if !d.startsWith("GIT binary patch") {
		return nil
	}
	patch := slices.Clone(d.take(1))
	for d.startsWith("literal ") || d.startsWith("delta ") {
		for _, line := range d.takeWhile(func(line string) bool { return !isBlank(line) && !isFence(line) && !strings.HasPrefix(line, gitHeader) }) {
			patch = append(patch, trimEnding(line)+"\n")
		}
		patch = append(patch, "\n")
		d.takeWhile(isBlank)
	}
	return patch
}

// readExtended has go-gitdiff read git's mode, rename and binary lines. It is
// given stand-in names, since it assumes one level of prefix on real ones.
func (p *filePatch) readExtended(extended, binary []string) *fault {
	var text strings.Builder
	text.WriteString(gitHeader + "a/" + standIn + " b/" + standIn + "\n")
	for _, line := range extended {
		// Models make up index lines, and only a well-formed one says anything.
		if !strings.HasPrefix(line, "index ") || wellFormedIndex().MatchString(line) {
			text.WriteString(trimEnding(line) + "\n")
		}
	}
	text.WriteString(strings.Join(binary, ""))
	files, _, err := gitdiff.Parse(strings.NewReader(text.String()))
	if err != nil || len(files) != 1 {
		return faultf(Malformed, "the file's header or binary data is not usable: %v", err)
	}
	header := files[0]
	switch {
	case (header.IsRename || header.IsCopy) && (header.OldName == standIn || header.NewName == standIn):
		return faultf(Malformed, "a rename or copy needs both its from and its to line")
	case header.IsRename:
		p.operation, p.source, p.names = rename, header.OldName, []string{header.NewName}
	case header.IsCopy:
		p.operation, p.source, p.names = duplicate, header.OldName, []string{header.NewName}
	case header.IsNew:
		p.operation = create
	case header.IsDelete:
		p.operation = remove
	}
	const kindBits, symlink, submodule = 0o170000, 0o120000, 0o160000
	switch {
	case header.OldMode&kindBits == submodule || header.NewMode&kindBits == submodule:
		p.stub = repairGitlink
	case header.NewMode&kindBits == symlink:
		p.mode = fs.ModeSymlink
	case header.NewMode != 0:
		p.mode = regularMode(header.NewMode)
	}
	p.onSymlink = header.OldMode&kindBits == symlink
	p.oldID = header.OldOIDPrefix
	p.newID = header.NewOIDPrefix
	if header.IsBinary {
		p.binary = header
		if header.BinaryFragment == nil && p.operation != remove {
			p.stub = repairBinaryStub
		}
	}
	return nil
}

// checkPointer lets through only a new nested repository, and a submodule that is dirty at the same commit.
func (p *filePatch) checkPointer() *fault {
	if len(p.hunks) == 1 && len(p.hunks[0].lines) == 2 && p.operation == modify {
		// git gives such a submodule no mode line.
		was, is := p.hunks[0].lines[0].text, p.hunks[0].lines[1].text
		if strings.HasPrefix(was, "Subproject commit ") && is == was+"-dirty" {
			p.stub = repairGitlink
			return nil
		}
	}
	if p.stub == repairGitlink && p.operation != create {
		return faultf(Unsupported, "the diff moves a submodule to another commit")
	}
	return nil
}

var wellFormedIndex = lazy.Regexp(`^index [0-9a-f]+\.\.[0-9a-f]+(?: [0-7]{6})?\r?\n?$`)

// promisesHunks reports whether git's header lines say that the content changes.
func promisesHunks(extended []string) bool {
	return slices.ContainsFunc(extended, func(line string) bool {
		return strings.HasPrefix(line, "similarity index ") && !strings.Contains(line, "100%") ||
			strings.HasPrefix(line, "index ") && !emptyBlobIndex().MatchString(line)
	})
}

// checkComplete refuses a header that promises changed lines and has none.
func (d *diffParser) checkComplete(p *filePatch, named bool, extended []string) *fault {
	if d.count > p.index {
		allRead := len(p.hunks) == d.count-p.index
		if allRead && p.operation == modify && p.mode == 0 && !slices.ContainsFunc(p.hunks, placedHunk.changes) {
			return faultf(Malformed, "no line of the file's hunks starts with + or -")
		}
		return nil
	}
	cutInNames := d.startsWith("--- ") && !startsNames(d.lines)
	promised := named || cutInNames || p.operation == modify && p.mode == 0 || promisesHunks(extended)
	emptyFile := p.operation == create && slices.ContainsFunc(extended, emptyBlobIndex().MatchString)
	switch {
	case !promised || emptyFile || p.operation == remove:
		return nil
	case len(d.lines) <= 1:
		d.take(len(d.lines))
		return faultf(Truncated, "the diff ends before this file's first hunk")
	}
	return faultf(Malformed, "the file's header is followed by %q, not by a hunk", clip(trimEnding(d.lines[0])))
}
