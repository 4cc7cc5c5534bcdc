package launch

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Clouds sell out by zone, instance type and family, class or capacity type. After
// a few failures in one such group, the rest of it is likely to fail too. A risky
// offering is never ruled out: it waits until nothing likelier is left.

const (
	// telling is how many of a group's offerings must fail.
	telling = 3
	// scattered is how many failures of one capacity type make the pool skip ahead in
	// the price list, twice as far with each.
	scattered = 5
	// probePause is the time from a failure to the next probe of a risky offering.
	probePause = 5 * time.Minute
	// lostZoneMemory is how long a lost zone is avoided.
	lostZoneMemory = time.Hour
)

type groupKind uint8

const (
	ofCapacityType groupKind = iota
	ofClass
	ofZone
	ofFamily
	ofType
)

// A group is within one site and capacity type: spot says nothing about on demand.
type group struct {
	kind        groupKind
	site, value string
	spot        bool
}

func groupsOf(o *placement.Offer) [ofType + 1]group {
	site := o.Domain(v1beta1.TopologySite)
	return [...]group{
		{ofCapacityType, site, "", o.Spot}, {ofClass, site, o.Class, o.Spot}, {ofZone, site, o.Domain(unbounded.LabelZone), o.Spot},
		{ofFamily, site, o.Family(), o.Spot}, {ofType, site, o.Domain(unbounded.LabelInstanceType), o.Spot},
	}
}

// The evidence against a group is its failures since its last success.
type evidence struct {
	failures int
	first    *placement.Offer
	// manyZones and manyTypes are set unless the failures all share one.
	manyZones, manyTypes bool
}

func sameDomain(key string, a, b *placement.Offer) bool { return a.Domain(key) == b.Domain(key) }

func (e *evidence) add(o *placement.Offer) {
	e.failures, e.first = e.failures+1, cmp.Or(e.first, o)
	e.manyZones = e.manyZones || !sameDomain(unbounded.LabelZone, o, e.first)
	e.manyTypes = e.manyTypes || !sameDomain(unbounded.LabelInstanceType, o, e.first)
}

// tells reports whether it speaks against a member of the group. Failures that all
// share a zone, or a type, say nothing about another.
func (e *evidence) tells(o *placement.Offer) bool {
	return e != nil && e.failures >= telling &&
		(e.manyZones || sameDomain(unbounded.LabelZone, o, e.first)) && (e.manyTypes || sameDomain(unbounded.LabelInstanceType, o, e.first))
}

// risks weighs the failures that are recent, or else all that are remembered.
func (b *buyer) risks(recent bool) placement.Risks {
	against, failed, lost := b.gather(recent)
	late := b.lateClasses()
	if len(against)+len(lost)+len(late) == 0 {
		return nil
	}
	risks, skipped := placement.Risks{}, map[group]int{}
	for _, o := range b.Catalog.Candidates {
		if failed[o.Key] {
			continue
		}
		groups, risk := groupsOf(o), 0
		for _, g := range groups {
			if against[g].tells(o) {
				risk++
			}
		}
		// Candidates come cheapest first, and the cheapest sell out first.
		if g := groups[ofCapacityType]; against[g].tells(o) && against[g].failures >= scattered && bits.Len(uint(skipped[g])) < against[g].failures-telling {
			skipped[g]++
			risk++
		}
		if zone := groups[ofZone]; lost[group{site: zone.site, value: zone.value}] {
			risk += len(groups)
		}
		if late[o.Class].blamed() {
			risk += len(groups)
		}
		if risk > 0 {
			risks[o.Key] = risk
		}
	}
	return risks
}

// gather returns the evidence against each group that has enough, the offerings that
// have failed themselves, and the zones that were lost.
func (b *buyer) gather(recent bool) (against map[group]*evidence, failed map[placement.Key]bool, lost map[group]bool) {
	if len(b.Cooldowns) == 0 {
		return nil, nil, nil
	}
	against, failed, lost = map[group]*evidence{}, b.tried(), map[group]bool{}
	// latest is one more than the number of each group's last machine to get a host.
	latest := map[group]int{}
	for _, m := range b.fleet {
		if m.Allocated && m.Staying() {
			for _, g := range groupsOf(m.Offer) {
				latest[g] = max(latest[g], m.Seq+1)
			}
		}
	}
	count := func(o *placement.Offer, from int) {
		for _, g := range groupsOf(o) {
			if latest[g] <= from {
				against[g] = cmp.Or(against[g], &evidence{})
				against[g].add(o)
			}
		}
	}
	oldest := slices.MinFunc(b.Cooldowns, func(x, y stored.Cooldown) int { return cmp.Compare(x.From, y.From) }).From
	for key := range failed {
		count(b.Catalog.Lookup(key), oldest)
	}
	for i := range b.Cooldowns {
		c := &b.Cooldowns[i]
		o := b.Catalog.Lookup(keyOf(c))
		if o == nil || c.Failures == 0 || b.quotaFreed(c) {
			continue
		}
		switch failed[o.Key] = true; c.Reason {
		case string(reason.ReadyTimeout), string(reason.Evicted):
			// These hosts were in stock.
		case zoneLost:
			if zone := groupsOf(o)[ofZone]; latest[zone] <= c.From && !b.log.Passed(failedAt(c).Add(lostZoneMemory)) {
				lost[group{site: zone.site, value: zone.value}] = true
			}
		default:
			if !recent || b.recent(c) {
				count(o, c.From)
			}
		}
	}
	maps.DeleteFunc(against, func(_ group, e *evidence) bool { return e.failures < telling })
	return against, failed, lost
}

// failures adds up those that stand. It also returns the time of the last, and of
// the last that was an offering's first.
func (b *buyer) failures() (n int, last, lastNew time.Time) {
	for i := range b.Cooldowns {
		c := &b.Cooldowns[i]
		if c.Failures == 0 {
			continue
		}
		if n += c.Failures; failedAt(c).After(last) {
			last = failedAt(c)
		}
		if c.Failures == 1 && failedAt(c).After(lastNew) {
			lastNew = failedAt(c)
		}
	}
	return n, last, lastNew
}

// mayProbe reports whether a swap may try a risky offering now. Offerings that fail
// again and again must not keep the untried ones from their turn.
func (b *buyer) mayProbe() bool {
	n, _, last := b.failures()
	return n == 0 || (b.log.Passed(last.Add(probePause)) && !b.fleet.Any((*machine.Machine).Arriving))
}

// backedOff reports whether a working machine may be given up for a launch that
// could fail. Every failure doubles the wait, whichever offering it was of.
func (b *buyer) backedOff() bool {
	n, last, _ := b.failures()
	return n == 0 || b.log.Passed(last.Add(backoff(n)))
}
