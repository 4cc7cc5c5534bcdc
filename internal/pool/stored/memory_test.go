package stored_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func check[T any](t *testing.T, why string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(stored.Recalled{})); diff != "" {
		t.Errorf("%s\n-want, +got:\n%s", why, diff)
	}
}

func TestRecall(t *testing.T) {
	holding := func(text string, reported ...v1beta1.OperationStatus) pooltest.Pool {
		return pooltest.Of(1, pooltest.Plain).With(func(v *view.View) { v.Status.Memory, v.Status.Operations = text, reported })
	}
	aged := func(d time.Duration) func(*view.View) {
		return func(v *view.View) { v.Allocations[0].Object.Meta.CreationTimestamp = pooltest.Ago(d) }
	}
	const empty, running = `{"version":1,"next":2}`, `{"version":1,"next":2,"operations":[{"id":"a","pending":"0-1"}]}`
	damaged := stored.Recalled{State: stored.Damaged}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   stored.Recalled
	}{
		"AheadOfStatus":  {"Young allocations may be seen before the first status.", holding("").With(aged(2 * view.CacheLag)), stored.Recalled{}},
		"Lost":           {"Old allocations with no memory mean that it was lost.", holding("").With(aged(3 * view.CacheLag)), damaged},
		"Pruned":         {"A report without memory means that the schema drops it.", holding("").With(func(v *view.View) { v.Reported = true }), stored.Recalled{State: stored.Pruned}},
		"TooNew":         {"A later format is not damage, however it reads.", holding(`{"version":2,"next":"x"}`), stored.Recalled{State: stored.TooNew}},
		"Unreadable":     {"Nothing is taken from half a memory.", holding(`{"version":1,"next":2`), damaged},
		"NoVersion":      {"Every release writes a version.", holding(`{"next":2}`), damaged},
		"NoNamesLeft":    {"A sequence at its end is damage.", holding(`{"version":1,"next":9999999}`), damaged},
		"LaunchPastNext": {"Its name would be given out twice.", holding(`{"version":1,"next":2,"launches":[{"seq":2}]}`), damaged},
		"LaunchTwice":    {"One name is one launch.", holding(`{"version":1,"next":2,"launches":[{"seq":1},{"seq":1}]}`), damaged},
		"TemplateLost":   {"The launch could not be repeated to the letter.", holding(`{"version":1,"next":2,"launches":[{"seq":1,"choice":"c"}],"choices":{"c":{"template":"t"}}}`), damaged},
		"ProgressLost":   {"An entry that was reported would run again.", holding(empty, v1beta1.OperationStatus{ID: "a", Phase: "Complete"}), damaged},
		"MorePending":    {"A machine that was done would be done again.", holding(running, v1beta1.OperationStatus{ID: "a", Phase: "Running", Pending: 1}), damaged},
		"Refused": {
			"A refused entry has no progress to lose.", holding(empty, v1beta1.OperationStatus{ID: "a", Phase: stored.PhaseRefused}),
			stored.Recalled{Memory: stored.Memory{Version: 1, Next: 2}},
		},
		"Agrees": {
			"A running machine is still pending in memory.", holding(running, v1beta1.OperationStatus{ID: "a", Phase: "Running", Pending: 1, Running: 1}),
			stored.Recalled{Memory: stored.Memory{Version: 1, Next: 2, Operations: []stored.Progress{{ID: "a", Pending: stored.SeqSet{0, 1}}}}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pooltest.Unchanged(t, tc.pool)
			check(t, tc.reason, tc.want, *stored.Recall(tc.pool.View))
		})
	}
}

