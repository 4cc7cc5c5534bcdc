package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// choices has a sentence on how the pool stands with each choice that its machines do not show.
func (r reader) choices() []string {
	staying := r.Fleet.Where((*machine.Machine).Staying)
	all := []string{r.scaling(), r.home(staying), r.growth(), r.expiry(), r.spotTypes(staying), r.youth(staying)}
	if n := staying.Count(func(m *machine.Machine) bool { return m.Offer.Repriced() }); n > 0 {
		all = append(all, fmt.Sprintf("prices: the Input gives the price of %s.", count(n)))
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

func (r reader) home(staying machine.Fleet) string {
	if len(r.Spec.Policy.Colocate) == 0 {
		return ""
	}
	if home := machine.Home(r.View, staying); home != "" {
		return fmt.Sprintf("colocate: the pool is in %s, and stays there while it holds machines that have worked.", home)
	}
	return "colocate: the pool has yet to choose a value of " + strings.Join(r.Spec.Policy.Colocate, " and ") + "."
}

func (r reader) growth() string {
	switch g := r.Size.Growth; {
	case r.Spec.Within == 0:
		return ""
	case g.Withheld:
		return "allOrNothing: " + r.nextAttempt() + "."
	case r.wholeOrNot() != "":
		return "allOrNothing: " + r.wholeOrNot() + "."
	}
	return fmt.Sprintf("allOrNothing: growth is given back unless all of it is ready within %s.", text.Duration(r.Spec.Within))
}

func (r reader) expiry() string {
	if life := r.Size.Life; life.Memory != nil && !life.Ended {
		return "lifetime: the pool empties at " + life.Expires.Format(time.RFC3339) + "."
	}
	return ""
}

func (r reader) spotTypes(staying machine.Fleet) string {
	types := map[string]int{}
	for _, m := range staying.Where(func(m *machine.Machine) bool { return m.Offer.Spot }) {
		types[m.Offer.Labels[unbounded.LabelInstanceType]]++
	}
	if spot := r.Spec.Policy.Spot; spot == nil || spot.PercentPerType == 0 || len(types) == 0 {
		return ""
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(types)) {
		parts = append(parts, fmt.Sprintf("%d of %s", types[name], name))
	}
	return fmt.Sprintf("spot.maxPercentPerType: each type may be %d%% of the spot, which is %s.", r.Spec.Policy.Spot.PercentPerType, list(parts))
}

func (r reader) youth(staying machine.Fleet) string {
	tradable := func(m *machine.Machine) time.Time { return m.Object.Meta.CreationTimestamp.Add(r.Spec.MinAge).UTC() }
	young := staying.Where(func(m *machine.Machine) bool { return tradable(m).After(r.Now) })
	if r.Spec.MinAge == 0 || len(young) == 0 {
		return ""
	}
	return fmt.Sprintf("consolidation.minAge: too young to trade for price: %s, the first until %s.", count(len(young)), tradable(young[0]).Format(time.RFC3339))
}
