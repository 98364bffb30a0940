package pipeline

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

func TestAValidatorMeasuresTheBaseOnce(t *testing.T) {
	t.Parallel()
	request, state := shellProject(t), t.TempDir()
	request.NoCanary, request.Share = true, []string{state}
	request.SetupCommand = "echo >> " + state + "/setups"
	request.TestCommand = "! grep -q slot lib.sh || echo >> " + state + "/bases; " + request.TestCommand
	v, err := NewValidator(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	var calls sync.WaitGroup
	for line, want := range map[string]verdict.Tier{"fixed=yes": verdict.TierReproduction, "x=1": verdict.TierRegression} {
		for range 2 {
			calls.Go(func() {
				file, err := v.Validate(t.Context(), Pool{Candidates: []candidates.Entry{slotted("only", line)}})
				if err != nil || mustVote(t, file).Tier != want {
					t.Errorf("%s: %v, %+v", line, err, file)
				}
			})
		}
	}
	calls.Wait()
	if err := v.Close(); err != nil {
		t.Fatal(err)
	}
	if runs := countLines(t, filepath.Join(state, "bases")); runs != 1 {
		t.Errorf("the suite ran %d times at the base", runs)
	}
}

func TestEveryOptionThatMattersIsInTheFingerprint(t *testing.T) {
	for field := range reflect.TypeFor[Options]().Fields() {
		if !field.IsExported() {
			continue
		}
		var o Options
		switch value := reflect.ValueOf(&o).Elem().FieldByName(field.Name); value.Kind() {
		case reflect.Bool:
			value.SetBool(true)
		case reflect.String:
			value.SetString("x")
		case reflect.Slice:
			value.Set(reflect.Append(value, reflect.ValueOf("x").Convert(field.Type.Elem())))
		default:
			value.SetInt(7)
		}
		idle := slices.Contains([]string{"Jobs", "CacheDir", "Resume"}, field.Name)
		if same := maps.Equal(o.fingerprint(onPools), Options{}.fingerprint(onPools)); same != idle {
			t.Errorf("%s leaves the fingerprint the same: %t", field.Name, same)
		}
	}
}

func TestResumingStartsOverWhenTheTestsSlotGrows(t *testing.T) {
	t.Parallel()
	request := Request{
		Repo: testkit.Repo(t, map[string]string{
			"left.sh": "value=1\n", "tests/test_left.sh": ". ./left.sh\n",
			"right.sh": "value=1\n", "tests/test_right.sh": ". ./l*t.s?; test $value = 1; . ./right.sh\n",
		}),
		TestCommand: "for t in {tests}; do sh -e $t || exit 1; done", Output: filepath.Join(t.TempDir(), "v.jsonl"),
		Options: Options{Resume: true, CacheDir: t.TempDir()},
	}
	for side, want := range []verdict.Status{verdict.Passed, verdict.Failed} {
		name := []string{"left", "right"}[side]
		patch := name + ".sh\n<<<<<<< SEARCH\nvalue=1\n=======\nvalue=2\n>>>>>>> REPLACE\n"
		request.Candidates = append(request.Candidates, candidates.NewEntry(name, patch))
		if got := mustValidate(t, request).Find("left").Regression; got != want {
			t.Errorf("with %d candidates, left is %s", side+1, got)
		}
	}
}

func TestGradesDependOnThePassedVariables(t *testing.T) {
	benchmark := testkit.NewBenchmark(t, 1, `test "$BREAK" != yes || echo 'add() { echo 0; }' > calc.sh`)
	request := BatchRequest{
		Instances: []string{benchmark.Instances}, Predictions: []string{benchmark.Predictions}, Envs: benchmark.Envs, Repos: benchmark.Repos,
		Out: t.TempDir(), Grade: true, Options: Options{PassEnv: []string{"BREAK"}, CacheDir: t.TempDir()},
	}
	for _, value := range []string{"yes", "no"} {
		t.Setenv("BREAK", value)
		summary, err := Batch(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if resolved := summary.Instances[0].Grading.Resolved; (resolved > 0) != (value == "no") {
			t.Errorf("with BREAK=%s, %d are resolved", value, resolved)
		}
	}
}
