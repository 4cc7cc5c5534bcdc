package infra

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

func TestAMachinesLife(t *testing.T) {
	w := newWorld(t, class())
	dedicated, starting := api.Taint{Key: "dedicated", Effect: "NoSchedule"}, api.Taint{Key: "starting", Effect: "NoSchedule"}
	w.allocate("m", func(s *api.AllocationSpec) {
		s.NodeTemplate = &api.NodeTemplate{
			Labels: map[string]string{"team": "batch", api.LabelZone: "lost", "node-role.kubernetes.io/worker": ""},
			Taints: []api.Taint{dedicated}, StartupTaints: []api.Taint{starting},
		}
	})
	w.expect("Allocated", "Launching", w.reason("m", api.ConditionAllocated))
	w.expect("finalizers", []string{api.FinalizerAllocation}, w.allocation("m").Finalizers)

	w.pass(time.Minute)
	w.expect("Allocated", "Allocated", w.reason("m", api.ConditionAllocated))
	w.expect("Registered", "NodeNotRegistered", w.reason("m", api.ConditionRegistered))

	w.pass(90 * time.Second)
	w.expect("Registered", "NodeRegistered", w.reason("m", api.ConditionRegistered))
	w.expect("labels", map[string]string{
		"team": "batch", api.LabelZone: "a", api.LabelInstanceType: "c8g1", api.LabelCapacityType: api.OnDemand,
		"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", "kubernetes.io/hostname": w.host("m").Name,
	}, w.node("m").Labels)
	w.expect("spec", api.NodeSpec{ProviderID: w.allocation("m").Status.ProviderID, Taints: []api.Taint{dedicated, starting}}, w.node("m").Spec)

	w.pass(20 * time.Second)
	w.expect("taints", []api.Taint{dedicated}, w.node("m").Spec.Taints)

	w.pass(59*time.Minute - w.now.Sub(start))
	w.expect("hourly cost", "0.6", w.Ledger().Hourly()["USD"].String())
	w.release("m")
	w.expect("Released", "Releasing", w.reason("m", api.ConditionReleased))
	w.pass(time.Hour)
	w.expect("released", true, w.allocation("m").Released())
	w.expect("live hosts", 0, len(w.Ledger().Live()))
	w.expect("bill for one hour", "0.6", w.Ledger().Spent(w.now)["USD"].String())
	w.expect("the Node that stays behind", api.Unknown, w.node("m").Condition(api.ConditionReady))

	w.must(w.Delete(api.KindAllocation, "m"))
	for _, kind := range []api.Kind{api.KindAllocation, api.KindMachine, api.KindOperation} {
		w.expect(kind.String()+"s left", 0, len(w.List(kind)))
	}
}

func TestEveryLaunchFault(t *testing.T) {
	type outcome struct {
		Allocated, Hold string
		Released        bool
		Live            int
	}
	cases := map[string]outcome{
		api.OwnershipUnknown:         {Allocated: api.ProviderFailed, Hold: api.OwnershipUnknown, Live: 1},
		api.BeginOutcomeUnknown:      {Allocated: api.ProviderFailed, Hold: api.BeginOutcomeUnknown, Live: 1},
		api.SnapshotMissing:          {Allocated: api.SnapshotMissing, Hold: api.SnapshotMissing},
		api.MachineMissing:           {Allocated: "Allocated", Hold: api.MachineMissing, Live: 1},
		api.AllocateOperationMissing: {Allocated: "Launching", Hold: api.AllocateOperationMissing, Live: 1},
		api.ReleaseFailed:            {Allocated: "Allocated", Hold: api.ReleaseFailed, Live: 1},
		api.ReleaseOperationMissing:  {Allocated: "Allocated", Hold: api.ReleaseOperationMissing},
		cloud.ReleaseConflict:        {Allocated: "Allocated", Hold: api.ProviderConflict, Live: 1},
	}
	for _, reason := range api.FailureReasons() {
		cases[reason] = outcome{Allocated: reason, Released: true}
	}
	unmet := api.Holds()
	for _, fault := range cloud.LaunchFaults() {
		unmet = slices.DeleteFunc(unmet, func(hold string) bool { return hold == cases[fault].Hold })
		t.Run(fault, func(t *testing.T) {
			w := running(t, func(c *cloud.Class) { c.Fail = fault })
			w.release("m")
			w.pass(time.Hour)
			a := w.allocation("m")
			w.expect("outcome", cases[fault], outcome{w.reason("m", api.ConditionAllocated), a.Hold(), a.Released(), len(w.Ledger().Live())})

			w.must(w.Delete(api.KindAllocation, "m"))
			w.expect("held back by its finalizer", a.Hold() != "", w.allocation("m") != nil)
			if a.Hold() != "" {
				w.fault(cloud.RemovedByHand, "m")
				w.expect("allocations and hosts after the operator", 0, len(w.List(api.KindAllocation))+len(w.Ledger().Live()))
			}
		})
	}
	if len(unmet) > 0 {
		t.Errorf("no launch fault leads to %v", unmet)
	}
}

