package infra

import (
	"fmt"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

func (w *world) ready(name string) string { return w.node(name).Condition(api.ConditionReady) }

func TestDefects(t *testing.T) {
	type node struct {
		Ready  string
		GPU    bool
		Taints int
	}
	for defect, want := range map[cloud.Defect]*node{
		"":                       {Ready: api.True, GPU: true},
		cloud.NeverJoins:         nil,
		cloud.NeverReady:         {Ready: api.False, GPU: true, Taints: 1},
		cloud.NoGPU:              {Ready: api.True},
		cloud.KeepsStartupTaints: {Ready: api.True, GPU: true, Taints: 1},
	} {
		t.Run(string(defect), func(t *testing.T) {
			w := newWorld(t, class(func(c *cloud.Class) { c.Defect = defect }))
			w.allocate("m", func(s *api.AllocationSpec) {
				s.NodeTemplate = &api.NodeTemplate{StartupTaints: []api.Taint{{Key: "starting", Effect: "NoSchedule"}}}
			})
			w.pass(time.Hour)
			var got *node
			if n := w.node("m"); n != nil {
				_, gpu := n.Status.Allocatable[cloud.GPU]
				got = &node{w.ready("m"), gpu, len(n.Spec.Taints)}
			}
			w.expect("Node", want, got)
		})
	}
}

func TestOperationsOnFaultyHosts(t *testing.T) {
	type result struct {
		Outcome, Ready string
		Runs           int
	}
	cases := map[string]struct {
		reason string
		fault  Disturbance
		kind   api.OperationKind
		want   result
	}{
		"SoftReboot":       {"The agent runs it.", Disturbance{}, api.HostSoftReboot, result{"Complete", api.True, 1}},
		"Reset":            {"A Node without its agent does not return.", Disturbance{}, api.AgentReset, result{"Complete", api.Unknown, 1}},
		"UpgradeToNothing": {"An upgrade needs its URL.", Disturbance{}, api.AgentUpgrade, result{"Failed InvalidParameters", api.True, 0}},
		"PowerOff":         {"Nobody runs it on an allocated host.", Disturbance{}, api.HostPowerOff, result{"Failed UnsupportedOperation", api.True, 0}},
		"HungHard":         {"A hard reboot cures a hang.", Disturbance{Fault: cloud.Hung}, api.HostHardReboot, result{"Complete", api.True, 1}},
		"HungSoft":         {"A hung agent picks nothing up.", Disturbance{Fault: cloud.Hung}, api.HostSoftReboot, result{"", api.Unknown, 0}},
		"Dead":             {"Complete does not mean Ready.", Disturbance{Fault: cloud.Dead}, api.HostHardReboot, result{"Complete", api.Unknown, 1}},
		"Evicted":          {"There is no host to reboot.", Disturbance{Fault: cloud.Evicted}, api.HostHardReboot, result{"Failed HostNotFound", api.Unknown, 0}},
		"IgnoredByAgent":   {"It waits for ever.", Disturbance{Fault: cloud.IgnoresOperations}, api.NodeReboot, result{"", api.True, 0}},
		"IgnoredByCloud":   {"It waits for ever.", Disturbance{Fault: cloud.IgnoresOperations}, api.HostHardReboot, result{"", api.True, 0}},
		"FailsInAgent":     {"A failure counts as a run.", Disturbance{Fault: cloud.FailsOperations}, api.NodeReboot, result{"Failed ExecutionFailed", api.True, 1}},
		"FailsInCloud":     {"A failure counts as a run.", Disturbance{Fault: cloud.FailsOperations}, api.HostHardReboot, result{"Failed ProviderFailed", api.True, 1}},
		"DiesOnReboot":     {"The host does not come back.", Disturbance{Fault: cloud.DiesOnReboot}, api.HostSoftReboot, result{"Complete", api.Unknown, 1}},
		"BadCondition":     {"A reboot cures it.", Disturbance{Fault: cloud.BadCondition, Condition: "Ready=False"}, api.HostHardReboot, result{"Complete", api.True, 1}},
		"StuckCondition":   {"No reboot cures it.", Disturbance{Fault: cloud.StuckCondition, Condition: "Ready=False"}, api.HostHardReboot, result{"Complete", api.False, 1}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := running(t)
			if tc.fault.Host = "m"; tc.fault.Fault != "" {
				w.must(w.Disturb(tc.fault))
			}
			w.operate("op", "m", tc.kind)
			w.pass(2 * time.Hour)
			w.expect(tc.reason, tc.want, result{w.outcome("op"), w.ready("m"), len(w.host("m").Runs)})

			// Whatever waits on the Machine must not hold its release back.
			w.release("m")
			w.pass(time.Minute)
			w.expect("released", true, w.allocation("m").Released())
		})
	}
}

