package navigate_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	pb "github.com/scip-code/scip/bindings/go/scip"
	"google.golang.org/protobuf/proto"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/navigate"
)

// Only a compiler knows that first(all) is a Cat: its type is a parameter's.
const pets = `
-- tsconfig.json --
{"compilerOptions": {"strict": true}}
-- package.json --
{"name": "pets", "version": "1.0.0"}
-- pets.ts --
export interface Pet { speak(): string }
export class Cat implements Pet { speak() { return "mew" } }
export class Dog { constructor(readonly size = 1) {} speak() { return "wow" } }
-- first.ts --
export function first<T>(all: T[]) { return all[0] }
-- main.ts --
import {Cat, Dog} from "./pets"
import {first} from "./first"
export function run() { return "é😀" + first([new Cat()]).speak() }
export const rex = new Dog()
-- main.test.ts --
import {run} from "./main"
declare function test(name: string, body: () => void): void
test("runs", () => { run() })
`

func sites(t *testing.T, repo *navigate.Repo, target string) string {
	t.Helper()
	var found []string
	for _, group := range must(repo.Refs(t.Context(), navigate.RefsRequest{Target: target}))(t).Groups {
		for _, site := range group.Sites {
			found = append(found, fmt.Sprintf("%s:%d %s", group.Path, site.Line, group.Tier))
		}
	}
	return strings.Join(found, ", ")
}

func wantSites(t *testing.T, repo *navigate.Repo, when, target, want string) {
	t.Helper()
	if got := sites(t, repo, target); got != want {
		t.Errorf("%s, %s is used at %q, want %q", when, target, got, want)
	}
}

func load(t *testing.T, repo *navigate.Repo, files ...string) navigate.Coverage {
	t.Helper()
	return *must(repo.Index(t.Context(), navigate.IndexRequest{SCIP: files}))(t).Receipt.References
}

func replaceIn(t *testing.T, dir, name, old, text string) {
	t.Helper()
	content := string(must(os.ReadFile(filepath.Join(dir, name)))(t))
	testkit.WriteFiles(t, dir, map[string]string{name: strings.Replace(content, old, text, 1)})
}

func TestACompilersBindingsHoldUntilTheirFilesChange(t *testing.T) {
	repo, dir := open(t, pets)
	wantSites(t, repo, "without an index", "Dog.speak", "main.ts:3 ambiguous")
	if got := load(t, repo, testkit.IndexTypeScript(t, dir)); got != (navigate.Coverage{Files: 4, Compiled: 4}) {
		t.Fatalf("the index covers %+v", got)
	}
	wantSites(t, repo, "with it", "Cat.speak", "main.ts:3 compiler")
	wantSites(t, repo, "with it", "Dog.speak", "")
	wantSites(t, repo, "with it", "Dog", "main.ts:1 compiler, main.ts:4 compiler")

	blast := must(repo.BlastRadius(t.Context(), navigate.BlastRadiusRequest{Target: "Cat.speak"}))(t)
	if d := blast.Dependents[0]; d.Name != "run" || d.Confidence != "confirmed" || d.Tier != "compiler" {
		t.Errorf("the nearest dependent is %+v", d)
	}
	if dead := must(repo.DeadCode(t.Context(), navigate.DeadCodeRequest{}))(t); dead.Receipt.References == nil {
		t.Error("dead code does not say what it rests on")
	}

	for _, name := range []string{"main.ts", "pets.ts", "first.ts"} { // the user, the definition, and what gives the receiver its type
		replaceIn(t, dir, name, "export", "/**/ export")
		wantSites(t, repo, "with "+name+" edited", "Dog.speak", "main.ts:3 ambiguous")
		if blast := must(repo.BlastRadius(t.Context(), navigate.BlastRadiusRequest{Target: "Cat.speak"}))(t); blast.Confirmed > 0 {
			t.Errorf("with %s edited, stored bindings still give %+v", name, blast.Dependents)
		}
		replaceIn(t, dir, name, "/**/ ", "")
		wantSites(t, repo, "with "+name+" restored", "Dog.speak", "")
	}

	replaceIn(t, dir, "pets.ts", "mew", "purr") // the index describes the base of this change
	tests := must(repo.AffectedTests(t.Context(), navigate.AffectedTestsRequest{Change: navigate.Change{Since: "HEAD"}}))(t).Tests
	if len(tests) != 1 || tests[0].Distance != 2 || tests[0].Tier != "compiler" {
		t.Errorf("the affected tests are %+v", tests)
	}
	if must(repo.Index(t.Context(), navigate.IndexRequest{Force: true}))(t).Receipt.References != nil {
		t.Error("a forced index keeps the SCIP index")
	}
}

