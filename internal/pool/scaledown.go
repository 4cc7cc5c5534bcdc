package pool

import (
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
)

// The order in which machines are given up.
const (
	tierRemoveFirst = iota
	tierNeverReady
	tierUnready
	tierReady
	tierProtected
)

func (m *machine) tier() int {
	switch {
	case m.flagged(v1beta1.AnnotationRemoveFirst):
		return tierRemoveFirst
	case m.protected():
		return tierProtected
	case !m.record.Joined:
		return tierNeverReady
	case !m.available():
		return tierUnready
	}
	return tierReady
}

// scaleDown takes away the machines that the pool can do without: those past
// its size, and those that newer ones have replaced.
func (p *planner) scaleDown() {
	marked := p.removeMarked()
	// Superseded machines go before surplus ones that are up to date, but only
	// the latter say how far the pool is past its size.
	surplus := p.surplus()
	p.rollOut(!marked)

	available := p.sum((*machine).available)
	othersFirst := false
	for _, m := range surplus {
		left := available
		if m.available() {
			left = shift(available, m.offer.Allocatable, -1)
		}
		// One that is ready, and only lent, may already be back at work.
		if m.ready && m.overdue == "" && !left.Covers(p.target) {
			m.explain(reasonAwaitingReady, "it leaves once enough other machines are ready")
			p.findings.shrinking = true
			continue
		}
		available, p.findings.shrinking = left, true
		last := m.tier() == tierProtected
		if last && othersFirst && plansToLeave(m.recalledPlan) {
			// A pass that was cut short planned this one and not the others.
			m.taken, m.plan = true, m.recalledPlan
			continue
		}
		p.retire(m, CauseScaleDown, "")
		othersFirst = othersFirst || (!last && m.staying())
	}
}

// surplus returns the up-to-date machines that the size does not call for.
func (p *planner) surplus() []*machine {
	current := func(m *machine) bool { return m.kept() && !m.superseded() }
	if !p.sum(current).Covers(p.target) {
		return nil
	}
	ms := p.where(current)
	members := make([]placement.Member, len(ms))
	for i, m := range ms {
		members[i] = placement.Member{Offer: m.offer, Tier: m.tier(), Fixed: m.operating}
	}
	var surplus []*machine
	for _, i := range placement.Shed(p.catalog, p.target, members) {
		surplus = append(surplus, ms[i])
	}
	return surplus
}

// removeMarked honours remove-first in a pool with outdated machines, which would
// otherwise make up the whole of a scale-down. It reports whether it took any.
func (p *planner) removeMarked() (took bool) {
	kept := p.where((*machine).kept)
	if !slices.ContainsFunc(kept, (*machine).superseded) {
		return false
	}
	// A rollout's surge is no scale-down.
	rolling := slices.ContainsFunc(kept, func(m *machine) bool { return p.due(m) || m.record.Swap != nil })
	shrunk := p.memory.Replicas < p.recalled.Replicas
	available := p.sum((*machine).available)
	for _, m := range kept {
		asked := !rolling || shrunk || m.recalledPlan == string(CauseScaleDown)
		if asked && m.available() && m.tier() == tierRemoveFirst && spares(available, m, p.target) {
			available = shift(available, m.offer.Allocatable, -1)
			p.retire(m, CauseScaleDown, "")
			took = true
		}
	}
	return took
}
