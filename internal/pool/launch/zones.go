package launch

import (
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// chooseByZone is choose, but buys first what pods need in one zone. It buys that nowhere else.
func (b *buyer) chooseByZone(room int) (problem placement.Problem, c placement.Choice, fit int) {
	scaling, serving := b.size.Scaling, b.fleet.Where((*machine.Machine).Serves)
	lacking, tied := b.size.Target[placement.Machines]-int64(len(serving)), int64(0)
	sized := func(more int64) *buyer {
		other := *b
		other.size.Target = placement.Resources{placement.Machines: int64(len(serving)) + more}
		return &other
	}
	for _, zone := range slices.Sorted(maps.Keys(scaling.Zones)) {
		there := serving.Count(func(m *machine.Machine) bool {
			return m.Seq >= scaling.Next && m.Offer.Domain(unbounded.LabelZone) == zone
		})
		n := min(int64(scaling.Zones[zone]-there), lacking)
		if n <= 0 {
			continue
		}
		local := sized(n)
		local.View = new(*b.View)
		local.Catalog = b.Catalog.InZone(zone)
		if problem, c, fit = local.choose(room); len(c.Launch) > 0 {
			return problem, c, fit
		}
		if tied += n; c.Shortage != nil {
			c.Shortage.Message = "pods need machines in zone " + zone + ", where " + c.Shortage.Message
		}
	}
	switch {
	case tied == 0:
		return b.choose(room)
	case tied < lacking:
		return sized(lacking - tied).choose(room)
	}
	return problem, c, fit
}