func TestAnIndexFromBeforeTheLastEditIsNoticed(t *testing.T) {
	repo, dir := open(t, pets)
	file := testkit.IndexTypeScript(t, dir)
	original := string(must(os.ReadFile(filepath.Join(dir, "main.ts")))(t))
	for _, edit := range []struct {
		old, text string
		age       time.Duration // of the index: a downloaded one is newer than any edit
	}{
		{"import", "\nimport", -time.Hour}, {"new Cat", "new Dog", -time.Hour}, {"é", "éééé", -time.Hour},
		{"./first", "./other", -time.Hour}, {"function run", "function fly", -time.Hour},
		{"Dog()\n", "Dog()\nexport function more() {}\n", -time.Hour}, {"é", "e", 0},
	} {
		made := time.Now().Add(-edit.age)
		testkit.WriteFiles(t, dir, map[string]string{"main.ts": strings.Replace(original, edit.old, edit.text, 1)})
		if err := cmp.Or(os.Chtimes(file, made, made), os.Chtimes(filepath.Join(dir, "main.ts"), time.Time{}, time.Now().Add(time.Second))); err != nil {
			t.Fatal(err)
		}
		if got := load(t, repo, file); got != (navigate.Coverage{Files: 4, Compiled: 3, Stale: 1}) {
			t.Errorf("after %q became %q, the index covers %+v", edit.old, edit.text, got)
		}
	}
}

