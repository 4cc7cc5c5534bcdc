package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/tree"
)

func TestAWiderBudgetIsOwnedUpTo(t *testing.T) {
	const size = 60
	sized := func(fields string) string { return pool(fmt.Sprintf("replicas: %d, %s", size, fields)) }
	live := export(t, nil, sized("classes: [{name: small}]"))
	cases := map[string]struct {
		reason, edit, playedWith string
	}{
		"Rollout":   {"Its surge is not the user's.", "classes: [{name: large}]", "maxSurge: 100%"},
		"Operation": {"Nor is its concurrency.", "classes: [{name: small}], operations: [{id: kernel, kind: HostSoftReboot}]", "maxConcurrent: 20"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			report := plan(t, Options{}, live, sized(tc.edit), classes)
			if done := len(report.Released) + report.OperationsRun; done != size {
				t.Errorf("%d machines were released or rebooted, want %d", done, size)
			}

			marks := map[string]bool{}
			for _, r := range report.Resources {
				marks[tree.Text(r, "metadata", "annotations", annotationPlayedWith)] = true
			}
			// What came before the change of pace has no mark.
			if diff := cmp.Diff(map[string]bool{"": true, tc.playedWith: true}, marks); diff != "" {
				t.Errorf("%s\nmarks on resources: -want, +got:\n%s", tc.reason, diff)
			}
			if want := "the rest with " + tc.playedWith + "."; !strings.Contains(report.String(), want) || !strings.Contains(report.Remarks(), want) {
				t.Errorf("%s\nwant %q, got:\n%s", tc.reason, want, report.Remarks())
			}
		})
	}
}

func TestAShortRolloutIsPlayedAsRequested(t *testing.T) {
	report := plan(t, Options{}, export(t, nil, pool(twoSmall)), pool(twoLarge), classes)
	if len(report.Released) != 2 || len(report.Notes) > 0 || strings.Contains(fmt.Sprint(report.Resources), annotationPlayedWith) {
		t.Errorf("want two releases, with no note and no mark, got:\n%s%v", report, report.Resources)
	}
}

func TestWideBudgetsAreLeftAlone(t *testing.T) {
	spec := tree.Sub(onlyPool(t, pool(`disruption: {maxSurge: "100%"}, operations: [{id: kernel, maxConcurrent: 50}]`)).composite, "spec")
	if got, widened := widen(spec, true); !tree.Equal(got, spec) || len(widened) > 0 {
		t.Errorf("got %v, with %q widened", got, widened)
	}
}
