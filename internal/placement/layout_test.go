package placement_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestSpreadOverWhatIsNoLabel(t *testing.T) {
	// Each of the later classes differs from the first in one more way.
	classes := []*unbounded.Class{
		class("c1", offering("a", "0.10")), class("c2", offering("b", "0.20")), class("c3", offering("c", "0.30")), class("c4", offering("d", "0.40")),
	}
	classes[2].Spec.SiteRef.Name, classes[3].Spec.Provider = "east", "Other"
	var credentials []*unbounded.Credential
	for _, c := range classes[1:] {
		key := credential("key")
		key.Spec = unbounded.CredentialSpec{SiteName: c.Spec.SiteRef.Name, Provider: c.Spec.Provider}
		credentials = append(credentials, key)
	}
	for key, want := range map[string]fleet{
		v1beta1.TopologyClass:    {"a": 1, "b": 1, "c": 1, "d": 1},
		v1beta1.TopologySite:     {"a": 2, "c": 2},
		v1beta1.TopologyProvider: {"a": 2, "d": 2},
	} {
		policy := placement.Policy{Classes: []placement.Selector{{}}, Spread: []placement.Spread{{Key: key, MaxSkew: 1}}}
		choice := placement.Choose(placement.Problem{Catalog: placement.Survey(&policy, classes, credentials, now), Target: replicas(4), Room: 4})
		if diff := cmp.Diff(want, fleetOf(choice.Launch)); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", key, diff)
		}
	}
}

func TestDomainOfAClassThatIsOutOfView(t *testing.T) {
	here, away := class("here", offering("a", "0.40")), class("away", offering("b", "0.40"))
	cases := map[string]struct {
		reason    string
		selectors []placement.Selector
		want      fleet
	}{
		"StillNamed":    {"The class may be back in a moment, so its zone is waited for.", []placement.Selector{{Name: "here"}, {Name: "away"}}, fleet{"a": 1}},
		"NoLongerNamed": {"The pool has moved on from that zone.", []placement.Selector{{Name: "here"}}, fleet{"a": 4}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			choice := placement.Choose(placement.Problem{
				Catalog: survey(placement.Policy{Classes: tc.selectors, Spread: wait(1)}, []*unbounded.Class{here}),
				Have:    running([]*unbounded.Class{here, away}, "a b"), Target: replicas(6), Room: 6,
			})
			if diff := cmp.Diff(tc.want, fleetOf(choice.Launch)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

// With this many domains and one of them sold out, the search keeps each domain's
// count and still places spot where it saves most.
func TestManyDomains(t *testing.T) {
	offerings := []unbounded.Offering{offering("gone", "0.10", soldOut)}
	want := fleet{}
	for i := range 20 {
		onDemand, cheap := fmt.Sprint("z", i), fmt.Sprint("z", i, "-spot")
		offerings = append(offerings, offering(onDemand, thousandths(400+10*i)), offering(cheap, thousandths(100+i), spot))
		want[[]string{onDemand, cheap}[i/10]] = 2
	}
	s := situation{policy: placement.Policy{Spread: relax(1), Spot: share(50, 0, false)}, classes: one(offerings...), target: replicas(40)}
	if diff := cmp.Diff(want, fleetOf(placement.Choose(s.problem()).Launch)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
