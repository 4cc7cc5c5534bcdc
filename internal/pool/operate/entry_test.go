package operate_test

import (
	"testing"

	"github.com/function-machines/function-machines/internal/pool/operate"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// unknown has memory know no entry.
func unknown(v *view.View) { v.Status.Memory = `{"version":1,"next":1}` }

func TestEntries(t *testing.T) {
	type want struct {
		Objection operate.Objection
		Progress  []stored.Progress
	}
	remembers := func(p stored.Progress) want { return want{Progress: []stored.Progress{progress(p)}} }
	edit := func(change func(*view.Operation)) func(*view.View) {
		return func(v *view.View) { change(&v.Spec.Operations[0]) }
	}
	gpus, err := query.Parse("gpu")
	if err != nil {
		t.Fatal(err)
	}
	onGPUs, gpuQuery := edit(func(o *view.Operation) { o.Query = gpus }), stored.QueryOf(&view.Operation{Query: gpus})
	pending, done, lost := stored.Progress{Pending: set{0}}, stored.Progress{Completed: 1}, []stored.Progress{{ID: "kernel"}}
	failed := stored.Progress{Pending: set{0}, Failure: &stored.Failure{Machine: "m"}}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   want
	}{
		"Appears": {"An entry is for the machines that the pool has then.", pool(done).With(unknown), remembers(stored.Progress{Pending: set{0}, Younger: new(1)})},
		"Younger": {"A later machine is not added.", pool(stored.Progress{Younger: new(0)}), remembers(stored.Progress{Younger: new(0)})},
		"YoungerBegun": {
			"Unless another pass has begun with it.", pool(stored.Progress{Younger: new(0)}).WithOperations(run(0, 0, unbounded.PhaseInProgress)),
			remembers(stored.Progress{Pending: set{0}, Asked: set{0}, Younger: new(1), Timeout: 1800}),
		},
		"MachineLeft": {"A leaving machine is owed nothing.", pool(pending, pooltest.Leaving(reason.ScaleDown)), remembers(stored.Progress{})},
		"MachineKept": {"One that is kept for a look is not touched.", pool(pending, pooltest.Recorded(stored.Record{Joined: true, Kept: true})), remembers(stored.Progress{})},
		"Skipped":     {"A Node that does not match is passed over.", pool(pending).With(onGPUs), remembers(stored.Progress{Skipped: set{0}, Query: gpuQuery})},
		"NotYetKnown": {"A joining Node may yet get the label.", pool(pending, pooltest.Joining).With(onGPUs), remembers(pending)},
		"NewQuery":    {"Another query gives it another chance.", pool(stored.Progress{Skipped: set{0}, Query: gpuQuery}), remembers(pending)},
		"Removed":     {"Putting it back must repeat nothing.", pool(done).With(removed), remembers(done)},
		"Stopped":     {"A failure stands until the attempt is raised.", pool(failed), remembers(failed)},
		"Resumed":     {"Then another round begins.", pool(failed).With(edit(func(o *view.Operation) { o.Attempt = 1 })), remembers(stored.Progress{Pending: set{0}, Round: 1, Attempt: 1, Resumed: pooltest.StampAgo(0)})},
		"ResumedUnseen": {
			"A run of a later round shows what memory missed.", pool(failed).WithOperations(run(1, 0, "")),
			remembers(stored.Progress{Pending: set{0}, Asked: set{0}, Round: 1, Attempt: 1, Resumed: pooltest.StampAgo(0), Timeout: 1800}),
		},
		"Invalid":     {"It first appears once it is corrected.", pool(done).With(unknown).With(edit(func(o *view.Operation) { o.Refusal = "no" })), want{Objection: operate.Invalid}},
		"WorkChanged": {"One id is one operation.", pool(done).With(edit(func(o *view.Operation) { o.Kind = unbounded.NodeReboot })), want{operate.WorkChanged, remembers(done).Progress}},
		"MemoryLost":  {"It may have run already.", pool(done).With(func(v *view.View) { v.Status.Memory = "{" }), want{operate.MemoryLost, lost}},
		"Pruned":      {"It would run for ever.", pool(done).With(func(v *view.View) { v.Status.Memory, v.Reported = "", true }), want{operate.MemoryPruned, lost}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := operated(t, tc.pool, arbiter{})
			pooltest.Check(t, tc.reason, tc.want, want{got.entries[0].Objection, got.progress})
		})
	}
}
