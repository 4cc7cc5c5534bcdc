package machine_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const gpu = "nvidia.com/gpu"

// gpus was bought for two, and has that many.
func gpus(n int32) pooltest.Trait {
	return func(a *unbounded.Allocation, node *kube.Node) {
		a.Spec.Resources, node.Status.Allocatable = unbounded.Quantities{gpu: intstr.FromInt32(2)}, unbounded.Quantities{gpu: intstr.FromInt32(n)}
	}
}

func TestReady(t *testing.T) {
	type readiness struct {
		Phase    machine.Phase
		Lack     reason.Lack
		Worked   bool
		FitSince stored.Stamp
	}
	fresh := pooltest.Recorded(stored.Record{})
	minReady := func(v *view.View) { v.Spec.MinReady = 5 * time.Minute }
	tainted := func(a *unbounded.Allocation, n *kube.Node) {
		n.Spec.Taints = []unbounded.Taint{{Key: "starting", Effect: "NoSchedule"}}
		a.Spec.NodeTemplate = &unbounded.NodeTemplate{StartupTaints: n.Spec.Taints}
	}
	ready, joining := readiness{Phase: machine.Ready, Worked: true}, func(l reason.Lack) readiness { return readiness{Phase: machine.Joining, Lack: l} }
	table[readiness]{
		"NotAllocated":  {"Unbounded's reason is passed on.", one(fresh, reports(unbounded.ConditionAllocated, unbounded.False, "Pending")), readiness{Lack: "Pending"}},
		"NotRegistered": {"Unbounded must vouch for the Node.", one(fresh, reports(unbounded.ConditionRegistered, unbounded.False, "")), joining(reason.NotRegistered)},
		"NotReady":      {"The kubelet must be ready.", one(pooltest.Joining), joining(reason.NodeNotReady)},
		"StartupTaint":  {"Startup taints must be gone.", one(fresh, tainted), joining(reason.StartupTaint)},
		"Devices":       {"Every device must be there.", one(fresh, gpus(1)), joining(reason.ResourceMissing)},
		"NodeMissing":   {"A machine that has worked is unready, not joining.", one().With(noNode), readiness{machine.Unready, reason.NodeMissing, true, 0}},
		"Proving":       {"minReady runs from the Node's transition.", one(fresh, readyIs(unbounded.True, time.Minute)).With(minReady), readiness{machine.Joining, reason.MinReady, true, 0}},
		"DevicesCame":   {"A Node does not say when its devices came.", one(fresh, gpus(2)).With(minReady), readiness{machine.Joining, reason.MinReady, true, pooltest.StampAgo(0)}},
		"Proven":        {"A settled record holds no time.", one(gpus(2), pooltest.Recorded(stored.Record{FitSince: pooltest.StampAgo(5 * time.Minute)})).With(minReady), ready},
		"RecordLost":    {"A day-old silent machine is repair's.", one(fresh, pooltest.Silent), readiness{machine.Unready, reason.NodeNotReady, true, 0}},
		"WrittenOver": {
			"Only a machine that has joined gets an operation.", one(pooltest.Joining).WithOperations(pooltest.Operation(0, "a", 0, time.Minute, "")),
			readiness{machine.Unready, reason.NodeNotReady, true, 0},
		},
	}.run(t, func(m *machine.Machine, _ reason.Notes) readiness {
		return readiness{m.Phase(), m.Lack, m.Worked(), m.Record.FitSince}
	})
}

// watched tolerates Ready=False for ten minutes and silence for five.
func watched(r stored.Record, traits ...pooltest.Trait) pooltest.Pool {
	r.Joined = true
	return one(append(traits, pooltest.Recorded(r))...).With(func(v *view.View) {
		v.Spec.Unhealthy = []view.Unhealthy{
			{Type: kube.ConditionReady, Status: unbounded.False, For: 10 * time.Minute}, {Type: kube.ConditionReady, Status: unbounded.Unknown, For: 5 * time.Minute},
		}
	})
}

func seenAs(status string, minutes int) stored.Record {
	since := pooltest.StampAgo(time.Duration(minutes) * time.Minute)
	return stored.Record{Unhealthy: map[string]stored.Stamp{"Ready": since}, Conditions: map[string]stored.NodeCondition{"Ready": {Status: status, Since: since}}}
}

