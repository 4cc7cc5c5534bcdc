package launch_test

import (
	"fmt"
	"testing"
	"time"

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

var ago = pooltest.StampAgo

func in(d time.Duration) stored.Stamp { return stored.StampOf(now.Add(d)) }

// A sketch adds this stage's ways to run it.
type sketch struct{ pooltest.Sketch }

func poolOf(n int64, machines ...trait) sketch { return sketch{pooltest.Sketched(n, machines...)} }
func (s sketch) with(changes ...change) sketch { return sketch{s.With(changes...)} }

var (
	times     = pooltest.Times
	remembers = pooltest.Remembers
	record    = pooltest.Records
	offering  = pooltest.Listing
	sells     = pooltest.Sells
	bought    = pooltest.Bought
	key       = pooltest.Key
	surge     = pooltest.Surge
	limit     = pooltest.Limit
	cores     = pooltest.Cores
	capped    = pooltest.Capped
	allSpot   = pooltest.AllSpot
	unchanged = pooltest.Watch
)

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
	v := s.View().Surveyed()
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
