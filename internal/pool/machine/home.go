package machine

import (
	"slices"

	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Home returns the values that the machines of a colocated pool are to share: those of most
// of its working machines, or else of most that stay. It is empty for any other pool, and for
// one that has no machine where its request can still be met.
func Home(v *view.View, fleet Fleet) (home string) {
	if len(v.Spec.Policy.Colocate) == 0 {
		return ""
	}
	var homes []string
	weights := map[string][2]int{}
	for _, m := range fleet.Where((*Machine).Staying) {
		at := v.Spec.Policy.HomeOf(m.Offer)
		w, seen := weights[at]
		if !seen && at != "" && v.Catalog.Lists(at) {
			homes = append(homes, at)
		}
		if w[1]++; m.Worked() {
			w[0]++
		}
		weights[at] = w
	}
	for _, at := range homes {
		if w, best := weights[at], weights[home]; home == "" || slices.Compare(w[:], best[:]) > 0 {
			home = at
		}
	}
	return home
}

func (j *judge) homeDrift(m *Machine) (none reason.Detail) {
	if at := j.Spec.Policy.HomeOf(m.Offer); j.home != "" && at != j.home && m.Staying() && j.described(m) {
		if at == "" {
			at = "no such domain"
		}
		return reason.Detail{Kind: reason.AwayFromHome, Subject: at, Value: j.home}
	}
	return none
}