func relapse(minutes int64, recovered time.Duration) map[string]stored.Relapse {
	return map[string]stored.Relapse{"Ready": {Seconds: 60 * minutes, Status: unbounded.False, Recovered: pooltest.StampAgo(recovered)}}
}

func TestTolerance(t *testing.T) {
	// Left is how long until the machine is looked at again.
	type health struct {
		Sick    bool
		Trouble reason.DetailKind
		Left    time.Duration
	}
	sick := func(minutes int) health { return health{Sick: true, Left: time.Duration(minutes) * time.Minute} }
	overdue := func(kind reason.DetailKind) health { return health{Sick: true, Trouble: kind} }
	unready, silent := readyIs(unbounded.False, 0), readyIs(unbounded.Unknown, 0)
	gone := seenAs(unbounded.Unknown, 5)
	gone.Missing = pooltest.StampAgo(5 * time.Minute)
	table[health]{
		"Healthy":       {"A healthy machine needs no look.", watched(stored.Record{}), health{}},
		"NoRules":       {"With no rules nothing is repaired.", one(pooltest.Silent), health{}},
		"FirstSighting": {"The tolerance runs from our own sighting.", watched(stored.Record{}, pooltest.Silent), sick(5)},
		"MovingTime":    {"A moving lastTransitionTime buys nothing.", watched(seenAs(unbounded.Unknown, 5), silent), overdue(reason.NodeCondition)},
		"OtherStatus":   {"Another bad status gets its own tolerance.", watched(seenAs(unbounded.False, 4), silent), sick(5)},
		"NeverLonger":   {"But never more in all than the longest.", watched(seenAs(unbounded.False, 8), silent), sick(2)},
		"Flaps":         {"Unhealthy time adds up.", watched(stored.Record{Relapses: relapse(8, time.Minute)}, unready), sick(2)},
		"LongHealthy":   {"Until it has been healthy for the tolerance.", watched(stored.Record{Relapses: relapse(8, 10*time.Minute)}, unready), sick(10)},
		"NodeGone":      {"A missing Node is tolerated as a silent one is.", watched(gone).With(noNode), overdue(reason.NodeGone)},
		"LosesAGPU":     {"A lost device is tolerated as Ready=False is.", watched(stored.Record{}, gpus(1)), sick(10)},
		"LostAGPU":      {"And then calls for repair.", watched(stored.Record{Unhealthy: map[string]stored.Stamp{"lost devices": pooltest.StampAgo(10 * time.Minute)}}, gpus(1)), overdue(reason.DeviceLacking)},
	}.run(t, func(m *machine.Machine, n reason.Notes) health {
		return health{m.Sick(), m.Trouble.Kind, max(n.Wake.Sub(pooltest.Now), 0)}
	})
}

func TestRecovery(t *testing.T) {
	again, suspect := seenAs(unbounded.False, 4), seenAs(unbounded.Unknown, 4)
	again.Relapses, suspect.Suspect = relapse(2, 5*time.Minute), true
	back := readyIs(unbounded.True, time.Minute)
	table[map[string]stored.Relapse]{
		"Noted":        {"The stretch ends when the Node says so.", watched(seenAs(unbounded.False, 4), back), relapse(3, time.Minute)},
		"AddsUp":       {"Stretches add up.", watched(again, back), relapse(5, time.Minute)},
		"Kept":         {"They are kept for the tolerance.", watched(stored.Record{Relapses: relapse(3, 9*time.Minute)}), relapse(3, 9*time.Minute)},
		"Forgotten":    {"And no longer.", watched(stored.Record{Relapses: relapse(3, 10*time.Minute)}), nil},
		"Network":      {"The network's fault is not held against it.", watched(suspect, back), nil},
		"Operation":    {"Nor is an operation's.", watched(seenAs(unbounded.False, 4), back).WithOperations(pooltest.Operation(0, "a", 0, 5*time.Minute, unbounded.PhaseComplete)), nil},
		"OldOperation": {"One that ended long ago accounts for nothing.", watched(seenAs(unbounded.False, 4), back).WithOperations(pooltest.Operation(0, "a", 0, time.Hour, unbounded.PhaseFailed)), relapse(3, time.Minute)},
	}.run(t, func(m *machine.Machine, _ reason.Notes) map[string]stored.Relapse { return m.Record.Relapses })
}
