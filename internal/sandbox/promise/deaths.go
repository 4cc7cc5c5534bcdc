package promise

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
)

// deaths are those of a rollout's machines since it was last revised or approved.
type deaths struct {
	// ailed is set once any machine that may be new has been unhealthy, but for an eviction.
	ailed bool
	// approval is the token in the request, since when it has been.
	approval string
	since    time.Time
	// launched are the machines that may be new, and dead those that surely count against them.
	launched, dead map[types.UID]bool
	// soaking is since when the pool has said that it soaks, and until the end that it gave.
	soaking, until time.Time
	// owed is since when a halt has been due.
	owed time.Time
	// halt is the token of one that the pool has reported, at halted, with so many new machines.
	halt     string
	halted   time.Time
	canaries int64
}

// noteDeaths wants a halt for a machine that fails in its soak, or for two that die young if they are
// over a fifth of the new ones.
func (c *Checker) noteDeaths(v *view, t Truth, said v1beta1.RolloutStatus) {
	r := &c.rollout
	if r.launched == nil || r.approval != v.approved() || v.recent(c.upsets.edited) && r.halt != "" && said.Gate != r.halt {
		r.deaths = deaths{ailed: r.ailed, approval: v.approved(), since: v.now, launched: map[types.UID]bool{}, dead: map[types.UID]bool{}}
	}
	fatal := false
	for _, m := range v.where(func(m *machine) bool { return !r.original[m.UID] }) {
		s := c.sickness[m.UID]
		r.launched[m.UID], r.ailed = true, r.ailed || (m.WasReady && (s != nil || !v.looksReady(m)) && m.Staying())
		if s == nil || !s.last.Equal(v.now) || !r.isNew(v, m) || !c.proven[m.UID] || !c.blames(v, t, m) || s.stretch.Sub(r.since) <= 2*crossplane.MaxLag {
			continue
		}
		inSoak := !r.soaking.IsZero() && s.stretch.After(r.soaking) && s.stretch.Before(r.until)
		fatal = fatal || (inSoak && v.now.Sub(s.stretch) > 2*crossplane.MaxLag)
		if s.stretch.Sub(m.CreationTimestamp.Time) < time.Hour && (m.Cause == causeRepair || c.rebooted(m)) {
			r.dead[m.UID] = true
		}
	}
	if until, err := time.Parse(time.RFC3339, said.Until); err == nil && !until.Equal(r.until) {
		r.soaking, r.until = v.now, until
	}
	halts := said.Gate != "" && reports(v.pass, "RolloutHalted")
	if halts && r.halt == "" && v.pass.Err == nil {
		r.halt, r.halted = said.Gate, v.now
	}
	if r.halt != "" && v.recent(r.halted) {
		r.canaries = max(r.canaries, int64(len(v.where(func(m *machine) bool { return m.Staying() && !v.outdated(m) && !r.original[m.UID] }))))
	}
	_, gated := r.allowed(v)
	switch due := fatal || (len(r.dead) >= 2 && 5*len(r.dead) > len(r.launched)); {
	case halts || v.pass.Err != nil || v.badWindow || v.badSteps() || v.badOrder() || v.recent(c.upsets.edited) || v.blind() || !slices.ContainsFunc(v.all, func(m *machine) bool { return r.original[m.UID] && m.Staying() && v.outdated(m) }):
		r.owed = time.Time{}
	case r.owed.IsZero() && (due || (r.halt != "" && gated != "")):
		r.owed = v.now
	case !r.owed.IsZero() && !v.recent(r.owed):
		c.failf(NoOutage, "unhalted", "new machines have died, and the rollout is not halted")
	}
}

// blames reports whether nothing but its revision explains why the machine is unhealthy.
func (c *Checker) blames(v *view, t Truth, m *machine) bool {
	if len(m.Operations) > 0 && !c.rebooted(m) || m.Operated && !c.rebooted(m) || len(v.Operations) > 0 || c.foreign[m.Name] || m.node == nil || m.Host == nil {
		return false
	}
	// No pool can tell hosts that die together from a zone that is cut off.
	company := slices.ContainsFunc(v.all, func(other *machine) bool {
		return other != m && other.WasReady && other.Staying() && !other.silent() && other.Domain(api.LabelZone) == m.Domain(api.LabelZone) && other.site() == m.site() &&
			other.CreationTimestamp.Time.Before(m.CreationTimestamp.Time)
	})
	return !m.silent() || (!m.spot() && !t.Ledger.Outages[m.Host.Zone] && company)
}