func TestSecondLaunch(t *testing.T) {
	cases := map[string]struct {
		reason string
		class  func(*cloud.Class)
		before func(*world)
		spec   func(*api.AllocationSpec)
		want   string
	}{
		"OutOfStock": {
			reason: "An offering is still listed when its stock is taken.",
			class:  func(c *cloud.Class) { c.Offerings[0].Stock = new(1) },
			want:   api.InsufficientCapacity,
		},
		"StockComesBack": {
			reason: "An evicted host takes no stock.",
			class:  func(c *cloud.Class) { c.Offerings[0].Stock = new(1) },
			before: func(w *world) { w.fault(cloud.Evicted, "m") },
			want:   "Allocated",
		},
		"OverQuota": {
			reason: "A quota counts the class's hosts.",
			class:  func(c *cloud.Class) { c.Quota = new(1) },
			want:   api.QuotaExceeded,
		},
		"ZoneOutage": {
			reason: "Nothing launches in a zone that is down.",
			before: func(w *world) { w.must(w.Disturb(Disturbance{Fault: cloud.ZoneOutage, Zone: "a"})) },
			want:   api.InsufficientCapacity,
		},
		"TooBig": {
			reason: "A request that no offering fits fails.",
			spec:   func(s *api.AllocationSpec) { s.Resources = api.Resources{"cpu": intstr.FromInt32(9)} },
			want:   api.InsufficientCapacity,
		},
		"MalformedRequirement": {
			reason: "The schema lets In through without values; the controller does not.",
			spec:   func(s *api.AllocationSpec) { s.Requirements = []api.Requirement{{Key: "a", Operator: "In"}} },
			want:   api.InvalidRequest,
		},
		"OtherClassOfThatName": {
			reason: "A class reference is to one incarnation.",
			spec:   func(s *api.AllocationSpec) { s.ClassRef.UID = "earlier" },
			want:   api.InvalidRequest,
		},
		"NoCredential": {
			reason: "An allocation waits for its class.",
			before: func(w *world) { w.must(SetCredentials(w, "", "", 0)) },
			want:   "ClassNotReady",
		},
		"ExpiredOfferings": {
			reason: "A class that is not refreshed stays Ready, but sells nothing.",
			before: func(w *world) {
				w.must(SetClass(w, class(func(c *cloud.Class) { c.State = cloud.ClassStale })))
				w.pass(16 * time.Minute)
			},
			want: api.InsufficientCapacity,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := running(t, given(tc.class)...)
			if tc.before != nil {
				tc.before(w)
			}
			w.allocate("second", given(tc.spec)...)
			w.pass(5 * time.Minute)
			w.expect(tc.reason, tc.want, w.reason("second", api.ConditionAllocated))
			w.release("second")
			w.pass(5 * time.Minute)
			w.expect("released", true, w.allocation("second").Released())
			w.expect("live hosts", 1, len(w.Ledger().Live()))
		})
	}
}

func given[T any](edit func(*T)) []func(*T) {
	if edit == nil {
		return nil
	}
	return []func(*T){edit}
}

