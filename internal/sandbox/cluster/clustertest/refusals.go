package clustertest

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

// refuseEach wants a write refused after each edit of a copy of o.
func refuseEach[T any](s *suite, write func(api.Object) (api.Object, error), o *T, edits map[string]func(*T)) {
	for name, edit := range edits {
		s.Run(name, func(t *testing.T) {
			edited := api.Copy(o)
			edit(edited)
			object, _ := any(edited).(api.Object)
			before := s.c.Get(object.KindOf(), api.Key(object))
			_, err := write(object)
			sub := &suite{T: t, c: s.c}
			sub.refused(metav1.StatusReasonInvalid, err)
			sub.expect("the stored object is the same", true, s.c.Get(object.KindOf(), api.Key(object)) == before)
		})
	}
}

// testRefusals covers the rules on which the promise of no rejected write rests.
func testRefusals(s *suite) {
	type alloc = api.MachineAllocation
	refuseEach(s, s.c.Create, allocation("refused"), map[string]func(*alloc){
		"BadName":         func(a *alloc) { a.Name = "Not_A_Name" },
		"BadLabel":        func(a *alloc) { a.Labels = map[string]string{"a": "b c"} },
		"HugeAnnotations": func(a *alloc) { a.Annotations = map[string]string{"a": strings.Repeat("x", 256<<10)} },
		"NoClassUID":      func(a *alloc) { a.Spec.ClassRef.UID = "" },
		"NoConsumerUID":   func(a *alloc) { a.Spec.ConsumerRef.UID = "" },
		"OtherLifecycle":  func(a *alloc) { a.Spec.Lifecycle = "Paused" },
		"OtherOperator":   func(a *alloc) { a.Spec.Requirements = []api.Requirement{{Key: "a", Operator: "Like"}} },
	})

	a := allocation("immutable")
	a.Spec.Lifecycle, a.Spec.Resources = api.LifecycleReleased, api.Resources{"cpu": intstr.FromString("4"), "memory": intstr.FromString("16Gi")}
	a = api.Copy(create(s, a))
	resources := func(cpu intstr.IntOrString, memory string) func(*alloc) {
		return func(a *alloc) { a.Spec.Resources = api.Resources{"cpu": cpu, "memory": intstr.FromString(memory)} }
	}
	refuseEach(s, s.c.Update, a, map[string]func(*alloc){
		"BackToActive":     func(a *alloc) { a.Spec.Lifecycle = api.LifecycleActive },
		"LifecycleDropped": func(a *alloc) { a.Spec.Lifecycle = "" },
		"OtherClass":       func(a *alloc) { a.Spec.ClassRef.Name = "other" },
		"OtherConsumer":    func(a *alloc) { a.Spec.ConsumerRef.Name = "other" },
		"QuantityRespelt":  resources(intstr.FromString("4"), "16384Mi"),
		"TextToNumber":     resources(intstr.FromInt32(4), "16Gi"),
		"ResourcesDropped": func(a *alloc) { a.Spec.Resources = nil },
		"RequirementAdded": func(a *alloc) { a.Spec.Requirements = []api.Requirement{{Key: "a", Operator: "Exists"}} },
		"TemplateAdded":    func(a *alloc) { a.Spec.NodeTemplate = &api.NodeTemplate{Labels: map[string]string{"a": "b"}} },
	})
	a.Status.ProviderID = "unbounded:///machineallocations/" + string(a.UID)
	a, err := cluster.UpdateStatus(s.c, a)
	s.must(err)
	refuseEach(s, s.c.UpdateStatus, a, map[string]func(*alloc){
		"OtherProviderID":   func(a *alloc) { a.Status.ProviderID += "0" },
		"ProviderIDDropped": func(a *alloc) { a.Status.ProviderID = "" },
	})

	type op = api.MachineOperation
	o := &op{ObjectMeta: metav1.ObjectMeta{Name: "refused"}, Spec: api.OperationSpec{MachineRef: "m", OperationKind: api.NodeReboot}}
	refuseEach(s, s.c.Create, o, map[string]func(*op){
		"OtherKind":                func(o *op) { o.Spec.OperationKind = "HostPolish" },
		"ReleaseWithoutAllocation": func(o *op) { o.Spec.OperationKind = api.HostRelease },
		"RebootWithAllocation":     func(o *op) { o.Spec.AllocationRef = &api.Ref{Name: "m", UID: "uid"} },
	})
	refuseEach(s, s.c.Update, create(s, o), map[string]func(*op){
		"OtherMachine": func(o *op) { o.Spec.MachineRef = "other" },
	})

	refuseEach(s, s.c.Create, job("refused"), map[string]func(*api.Job){
		"LongJobName":   func(j *api.Job) { j.Name = strings.Repeat("j", 64) },
		"NoContainer":   func(j *api.Job) { j.Spec.Template.Spec.Containers = nil },
		"AlwaysRestart": func(j *api.Job) { j.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyAlways },
	})
	refuseEach(s, s.c.Update, create(s, job("immutable")), map[string]func(*api.Job){
		"OtherPod": func(j *api.Job) { j.Spec.Template.Spec.ServiceAccountName = "other" },
	})
}
