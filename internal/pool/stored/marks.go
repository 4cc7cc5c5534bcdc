package stored

import (
	"reflect"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Plan is a disruption as its annotation spells it: a cause to leave, a reboot,
// or an entry of operations.
type Plan string

// PlanReboot is a reboot for repair.
const PlanReboot Plan = "Reboot"

const planOperation = "Operation/"

// PlanOperation is the plan to take a machine for an entry of operations.
func PlanOperation(entry string) Plan { return Plan(planOperation + entry) }

// Entry returns the entry of operations that the plan is for, if it is for one.
func (p Plan) Entry() (id string, ok bool) { return strings.CutPrefix(string(p), planOperation) }

// Leaves reports whether the plan is that the machine leaves.
func (p Plan) Leaves() bool { return reason.Cause(p).Known() }

// Marks are the annotations of an allocation that change over its life.
type Marks struct {
	Planned        Plan
	Leaving        reason.Cause
	DrainRequested bool
	// VoidAnswer takes the annotation drained away from its user.
	VoidAnswer bool
	Record     Record
}

func shortUID(a *unbounded.Allocation) string { return a.Meta.UID[:min(len(a.Meta.UID), 8)] }

// ReadMarks returns what earlier passes wrote on the allocation.
func ReadMarks(a *unbounded.Allocation, now time.Time) Marks {
	var m Marks
	if written, ok := a.Meta.Annotations[v1beta1.AnnotationRecord]; ok {
		var err error
		if m.Record.Foreign, err = decode(written, &m.Record); err != nil {
			// Assume that it once worked: repair is gentler than readyTimeout.
			m.Record = Record{Joined: a.Status.Conditions.IsTrue(unbounded.ConditionRegistered)}
		}
	}
	if m.Record.UID != "" && m.Record.UID != shortUID(a) {
		// Stale view: a pass meant all of it for an earlier allocation of this name.
		// Passes that see this one as it was before that write know nothing of it.
		return Marks{}
	}
	m.Record.bound(a.Meta.CreationTimestamp, now)
	// A later release may have more causes, and its decision to leave is final too.
	if cause := reason.Cause(a.Meta.Annotations[v1beta1.AnnotationLeaving]); cause != "" && (cause.Plausible() || m.Record.Leaving != 0) {
		m.Leaving = cause
	}
	m.Planned = Plan(a.Meta.Annotations[v1beta1.AnnotationPlanned])
	m.DrainRequested = a.Meta.Flag(v1beta1.AnnotationDrainRequested)
	return m
}

// Copied reports whether the allocation carries the record of another.
func Copied(a *unbounded.Allocation) bool {
	var r Record
	_, err := decode(a.Meta.Annotations[v1beta1.AnnotationRecord], &r)
	return err == nil && r.UID != "" && r.UID != shortUID(a)
}

// Meta returns the metadata with which the allocation is desired.
func (m *Marks) Meta(id string, seq int, a *unbounded.Allocation, policy v1beta1.DeletionPolicy) unbounded.Meta {
	meta := unbounded.Meta{Name: a.Meta.Name, Labels: Labels(id, seq), Annotations: map[string]string{}}
	meta.Labels[v1beta1.LabelDeletionPolicy] = string(policy)
	if name := a.Spec.ConsumerRef.Name; name != "" {
		meta.Labels[v1beta1.LabelPoolName] = NameLabel(name)
	}
	set := func(key, value string) {
		if value != "" {
			meta.Annotations[key] = value
		}
	}
	offering, price := Bought(a)
	set(v1beta1.AnnotationOffering, offering)
	set(v1beta1.AnnotationPrice, price)
	set(v1beta1.AnnotationPlanned, string(m.Planned))
	set(v1beta1.AnnotationLeaving, string(m.Leaving))
	if m.DrainRequested {
		set(v1beta1.AnnotationDrainRequested, "true")
	}
	if m.VoidAnswer {
		// Another value makes the field ours, and the next pass's apply removes it.
		set(v1beta1.AnnotationDrained, "false")
	}
	record := m.Record
	if record.UID = ""; m.Planned != "" || m.Leaving != "" || !reflect.ValueOf(&record).Elem().IsZero() {
		record.UID = shortUID(a)
		set(v1beta1.AnnotationRecord, encode(&record, record.Foreign))
	}
	return meta
}

// Bought returns the offering that an allocation was launched as, and its price
// then, such as "0.384 USD".
func Bought(a *unbounded.Allocation) (offering, price string) {
	return a.Meta.Annotations[v1beta1.AnnotationOffering], a.Meta.Annotations[v1beta1.AnnotationPrice]
}
