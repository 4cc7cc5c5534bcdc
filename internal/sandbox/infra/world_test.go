package infra

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/state"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// A world is the stand-ins on a store, with a clock.
type world struct {
	*Infra
	cluster.Cluster
	t   testing.TB
	now time.Time
}

func class(edits ...func(*cloud.Class)) cloud.Class {
	c := cloud.Class{Name: "general", Offerings: []cloud.Offering{{Zone: "a", Price: "0.60", GPU: 1}}}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

func newWorld(t testing.TB, classes ...cloud.Class) *world {
	return newWorldWith(t, Options{}, classes...)
}

func newWorldWith(t testing.TB, o Options, classes ...cloud.Class) *world {
	w := &world{t: t, now: start}
	clock := func() time.Time { return w.now }
	w.Cluster = cluster.NewStore(state.New(state.Options{Now: clock}), clock, 1)
	w.Infra = New(w.Cluster, start, o)
	for _, c := range classes {
		w.must(SetClass(w, c))
	}
	w.pass(0)
	return w
}

// must checks a write, and lets the stand-ins react to it.
func (w *world) must(err error) {
	w.t.Helper()
	if err == nil {
		err = w.Step(w.now)
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) wrote(_ api.Object, err error) {
	w.t.Helper()
	w.must(err)
}

// pass moves the clock from timer to timer.
func (w *world) pass(d time.Duration) {
	w.t.Helper()
	end := w.now.Add(d)
	for w.must(nil); !w.Next().IsZero() && w.Next().Before(end); w.must(nil) {
		w.now = w.Next()
	}
	w.now = end
	w.must(nil)
}

func (w *world) expect(what string, want, got any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("at %s, %s: -want, +got:\n%s", w.now.Sub(start), what, diff)
	}
}

func allocationOf(c cluster.Cluster, name string) *api.MachineAllocation {
	return &api.MachineAllocation{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: api.AllocationSpec{
			ConsumerRef: api.ConsumerRef{APIGroup: "example.org", Kind: "Pool", Name: "pool", UID: "pool-uid"},
			ClassRef:    *api.RefTo(c.Get(api.KindClass, "general")),
		},
	}
}

func (w *world) allocate(name string, edits ...func(*api.AllocationSpec)) {
	w.t.Helper()
	a := allocationOf(w, name)
	for _, edit := range edits {
		edit(&a.Spec)
	}
	w.wrote(w.Create(a))
}

// running returns a world with one Ready machine, m.
func running(t testing.TB, edits ...func(*cloud.Class)) *world {
	w := newWorld(t, class(edits...))
	w.allocate("m")
	w.pass(5 * time.Minute)
	return w
}

func (w *world) allocation(name string) *api.MachineAllocation {
	return cluster.Get[*api.MachineAllocation](w, name)
}

func (w *world) host(name string) *cloud.Host { return w.Ledger().Host(w.allocation(name).HostName()) }

func (w *world) node(name string) *api.Node {
	return cluster.Get[*api.Node](w, w.allocation(name).HostName())
}

func (w *world) release(name string) {
	w.t.Helper()
	a := api.Copy(w.allocation(name))
	a.Spec.Lifecycle = api.LifecycleReleased
	w.wrote(w.Update(a))
}

// reason returns the reason of one of an allocation's conditions.
func (w *world) reason(name, conditionType string) string {
	return w.allocation(name).Status.Conditions.Get(conditionType).Reason
}

func (w *world) fault(f cloud.Fault, name string) {
	w.t.Helper()
	w.must(w.Disturb(Disturbance{Fault: f, Host: name}))
}

func (w *world) operate(name, allocation string, kind api.OperationKind) {
	w.t.Helper()
	w.wrote(w.Create(&api.MachineOperation{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       api.OperationSpec{MachineRef: w.allocation(allocation).HostName(), OperationKind: kind},
	}))
}

// outcome returns an operation's phase, and its reason if it failed.
func (w *world) outcome(name string) string {
	s := cluster.Get[*api.MachineOperation](w, name).Status
	if s.Phase == api.PhaseFailed {
		return s.Phase + " " + s.Conditions.Get(api.ConditionCompleted).Reason
	}
	return s.Phase
}
