// Package scenariotest plays scenario files as Go tests.
package scenariotest

import (
	"context"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/sandbox/report"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

// Run plays each scenario in files and folders as a subtest, named for it. One
// that fails logs its timeline.
func Run(t *testing.T, function func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error), paths ...string) {
	t.Helper()
	scenarios, err := scenario.Read(strings.NewReader(""), paths...)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			result, err := world.Play(t.Context(), s, world.Options{Function: function})
			if err != nil {
				t.Fatal(err)
			}
			if !result.Passed {
				var out strings.Builder
				report.Timeline(&out, result)
				report.Verdict(&out, result)
				t.Errorf("%s\n%s", s.Description, &out)
			}
		})
	}
}
