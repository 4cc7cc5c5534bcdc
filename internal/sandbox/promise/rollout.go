package promise

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

const causeOutdated = "Outdated"

// A rollout is the checker's own account of how far one may have come. Where it cannot know
// what the pool counted, it keeps a bound on either side.
type rollout struct {
	// began is the first pass that saw an outdated machine, and last the latest.
	began, last time.Time
	// node and revisions are what it is to, since revised.
	node      string
	revisions map[string]string
	revised   time.Time
	// original are the machines that were outdated at first, and newest the number of the last that was.
	original map[types.UID]bool
	newest   int
	// least and most bound the size at its start.
	least, most int64
	// smallest is the least that has been asked for since, of what was asked for then.
	smallest map[string]int64
	// passed is the most steps that can be behind it, and earlier the same before it was revised.
	passed, earlier int
	// soaked holds the steps whose machines have had their time, and gates the step of each token.
	soaked map[int]bool
	gates  map[string]int
	deaths
}

func (r *request) steps() []v1beta1.RolloutStep {
	return or(r.disruption.Rollout, v1beta1.Rollout{}).Steps
}

func (r *request) approved() string {
	return strings.TrimSpace(or(r.disruption.Rollout, v1beta1.Rollout{}).Approved)
}

// badSteps reports whether a step is no higher than an earlier one of its kind, or cannot be read.
func (r *request) badSteps() bool {
	highest := map[bool]int64{}
	for _, s := range r.steps() {
		n, percent := budget(s.Machines, intstr.IntOrString{})
		if n <= highest[percent] || highest[true] >= 100 || (percent && n > 100) || (s.Soak != "" && duration(s.Soak, -1) < 0) {
			return true
		}
		highest[percent] = n
		highest[false] = max(highest[false], 1)
	}
	return false
}

// machinesAt is how many new machines a step allows in a pool of that size.
func (r *request) machinesAt(step int, size int64) (most int64) {
	for _, s := range r.steps()[:step+1] {
		n, percent := budget(s.Machines, intstr.IntOrString{})
		if percent {
			n = max((size*n+99)/100, 1)
		}
		most = max(most, n)
	}
	return most
}

func rolloutStatus(composite *structpb.Struct) (s v1beta1.RolloutStatus) {
	_ = structs.Decode(tree.Sub(composite, "status", "rollout"), &s) // What cannot be read excuses nothing.
	return s
}

// old reports whether the machine stays, or did until this pass, and is outdated.
func (v *view) old(m *machine) bool {
	return m.was != nil && m.was.Staying() && !lost(m.seen) && v.outdated(m)
}

// isNew reports whether the pool must count the machine as one of the rollout's.
func (r *rollout) isNew(v *view, m *machine) bool {
	return !r.original[m.UID] && !v.outdated(m) && !m.CreationTimestamp.Time.Before(r.began) && (m.Number > r.newest || len(v.classes) == 1)
}

func (c *Checker) noteRollout(v *view, t Truth) {
	r, old := &c.rollout, v.where(v.old)
	if v.size == nil || v.pass.Unanswered {
		return
	}
	if len(old) == 0 {
		// A class that cannot be seen may have outdated machines.
		if v.blind() || v.pass.Err != nil {
			r.last = v.now
		} else if !v.recent(r.last) {
			*r = rollout{}
		}
		r.deaths = deaths{}
		return
	}
	size := v.size[machines]
	if !v.counts() {
		size = int64(len(v.all))
	}
	if r.last = v.now; r.began.IsZero() {
		*r = rollout{began: v.now, last: v.now, revised: v.now, revisions: map[string]string{}, least: size, soaked: map[int]bool{}, gates: map[string]int{}}
	}
	if r.smallest == nil {
		r.smallest = maps.Clone(v.size)
	}
	for name, want := range c.reached(v).size {
		r.smallest[name] = min(r.smallest[name], want, v.sum(v.where(func(m *machine) bool { return m.was != nil }), name))
	}
	r.least, r.most = min(r.least, size, int64(len(v.remaining()))), max(r.most, size)
	if !slices.ContainsFunc(v.all, func(m *machine) bool { return m.Staying() && r.original[m.UID] }) {
		r.original = map[types.UID]bool{}
		for _, m := range old {
			r.original[m.UID] = true
		}
	}
	r.newest = max(r.newest, old[len(old)-1].Number)
	r.revise(v, old)
	said := rolloutStatus(v.pass.Response.GetDesired().GetComposite().GetResource())
	if _, known := r.gates[said.Gate]; said.Gate != "" && !known && said.Gate != v.approved() {
		if r.gates[said.Gate] = int(said.Step) - 1; reports(v.pass, "RolloutHalted") {
			r.gates[said.Gate] = -1
		}
	}
	for r.passed < len(v.steps()) && r.passes(v, r.passed) {
		r.passed++
	}
	c.noteDeaths(v, t, said)
}

