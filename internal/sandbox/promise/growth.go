package promise

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
)

// givingBack is how long past its time a growth may take to begin to leave.
const givingBack = 15 * time.Minute

// growth is the checker's own account of what allOrNothing may and must give back. It cannot
// know which pass first saw a size reached, so it keeps a bound on either side.
type growth struct {
	// least is a size that the pool has surely reached, and most one that it has surely not passed.
	least, most map[string]int64
	// whole holds the machines that were at work when it had its size.
	whole map[types.UID]bool
	// began is the first launch of the growth that is under way.
	began time.Time
	// givenBack is when a growth last was, which has happened so many times in a row.
	givenBack time.Time
	times     int
}

func (r *request) within() time.Duration {
	return duration(or(r.placement.AllOrNothing, v1beta1.AllOrNothing{}).Within, 0)
}

// resumes is the latest that the next attempt may begin.
func (g *growth) resumes() time.Time {
	return g.givenBack.Add(min(firstCooldown<<min(max(g.times, 1)-1, 6), longestCooldown) + givingBack)
}

func reports(p *crossplane.Pass, reason string) bool {
	return slices.ContainsFunc(crossplane.Returned(p.Response), func(c crossplane.Condition) bool { return c.Reason == reason })
}

func (c *Checker) noteGrowth(v *view) {
	g := &c.growth
	if v.size == nil || v.pass.Unanswered {
		return
	}
	staying := v.where(func(m *machine) bool { return m.Staying() && !lost(m.seen) })
	proven := slices.DeleteFunc(slices.Clone(staying), func(m *machine) bool { return !c.proven[m.UID] })
	worked := v.where(func(m *machine) bool { return m.WasReady && (m.Staying() || v.recent(m.Leaving)) })
	withheld := v.within() > 0 && (reports(v.pass, "GrowthGivenBack") || slices.ContainsFunc(v.all, func(m *machine) bool {
		return m.Cause == causeGivenBack || m.Annotations[v1beta1.AnnotationPlanned] == causeGivenBack
	}))
	whole := v.within() == 0 || (v.covers(proven, nil) && !withheld)
	least, most := map[string]int64{}, map[string]int64{}
	for name, want := range v.size {
		least[name], most[name] = min(g.least[name], want), min(g.most[name], want)
		if whole || len(proven) == 0 {
			least[name] = min(v.sum(proven, name), want)
		}
		if v.within() == 0 || v.covers(worked, nil) || !g.givenBack.After(c.upsets.edited) && v.recent(c.upsets.edited) {
			most[name] = max(most[name], min(v.sum(worked, name), want))
		}
	}
	g.least, g.most = least, most
	for _, m := range proven {
		g.whole[m.UID] = g.whole[m.UID] || whole
	}
	if whole {
		g.times = 0
	}
	if grown := v.where(func(m *machine) bool { return !g.whole[m.UID] }); len(grown) == 0 {
		g.began = time.Time{}
	} else if g.began.IsZero() {
		g.began = grown[0].CreationTimestamp.Time
	}
	if v.within() > 0 && !g.began.IsZero() {
		c.upsets.timing = v.pass.At
	}
	if withheld && reports(v.pass, "GrowthGivenBack") && slices.ContainsFunc(v.pass.Response.GetResults(), func(r *fnv1.Result) bool { return r.GetReason() == "GrowthGivenBack" }) {
		g.givenBack, g.times = v.now, g.times+1
		if g.resumes().After(c.cooling.until) {
			c.cooling.until = g.resumes()
		}
	}
}

// reached returns the view with the size that the pool must keep up. With allOrNothing, that
// may be less than is asked for.
func (c *Checker) reached(v *view) *view {
	if v.within() == 0 || v.size == nil || maps.Equal(v.size, c.growth.least) {
		return v
	}
	size := map[string]int64{}
	for name, want := range v.size {
		size[name] = min(c.growth.least[name], want)
	}
	lower := *v
	lower.request = v.sized(size)
	return &lower
}

// checkGivenBack wants only the machines of a growth given back, and only once its time is up.
func (c *Checker) checkGivenBack(v *view, m *machine) {
	g := &c.growth
	switch {
	case c.askedLeave[m.UID] || c.moves(v):
	case v.within() == 0:
		c.failf(NoOutage, "given-back", "%s was given back, in a pool with no allOrNothing", m.Name)
	case g.whole[m.UID] || (v.looksReady(m) && !c.reached(v).covers(v.remaining(), nil)):
		c.failf(NoOutage, "given-back", "%s was given back, but the pool had reached its size with it, or needs it for that", m.Name)
	case v.now.Sub(g.began) < v.within()-time.Second && c.upsets.edited.Before(g.began.Add(time.Second)):
		c.failf(Enough, "given-back-early", "%s was given back after %s, before its growth had had its time", m.Name, v.now.Sub(g.began))
	}
}

// checkPartial wants a growth that stays short to begin to leave.
func (c *Checker) checkPartial(v *view) {
	staying, kept := v.remaining(), *v
	kept.request = v.sized(c.growth.most)
	stuck := func(m *machine) bool {
		return !m.Staying() && m.WasReady || m.Operated || c.ailing(m) || c.kept(v, m) || v.unreleasable(m) || v.stale(m) || m.WasReady && !m.IsReady()
	}
	spare := func(m *machine) bool {
		return c.proven[m.UID] && !c.growth.whole[m.UID] && kept.covers(slices.DeleteFunc(without(staying, m), func(other *machine) bool { return !other.IsReady() }), nil)
	}
	worked := v.where(func(m *machine) bool { return m.WasReady })
	if v.covers(worked, nil) || slices.ContainsFunc(v.all, stuck) || !slices.ContainsFunc(staying, spare) {
		c.watches.partial = stopwatch{}
	} else if s := &c.watches.partial; s.overdue(c.clock.elapsed, v.within()+givingBack) {
		c.failf(Enough, "partial", "for %s the pool has kept part of a growth, in spite of allOrNothing", s.allowed)
	}
}

// shortage says what keeps a pool that is short from buying.
func (o *oracle) shortage(supply []*machine) Waiver {
	billed, lower := o.where((*machine).Billed), *o
	if lower.view = o.history.reached(o.view); !lower.covers(supply, nil) {
		return lower.basket(supply, billed, o.waitingSpreads()).buy(o.market())
	}
	_, why := o.basket(supply, billed, o.waitingSpreads()).fill(o.market())
	if why == "" && o.now.Before(o.history.growth.resumes()) {
		return waiveSetback
	}
	return why
}
