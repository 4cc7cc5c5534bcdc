package promise

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/tree"
)

// upsets say when each thing on which a decision may rest last happened.
type upsets struct {
	// edited is a user's change to the request or a class.
	edited time.Time
	// timing is a wait that a pass timed from its own first sighting.
	timing time.Time
	// unrecorded is a pass that lacked the pool's latest status, or wrote none.
	unrecorded time.Time
	// disputed is a pass that wrote over an operation's end, and listed one that wrote
	// over its longer list of machines.
	disputed, listed time.Time
	// gated is a window opening or closing, and open how they stood at the last pass.
	gated time.Time
	open  bool
	// blind is a pass that lacked the latest allocations.
	blind time.Time
	// failed is a launch failing, or a host being lost.
	failed time.Time
	// failing is such a machine still being there.
	failing time.Time
	// cordon is when each machine last had a cordon of someone else's, and uncordon
	// when someone else last lifted any.
	cordon, uncordon map[string]time.Time
	// node is each machine's Node appearing, going, or changing its readiness, and
	// phase each machine's last change of phase.
	node, phase map[string]time.Time
	// shown is when passes saw each machine's Node cordoned beside its request for a drain.
	shown map[string]span
	// planned is when each machine's last plan was first written.
	planned map[string]time.Time
	// waited holds the machines that left by a plan which had to wait.
	waited map[string]bool
	// erased is when each machine's leaving was last written over.
	erased map[string]time.Time
	// witnessed holds the machines that were released after a drain Job, which
	// tells every pass the same.
	witnessed map[string]bool
	// overwritten holds those that left because another's leaving was written over.
	overwritten map[string]bool
}

type span struct{ first, last time.Time }

// An account is what a pool's status says of all its operations.
type account struct{ machines, completed, failed float64 }

func accountOf(xr *structpb.Struct) (a account) {
	for _, item := range tree.Items(xr, "status", "operations") {
		entry := item.GetStructValue()
		number := func(field string) float64 { return entry.GetFields()[field].GetNumberValue() }
		a.machines, a.completed = a.machines+number("pending")+number("running")+number("completed"), a.completed+number("completed")
		if tree.Text(entry, "phase") == "Failed" {
			a.failed++
		}
	}
	return a
}

// noteDisputes looks for a status that says less than the one which it replaces unseen.
func (u *upsets) noteDisputes(p *crossplane.Pass) {
	for _, w := range p.Writes {
		if w.Key != p.Composite.Key || w.Old == nil || w.New == nil {
			continue
		}
		was, saw, says := accountOf(w.Old.Body), accountOf(p.Composite.Body), accountOf(w.New.Body)
		if was.completed > max(saw.completed, says.completed) || was.failed > max(saw.failed, says.failed) {
			u.disputed = p.At
		}
		if saw.machines > 0 && was.machines > max(saw.machines, says.machines) {
			u.listed = p.At
		}
	}
}

func (u *upsets) notePass(c *Checker, v *view) {
	u.noteDisputes(v.pass)
	if open := v.open(v.now); open != u.open && len(v.disruption.Windows) > 0 {
		u.gated, u.open = v.pass.At, open
	}
	if _, behind := v.pass.Behind[kindAllocation]; behind {
		u.blind = v.pass.At
	}
	for _, m := range v.all {
		switch s, ok := u.shown[m.Name]; {
		case m.seen == nil || m.seen.Annotations[v1beta1.AnnotationDrainRequested] == "":
			delete(u.shown, m.Name)
		case m.node != nil && m.node.Spec.Unschedulable && v.pass.Err == nil && !v.pass.Unanswered:
			if !ok {
				s.first = v.pass.At
			}
			u.shown[m.Name] = span{s.first, v.pass.At}
		}
	}
	if _, behind := v.pass.Behind[v.pass.Composite.Kind]; behind || v.pass.Err != nil {
		u.unrecorded = v.pass.At
	}
	if slices.ContainsFunc(v.all, func(m *machine) bool {
		_, sick := v.diagnose(m)
		vanished := m.WasReady && m.node == nil
		proving := duration(v.disruption.MinReady, 0) > 0 && m.WasReady && c.unproven(v, m)
		forced := v.drain.ForceAfter != "" && (m.Annotations[v1beta1.AnnotationDrainRequested] != "" || m.Phase == fleet.Draining)
		// The end of an operation is timed that way too.
		operated := len(m.Operations) > 0
		return m.Billed() && (sick || vanished || proving || forced || operated)
	}) {
		u.timing = v.pass.At
	}
}

func (u *upsets) noteMachine(was, m *fleet.Machine, now time.Time) {
	if was == nil {
		return
	}
	if was.Spec.Lifecycle != m.Spec.Lifecycle {
		u.witnessed[m.Name] = slices.ContainsFunc(was.Jobs, drained)
	}
	if planned, ok := u.planned[m.Name]; ok && was.Staying() && !m.Staying() {
		u.waited[m.Name] = now.Sub(planned) > 2*time.Second
	}
	if m.Staying() && m.Annotations[v1beta1.AnnotationPlanned] != "" && was.Annotations[v1beta1.AnnotationPlanned] == "" {
		u.planned[m.Name] = now
	}
	if !m.Erased.IsZero() {
		u.erased[m.Name] = now
	}
	if !m.Uncordoned.IsZero() && !m.UncordonedByPool {
		u.uncordon[m.Name] = m.Uncordoned
	}
	if was.CordonedByOthers() {
		u.cordon[m.Name] = now
	}
	if failed(m) || failed(was) {
		u.failing = now
	}
	if failed(m) && !failed(was) {
		u.failed = now
	}
	if was.Phase != m.Phase {
		u.phase[m.Name] = now
	}
	if (was.Node == nil) != (m.Node == nil) || (m.Node != nil && was.Node.Condition(api.ConditionReady) != m.Node.Condition(api.ConditionReady)) {
		u.node[m.Name] = now
	}
}

func failed(m *fleet.Machine) bool {
	return m.Status.FailureReason != "" || m.Hold() != "" || (!m.Staying() && !m.Released() && (m.Node == nil || !m.Node.Ready() || !m.WasReady))
}