func TestRebootAsTheNodeShowsIt(t *testing.T) {
	w := running(t)
	boot := w.node("m").Status.NodeInfo.BootID
	w.operate("op", "m", api.HostSoftReboot)
	for _, step := range []struct {
		after        time.Duration
		phase, ready string
	}{
		{39 * time.Second, api.PhaseInProgress, api.True},
		{time.Second, api.PhaseInProgress, api.Unknown},
		{80 * time.Second, api.PhaseComplete, api.False},
		{20 * time.Second, api.PhaseComplete, api.True},
	} {
		w.pass(step.after)
		w.expect("phase and readiness", []string{step.phase, step.ready}, []string{w.outcome("op"), w.ready("m")})
	}
	w.expect("the boot ID is the same", false, boot == w.node("m").Status.NodeInfo.BootID)

	w.must(w.Delete(api.KindOperation, "op"))
	w.operate("op", "m", api.HostSoftReboot)
	w.expect("runs after the operation was made again", 2, len(w.host("m").Runs))
}

func TestSilenceComesAndGoes(t *testing.T) {
	for _, d := range []Disturbance{{Fault: cloud.Dead, Host: "m"}, {Fault: cloud.ZoneOutage, Zone: "a"}} {
		t.Run(string(d.Fault), func(t *testing.T) {
			w := running(t)
			before := w.allocation("m")
			w.must(w.Disturb(d))
			w.expect("silent since", w.now, w.host("m").SilentSince)
			w.pass(39 * time.Second)
			w.expect("Ready", api.True, w.ready("m"))
			w.pass(time.Second)
			w.expect("Ready", api.Unknown, w.ready("m"))
			w.expect("the allocation, which notices nothing", before, w.allocation("m"))
			d.Undo = true
			w.must(w.Disturb(d))
			w.expect("Ready", api.True, w.ready("m"))
			w.expect("taints", 0, len(w.node("m").Spec.Taints))
		})
	}
}

func TestIgnoredOperationsAreTakenUpLater(t *testing.T) {
	w := running(t)
	w.fault(cloud.IgnoresOperations, "m")
	w.operate("soft", "m", api.HostSoftReboot)
	w.operate("hard", "m", api.HostHardReboot)
	w.must(w.Disturb(Disturbance{Fault: cloud.IgnoresOperations, Host: "m", Undo: true}))
	w.pass(10 * time.Minute)
	w.expect("outcomes", []string{"Complete", "Complete"}, []string{w.outcome("soft"), w.outcome("hard")})
}

func TestACuredConditionGoes(t *testing.T) {
	w := running(t)
	w.must(w.Disturb(Disturbance{Fault: cloud.BadCondition, Host: "m", Condition: "DiskPressure=True"}))
	w.expect("DiskPressure", api.True, w.node("m").Condition("DiskPressure"))
	w.operate("op", "m", api.HostHardReboot)
	w.pass(5 * time.Minute)
	w.expect("DiskPressure", "", w.node("m").Condition("DiskPressure"))
}

func TestEvictionStopsTheBill(t *testing.T) {
	w := running(t)
	w.fault(cloud.Evicted, "m")
	w.pass(time.Hour)
	w.expect("bill for five minutes", "0.05", w.Ledger().Spent(w.now)["USD"].String())
	w.expect("hosts that are still to be released", 1, len(w.Ledger().Live()))
}

func TestDeletedNode(t *testing.T) {
	for name, rejoins := range map[string]bool{"Live": true, "Fenced": false, "Dead": false} {
		t.Run(name, func(t *testing.T) {
			w := running(t)
			switch name {
			case "Fenced":
				w.must(w.Delete(api.KindAllocation, "m"))
			case "Dead":
				w.fault(cloud.Dead, "m")
			}
			w.must(w.Delete(api.KindNode, w.host("m").Name))
			w.expect("Registered", "NodeNotRegistered", w.reason("m", api.ConditionRegistered))
			w.pass(90 * time.Second)
			w.expect("rejoined", rejoins, w.allocation("m").Status.Conditions.IsTrue(api.ConditionRegistered))
		})
	}
}

func TestBadDisturbances(t *testing.T) {
	w := running(t)
	for want, d := range map[string]Disturbance{
		"fault: is required":                      {},
		"host: is required for Hung":              {Fault: cloud.Hung},
		"zone: does not apply to Hung":            {Fault: cloud.Hung, Host: "m", Zone: "a"},
		"undo: Evicted cannot be undone":          {Fault: cloud.Evicted, Host: "m", Undo: true},
		"condition: is required for BadCondition": {Fault: cloud.BadCondition, Host: "m"},
		`the cloud has no such host: "other"`:     {Fault: cloud.Hung, Host: "other"},
		`condition: "Ready" is not a type and True, False or Unknown, such as DiskPressure=True`: {Fault: cloud.BadCondition, Host: "m", Condition: "Ready"},
	} {
		w.expect("error", want, fmt.Sprint(w.Disturb(d)))
	}
}
