package stored

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// memoryVersion is the format of status.memory. Raise it for any change that
// an older release would misread; that release then stands still.
const memoryVersion = 1

// Memory is what the function remembers of a pool as a whole. Each group of
// fields is written by the stage named above it.
type Memory struct {
	Version int `json:"version"`
	// By launch: the first sequence number that has not been used.
	Next int `json:"next"`
	// By size: the size that the pool keeps if it is asked to pass the ceiling.
	Replicas int64 `json:"replicas,omitempty"`
	// Earlier is one more than the number of the last machine that was, or may have been,
	// bought when spread and spot share were measured in machines. It is zero once they are gone.
	Earlier int      `json:"earlier,omitempty"`
	Life    *Life    `json:"life,omitempty"`
	Growth  *Growth  `json:"growth,omitempty"`
	Scaling *Scaling `json:"scaling,omitempty"`

	// By launch.
	Purchases

	// By disrupt. Dipped is set while a rollout is spending maxUnavailable.
	Dipped  bool     `json:"dipped,omitempty"`
	Brake   *Brake   `json:"brake,omitempty"`
	Rollout *Rollout `json:"rollout,omitempty"`
	// Paused is what the pool held when a pause stopped its rollout. Whatever it has
	// beyond that was added by growth.
	Paused placement.Resources `json:"paused,omitempty"`
	// Inherited identifies the request that a release without this field left, until
	// that is edited; and is then Edited.
	Inherited string `json:"inherited,omitempty"`

	// By operate.
	Operations []Progress `json:"operations,omitempty"`

	// By teardown: the objects to drop, by DiscardKey.
	Discards map[string]Discard `json:"discards,omitempty"`

	// By drain: how many may run at once by default, as of the first that is under way.
	Drains int `json:"drains,omitempty"`
}

// Edited is the Inherited of a pool that was made or edited under a release that
// has that field.
const Edited = "no"

// New reports whether no pass has yet got as far as the pool's status.
func (r *Recalled) New() bool { return (r.State == Sound && r.Version == 0) || r.unreported }

// Inheritance returns the Inherited to store.
func (r *Recalled) Inheritance(spec *view.Spec) string {
	if r.New() || r.Inherited == Edited {
		return Edited
	}
	// A release may change the drain's default image. A field that is added to the
	// request must be left out while it is unset, or the upgrade would pass for an edit.
	request := *spec
	request.DrainJob = v1beta1.DrainJob{}
	if now := digest(8, marshal(&request)); r.Inherited == "" || r.Inherited == now {
		return now
	}
	return Edited
}

// A Brake slows repair to one machine at a time. It stays on until no machine
// is unhealthy, or the last few would all be taken at once.
type Brake struct {
	// Until is the end of the pause. It is zero while a machine is in repair.
	Until Stamp `json:"until,omitempty"`
}

// A Discard is the decision to drop an object.
type Discard struct {
	// After is the time before which it stays.
	After Stamp `json:"after,omitempty"`
	// Stray is since when it has been in view with no reference.
	Stray Stamp `json:"stray,omitempty"`
}

// DiscardKey identifies one incarnation of an object.
func DiscardKey(m *unbounded.Meta) string { return digest(10, m.Name, m.UID) }

// A State says how far memory can be trusted.
type State int

// The states of memory. Any but Sound comes with an empty Memory.
const (
	// Sound includes the empty memory of a new pool.
	Sound State = iota
	Damaged
	// Pruned is a memory that was written but not kept.
	Pruned
	TooNew
)

// Recalled is memory as a pass found it. No stage changes it.
type Recalled struct {
	Memory
	State State
	// foreign is its text, if that holds fields of a later release.
	foreign string
	// unreported is set if the pool has machines, and no pass got as far as its status.
	unreported bool
}

// Recall reads the pool's memory.
func Recall(v *view.View) *Recalled {
	if v.Status.Memory != "" {
		r := parseMemory(v.Status.Memory)
		if r.State == Sound && !r.agrees(v.Status.Operations) {
			return &Recalled{State: Damaged}
		}
		return r
	}
	// Stale view: young allocations may be ahead of the composite's first status.
	old := func(a view.Seen[unbounded.Allocation]) bool {
		return v.Now.Sub(a.Object.Meta.CreationTimestamp) > 2*view.CacheLag
	}
	switch {
	case v.Reported:
		return &Recalled{State: Pruned}
	case slices.ContainsFunc(v.Allocations, old):
		return &Recalled{State: Damaged, unreported: v.Status.Selector == ""}
	}
	return &Recalled{}
}

func parseMemory(written string) *Recalled {
	var r Recalled
	var err error
	r.foreign, err = decode(written, &r.Memory)
	switch {
	case r.Version > memoryVersion:
		return &Recalled{State: TooNew}
	case err != nil || !r.sound():
		return &Recalled{State: Damaged}
	}
	return &r
}

func (m *Memory) sound() bool {
	for i, l := range m.Launches {
		if l.Seq < 0 || l.Seq >= m.Next || (i > 0 && l.Seq <= m.Launches[i-1].Seq) {
			return false
		}
		c, chosen := m.Choices[l.Choice]
		if _, ok := m.Templates[c.Template]; l.Choice != "" && (!chosen || !ok) {
			return false
		}
	}
	return m.Version == memoryVersion && m.Next >= 0 && m.Next < MaxSeq-view.MaxAllocations
}

// agrees reports whether memory bears out the status that was written with it.
// One that has lost an entry's progress would run that entry again.
func (m *Memory) agrees(reported []v1beta1.OperationStatus) bool {
	for _, s := range reported {
		if s.Phase == "" || s.Phase == PhaseRefused {
			continue
		}
		i := slices.IndexFunc(m.Operations, func(p Progress) bool { return p.ID == s.ID })
		if i < 0 || len(m.Operations[i].Pending) > int(s.Pending+s.Running) {
			return false
		}
	}
	return true
}

// Write returns the text of the memory that is to follow this one.
func (r *Recalled) Write(next Memory) string {
	next.Version, next.Purchases = memoryVersion, next.trimmed()
	return encode(&next, r.foreign)
}

// Acknowledged reports whether every pass from now on knows that the machine
// was launched.
//
// Stale view: until then it must not go, or a pass would launch it again.
func (r *Recalled) Acknowledged(seq int) bool {
	if r.State == Pruned {
		// No pass will ever know, and the pool must still be able to shrink.
		return true
	}
	return seq < r.Next && !slices.ContainsFunc(r.Launches, func(l Launch) bool { return l.Seq == seq })
}

// Spent reports whether the object is on its way out, and so proves nothing.
func (r *Recalled) Spent(m *unbounded.Meta) bool {
	_, discarded := r.Discards[DiscardKey(m)]
	return discarded || m.Deleting()
}

// Dropping reports whether an earlier pass may already have had the object
// deleted.
func (r *Recalled) Dropping(m *unbounded.Meta, now time.Time) bool {
	if len(r.Discards) == 0 {
		return false
	}
	d, ok := r.Discards[DiscardKey(m)]
	return ok && !now.Before(d.After.Time())
}
