package launch_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/launch"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type (
	trait  = pooltest.Trait
	change = func(*view.View)
)

var (
	now   = pooltest.Now
	plain = pooltest.Plain
	all   = pooltest.All
)

func ago(d time.Duration) stored.Stamp { return stored.StampOf(now.Add(-d)) }
func in(d time.Duration) stored.Stamp  { return stored.StampOf(now.Add(d)) }

func times(n int, t trait) []trait { return slices.Repeat([]trait{t}, n) }

// A sketch is a pool in few words. Each view that it makes is a new one.
type sketch struct {
	size     int64
	machines []trait
	changes  []change
}

func poolOf(n int64, machines ...trait) sketch { return sketch{size: n, machines: machines} }

func (s sketch) with(changes ...change) sketch {
	s.changes = slices.Concat(s.changes, changes)
	return s
}

func (s sketch) view() *view.View {
	v := pooltest.Of(s.size, s.machines...).View
	for _, a := range v.Allocations {
		a.Object.Status.Snapshot.SiteName = v.Classes[0].Spec.SiteRef.Name
	}
	v.Spec.MaxUnhealthy = view.Budget{Value: 100, Percent: true}
	v.Spec.Unhealthy = []view.Unhealthy{
		{Type: kube.ConditionReady, Status: unbounded.False, For: 10 * time.Minute},
		{Type: kube.ConditionReady, Status: unbounded.Unknown, For: 10 * time.Minute},
	}
	remembers(func(m *stored.Memory) { m.Inherited = stored.Edited })(v)
	for _, c := range s.changes {
		c(v)
	}
	return v
}

// rewrite edits a value that is stored as JSON.
func rewrite[T any](text string, edit func(*T)) string {
	var value T
	if text != "" {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			panic(err)
		}
	}
	edit(&value)
	return pooltest.JSON(value)
}

func remembers(edit func(*stored.Memory)) change {
	return func(v *view.View) { v.Status.Memory = rewrite(v.Status.Memory, edit) }
}

func record(edit func(*stored.Record)) trait {
	return func(a *unbounded.Allocation, _ *kube.Node) {
		a.Meta.Annotations[v1beta1.AnnotationRecord] = rewrite(a.Meta.Annotations[v1beta1.AnnotationRecord], edit)
	}
}

// offering reads "zone-type price" or "zone-type-spot price". It has 8 CPUs, unless a
// third word says otherwise.
func offering(text string) unbounded.Offering {
	words := strings.Fields(text)
	o, parts := pooltest.Offering(words[0], words[1]), strings.Split(words[0], "-")
	if o.Zone, o.InstanceType = parts[0], parts[1]; len(parts) > 2 {
		o.CapacityType = unbounded.Spot
	}
	if len(words) > 2 {
		o.Capacity["cpu"] = intstr.FromString(words[2])
	}
	return o
}

func sells(offerings ...string) change {
	return func(v *view.View) {
		status := &v.Classes[0].Status
		status.Offerings = nil
		for _, text := range offerings {
			status.Offerings = append(status.Offerings, offering(text))
		}
	}
}

func bought(text string) trait {
	return func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.Offering = offering(text) }
}

func key(offering string) placement.Key { return placement.Key{Class: "general", Offering: offering} }

func surge(n int) change { return func(v *view.View) { v.Spec.MaxSurge = view.Budget{Value: n} } }
func limit(n int) change { return func(v *view.View) { v.Spec.MaxReplicas = &n } }
func cores(n int64) change {
	return func(v *view.View) { v.Spec.Target = placement.Resources{"cpu": n * 1000} }
}

func capped(amount string) change {
	return func(v *view.View) {
		m, err := placement.ParseMoney(amount, "USD")
		if err != nil {
			panic(err)
		}
		v.Spec.Policy.Caps = []placement.Money{m}
	}
}

func allSpot(v *view.View) { v.Spec.Policy.Spot = &placement.Spot{Percent: 100, Fallback: true} }

// snapshot spells out all that can be reached from the values.
func snapshot(t *testing.T, values ...any) string {
	t.Helper()
	data, err := json.Marshal(values)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// unchanged returns a function that fails the test if the values have changed since.
func unchanged(t *testing.T, values ...any) func() {
	t.Helper()
	before := snapshot(t, values...)
	return func() {
		t.Helper()
		if diff := cmp.Diff(before, snapshot(t, values...)); diff != "" {
			t.Errorf("the stage changed its inputs: -before, +after:\n%s", diff)
		}
	}
}

func check[T any](t *testing.T, why string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s\n-want, +got:\n%s", why, diff)
	}
}