func writeIndex(t *testing.T, root string, documents ...*pb.Document) string {
	t.Helper()
	data := must(proto.Marshal(&pb.Index{Metadata: &pb.Metadata{ProjectRoot: root}, Documents: documents}))(t)
	file := filepath.Join(t.TempDir(), "index.scip")
	if err := os.WriteFile(file, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func at(line, column int32, descriptors string, length int32, roles pb.SymbolRole) *pb.Occurrence {
	occurrence := &pb.Occurrence{Symbol: "x . . . " + descriptors, SymbolRoles: int32(roles)}
	occurrence.SetSourceRange(pb.NewRangeUnchecked([]int32{line, column, column + length}))
	return occurrence
}

const shapes = `
-- lib/shapes.ml --
class shape
  method area
class square
  method area
-- lib/main.ml --
let total = "é😀" (s#area)
-- other.py --
def f(): pass
f()
`

func shapesIndex(t *testing.T, encoding pb.PositionEncoding, column int32) string {
	t.Helper()
	defines := pb.SymbolRole_Definition
	return writeIndex(t, "file:///elsewhere/checkout/lib", &pb.Document{
		RelativePath: "shapes.ml", Language: "OCaml",
		Occurrences: []*pb.Occurrence{at(0, 6, "shape#", 5, defines), at(1, 9, "shape#area().", 4, defines), at(2, 6, "square#", 6, defines), at(3, 9, "square#area().", 4, defines)},
		Symbols: []*pb.SymbolInformation{
			{Symbol: "x . . . square#area().", Relationships: []*pb.Relationship{{Symbol: "x . . . shape#area().", IsImplementation: true}}},
		},
	}, &pb.Document{
		RelativePath: "main.ml", Language: "OCaml", PositionEncoding: encoding,
		Occurrences: []*pb.Occurrence{at(0, 4, "total().", 5, defines), at(0, column, "shape#area().", 4, 0)},
	})
}

func TestALanguageWithoutAGrammarInEachEncoding(t *testing.T) {
	for encoding, column := range map[pb.PositionEncoding]int32{
		pb.PositionEncoding_UTF8CodeUnitOffsetFromLineStart: 24, pb.PositionEncoding_UTF16CodeUnitOffsetFromLineStart: 21,
		pb.PositionEncoding_UTF32CodeUnitOffsetFromLineStart: 20,
	} {
		repo, dir := open(t, shapes)
		load(t, repo, shapesIndex(t, encoding, column))
		wantSites(t, repo, encoding.String(), "shape.area", "lib/main.ml:1 compiler")
		wantSites(t, repo, "through what it implements", "square.area", "lib/main.ml:1 compiler")
		if blast := must(repo.BlastRadius(t.Context(), navigate.BlastRadiusRequest{Target: "square.area"}))(t); blast.Dependents[0].Name != "total" {
			t.Errorf("the dependents are %+v", blast.Dependents)
		}
		replaceIn(t, dir, "lib/main.ml", "s#", "t#")
		wantSites(t, repo, "after an edit", "shape.area", "")
		changed := must(repo.Changed(t.Context(), navigate.ChangedRequest{Change: navigate.Change{Since: "HEAD"}}))(t).Files[0].Symbols
		if len(changed) != 1 || changed[0].Name != "total" || changed[0].Status != "modified" {
			t.Errorf("the edit touches %+v", changed)
		}
	}
}

func TestABadIndexIsRefusedAndChangesNothing(t *testing.T) {
	repo, _ := open(t, shapes)
	good := shapesIndex(t, pb.PositionEncoding_UTF8CodeUnitOffsetFromLineStart, 24)
	python := writeIndex(t, "", &pb.Document{RelativePath: "other.py", Occurrences: []*pb.Occurrence{at(0, 4, "f().", 1, pb.SymbolRole_Definition), at(1, 0, "f().", 1, 0)}})
	load(t, repo, good)
	before := load(t, repo, python)
	if before.Compiled != 3 {
		t.Errorf("two indexes together cover %+v", before)
	}
	whole, folder := string(must(os.ReadFile(good))(t)), t.TempDir()
	testkit.WriteFiles(t, folder, map[string]string{"cut": whole[:len(whole)-9], "empty": "", "json": `{"documents": []}`, "huge": whole + "\x12\xff\xff\xff\xff\x7f"})
	for file, want := range map[string]string{
		filepath.Join(folder, "cut"): "it is cut off", filepath.Join(folder, "empty"): "it is empty", filepath.Join(folder, "json"): "not a SCIP index",
		filepath.Join(folder, "huge"): "more than 128 MiB", filepath.Join(folder, "absent"): "no such file",
		writeIndex(t, "file:///far", &pb.Document{RelativePath: "x.go", Occurrences: []*pb.Occurrence{at(0, 0, "x.", 1, 0)}}): "made for another repository, /far",
		writeIndex(t, "", &pb.Document{RelativePath: "other.py", Occurrences: []*pb.Occurrence{at(7, 0, "x.", 1, 0)}}):        "run the indexer again",
	} {
		if _, err := repo.Index(t.Context(), navigate.IndexRequest{SCIP: []string{good, file}, Force: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
		if after := must(repo.Status(t.Context()))(t).Receipt.References; after == nil || *after != before {
			t.Errorf("%s: the coverage is now %+v", file, after)
		}
	}
}

func TestWhatPassesANameOnCountsToo(t *testing.T) {
	twin := "\ufeffimport {run} from \"./index\"\nrun()\n"
	repo, dir := open(t, `
-- tsconfig.json --
{}
-- package.json --
{"name": "twins", "version": "1.0.0"}
-- a/run.ts --
export function run() {}
-- b/run.ts --
export function run() {}
-- a/index.ts --
export {run} from "./run"
-- b/index.ts --
export {run} from "./run"
-- a/main.ts --
`+twin+"-- b/main.ts --\n"+twin)
	load(t, repo, testkit.IndexTypeScript(t, dir))
	wantSites(t, repo, "with equal bytes elsewhere", "b/run.ts::run", "b/index.ts:1 compiler, b/main.ts:1 compiler, b/main.ts:2 compiler")
	replaceIn(t, dir, "b/index.ts", `"./run"`, `"../a/run"`+"\nexport function added() {}")
	wantSites(t, repo, "after the edit", "b/run.ts::run", "")
	testkit.Git(t, dir, "commit", "-qam", "turn")
	if got := must(repo.AffectedTests(t.Context(), navigate.AffectedTestsRequest{Change: navigate.Change{Since: "HEAD~1..HEAD"}}))(t); got.Complete {
		t.Errorf("a change between commits that no test reaches gives %+v", got)
	}
}
