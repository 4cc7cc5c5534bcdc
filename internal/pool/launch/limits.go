package launch

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

const (
	// probePercent is the most that a probe may cost, in percent of an offering whose
	// hosts never became ready.
	probePercent = 150
	// steadyPercent is the most that is paid for a stand-in, in percent of a fleeting
	// offering, for as long as cooldownMemory.
	steadyPercent = 125
)

// limits says how many launches each offering or class may take in this pass.
func (b *buyer) limits() placement.Limits {
	limits := placement.Limits{}
	for key := range b.tried() {
		limits[key] = placement.Limit{Max: 1, Last: true, Reason: "an earlier failure"}
	}
	for i := range b.Cooldowns {
		if c := &b.Cooldowns[i]; c.Failures > 0 && !b.quotaFreed(c) {
			limits[keyOf(c)] = b.limit(c)
		}
	}
	b.limitLate(limits)
	b.limitFleeting(limits)
	b.limitSetbacks(limits)
	b.confine(limits)
	return limits
}

func (b *buyer) limit(c *stored.Cooldown) placement.Limit {
	// What failed during this shortfall waits for everything untried. Otherwise
	// offerings that are slow to fail would take turns for ever, and the one with
	// stock would never be reached.
	limit := placement.Limit{Reason: c.Reason + ", until " + c.Until.Time().Format(time.RFC3339), Last: b.duringShortfall(c)}
	if b.log.Passed(c.Until.Time()) {
		limit.Reason = c.Reason + ", one machine at a time until one is ready"
		if !b.fleet.Any(func(m *machine.Machine) bool { return m.Seq >= c.From && m.Arriving() && covers(c, m) }) {
			limit.Max = 1
		}
	}
	return limit
}

func (b *buyer) duringShortfall(c *stored.Cooldown) bool {
	return b.Shortfall != nil && c.From > *b.Shortfall
}

// recent reports whether the failure still speaks against other offerings.
func (b *buyer) recent(c *stored.Cooldown) bool {
	return b.Now.Before(c.Until.Time()) || b.duringShortfall(c)
}

// quotaFreed reports whether the pool has released a host since it met the quota.
func (b *buyer) quotaFreed(c *stored.Cooldown) bool {
	return c.Quota != nil && b.hosts(c.Class) < *c.Quota
}

func (b *buyer) quotas() map[placement.Key]bool {
	quotas := map[placement.Key]bool{}
	for i := range b.Cooldowns {
		if c := &b.Cooldowns[i]; c.Failures > 0 && c.Quota != nil {
			quotas[keyOf(c)] = true
		}
	}
	return quotas
}

// A lateClass is one whose hosts have not become ready, since the last that did.
type lateClass struct {
	cooldowns []*stored.Cooldown
	// works holds the offerings of which the pool has a ready machine at this revision.
	works map[placement.Key]bool
}

// blamed reports whether the fault is likelier the revision's than one offering's.
func (l lateClass) blamed() bool {
	return len(l.cooldowns) > 0 && (len(l.works) == 0 || len(l.cooldowns) > 1)
}

func (b *buyer) lateClasses() map[string]lateClass {
	late := map[string]lateClass{}
	for i := range b.Cooldowns {
		c := &b.Cooldowns[i]
		// A machine that was launched with the one that failed, or later, clears the class.
		clears := func(m *machine.Machine) bool {
			return m.Offer.Class == c.Class && m.Record.Joined && m.Object.Meta.CreationTimestamp.After(failedAt(c).Add(-b.Spec.ReadyTimeout-2*view.CacheLag))
		}
		if c.Failures > 0 && c.Reason == string(reason.ReadyTimeout) && !b.fleet.Any(clears) {
			late[c.Class] = lateClass{cooldowns: append(late[c.Class].cooldowns, c), works: map[placement.Key]bool{}}
		}
	}
	for _, m := range b.fleet {
		if l, ok := late[m.Offer.Class]; ok && m.Ready && m.Staying() && m.Drift.Cause != reason.Outdated {
			l.works[m.Offer.Key] = true
		}
	}
	return late
}

// limitLate holds back a class whose hosts do not become ready, until one does. A
// dearer offering has the same image, so the class is probed at about the same price.
func (b *buyer) limitLate(limits placement.Limits) {
	const why = "ReadyTimeout in its class, which is probed one machine at a time and at about the same price"
	for class, l := range b.lateClasses() {
		// On demand is not held against the price of spot.
		cheapest := map[bool]*placement.Offer{}
		for _, c := range l.cooldowns {
			o := b.Catalog.Lookup(keyOf(c))
			if o != nil && (cheapest[o.Spot] == nil || !cheapest[o.Spot].CostsWithin(100, o)) {
				cheapest[o.Spot] = o
			}
		}
		for _, o := range b.Catalog.Candidates {
			if base := cheapest[o.Spot]; o.Class == class && base != nil && !l.works[o.Key] && !o.CostsWithin(probePercent, base) {
				limits[o.Key] = placement.Limit{Reason: why, Untried: true}
			}
		}
		key := placement.Key{Class: class}
		if _, limited := limits[key]; !limited && l.blamed() {
			from := slices.MaxFunc(l.cooldowns, func(x, y *stored.Cooldown) int { return cmp.Compare(x.From, y.From) }).From
			limit := placement.Limit{Max: 1, Reason: why}
			if b.fleet.Any(func(m *machine.Machine) bool { return m.Seq >= from && m.Arriving() && m.Offer.Class == class }) {
				limit.Max = 0
			}
			limits[key] = limit
		}
	}
}

// limitFleeting passes over spot whose hosts keep being evicted, where other spot
// would do for little more.
func (b *buyer) limitFleeting(limits placement.Limits) {
	fleeting := map[placement.Key]bool{}
	for i := range b.Cooldowns {
		if c := &b.Cooldowns[i]; c.Fleeting != 0 && !b.log.Passed(c.Fleeting.Plus(cooldownMemory)) {
			fleeting[keyOf(c)] = true
		}
	}
	for key := range fleeting {
		o, hasRoom := b.Catalog.Lookup(key), b.Catalog.HasRoom(b.size.Target, b.fleet.Where((*machine.Machine).Serves).Offers())
		steady := func(other *placement.Offer) bool {
			_, limited := limits[other.Key]
			_, classLimited := limits[placement.Key{Class: other.Class}]
			return !fleeting[other.Key] && !limited && !classLimited && hasRoom(other) &&
				b.Catalog.StandsIn(other, o, b.size.Target) && other.CostsWithin(steadyPercent, o)
		}
		if o != nil && slices.ContainsFunc(b.Catalog.Candidates, steady) {
			limits[key] = placement.Limit{Reason: "repeated evictions"}
		}
	}
}

// cooling reports whether any cool-down has yet to end.
func (b *buyer) cooling() bool {
	return slices.ContainsFunc(b.Cooldowns, func(c stored.Cooldown) bool { return c.Failures > 0 && b.Now.Before(c.Until.Time()) })
}
