package fleet

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// A Cordon says who cordoned and uncordoned a machine's Node.
type Cordon struct {
	// Cordoned is set while the Node is cordoned by a drain of the pool's.
	Cordoned bool
	// Uncordoned is when the Node was uncordoned, until it is cordoned again or deleted.
	// UncordonedByPool says that a Job of the pool's did it, or that the pool had
	// withdrawn its request for an External drain.
	Uncordoned       time.Time
	UncordonedByPool bool
	// Answered is set while the drained annotation answers the present request for
	// an External drain, and the Node has not been uncordoned since.
	Answered bool
}

// CordonedByOthers reports whether someone else has taken the Node out of service.
func (m *Machine) CordonedByOthers() bool { return m.unschedulable() && !m.Cordoned }

func (m *Machine) unschedulable() bool { return m != nil && m.Node != nil && m.Node.Spec.Unschedulable }

func (m *Machine) marked(annotation string) bool {
	return m != nil && m.Annotations[annotation] == "true"
}

func (m *Machine) noteCordon(was *Machine, now time.Time) {
	requested := m.marked(v1beta1.AnnotationDrainRequested)
	switch answer := m.marked(v1beta1.AnnotationDrained); {
	case !answer || (!requested && m.Staying()):
		m.Answered = false
	case !was.marked(v1beta1.AnnotationDrained):
		m.Answered = requested || !m.Staying()
	}
	if m.Node == nil {
		m.Uncordoned, m.UncordonedByPool = time.Time{}, false
	}
	if m.unschedulable() == was.unschedulable() {
		return
	}

	if m.unschedulable() {
		m.Cordoned = requested || slices.ContainsFunc(m.Jobs, func(j *api.Job) bool { return Drains(j) && Running(j) })
		m.Uncordoned, m.UncordonedByPool = time.Time{}, false
		return
	}
	if m.Node != nil && m.Node.UID == was.Node.UID {
		uncordons := func(j *api.Job) bool { return !Drains(j) && Running(j) }
		withdrawn := m.Cordoned && !requested && was.marked(v1beta1.AnnotationDrained)
		m.Uncordoned, m.UncordonedByPool = now, withdrawn || slices.ContainsFunc(slices.Concat(was.Jobs, m.Jobs), uncordons)
		m.Answered = false
	}
	m.Cordoned = false
}

// Running reports whether a Job has neither completed nor failed.
func Running(j *api.Job) bool { return !j.Complete() && !j.Failed() }

// Owns reports whether a Node is that of the allocation's host. A name alone does
// not say so. The Node may be nil.
func Owns(a *api.MachineAllocation, n *api.Node) bool {
	return n != nil && (n.Spec.ProviderID == "" || a.Status.ProviderID == "" || n.Spec.ProviderID == a.Status.ProviderID)
}
