package stored

import (
	"strconv"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Stale view: the names of Jobs and MachineOperations follow from their machine
// and try. A pass that cannot see one asks for the same again, not for another.

// A Task is what a Job does to a Node.
type Task string

// The tasks.
const (
	// TaskLeave drains a Node for good.
	TaskLeave Task = "leave"
	// TaskDrain drains a Node for an operation. An uncordon must follow.
	TaskDrain Task = "drain"
	// TaskEmpty drains a Node that someone else had cordoned, and so stays so.
	TaskEmpty    Task = "empty"
	TaskUncordon Task = "uncordon"
)

// Cordons reports whether the task is a drain.
func (t Task) Cordons() bool { return t != TaskUncordon }

// TaskOf returns what a Job does.
func TaskOf(j *kube.Job) Task { return Task(j.Meta.Annotations[v1beta1.AnnotationTask]) }

// EntryOf returns the id of the entry of operations that a Job or
// MachineOperation serves, or "" if it serves none.
func EntryOf(m *unbounded.Meta) string { return m.Annotations[v1beta1.AnnotationOperation] }

// TryOf orders a machine's Jobs, whatever their task; its repair reboots; or its
// MachineOperations for one entry. A damaged count is zero.
func TryOf(m *unbounded.Meta) int { return max(parseSeq(m.Annotations[v1beta1.AnnotationTry]), 0) }

// AttemptOf returns the entry's attempt when a MachineOperation was made.
func AttemptOf(m *unbounded.Meta) int {
	return max(parseSeq(m.Annotations[v1beta1.AnnotationAttempt]), 0)
}

// JobMeta names a Job. The name covers its spec, which is immutable and which
// another pass may fill in differently.
func JobMeta(id string, seq int, t Task, entry string, try int, namespace string, spec *kube.JobSpec) unbounded.Meta {
	number := strconv.Itoa(try)
	meta := unbounded.Meta{
		Name:        MachineName(id, seq) + "-" + string(t) + "-" + digest(6, entry, number, namespace, marshal(spec)),
		Namespace:   namespace,
		Labels:      Labels(id, seq),
		Annotations: map[string]string{v1beta1.AnnotationTask: string(t), v1beta1.AnnotationTry: number},
	}
	if entry != "" {
		meta.Annotations[v1beta1.AnnotationOperation] = entry
	}
	return meta
}

// OperationMeta names the MachineOperation of an entry's round.
func OperationMeta(id string, seq int, entry string, round, attempt int) unbounded.Meta {
	number := strconv.Itoa(round)
	return unbounded.Meta{
		Name:   MachineName(id, seq) + "-op-" + digest(8, entry, number),
		Labels: Labels(id, seq),
		Annotations: map[string]string{
			v1beta1.AnnotationOperation: entry, v1beta1.AnnotationAttempt: strconv.Itoa(attempt), v1beta1.AnnotationTry: number,
		},
	}
}

// RebootMeta names the MachineOperation of a repair.
func RebootMeta(id string, seq, try int) unbounded.Meta {
	number := strconv.Itoa(try)
	return unbounded.Meta{
		Name: MachineName(id, seq) + "-repair-" + number, Labels: Labels(id, seq), Annotations: map[string]string{v1beta1.AnnotationTry: number},
	}
}

// Needed returns the metadata of a MachineOperation with its annotation needed. To leave that
// out would not remove it from a restored one, where it has another owner too.
func Needed(m unbounded.Meta, needed bool) unbounded.Meta {
	if needed || m.Annotations[v1beta1.AnnotationNeeded] != "" {
		m.Annotations[v1beta1.AnnotationNeeded] = strconv.FormatBool(needed)
	}
	return m
}
