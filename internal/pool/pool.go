// Package pool is the planner: from a request and what can be seen of a pool,
// it works out which objects should exist.
//
// It is pure, and it assumes little. What it sees may be a minute old, kind by
// kind, and any part of its last plan may not have been applied. Two rules
// follow, and docs/architecture.md argues them:
//
//   - A choice that takes a machine down is written first, and acted on only
//     once it is read back and still wanted (intent.go).
//   - An object is dropped only once the decision to drop it is read back
//     (discard.go).
package pool

import (
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// CacheLag is how long a write may stay invisible: the minute by which a cache
// may lag, and a margin for clocks.
const CacheLag = 70 * time.Second

// Seen is an object and how it came into view.
type Seen[T any] struct {
	Object *T
	// Referenced is set when the composite refers to the object. Crossplane
	// deletes such an object, and no other, when it is not desired.
	Referenced bool
	// Listed is set when the object came from a cache. It then stays in view
	// until it is deleted, which an object that is only Referenced may not.
	// An object that is not Listed has no status.
	Listed bool
}

// A View is everything that the planner knows.
type View struct {
	Now time.Time
	// ID labels the pool's objects and starts their names.
	ID       string
	Consumer unbounded.ConsumerRef
	Spec     *Spec

	// Status and Ready are what the composite last reported. Reported is set
	// if the function has ever reported on it.
	Status   v1beta1.MachinePoolStatus
	Ready    bool
	Reported bool

	// Awaited describes the requirements that are still unanswered.
	Awaited []string

	Classes     []*unbounded.Class
	Credentials []*unbounded.Credential
	// Allocations, Operations, Jobs and Nodes are each sorted by name. Every
	// allocation has an AllocationSeq.
	Allocations []Seen[unbounded.Allocation]
	Operations  []Seen[unbounded.Operation]
	Jobs        []Seen[kube.Job]
	Nodes       []Seen[kube.Node]
}

// A Plan is the objects that should exist, and the report on the pool.
type Plan struct {
	Allocations []Allocation
	Operations  []unbounded.Operation
	Jobs        []kube.Job
	Nodes       []kube.Node

	Status     v1beta1.MachinePoolStatus
	Conditions []Condition
	Events     []Event
	Ready      bool
	// TTL is how soon the pool must be looked at again.
	TTL time.Duration
}

// An Allocation is a desired allocation.
type Allocation struct {
	unbounded.Allocation
	// Awaited is set when the pool is not ready for want of this machine.
	Awaited bool
}

// A planner carries one call's work from stage to stage.
type planner struct {
	*View
	plan Plan

	// recalled is the memory as it was read; memory is the one to write.
	recalled    Memory
	memory      Memory
	memoryState memoryState
	// unrecorded is the first sequence number of recent launches that memory
	// does not know of, if any of them is in view.
	unrecorded *int

	catalog *placement.Catalog
	classes map[string]*unbounded.Class
	target  placement.Resources
	gate    gate
	// ceiling is the largest size; fitting is the most allocations of all.
	ceiling, fitting int

	machines []*machine
	bySeq    map[int]*machine
	// wanted holds the Jobs and operations in view that are still of use.
	wanted map[*unbounded.Meta]bool
	// queue holds the Jobs that this pass would like to start.
	queue []jobRequest
	// campaigns are the entries of operations, past and present.
	campaigns []*campaign

	findings findings
	events   eventLog
	deadline time.Time
}

// New plans one pass. It leaves the view untouched.
func New(v *View) Plan {
	p := newPlanner(v)
	if len(v.Awaited) > 0 || p.memoryState == memoryTooNew {
		return p.standStill()
	}
	p.decide()
	p.report()
	return p.plan
}

// Explain gives the verdict on each offering in the pass that New would plan.
func Explain(v *View) []placement.Verdict {
	p := newPlanner(v)
	if len(v.Awaited) > 0 || p.memoryState == memoryTooNew {
		return nil
	}
	p.decide()
	return placement.Explain(p.findings.problem, p.findings.choice)
}

func newPlanner(v *View) *planner {
	p := &planner{View: v, wanted: map[*unbounded.Meta]bool{}}
	p.recall()
	return p
}

func (p *planner) decide() {
	p.find()
	p.assess()
	p.continueOperations()

	// These draw on one stock of available machines, so their order is their
	// priority. Machines that are lost anyway come first.
	p.timeOut()
	p.repair()
	p.coolDown()
	p.scaleDown()
	p.startOperations()
	p.settleIntents()
	p.giveBack()

	// After the decisions to leave, so that replacements launch at once.
	p.launch()
	p.leave()
	p.startJobs()
	p.desire()
}

// passed reports whether the time has come, and otherwise asks for another
// look when it does.
func (p *planner) passed(t time.Time) bool {
	if !p.Now.Before(t) {
		return true
	}
	if p.deadline.IsZero() || t.Before(p.deadline) {
		p.deadline = t
	}
	return false
}

// soon asks for another look as soon as this pass's writes can be read back.
func (p *planner) soon() { p.passed(p.Now.Add(time.Second)) }
