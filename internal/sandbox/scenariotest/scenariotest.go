// Package scenariotest plays scenario files as Go tests.
package scenariotest

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/report"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

var update = flag.Bool("update", false, "rewrite the scenarios' transcripts")

// Run plays each scenario in a folder as a subtest, named for it. The scenario
// must pass, and its timeline must equal the transcript of its name in the folder
// transcripts.
func Run(t *testing.T, function crossplane.Function, folder, transcripts string) {
	t.Helper()
	scenarios, err := scenario.Read(strings.NewReader(""), folder)
	if err != nil {
		t.Fatal(err)
	}
	unclaimed, _ := filepath.Glob(filepath.Join(transcripts, "*.txt"))
	for _, s := range scenarios {
		file := filepath.Join(transcripts, s.Name+".txt")
		unclaimed = slices.DeleteFunc(unclaimed, func(other string) bool { return other == file })
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			result, err := world.Play(t.Context(), s, world.Options{Function: function})
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			report.Timeline(&out, result)
			if !result.Passed {
				report.Verdict(&out, result)
				t.Fatalf("%s\n%s", s.Description, &out)
			}
			compare(t, file, out.String())
		})
	}
	for _, file := range unclaimed {
		t.Errorf("%s is the transcript of no scenario; delete it", file)
	}
}

func compare(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(got), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v; make transcripts writes it", err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("the pool decides otherwise than in %s. If that is meant, run make transcripts and review the diff.\n-want, +got:\n%s", file, diff)
	}
}
