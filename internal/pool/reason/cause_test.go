package reason_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/pool/reason"
)

func TestCauses(t *testing.T) {
	type kinds struct{ Rollout, Replacement, Unplanned, Known, Plausible bool }
	cases := map[string]struct {
		reason string
		causes []reason.Cause
		want   kinds
	}{
		"ScaleDown": {"Nothing replaces a surplus machine.", []reason.Cause{reason.ScaleDown}, kinds{Known: true, Plausible: true}},
		"Rollout": {
			"Drift and age wait for windows.", []reason.Cause{reason.Outdated, reason.Expired},
			kinds{Rollout: true, Replacement: true, Known: true, Plausible: true},
		},
		"Replacement": {
			"These make way for a better machine, and are no rollout.", []reason.Cause{reason.Replace, reason.Rebalance, reason.Consolidation},
			kinds{Replacement: true, Known: true, Plausible: true},
		},
		"Unplanned": {
			"These say that something went wrong.",
			[]reason.Cause{reason.Repair, reason.Evicted, reason.LaunchFailed, reason.ReadyTimeout, reason.Deleted, reason.Fenced, reason.Released, reason.Held},
			kinds{Unplanned: true, Known: true, Plausible: true},
		},
		"LaterRelease":  {"A later release may have more causes.", []reason.Cause{"Preempted"}, kinds{Plausible: true}},
		"SlipOfTheHand": {"What no release would write is no cause.", []reason.Cause{"", "False", "TRUE", "no", "No", "Scale down", "0"}, kinds{}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			for _, c := range tc.causes {
				if diff := cmp.Diff(tc.want, kinds{c.Rollout(), c.Replacement(), c.Unplanned(), c.Known(), c.Plausible()}); diff != "" {
					t.Errorf("%s\n%q: -want, +got:\n%s", tc.reason, c, diff)
				}
			}
		})
	}
}