// If this fails after a field was added to view.Spec, every upgraded pool would pass
// for an edited one. Leave the field out of the digest while it is unset: never
// change the digest here.
func TestInheritance(t *testing.T) {
	const pinned = "2fbec430"
	request := func(change func(*view.Spec)) *view.Spec {
		s := &view.Spec{
			Target: placement.Resources{placement.Machines: 3},
			Policy: placement.Policy{
				Classes: []placement.Selector{{Name: "general"}}, Requirements: []unbounded.Requirement{{Key: "a", Operator: "Exists"}},
				Spread: []placement.Spread{{Key: "zone", MaxSkew: 1}}, Spot: &placement.Spot{Percent: 50}, Caps: []placement.Money{{Currency: "USD"}},
			},
			Template:   view.Template{Node: unbounded.NodeTemplate{Taints: []unbounded.Taint{{Key: "a", Effect: "NoSchedule"}}}},
			MaxSurge:   view.Budget{Value: 1},
			Windows:    []view.Window{{Schedule: "0 2 * * *", Duration: time.Hour}},
			Unhealthy:  []view.Unhealthy{{Type: "Ready", Status: "False", For: time.Minute}},
			Operations: []view.Operation{{ID: "kernel", Kind: unbounded.HostSoftReboot}},
		}
		change(s)
		return s
	}
	same := request(func(*view.Spec) {})
	left := func(inherited string) stored.Recalled {
		return stored.Recalled{Memory: stored.Memory{Version: 1, Inherited: inherited}}
	}
	cases := map[string]struct {
		reason string
		memory stored.Recalled
		spec   *view.Spec
		want   string
	}{
		"Upgraded":   {"The request that the last release left is noted.", left(""), same, pinned},
		"Untouched":  {"It stays inherited until it is edited.", left(pinned), same, pinned},
		"DrainImage": {"A release's new default image is no edit.", left(pinned), request(func(s *view.Spec) { s.DrainJob.Image = "new" }), pinned},
		"Edited":     {"An edit ends the inheritance.", left(pinned), request(func(s *view.Spec) { s.Paused = true }), stored.Edited},
		"EditedBack": {"It ends for good.", left(stored.Edited), same, stored.Edited},
		"NewPool":    {"A new pool inherits nothing.", stored.Recalled{}, same, stored.Edited},
		"Damaged":    {"Lost memory is no edit.", stored.Recalled{State: stored.Damaged}, same, pinned},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pooltest.Unchanged(t, tc.spec, &tc.memory)
			check(t, tc.reason, tc.want, tc.memory.Inheritance(tc.spec))
		})
	}
}

func TestAcknowledged(t *testing.T) {
	launching := stored.Recalled{Memory: stored.Memory{Next: 2, Purchases: stored.Purchases{Launches: []stored.Launch{{Seq: 1}}}}}
	cases := map[string]struct {
		reason string
		memory stored.Recalled
		want   []bool
	}{
		"Sound":   {"A launch in flight, or one that memory has missed, would be made again.", launching, []bool{true, false, false}},
		"Damaged": {"Nothing goes until memory is rebuilt.", stored.Recalled{State: stored.Damaged}, []bool{false, false, false}},
		"Pruned":  {"A pool that can keep no memory must still shrink.", stored.Recalled{State: stored.Pruned}, []bool{true, true, true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			check(t, tc.reason, tc.want, []bool{tc.memory.Acknowledged(0), tc.memory.Acknowledged(1), tc.memory.Acknowledged(2)})
		})
	}
}

func TestDiscards(t *testing.T) {
	type fate struct{ Spent, Dropping bool }
	job := unbounded.Meta{Name: "job", UID: "1"}
	after := func(s stored.Stamp) map[string]stored.Discard {
		return map[string]stored.Discard{stored.DiscardKey(&job): {After: s}}
	}
	cases := map[string]struct {
		reason   string
		discards map[string]stored.Discard
		object   unbounded.Meta
		want     fate
	}{
		"InUse":     {"An object counts until it is discarded.", nil, job, fate{}},
		"Lingering": {"It proves nothing from then on, but stays its time.", after(pooltest.StampAgo(-time.Second)), job, fate{Spent: true}},
		"Due":       {"From its time on it may have been deleted.", after(pooltest.StampAgo(0)), job, fate{true, true}},
		"MadeAgain": {"A discard is for one incarnation.", after(0), unbounded.Meta{Name: "job", UID: "2"}, fate{}},
		"Deleted":   {"What someone deleted proves nothing.", nil, unbounded.Meta{DeletionTimestamp: pooltest.Now}, fate{Spent: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := stored.Recalled{Memory: stored.Memory{Discards: tc.discards}}
			check(t, tc.reason, tc.want, fate{r.Spent(&tc.object), r.Dropping(&tc.object, pooltest.Now)})
		})
	}
}
