package pool

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// markOutdated says of each machine why it should be replaced, if it should.
func (p *planner) markOutdated() {
	admitted := map[*placement.Offer]string{}
	selected := map[string]bool{}
	for _, m := range p.machines {
		why := p.classDrift(m, selected)
		if why == "" {
			why = p.templateDrift(m, admitted)
		}
		switch {
		case m.flagged(v1beta1.AnnotationReplace):
			m.outdated, m.outdatedDetail = CauseReplace, "it is annotated "+v1beta1.AnnotationReplace
		case why != "":
			m.outdated, m.outdatedDetail = CauseOutdated, why
		case m.staying() && p.expired(m):
			m.outdated, m.outdatedDetail = CauseExpired, "it has reached disruption.maxAge"
		}
	}
}

// followSwaps marks the machines whose place a newer one is to take.
func (p *planner) followSwaps() {
	staying := p.sum((*machine).staying)
	for _, m := range p.machines {
		if m.record.Swap == nil {
			continue
		}
		old := p.bySeq[m.record.Swap.Seq]
		switch {
		case old == nil || !old.staying() || !spares(staying, old, p.target):
			// The swap is over, or the pool has come to need both.
			m.record.Swap = nil
		case m.staying() && old.outdated == "":
			old.outdated, old.outdatedDetail = m.record.Swap.Cause, m.name+" takes its place"
		}
	}
}

// selects reports whether the request selects the class, or might if it were seen.
func (p *planner) selects(name string) bool {
	class := p.classes[name]
	return slices.ContainsFunc(p.Spec.Policy.Classes, func(s placement.Selector) bool {
		if class == nil {
			return s.Name == "" || s.Name == name
		}
		return s.Matches(class)
	})
}

// classDrift judges only by what can be seen: a class that is missing or
// unready may be back in a moment.
func (p *planner) classDrift(m *machine, selected map[string]bool) string {
	ref := m.Object.Spec.ClassRef
	class := p.classes[ref.Name]
	in, known := selected[ref.Name]
	if !known {
		in = p.selects(ref.Name)
		selected[ref.Name] = in
	}
	if !in {
		return fmt.Sprintf("class %s is no longer selected", ref.Name)
	}
	if class == nil || !class.Ready() {
		return ""
	}
	if class.Meta.UID != ref.UID {
		return fmt.Sprintf("class %s was made anew", ref.Name)
	}
	// A snapshot can be newer than our view of its class.
	s := m.Object.Status.Snapshot
	if s != nil && s.ClassGeneration <= class.Meta.Generation && s.ClassRevision != class.Status.ResolvedRevision {
		return fmt.Sprintf("class %s is at revision %s", ref.Name, class.Status.ResolvedRevision)
	}
	return ""
}

// templateDrift compares by meaning. Startup taints are left out: they say how
// a Node starts, and nothing about one that runs.
func (p *planner) templateDrift(m *machine, admitted map[*placement.Offer]string) string {
	if m.Object.Status.Snapshot != nil || p.catalog.Lookup(m.offer.Key) != nil {
		why, known := admitted[m.offer]
		if !known {
			if ok, because := p.Spec.Policy.Admits(m.offer); !ok {
				why = "its offering no longer fits the template: " + because
			}
			admitted[m.offer] = why
		}
		if why != "" {
			return why
		}
	}

	var has unbounded.NodeTemplate
	if t := m.Object.Spec.NodeTemplate; t != nil {
		has = *t
	}
	want := &p.Spec.Template.Node
	if !sameLabels(has.Labels, want.Labels) {
		return "template.node.labels changed"
	}
	lacking := func(t unbounded.Taint) bool { return !slices.Contains(has.Taints, t) }
	if len(has.Taints) != len(want.Taints) || slices.ContainsFunc(want.Taints, lacking) {
		return "template.node.taints changed"
	}
	return ""
}

// sameLabels leaves out the function's own labels, which has holds and want
// does not.
func sameLabels(has, want map[string]string) bool {
	shared := 0
	for k, v := range has {
		if k == v1beta1.LabelPool || k == v1beta1.LabelMachine {
			continue
		}
		if w, ok := want[k]; !ok || w != v {
			return false
		}
		shared++
	}
	return shared == len(want)
}

// expired draws each machine's deadline from its name, within the last tenth
// of maxAge, so that it is the same in every pass.
func (p *planner) expired(m *machine) bool {
	created := m.Object.Meta.CreationTimestamp
	if p.Spec.MaxAge == 0 || created.IsZero() {
		return false
	}
	sum := sha256.Sum256([]byte(m.name))
	early := p.Spec.MaxAge / 10 / (1 << 16) * time.Duration(binary.BigEndian.Uint16(sum[:]))
	return p.passed(created.Add(p.Spec.MaxAge - early).Truncate(time.Second))
}

// due reports whether a replacement for the machine may be launched now.
func (p *planner) due(m *machine) bool {
	if m.outdated == CauseReplace {
		return true
	}
	return m.outdated.rollout() && p.gate.open() && !m.protected()
}

// superseded reports whether the machine goes before any up-to-date one.
func (m *machine) superseded() bool {
	return m.outdated == CauseReplace || (m.outdated != "" && !m.protected())
}
