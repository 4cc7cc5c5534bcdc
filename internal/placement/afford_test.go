package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
)

// TestReplacingUnderACap has machines that are going: billed now, and gone in the end.
func TestReplacingUnderACap(t *testing.T) {
	type want struct {
		Launch, Plan fleet
		Shortage     string
	}
	spread := func(limit, have, leaving string) situation {
		return situation{policy: placement.Policy{Spread: relax(1), Caps: capOf(limit)}, classes: threeZones(), target: replicas(3), have: have, leaving: leaving}
	}
	each := fleet{"a": 1, "b": 1, "c": 1}
	cases := map[string]struct {
		reason string
		args   situation
		// going are those of args.leaving that the plan replaces.
		going string
		want  want
	}{
		"RoomForAll": {"A cap with room for both fleets holds nothing back.", spread("2.40", "", "a b c"), "a b c", want{Launch: each, Plan: each}},
		"PlansTheFinalFleet": {
			"The spread is planned as if the old machines were gone, and what the cap has room for is launched.",
			spread("1.50", "", "a b c"), "a b c", want{Launch: fleet{"a": 1}, Plan: each},
		},
		"GapFirst": {
			"The zone that an old machine has left is filled first, although a cheaper one would fit.",
			spread("1.20", "", "a b"), "a b", want{Launch: fleet{"c": 1}, Plan: each},
		},
		"WaitsForTheRightOne": {
			"What is left of the cap is not spent on a machine that would have to be replaced again.",
			spread("1.60", "a b", "c"), "c", want{Plan: fleet{"c": 1}, Shortage: placement.ReasonCostCapReached},
		},
		"HeldMachineStays": {
			"The share of a machine that is billed and not going is not planned with.",
			spread("1.60", "a b", "c"), "", want{Launch: fleet{"a": 1}, Plan: fleet{"a": 1}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			p.Going = running(tc.args.classes, tc.going)
			c := placement.Choose(p)
			if diff := cmp.Diff(tc.want, want{fleetOf(c.Launch), fleetOf(c.Plan()), reasonOf(c.Shortage)}); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			if len(c.Launch)+c.Later != len(c.Plan()) {
				t.Errorf("%d now and %d later do not make up a plan of %d", len(c.Launch), c.Later, len(c.Plan()))
			}
		})
	}
}
