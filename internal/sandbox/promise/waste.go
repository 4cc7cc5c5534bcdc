package promise

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// waste is what it takes to tell that a machine was bought or released for nothing.
type waste struct {
	// troubled is the last pass that failed, or saw a machine sick, lost or cordoned.
	troubled time.Time
	// rolled holds the machines that were launched to replace outdated ones.
	rolled map[types.UID]bool
	// needed is when a pass first saw that the pool again needs a machine that a
	// scale-down has marked and not begun to drain. Draining holds the others.
	needed   map[types.UID]time.Time
	draining map[types.UID]bool
}

func (c *Checker) checkWaste(v *view) {
	if v.pass.Err != nil || v.pass.Unanswered || slices.ContainsFunc(v.all, func(m *machine) bool {
		return (m.Staying() && c.sickness[m.UID] != nil) || c.foreign[m.Name] || m.CordonedByOthers() || m.protected() || m.Hold() != ""
	}) {
		c.waste.troubled = v.pass.At
	}
	if v.size == nil {
		return
	}
	for _, m := range v.all {
		switch {
		case m.was == nil && !c.asked[m.Name]:
			c.checkPrice(v, m)
			c.waste.rolled[m.UID] = v.counts() && !c.cooling.wary(v.now) && v.now.Sub(c.upsets.edited) > v.pass.Behind[kindClass]+v.pass.Behind[v.pass.Composite.Kind] &&
				slices.ContainsFunc(v.all, v.outdated)
		case m.was != nil && m.was.Staying() && !m.Staying():
			c.checkTwice(v, m)
		}
		if m.Cause == causeScaleDown && !c.waste.draining[m.UID] {
			c.checkTakenBack(v, m)
		}
	}
}

// checkTwice wants a rollout's replacement to stay while nothing has changed.
func (c *Checker) checkTwice(v *view, m *machine) {
	born := m.CreationTimestamp.Time
	calm := !c.upsets.edited.After(born) && born.Sub(c.waste.troubled) > 2*crossplane.MaxLag && !c.cooling.wary(v.now)
	if c.waste.rolled[m.UID] && calm && m.Cause != causeGivenBack && m.was.IsReady() && !v.stale(m) && !v.aged(m, 9) {
		c.failf(Enough, "twice", "%s was bought for a rollout and began to leave (%s), although nothing has changed since", m.Name, m.Cause)
	}
}

// checkTakenBack wants no drain to begin on a machine that the pool has been
// needing again for two lags.
func (c *Checker) checkTakenBack(v *view, m *machine) {
	older := v.where(func(other *machine) bool { return other.Staying() && !other.CreationTimestamp.After(m.Leaving) })
	needed := v.drain.Mode != v1beta1.DrainModeNone && v.looksReady(m) && !v.stale(m) && c.upsets.edited.After(m.Leaving) && !v.covers(older, nil) && len(older) < v.kept
	since, waited := c.waste.needed[m.UID]
	switch {
	case m.Operated || v.pass.Err != nil || slices.ContainsFunc(m.Jobs, fleet.Drains):
		c.waste.draining[m.UID] = true
		if needed && waited && v.pass.Err == nil && v.now.Sub(since) > 2*crossplane.MaxLag {
			c.failf(Enough, "rebought", "the drain of %s began although the scale-down had been taken back, so that it must be bought again", m.Name)
		}
	case !needed:
		delete(c.waste.needed, m.UID)
	case !waited:
		c.waste.needed[m.UID] = v.now
	}
}

// checkPrice holds a launch against the cheaper offerings that the pass saw, and
// that it had no reason to avoid.
func (c *Checker) checkPrice(v *view, m *machine) {
	bought := v.listed(m)
	price, currency := v.price(m)
	if bought == nil || currency == "" {
		return
	}
	class := v.classes[m.Spec.ClassRef.Name]
	cheaper := func(than decimal.Decimal, test func(*good) bool) *good {
		for _, candidate := range v.candidates() {
			g := &good{candidate: candidate}
			if g.price, g.currency = listPrice(&g.Offering); g.price.LessThan(than) && v.standsIn(g, m) && test(g) {
				return g
			}
		}
		return nil
	}

	if bought.CapacityType == api.Spot && v.fallback() && !c.cooling.wary(v.now) {
		if g := cheaper(price, func(g *good) bool { return g.CapacityType != api.Spot && (g.class == class || !v.prioritized()) }); g != nil {
			c.failf(Enough, "spot-dearer", "%s launched as spot at %s, although a machine on demand would do for less", m.Name, price)
		}
	}
	// Another zone may cost a little more, and is worth a try.
	if s := c.cooling.streaks[offeringKey{class: class.Name}]; s != nil && s.timeouts >= evidence && !s.other && c.barren[class.Name] == class.Status.ResolvedRevision {
		if g := cheaper(price.Div(decimal.New(15, -1)), func(g *good) bool {
			own := c.cooling.streaks[offeringKey{class.Name, g.Name}]
			return g.class == class && g.CapacityType == bought.CapacityType && own != nil && !own.other && own.quota == 0
		}); g != nil {
			c.failf(Enough, "climb", "%s launched at %s, up the price list of a class whose hosts do not become ready", m.Name, price)
		}
	}
}
