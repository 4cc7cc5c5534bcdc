package infra

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

func (w *world) gpus(name string) string { return w.node(name).Status.Allocatable[cloud.GPU].StrVal }

func TestGPUsThatVanish(t *testing.T) {
	for fault, afterReboot := range map[cloud.Fault]string{cloud.LostGPUs: "1", cloud.DeadGPUs: "0"} {
		t.Run(string(fault), func(t *testing.T) {
			w := running(t)
			w.fault(fault, "m")
			w.expect("Ready and GPUs", []string{api.True, "0"}, []string{w.ready("m"), w.gpus("m")})
			w.operate("reboot", "m", api.HostHardReboot)
			w.pass(10 * time.Minute)
			w.expect("GPUs after a reboot", afterReboot, w.gpus("m"))
			w.must(w.Disturb(Disturbance{Fault: fault, Host: "m", Undo: true}))
			w.expect("GPUs once mended", "1", w.gpus("m"))
		})
	}
}

func TestARestlessConditionKeepsOnlyItsStatus(t *testing.T) {
	w := running(t)
	d := Disturbance{Fault: cloud.RestlessCondition, Host: "m", Condition: "GPUHealthy=False"}
	w.must(w.Disturb(d))
	reasons := map[string]bool{}
	for range 4 {
		got := w.node("m").Status.Conditions[1]
		reasons[got.Reason] = true
		w.expect("status", api.False, got.Status)
		w.expect("last transition", w.now, got.LastTransitionTime.Time)
		w.pass(3 * time.Minute)
	}
	w.expect("reasons", 4, len(reasons))
	d.Undo = true
	w.must(w.Disturb(d))
	w.expect("status once mended", "", w.node("m").Condition("GPUHealthy"))
}

func TestANamesakeIsAnotherHostsNode(t *testing.T) {
	w := running(t)
	own := w.node("m")
	w.fault(cloud.Namesake, "m")
	w.release("m")
	w.pass(time.Hour)
	other := w.node("m")
	w.expect("labels", own.Labels, other.Labels)
	w.expect("same UID or providerID", false, own.UID == other.UID || own.Spec.ProviderID == other.Spec.ProviderID)
	w.expect("Ready after the host's release", api.True, w.ready("m"))
	w.expect("Registered", "NodeNotRegistered", w.reason("m", api.ConditionRegistered))
}

func TestTheLedgerNotesANamesakeThatIsTouched(t *testing.T) {
	for name, touch := range map[string]func(*world){
		"Cordoned": func(w *world) { w.must(w.cordon(w.node("m").Name, true)) },
		"Deleted":  func(w *world) { w.must(w.Delete(api.KindNode, w.node("m").Name)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t)
			w.fault(cloud.Namesake, "m")
			w.expect("touched before", false, w.host("m").NamesakeTouched)
			touch(w)
			w.expect("touched", true, w.host("m").NamesakeTouched)
		})
	}
}

func TestAShortLivedOfferingEvictsItsHosts(t *testing.T) {
	w := running(t, func(c *cloud.Class) { c.Offerings[0].EvictAfter.Duration = 70 * time.Minute })
	w.pass(64 * time.Minute)
	w.expect("Ready before its time", api.True, w.ready("m"))
	w.pass(2 * time.Minute)
	w.expect("evicted", start.Add(70*time.Minute), w.host("m").Evicted)
	w.expect("Ready", api.Unknown, w.ready("m"))
}

func TestAnUncordonByHandUndoesADrain(t *testing.T) {
	w := running(t)
	w.fault(cloud.DrainedByHand, "m")
	w.expect("cordoned and drained", []bool{true, true}, []bool{w.node("m").Spec.Unschedulable, w.host("m").Drained})
	w.fault(cloud.UncordonedByHand, "m")
	w.expect("cordoned and drained", []bool{false, false}, []bool{w.node("m").Spec.Unschedulable, w.host("m").Drained})
}
