package operate

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// maxRemoved is how many entries are remembered after they are taken out of the
// request, so that putting one back repeats nothing.
const maxRemoved = 20

// An Objection is why an entry cannot run at all.
type Objection uint8

// The objections.
const (
	NoObjection Objection = iota
	// Invalid has its cause in the request's Refusal.
	Invalid
	MemoryPruned
	MemoryLost
	WorkChanged
)

// An Entry is one of the request's operations, or the memory of one.
type Entry struct {
	stored.Progress
	// Request is nil once it has been taken out.
	Request   *view.Operation
	Objection Objection
	// Recalled is set once the list of its machines has been read back.
	Recalled bool
	// Resumes is the end of its pause, while that lasts.
	Resumes time.Time
}

// live reports whether the user still asks for the operation.
func (e *Entry) live() bool { return e.Request != nil && e.Objection == NoObjection }

// Active reports whether the operation may be started on more machines.
//
// Stale view: not before its list is read back, which another pass may have drawn
// up otherwise.
func (e *Entry) Active() bool { return e.live() && e.Recalled && e.Failure == nil }

// Holds reports whether the machine is assigned to the entry.
func (e *Entry) Holds(m *machine.Machine) bool {
	return m.Staying() && m.Operation.Assignment.Entry == e.ID && e.ID != ""
}

func (e *Entry) timeout() time.Duration {
	if e.live() {
		return e.Request.Timeout
	}
	return cmp.Or(time.Duration(max(e.Timeout, 0))*time.Second, view.DefaultOperationTimeout)
}

// openEntries pairs the request's entries with memory.
func (o *operator) openEntries() {
	unpaired := slices.Clone(o.Memory.Operations)
	for i := range o.Spec.Operations {
		e := Entry{Request: &o.Spec.Operations[i]}
		if j := slices.IndexFunc(unpaired, func(p stored.Progress) bool { return p.ID == e.Request.ID }); j >= 0 {
			e.Progress, e.Recalled = unpaired[j].Clone(), true
			unpaired = slices.Delete(unpaired, j, j+1)
		} else {
			e.Progress = o.enlist(e.Request)
		}
		if e.Objection = o.objection(&e); e.live() {
			e.follow(o.Now)
		}
		o.entries = append(o.entries, e)
	}
	for _, p := range unpaired[:min(len(unpaired), maxRemoved)] {
		o.entries = append(o.entries, Entry{Progress: p.Clone(), Recalled: true})
	}
}

// enlist fixes the machines of an entry that has just appeared.
func (o *operator) enlist(request *view.Operation) stored.Progress {
	p := stored.Progress{ID: request.ID, Attempt: request.Attempt}
	if o.Memory.State != stored.Sound || request.Refusal != "" {
		return p
	}
	p.Work, p.Younger = stored.WorkOf(request), new(0)
	for _, m := range o.fleet.Where((*machine.Machine).Staying) {
		p.Pending.Add(m.Seq)
		*p.Younger = m.Seq + 1
	}
	o.Log.Soon()
	return p
}

func (o *operator) objection(e *Entry) Objection {
	switch {
	case e.Request.Refusal != "":
		return Invalid
	case o.Memory.State == stored.Pruned:
		return MemoryPruned
	case e.Work == "":
		return MemoryLost
	case e.Work != stored.WorkOf(e.Request):
		return WorkChanged
	}
	return NoObjection
}

// follow takes in the fields that may change under one id. A new query gives the
// machines that the last one skipped another chance.
func (e *Entry) follow(now time.Time) {
	e.Timeout = int64(e.Request.Timeout / time.Second)
	if q := stored.QueryOf(e.Request); q != e.Query {
		for _, seq := range e.Skipped {
			e.Pending.Add(seq)
		}
		e.Skipped, e.Query = nil, q
	}
	if e.Failure != nil && e.Request.Attempt > e.Failure.Attempt {
		e.resume(e.Round+1, e.Request.Attempt, now)
	}
}

func (e *Entry) resume(round, attempt int, now time.Time) {
	e.Round, e.Attempt, e.Resumed = round, attempt, stored.StampOf(now)
	e.Failure, e.Asked = nil, nil
}

// finish starts the pause that follows a machine.
func (e *Entry) finish(now time.Time) {
	if e.live() && e.Request.Pause > 0 {
		e.Finished = stored.StampOf(now)
	}
}

// rest keeps the entry from its next machine until the pause is over.
func (e *Entry) rest(now time.Time, log *reason.Log) {
	e.Resumes, e.Finished = time.Time{}, min(e.Finished, stored.StampOf(now.Add(view.CacheLag)))
	if e.live() && len(e.Pending) > 0 && e.Finished > 0 && !log.Passed(e.Finished.Plus(e.Request.Pause)) {
		e.Resumes = e.Finished.Plus(e.Request.Pause)
	} else {
		e.Finished = 0
	}
}

// trim forgets what the entry has no more use for.
func (e *Entry) trim(fleet machine.Fleet) {
	if len(e.Pending) == 0 {
		e.Resumed = 0
	}
	if len(e.Asked)+len(e.Recovering) == 0 && !fleet.Any(e.Holds) {
		e.Timeout = 0
	}
	if len(e.Skipped) == 0 || e.Request == nil {
		e.Skipped, e.Query = nil, ""
	}
}

// Progress returns what memory is to hold of the entries.
func Progress(entries []Entry, state stored.State) []stored.Progress {
	var all []stored.Progress
	for _, e := range entries {
		if e.Request == nil && len(e.Pending)+len(e.Recovering) == 0 {
			// It is remembered only so that it is not repeated.
			e.Younger = nil
		}
		// An entry that was refused from the start first appears once corrected.
		if e.Recalled || e.Objection != Invalid || state == stored.Damaged {
			all = append(all, e.Progress)
		}
	}
	return all
}

func (o *operator) entry(id string) *Entry {
	if i := slices.IndexFunc(o.entries, func(e Entry) bool { return e.ID == id }); i >= 0 {
		return &o.entries[i]
	}
	return nil
}
