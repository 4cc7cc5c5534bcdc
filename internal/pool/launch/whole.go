package launch

import (
	"math"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

// A pool with allOrNothing buys no growth that it knows it would give back, and none where
// it has just done so.

// hopeless returns the choice of a growth that would fall short even if every launch worked.
func (b *buyer) hopeless() (c placement.Choice, ok bool) {
	if !b.size.Growth.Attempting() {
		return c, false
	}
	p := b.size.Problem(b.Catalog, b.fleet, b.fleet.Where((*machine.Machine).Serves), nil)
	c = placement.Choose(p)
	total := placement.Resources{}
	for _, o := range append(p.Have, c.Plan()...) {
		for name := range p.Target {
			total[name] += o.Allocatable[name]
		}
	}
	return c, !total.Covers(p.Target) || (p.Limited && b.size.Replicas > int64(p.MaxMachines))
}

// limitSetbacks shuts the other homes in which growth was given back, and afterwards puts
// them behind those that are untried.
func (b *buyer) limitSetbacks(limits placement.Limits) {
	if g := b.size.Growth.Memory; g == nil || len(g.Setbacks) == 0 || len(b.Spec.Policy.Colocate) == 0 {
		return
	}
	for _, o := range b.Catalog.Within("").Candidates {
		home := b.Spec.Policy.HomeOf(o)
		s := b.size.Growth.Setback(home)
		if s == nil || home == b.Catalog.Home() {
			continue
		}
		limit, limited := limits[o.Key]
		switch {
		case !b.log.Passed(s.Until.Time()):
			limit = placement.Limit{Reason: "growth that was given back, until " + s.Until.Time().Format(time.RFC3339)}
		case !limited:
			limit = placement.Limit{Max: math.MaxInt32, Reason: "growth that was given back"}
		}
		limit.Last = true
		limits[o.Key] = limit
	}
}

// endWithSetback lets an offering that was sold out be probed when its home's next attempt begins.
func (b *buyer) endWithSetback(c *stored.Cooldown) {
	if o := b.Catalog.Lookup(keyOf(c)); o != nil && refused(c) {
		if s := b.size.Growth.Setback(b.Spec.Policy.HomeOf(o)); s != nil && c.At < s.Until {
			c.Until = min(c.Until, s.Until)
		}
	}
}

// movesHouse reports whether a colocated pool is between two homes. Were it to launch one machine
// at a time as the old ones make room, the first could be at work, and hold it there, before the
// last had found the new home sold out. With allOrNothing, nothing holds it.
func (b *buyer) movesHouse() bool {
	return b.Spec.Within == 0 && !b.fleet.Any((*machine.Machine).Staying) && size.MakingRoom(b.fleet, b.log)
}