// blind reports whether the class of some machine cannot be seen, or is not ready.
func (v *view) blind() bool {
	return slices.ContainsFunc(v.all, func(m *machine) bool {
		class := v.classes[m.Spec.ClassRef.Name]
		return m.Staying() && (class == nil || !classReady(class))
	})
}

// revise starts the steps again for another template or revision.
func (r *rollout) revise(v *view, old []*machine) {
	node := fmt.Sprint(v.node.Labels, v.node.Taints)
	revised := r.node != "" && r.node != node
	r.node = node
	for _, m := range old {
		r.revisions[m.Spec.ClassRef.Name] += ""
	}
	for name, was := range r.revisions {
		if class := v.classes[name]; class != nil && classReady(class) && v.selects(class) {
			revised, r.revisions[name] = revised || (was != "" && was != class.Status.ResolvedRevision), class.Status.ResolvedRevision
		}
	}
	switch {
	case !revised:
		return
	case v.recent(r.revised) && !r.revised.Equal(r.began):
		// It may be back at what it was, and no record of the change have been kept.
		r.passed = max(r.passed, r.earlier)
	default:
		r.earlier, r.passed, r.soaked, r.gates = r.passed, 0, map[int]bool{}, map[string]int{}
	}
	r.revised, r.deaths = v.now, deaths{}
}

// passes reports whether enough new machines have been Ready for the step's soak, and its own
// token has been approved.
func (r *rollout) passes(v *view, i int) bool {
	step, need := v.steps()[i], v.machinesAt(i, r.least)
	if v.covers(v.where(func(m *machine) bool { return m.was != nil && m.was.Staying() && !v.outdated(m) }), nil) {
		need = 1
	}
	healthy := v.where(func(m *machine) bool {
		if v.outdated(m) || !v.looksReady(m) || m.CreationTimestamp.Add(2*crossplane.MaxLag).Before(r.began) {
			return false
		}
		i := slices.IndexFunc(m.node.Status.Conditions, func(c api.CoreCondition) bool { return c.Type == api.ConditionReady })
		since := m.node.Status.Conditions[i].LastTransitionTime
		return since == nil || v.now.Sub(since.Time) >= duration(step.Soak, 0)
	})
	r.soaked[i] = r.soaked[i] || int64(len(healthy)) >= need
	of, shown := r.gates[v.approved()]
	return r.soaked[i] && (!step.Approval || (shown && of == i))
}

// allowed is the most new machines that the rollout may have, if anything holds it.
func (r *rollout) allowed(v *view) (n int64, why string) {
	returning := !slices.ContainsFunc(v.all, func(m *machine) bool { return r.original[m.UID] && v.old(m) && !m.flagged(v1beta1.AnnotationReplace) })
	switch {
	case returning || (v.recent(r.revised) && !r.revised.Equal(r.began)):
	case r.halt != "" && !v.recent(r.halted):
		return r.canaries, "the rollout is halted"
	case r.passed < len(v.steps()):
		return v.machinesAt(r.passed, r.most), fmt.Sprintf("step %d has not been passed", r.passed+1)
	}
	return 0, ""
}