const soldOut = "InsufficientCapacity"

var (
	old     = trait(pooltest.Old)
	dear    = trait(pooltest.Costly)
	joining = trait(pooltest.Joining)
	// launchInputs are those of the class as the builders make it.
	launchInputs = stored.LaunchInputs(pooltest.Of(0).Classes[0], view.Template{})
)

func aged(d time.Duration) trait {
	return func(a *unbounded.Allocation, _ *kube.Node) { a.Meta.CreationTimestamp = now.Add(-d) }
}

// launching has had no host since it was made, a minute ago.
func launching(a *unbounded.Allocation, n *kube.Node) {
	all(joining, aged(time.Minute))(a, n)
	a.Status = unbounded.AllocationStatus{
		Snapshot:   a.Status.Snapshot,
		Conditions: unbounded.Conditions{{Type: unbounded.ConditionAllocated, Status: unbounded.False, LastTransitionTime: now.Add(-time.Minute)}},
	}
}

// failed was refused by the provider a minute ago.
func failed(why string) trait {
	return all(launching, func(a *unbounded.Allocation, _ *kube.Node) { a.Status.FailureReason = why })
}

// failure is the cool-down of an offering that failed once, that long ago, before
// the machine from was launched.
func failure(offering, why string, d time.Duration, from int) stored.Cooldown {
	return stored.Cooldown{
		Class: "general", Offering: offering, Inputs: launchInputs, Reason: why, Failures: 1, At: ago(d), Until: ago(d - 5*time.Minute), From: from,
	}
}

func edited(c stored.Cooldown, edit func(*stored.Cooldown)) stored.Cooldown {
	edit(&c)
	return c
}

func cooling(cooldowns ...stored.Cooldown) change {
	return remembers(func(m *stored.Memory) {
		m.Cooldowns = append(m.Cooldowns, cooldowns...)
		for _, c := range cooldowns {
			m.Next = max(m.Next, c.From)
		}
	})
}

func shortSince(seq int) change { return remembers(func(m *stored.Memory) { m.Shortfall = &seq }) }

// alsoSells selects a second class, named other.
func alsoSells(text string) change {
	return func(v *view.View) {
		class := *v.Classes[0]
		class.Meta.Name, class.Status.Offerings = "other", []unbounded.Offering{offering(text)}
		v.Classes, v.Spec.Policy.Classes = append(v.Classes, &class), append(v.Spec.Policy.Classes, placement.Selector{Name: "other"})
	}
}

// inputs are what the stages before this one return.
type inputs struct {
	View   *view.View
	Memory *stored.Recalled
	Fleet  machine.Fleet
	Size   size.Size
}

// learn checks that Learn leaves its inputs as they were.
func (s sketch) learn(t *testing.T) (inputs, launch.Market) {
	t.Helper()
	v := s.view().Surveyed()
	memory := stored.Recall(v)
	if memory.State == stored.Damaged {
		t.Fatalf("the case's memory is damaged: %s", v.Status.Memory)
	}
	fleet, _ := machine.Join(v)
	want := size.Of(v, memory, fleet)
	i := inputs{v, memory, disrupt.Involuntary(v, memory, fleet, want).Verdicts.On(fleet), want}
	defer unchanged(t, i)()
	return i, launch.Learn(i.View, i.Memory, i.Fleet, i.Size)
}

// buy checks the same of Buy.
func (s sketch) buy(t *testing.T, grants disrupt.Grants) launch.Order {
	t.Helper()
	i, market := s.learn(t)
	defer unchanged(t, i, market.Ledger, grants.Swaps)()
	return launch.Buy(i.View, i.Memory, i.Fleet, i.Size, market, grants)
}

// asked lists the machines that an order asks for, as "number offering".
func asked(o launch.Order) (machines []string) {
	for _, m := range o.Machines {
		machines = append(machines, fmt.Sprint(m.Seq, " ", m.Offer.Offering))
	}
	return machines
}

// run is n machines of one offering, from that number on.
func run(from, n int, offering string) (machines []string) {
	for i := range n {
		machines = append(machines, fmt.Sprint(from+i, " ", offering))
	}
	return machines
}
