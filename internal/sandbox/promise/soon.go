package promise

import (
	"math/bits"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// The terms of timeToCapacity.
const (
	// reaction is what a round may cost beside the cloud's own latency.
	reaction = 3 * crossplane.MaxLag
	// firstRound is how many launches may be open at first.
	firstRound = 10
	// evidence is how many failures may go by before a whole zone, instance type,
	// class or capacity type is avoided.
	evidence = 3
)

// An effort is what a pool must get through to make up a shortfall.
type effort struct {
	missing int
	// refusals and timeouts are the rounds that may be spent on offerings whose
	// launches fail, and on those whose hosts never become ready.
	refusals, timeouts int
	// ready, failure and release are the slowest of the cloud's latencies.
	ready, failure, release time.Duration
	readyTimeout            time.Duration
}

// timeToCapacity is the time bound of promise 9: how long a pool may stay short
// of a size that it could buy. Rounds of launches start with one probe and then
// ten, and double. The first term is for a launch that was asked for in vain.
func timeToCapacity(e effort) time.Duration {
	rounds := 1 + bits.Len(uint((e.missing+firstRound-1)/firstRound))
	return firstCooldown + e.release +
		time.Duration(rounds)*(e.ready+reaction) +
		time.Duration(e.refusals)*(e.failure+e.release+reaction) +
		time.Duration(e.timeouts)*(e.readyTimeout+e.release+reaction)
}

func (o *oracle) effort(missing int) effort {
	e := effort{missing: missing, readyTimeout: o.readyTimeout()}
	goods := o.market()
	for _, class := range o.truth.Classes() {
		l := class.Latency
		e.ready, e.failure, e.release = max(e.ready, o.timeToReady(l)), max(e.failure, l.Failure.Duration), max(e.release, l.Release.Duration)
	}
	for _, g := range goods {
		if !g.dry() && min(g.stock, g.quota) < missing {
			e.refusals++
		}
	}
	e.refusals += tries(goods, func(g *good) bool { return g.dry() && !g.barren })
	e.timeouts = tries(goods, func(g *good) bool { return g.barren })
	return e
}

// tries is how many rounds it takes to rule out the goods that pass the test:
// a few for each group that is dry throughout, and one for each that is left.
func tries(goods []*good, test func(*good) bool) (n int) {
	type group struct{ kind, value string }
	groups := func(g *good) []group {
		return []group{{"capacity type", g.CapacityType}, {"class", g.key.class}, {"zone", g.Zone}, {"instance type", g.InstanceType}}
	}
	stocked := map[group]bool{}
	var left []*good
	for _, g := range goods {
		if test(g) {
			left = append(left, g)
		}
		for _, in := range groups(g) {
			stocked[in] = stocked[in] || !g.dry()
		}
	}
	for {
		var largest group
		sizes := map[group]int{}
		for _, g := range left {
			for _, in := range groups(g) {
				if sizes[in]++; !stocked[in] && (largest == group{} || sizes[in] > sizes[largest]) {
					largest = in
				}
			}
		}
		// One round more, for a wrong guess at what the failures have in common.
		if sizes[largest] <= evidence+1 {
			return n + len(left)
		}
		n, left = n+evidence+1, slices.DeleteFunc(left, func(g *good) bool { return slices.Contains(groups(g), largest) })
	}
}

// A stopwatch times how long something has been both wanting and possible.
type stopwatch struct {
	// started is the checker's clock at the start, and allowed is zero until then.
	started, allowed time.Duration
}

// overdue keeps the stopwatch running, and allows the most that it was ever given.
func (s *stopwatch) overdue(clock, allowed time.Duration) bool {
	if s.allowed == 0 {
		s.started = clock
	}
	s.allowed = max(s.allowed, allowed)
	return clock-s.started > s.allowed
}

// A clock runs only while Crossplane calls the function as soon as it asks to be
// called, so that the pool is not blamed for an idle or absent Crossplane.
type clock struct {
	elapsed time.Duration
	last    time.Time
	ttl     time.Duration
}

func (c *clock) tick(p *crossplane.Pass) {
	c.elapsed += min(p.At.Sub(c.last), c.ttl)
	c.last, c.ttl = p.At, p.Response.GetMeta().GetTtl().AsDuration()
}

// watches are what promise 9 times.
type watches struct {
	short, dear, partial stopwatch
	// nextShort and nextDear spare most passes the oracle.
	nextShort, nextDear time.Time
}

// checkEnough times a shortfall that the cloud could fill, and a bill that a swap
// could lower.
func (c *Checker) checkEnough(v *view, t Truth) {
	w := &c.watches
	if t.Halt != "" || v.size == nil || v.pass.Err != nil || v.pass.Unanswered {
		*w = watches{}
		return
	}
	// Each machine that leaves starts a new shortfall, and may be the swap.
	if slices.ContainsFunc(v.all, func(m *machine) bool {
		return m.WasReady && m.was != nil && m.was.Staying() && !m.Staying() && !c.cutOff[m.UID]
	}) {
		*w = watches{}
	}
	if v.covers(v.where(func(m *machine) bool { return m.IsReady() && c.sickness[m.UID] == nil }), nil) {
		w.short = stopwatch{}
	} else if !v.now.Before(w.nextShort) {
		w.nextShort = v.now.Add(time.Minute)
		c.checkShortfall(c.oracle(t))
	}
	if v.within() > 0 {
		c.checkPartial(v)
	}
	if (v.placement.Consolidation != nil || v.fallback()) && !v.now.Before(w.nextDear) {
		w.nextDear = v.now.Add(5 * time.Minute)
		c.checkBill(c.oracle(t))
	}
}

func (c *Checker) checkShortfall(o *oracle) {
	if o.size == nil {
		return
	}
	var supply, billed []*machine
	var extra time.Duration
	for _, m := range o.where((*machine).Billed) {
		switch {
		case o.zoneLost(m) || (c.cutOff[m.UID] && !m.Staying()):
			// It is drained for five minutes, and released, before there is room.
			c.cutOff[m.UID], extra = true, 2*(deadDrain+batchWait+reaction)
		case o.worked(m) && (o.supplies(m) || o.undecided(m)):
			supply, billed = append(supply, m), append(billed, m)
		case m.Node != nil && !m.Staying(), o.worked(m), m.Hold() != "", c.kept(o.view, m), o.unreachable(m):
			billed = append(billed, m)
		case m.Staying() && o.doomed(m):
			// It counts as on its way until readyTimeout.
			supply, billed = append(supply, m), append(billed, m)
		}
	}
	missing, why := o.basket(supply, billed, o.waitingSpreads()).fill(o.market())
	if missing == 0 || why != "" || (o.within() > 0 && o.now.Before(c.growth.resumes())) {
		c.watches.short = stopwatch{}
		return
	}
	if s := &c.watches.short; s.overdue(c.clock.elapsed, timeToCapacity(o.effort(missing))+extra) {
		c.failf(Enough, "slow", "for %s the pool could have bought what it lacks, and is still short by %d", s.allowed, missing)
	}
}

// undecided reports whether repair may still be waiting, for a tolerance, the
// brake or the network, before it gives a machine up to do-not-repair.
func (o *oracle) undecided(m *machine) bool {
	s := o.history.sickness[m.UID]
	return s != nil && o.history.kept(o.view, m) && !lost(m.seen) && (!s.healthy.IsZero() || o.now.Sub(s.stretch) < o.longestTolerance() ||
		slices.ContainsFunc(o.all, func(other *machine) bool { return other != m && other.Staying() && o.history.ailing(other) }))
}

// doomed reports whether a machine on its way will not be ready, for a reason that
// its offering's present state does not give.
func (o *oracle) doomed(m *machine) bool {
	if lost(m.seen) || o.now.Sub(m.CreationTimestamp.Time) > o.readyTimeout()+15*time.Minute {
		return false
	}
	h := m.Host
	if h == nil {
		// Unbounded waits for a class or an offering that has gone.
		return true
	}
	barren := slices.ContainsFunc(o.market(), func(g *good) bool { return g.key == offeringKey{h.Class, h.Offering} && g.barren })
	return !barren && !h.Debris && (h.Defect != "" || holdsAtLaunch(h.Fail) || !h.SilentSince.IsZero() || len(h.Conditions) > 0 || len(h.Faults) > 0 ||
		(m.Node == nil && h.Joined) || o.outdated(m))
}

// zoneLost reports whether the machine's zone has been cut off past its hour of
// patience, while every machine elsewhere answers.
func (o *oracle) zoneLost(m *machine) bool {
	s := o.history.sickness[m.UID]
	if s == nil || !o.supplies(m) || m.Operated || m.Host == nil || !o.truth.Ledger.Outages[m.Host.Zone] || o.now.Sub(s.stretch) < patience+s.tolerance {
		return false
	}
	_, sick := o.diagnose(m)
	elsewhere := o.where(func(other *machine) bool { return other.WasReady && other.Staying() && other.Host.Zone != m.Host.Zone })
	return sick && len(elsewhere) > 0 && !slices.ContainsFunc(elsewhere, func(other *machine) bool { return other.Phase != fleet.Ready }) &&
		(o.history.cutOff[m.UID] || o.history.silence(o.view, m, api.LabelZone) != nil)
}