// checkGates wants no outdated machine replaced past a gate or a halt, or out of its turn.
func (c *Checker) checkGates(v *view) {
	r := &c.rollout
	if r.began.IsZero() || v.size == nil {
		return
	}
	fit := func(m *machine) bool {
		return m.was != nil && v.looksReady(m) && c.proven[m.UID] && c.sickness[m.UID] == nil && !m.was.Operated && !c.cordoned(v, m) && !c.askedLeave[m.UID] &&
			!m.flagged(v1beta1.AnnotationReplace) && !m.flagged(v1beta1.AnnotationRemoveFirst)
	}
	removed := v.where(func(m *machine) bool { return v.old(m) && !m.Staying() && fit(m) && m.Cause != causeGivenBack })
	c.checkTurn(v, removed, fit)
	allowed, why := r.allowed(v)
	if why == "" {
		return
	}
	// A new machine that the pool cannot give back is no choice of its own.
	others := v.where(func(m *machine) bool {
		return v.overwritten(m) || (m.Staying() && (!r.isNew(v, m) || m.protected() || v.unreleasable(m) || m.Operated))
	})
	if len(removed) > 0 && !v.covers(others, func(name string) int64 { return r.smallest[name] - v.size[name] - allowed*v.largest(name) }) {
		c.failf(NoOutage, "early", "%s began to leave (%s), which makes way for more than %d new machines, although %s", names(removed), removed[0].Cause, allowed, why)
	}
	launched := v.where(func(m *machine) bool { return m.was == nil && !c.asked[m.Name] })
	working := v.where(func(m *machine) bool {
		return m.Staying() && !v.dismissed(m) && fit(m) && (v.outdated(m) || !v.aged(m, 9))
	})
	canaries := slices.DeleteFunc(slices.Clone(working), func(m *machine) bool { return !r.isNew(v, m) })
	if len(launched) > 0 && v.covers(working, nil) && len(working) == len(v.remaining()) && int64(len(canaries)+len(launched)) > allowed {
		c.failf(NoOvershoot, "early-launch", "%s launched, which makes more than %d new machines, although %s", names(launched), allowed, why)
	}
}

// badOrder reports whether by names a key that nothing on sale has.
func (v *view) badOrder() bool {
	by := or(v.disruption.Rollout, v1beta1.Rollout{}).By
	return by != "" && !slices.ContainsFunc(v.candidates(), func(c candidate) bool { return c.domain(by) != "" })
}

// turnOf is the machine's value of by.
func (v *view) turnOf(m *machine) string {
	if by := or(v.disruption.Rollout, v1beta1.Rollout{}).By; by != "" {
		return v.domain(m, by)
	}
	return ""
}

// checkTurn wants the domains finished in order.
func (c *Checker) checkTurn(v *view, removed []*machine, fit func(*machine) bool) {
	for _, m := range removed {
		i := slices.IndexFunc(v.all, func(other *machine) bool {
			return other.Staying() && !v.dismissed(other) && v.due(other) && v.old(other) && fit(other) && !v.unreleasable(other) && v.turnOf(other) < v.turnOf(m)
		})
		// What an edit has made spare goes wherever it is.
		if i >= 0 && m.Cause == causeOutdated && v.now.Sub(c.upsets.edited) > batchWait+2*crossplane.MaxLag {
			c.failf(NoOutage, "out-of-turn", "%s in %s began to leave before %s in %s", m.Name, v.turnOf(m), v.all[i].Name, v.turnOf(v.all[i]))
		}
	}
}

// pacing says what the rollout rightly waits for. The pool's word is taken where the request and
// the machines bear it out.
func (o *oracle) pacing() Waiver {
	r, said := &o.history.rollout, rolloutStatus(o.truth.Pool.Body)
	var step v1beta1.RolloutStep
	if i := int(said.Step) - 1; i >= 0 && i < len(o.steps()) {
		step = o.steps()[i]
	}
	switch {
	case r.began.IsZero():
	case r.ailed && said.Gate != "" && said.Gate != o.approved() && r.gates[said.Gate] < 0:
		return waiveHalted
	case step.Approval && said.Gate != "" && said.Gate != o.approved():
		return waiveApproval
	case said.WaitingFor == v1beta1.WaitingForSoak && o.now.Sub(o.history.upsets.lastStir()) < duration(step.Soak, 0)+swapPatience:
		return waiveSoak
	case o.blind():
		return waiveUnseenClass
	}
	// It waits for a new machine that is down, and has what that one has.
	for _, m := range o.where(func(m *machine) bool { return m.Staying() && !r.original[m.UID] && !o.outdated(m) && !m.IsReady() }) {
		if why := o.ailment(m).waiver; why != "" && why != waiveProbe && !r.began.IsZero() {
			return why
		} else if o.tolerated(m) && !r.began.IsZero() {
			return waiveUnrepaired
		}
	}
	return ""
}

// lastStir is when a user last edited, or a machine last changed its phase.
func (u *upsets) lastStir() time.Time {
	last := u.edited
	for _, t := range u.phase {
		if t.After(last) {
			last = t
		}
	}
	return last
}
