package launch

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A machine that is bought only to be sure of one is paid for as long as it runs, and
// a launch that is refused costs a minute. So a pool finds out before it pays much more.

const (
	// firstPremium is what a surer plan may cost, as a multiple of the cheapest. Each
	// failure past those that are telling multiplies it again, and after lastTry of them
	// any price will do.
	firstPremium = 2
	lastTry      = 8
	// probeWait is the longest that other launches wait for a probe to get its host.
	probeWait = 5 * time.Minute
)

// refused reports whether the failure was that no host was given.
func refused(c *stored.Cooldown) bool {
	return c.Reason == unbounded.InsufficientCapacity || c.Reason == unbounded.QuotaExceeded
}

// premium is that of placement.Odds.
func (b *buyer) premium() float64 {
	failures := 0
	for i := range b.Cooldowns {
		if c := &b.Cooldowns[i]; c.Failures > 0 && b.recent(c) {
			failures++
		}
	}
	if failures >= lastTry {
		return 0
	}
	return math.Pow(firstPremium, max(float64(failures-telling)/2, 0)+1)
}

// awaitProbes tries the offerings whose cool-down has ended before it settles for
// a far dearer choice.
func (b *buyer) awaitProbes(p placement.Problem, c placement.Choice, premium float64) placement.Choice {
	// left is how many probes each may have now.
	left := map[placement.Key]int{}
	for i := range b.Cooldowns {
		cooldown := &b.Cooldowns[i]
		slow := func(m *machine.Machine) bool {
			return m.Seq >= cooldown.From && m.Arriving() && covers(cooldown, m) &&
				(m.Allocated || (!m.Unseen && b.log.Passed(m.Object.Meta.CreationTimestamp.Add(probeWait))))
		}
		if limit, ok := p.Limits[keyOf(cooldown)]; ok && len(c.Launch) > 0 && refused(cooldown) && !b.recent(cooldown) && !limit.Untried && !b.fleet.Any(slow) {
			left[keyOf(cooldown)] = limit.Max
		}
	}
	if len(left) == 0 {
		return c
	}
	probed := func(k placement.Key) bool { _, ok := left[k]; return ok }
	p.Limits = maps.Clone(p.Limits)
	maps.DeleteFunc(p.Limits, func(k placement.Key, _ placement.Limit) bool { return probed(k) })
	hoped := placement.Choose(p)
	plan := hoped.Plan()
	otherSpot := func(o *placement.Offer) bool { return o.Spot && !slices.Contains(plan, o) }
	if slices.ContainsFunc(plan, func(o *placement.Offer) bool { return probed(o.Key) && !o.Spot }) && slices.ContainsFunc(c.Launch, otherSpot) {
		// Spot is never worth more than the on-demand machine that would do.
		premium = 1
	}
	if len(hoped.Launch) == 0 || !c.Exceeds(premium, hoped) {
		return c
	}
	return b.only(hoped, func(o *placement.Offer) bool {
		if !probed(o.Key) {
			return true
		}
		left[o.Key]--
		return left[o.Key] >= 0
	})
}

// only puts off the launches that fail the test. Under a spread that waits, those
// after them are put off too.
func (b *buyer) only(c placement.Choice, test func(*placement.Offer) bool) placement.Choice {
	waits, stopped := slices.ContainsFunc(b.Spec.Policy.Spread, func(s placement.Spread) bool { return s.Wait }), false
	return c.Only(func(o *placement.Offer) bool {
		ok := !stopped && test(o)
		stopped = waits && !ok
		return ok
	})
}

// probeOneClass lets one launch at a time go to the much dearer classes of which no
// host has joined, while a cheaper class's hosts do not become ready. They may all
// have the same image.
func (b *buyer) probeOneClass(c placement.Choice) placement.Choice {
	if len(c.Launch) == 0 {
		return c
	}
	var base *placement.Offer
	for _, l := range b.lateClasses() {
		for _, cooldown := range l.cooldowns {
			if o := b.Catalog.Lookup(keyOf(cooldown)); o != nil && l.blamed() && (base == nil || cheaper(o, base)) {
				base = o
			}
		}
	}
	if base == nil {
		return c
	}
	works := map[string]bool{}
	for _, m := range b.fleet {
		works[m.Offer.Class] = works[m.Offer.Class] || (m.Worked() && m.Drift.Cause != reason.Outdated)
	}
	unproven := func(o *placement.Offer) bool { return !works[o.Class] && !o.CostsWithin(probePercent, base) }
	open := b.fleet.Any(func(m *machine.Machine) bool { return m.Arriving() && unproven(m.Offer) })
	return b.only(c, func(o *placement.Offer) bool {
		if !unproven(o) {
			return true
		}
		first := !open
		open = true
		return first
	})
}

// cheaper orders offers by price, and then by name.
func cheaper(a, b *placement.Offer) bool {
	if less, more := a.CostsWithin(100, b), b.CostsWithin(100, a); less != more {
		return less
	}
	return a.String() < b.String()
}
