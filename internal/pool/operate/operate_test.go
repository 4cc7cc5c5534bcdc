package operate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/operate"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type set = stored.SeqSet

var kernel = view.Operation{ID: "kernel", Kind: unbounded.HostSoftReboot, MaxConcurrent: 1, Timeout: 30 * time.Minute}

// progress fills in what identifies the entry kernel.
func progress(p stored.Progress) stored.Progress {
	p.ID, p.Work = kernel.ID, stored.WorkOf(&kernel)
	return p
}

// pool has one machine, asks for kernel, and remembers that progress.
func pool(p stored.Progress, traits ...pooltest.Trait) pooltest.Pool {
	return pooltest.Of(1, pooltest.All(traits...)).With(func(v *view.View) {
		v.Spec.Operations = []view.Operation{kernel}
		v.Status.Memory = pooltest.JSON(stored.Memory{Version: 1, Next: 1, Operations: []stored.Progress{progress(p)}})
	})
}

func removed(v *view.View) { v.Spec.Operations = nil }

func assigned(a stored.Assignment) pooltest.Trait {
	a.Entry = kernel.ID
	return pooltest.Recorded(stored.Record{Joined: true, Assignment: a})
}

func run(round int, age time.Duration, phase string) *unbounded.Operation {
	return pooltest.Operation(0, kernel.ID, round, age, phase)
}

// A pass is both steps of the stage.
type pass struct {
	fleet    machine.Fleet
	entries  []operate.Entry
	progress []stored.Progress
	wanted   []disrupt.Entry
	runs     []unbounded.Operation
	work     drain.Work
	notes    reason.Notes
}

// An arbiter stands for what is decided between the two steps.
type arbiter struct {
	starts   []disrupt.Start
	verdicts machine.Changes[machine.Verdict]
}

func operated(t *testing.T, p pooltest.Pool, a arbiter) pass {
	t.Helper()
	v := p.Surveyed()
	memory := stored.Recall(v)
	fleet, _ := machine.Join(v)
	pooltest.Unchanged(t, v, memory, fleet)
	first := operate.Follow(v, memory, fleet, size.Of(v, memory, fleet))

	followed := a.verdicts.On(first.Machines.On(fleet))
	pooltest.Unchanged(t, followed, first.Entries)
	second := operate.Advance(v, memory, followed, first.Entries, a.starts)
	return pass{
		fleet: second.Machines.On(followed), entries: second.Entries, progress: operate.Progress(second.Entries, memory.State),
		wanted: operate.Wanted(first.Entries, followed), runs: slices.Concat(first.Runs, second.Runs), notes: reason.Merge(first.Notes, second.Notes),
		work: drain.Work{Keep: slices.Concat(first.Keep, second.Keep), Queue: slices.Concat(first.Queue, second.Queue)},
	}
}

func (p pass) kept() (names string) {
	for _, m := range p.work.Keep {
		if !strings.Contains(names, m.Name) {
			names = strings.TrimSpace(names + " " + m.Name)
		}
	}
	return names
}

func TestWanted(t *testing.T) {
	pending := stored.Progress{Pending: set{0}}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   []disrupt.Entry
	}{
		"Pending":     {"An entry asks for its machines.", pool(pending), []disrupt.Entry{{ID: "kernel", MaxConcurrent: 1, Pending: set{0}}}},
		"Tried":       {"A machine with a run must get no other.", pool(pending).WithOperations(run(0, 0, "")), []disrupt.Entry{{ID: "kernel", MaxConcurrent: 1, Pending: set{0}, Tried: set{0}}}},
		"NotReadBack": {"Another pass may have drawn the list up otherwise.", pool(pending).With(unknown), nil},
		"Failed":      {"A failure stops the entry.", pool(stored.Progress{Pending: set{0}, Failure: &stored.Failure{}}), nil},
		"Removed":     {"So does taking it out.", pool(pending).With(removed), nil},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { pooltest.Check(t, tc.reason, tc.want, operated(t, tc.pool, arbiter{}).wanted) })
	}
}

func TestAGrantStartsTheRun(t *testing.T) {
	p := pool(stored.Progress{Pending: set{0}, Round: 2}).With(func(v *view.View) { v.Spec.Operations[0].Attempt = 3 })
	got := operated(t, p, arbiter{starts: []disrupt.Start{{Entry: "kernel"}}})
	want := unbounded.Operation{Meta: stored.OperationMeta(pooltest.ID, 0, "kernel", 2, 3), Spec: unbounded.OperationSpec{MachineRef: "host-0", OperationKind: unbounded.HostSoftReboot}}
	pooltest.Check(t, "With no drain, it is asked for at once.", []unbounded.Operation{want}, got.runs)
	pooltest.Check(t, "The start is announced.", []reason.Event{{Kind: reason.OperationStarted, Machine: pooltest.ID + "-0", Detail: reason.Quote("kernel")}}, got.notes.Events)
}