func TestDeletingOnlyFences(t *testing.T) {
	for _, kind := range []api.Kind{api.KindAllocation, api.KindMachine} {
		t.Run(kind.String(), func(t *testing.T) {
			w := running(t)
			w.must(w.Delete(kind, w.List(kind)[0].Meta().Name))
			w.pass(time.Hour)
			w.expect("Fenced", true, w.allocation("m").Status.Conditions.IsTrue(api.ConditionFenced))
			w.expect("Released", "AwaitingRelease", w.reason("m", api.ConditionReleased))
			w.expect("live hosts", 1, len(w.Ledger().Live()))

			w.release("m")
			w.pass(time.Minute)
			w.expect("live hosts", 0, len(w.Ledger().Live()))
			w.expect("the allocation is gone", kind == api.KindAllocation, w.allocation("m") == nil)
		})
	}
}

func TestReleaseWaitsForTheLaunch(t *testing.T) {
	w := newWorld(t, class(func(c *cloud.Class) { c.Latency.Release.Duration = 30 * time.Minute }))
	w.allocate("m")
	w.release("m")
	w.expect("Released", "AwaitingAllocateOperation", w.reason("m", api.ConditionReleased))
	w.pass(30 * time.Minute)
	w.expect("Released", "Releasing", w.reason("m", api.ConditionReleased))
	w.expect("a fenced host joined", false, w.host("m").Joined)
	w.pass(time.Minute)
	w.expect("released", true, w.allocation("m").Released())
}

func TestAllocationWaitsForItsClass(t *testing.T) {
	w := newWorld(t, class(func(c *cloud.Class) { c.State = cloud.ClassInvalid }))
	w.allocate("m")
	w.expect("finalizers before the snapshot", 0, len(w.allocation("m").Finalizers))
	w.must(SetClass(w, class()))
	w.expect("Allocated", "Launching", w.reason("m", api.ConditionAllocated))
}

func TestAReleaseNeedsTheCredentialOfItsLaunch(t *testing.T) {
	for name, tc := range map[string]struct {
		before, after []int
		want          string
	}{
		"Doubled":   {[]int{2}, []int{1}, api.ReleaseFailed},
		"Missing":   {[]int{0}, []int{1}, api.ReleaseFailed},
		"MadeAgain": {[]int{0, 1}, nil, "Releasing"},
		"Mended":    {[]int{2, 1}, nil, "Released"},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t)
			set := func(counts []int) {
				for _, n := range counts {
					w.must(SetCredentials(w, "", "", n))
				}
			}
			set(tc.before)
			w.release("m")
			w.pass(time.Minute)
			set(tc.after)
			w.pass(time.Hour)
			w.expect("Released", tc.want, w.reason("m", api.ConditionReleased))
		})
	}
}

func TestClassRevision(t *testing.T) {
	w := newWorld(t, class())
	status := func() api.ClassStatus { return cluster.Get[*api.MachineClass](w, "general").Status }
	first := status().ResolvedRevision

	w.must(SetClass(w, class(func(c *cloud.Class) { c.Offerings[0].Price = "9" })))
	w.pass(time.Hour)
	w.expect("price", "9", status().Offerings[0].Price.PerHour)
	w.expect("validity", w.now.Add(15*time.Minute), status().Offerings[0].ValidUntil.Time)
	w.expect("revision after a new price", first, status().ResolvedRevision)

	w.must(SetClass(w, class(func(c *cloud.Class) { c.Revision = "v2" })))
	w.expect("the revision is the same after a new image", false, first == status().ResolvedRevision)
	w.must(SetClass(w, class()))
	w.expect("revision after a revert", first, status().ResolvedRevision)
}

func TestOtherProvidersAreLeftAlone(t *testing.T) {
	w := newWorldWith(t, Options{Provider: cloud.DefaultProvider}, class(func(c *cloud.Class) { c.Provider = "AzureVM" }))
	w.allocate("m")
	w.release("m")
	w.pass(time.Hour)
	w.expect("class", api.ClassStatus{}, cluster.Get[*api.MachineClass](w, "general").Status)
	w.expect("allocation", api.AllocationStatus{}, w.allocation("m").Status)
}

func TestIdleIsQuiet(t *testing.T) {
	w := running(t)
	feed := w.Watch()
	feed.Drain()
	w.pass(time.Hour)
	for _, c := range feed.Drain() {
		w.expect("kind written", api.KindClass, c.Object().KindOf())
	}
}
