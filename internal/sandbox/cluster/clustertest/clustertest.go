// Package clustertest is the suite that every cluster.Cluster passes. Running it
// on a real API server keeps the sandbox's store honest.
package clustertest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

// Run tests a cluster that holds no allocations, and that nobody else writes to.
func Run(t *testing.T, c cluster.Cluster) {
	for _, test := range []struct {
		name string
		run  func(*suite)
	}{
		{"Create", testCreate},
		{"Update", testUpdate},
		{"Absent", testAbsent},
		{"Finalizers", testFinalizers},
		{"ListAndWatch", testListAndWatch},
		{"Data", testData},
		{"Refusals", testRefusals},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(&suite{T: t, c: c}) })
	}
}

type suite struct {
	*testing.T
	c cluster.Cluster
}

func (s *suite) expect(what string, want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s: -want, +got:\n%s", what, diff)
	}
}

func (s *suite) refused(want metav1.StatusReason, err error) {
	s.Helper()
	if kerrors.ReasonForError(err) != want {
		s.Errorf("got the error %v, want %s", err, want)
	}
}

func (s *suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// create stores an object until the test ends, and returns it as stored.
func create[T api.Object](s *suite, o T) T {
	s.Helper()
	stored, err := cluster.Create(s.c, o)
	s.must(err)
	s.Cleanup(func() { _ = s.c.Delete(o.KindOf(), api.Key(o)) })
	return stored
}

func allocation(name string) *api.MachineAllocation {
	return &api.MachineAllocation{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: api.AllocationSpec{
			ConsumerRef: api.ConsumerRef{APIGroup: "example.org", Kind: "Pool", Name: "pool", UID: "pool-uid"},
			ClassRef:    api.Ref{Name: "general", UID: "class-uid"},
		},
	}
}

func job(name string) *api.Job {
	return &api.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: api.Namespace, Name: name},
		Spec: api.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "main", Image: "example.org/main"}},
		}}},
	}
}

func testCreate(s *suite) {
	a := allocation("created")
	a.Status.Zone = "a"
	first := create(s, a)
	s.expect("lifecycle, status and generation", []any{api.LifecycleActive, "", int64(1)}, []any{first.Spec.Lifecycle, first.Status.Zone, first.Generation})
	s.expect("it is stamped", true, first.UID != "" && first.ResourceVersion != "" && !first.CreationTimestamp.IsZero())
	s.expect("the argument is left alone", "", a.Spec.Lifecycle+string(a.UID))
	s.expect("Get returns the same pointer", true, cluster.Get[*api.MachineAllocation](s.c, "created") == first)

	_, err := s.c.Create(a)
	s.refused(metav1.StatusReasonAlreadyExists, err)
	s.must(s.c.Delete(api.KindAllocation, "created"))
	s.expect("the UID is used again", false, create(s, a).UID == first.UID)

	node := create(s, &api.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "created"},
		Status:     api.NodeStatus{Conditions: []api.CoreCondition{{Type: api.ConditionReady, Status: api.True}}},
	})
	s.expect("a Node is created with its status", true, node.Ready())
}

func testUpdate(s *suite) {
	first := create(s, allocation("updated"))
	type state struct {
		Label, Lifecycle, Zone string
		Generation             int64
	}
	write := func(how func(api.Object) (api.Object, error), label, lifecycle, zone string) state {
		s.Helper()
		a := api.Copy(cluster.Get[*api.MachineAllocation](s.c, "updated"))
		a.Labels, a.Spec.Lifecycle, a.Status.Zone = map[string]string{"label": label}, lifecycle, zone
		_, err := how(a)
		s.must(err)
		a = cluster.Get[*api.MachineAllocation](s.c, "updated")
		return state{a.Labels["label"], a.Spec.Lifecycle, a.Status.Zone, a.Generation}
	}
	const active, released = api.LifecycleActive, api.LifecycleReleased
	s.expect("a label is no new generation", state{"1", active, "", 1}, write(s.c.Update, "1", active, "a"))
	s.expect("UpdateStatus writes only the status", state{"1", active, "b", 1}, write(s.c.UpdateStatus, "2", released, "b"))
	s.expect("Update leaves the status", state{"3", released, "b", 2}, write(s.c.Update, "3", released, ""))

	last := s.c.Get(api.KindAllocation, "updated")
	write(s.c.Update, "3", released, "b")
	write(s.c.UpdateStatus, "3", released, "b")
	s.expect("idle writes leave the same pointer", true, s.c.Get(api.KindAllocation, "updated") == last)

	stale := api.Copy(first)
	stale.Spec.Lifecycle = released
	_, err := s.c.Update(stale)
	s.refused(metav1.StatusReasonConflict, err)
	_, err = s.c.UpdateStatus(stale)
	s.refused(metav1.StatusReasonConflict, err)

	stale.ResourceVersion = ""
	stored, err := cluster.Update(s.c, stale)
	s.must(err)
	s.expect("labels after a write with no version", 0, len(stored.Labels))
}

func testAbsent(s *suite) {
	s.expect("Get", nil, s.c.Get(api.KindAllocation, "absent"))
	_, err := s.c.Update(allocation("absent"))
	s.refused(metav1.StatusReasonNotFound, err)
	_, err = s.c.UpdateStatus(allocation("absent"))
	s.refused(metav1.StatusReasonNotFound, err)
	s.refused(metav1.StatusReasonNotFound, s.c.Delete(api.KindAllocation, "absent"))
}

func testFinalizers(s *suite) {
	a := allocation("held")
	a.Finalizers = []string{"example.org/one", "example.org/two"}
	create(s, a)
	s.must(s.c.Delete(api.KindAllocation, "held"))
	s.must(s.c.Delete(api.KindAllocation, "held"))
	a = cluster.Get[*api.MachineAllocation](s.c, "held")
	s.expect("being deleted, in a new generation", true, a.DeletionTimestamp != nil && a.Generation == 2)

	keep := func(finalizers ...string) error {
		a := api.Copy(cluster.Get[*api.MachineAllocation](s.c, "held"))
		a.Finalizers, a.Spec.Lifecycle = finalizers, api.LifecycleReleased
		_, err := s.c.Update(a)
		return err
	}
	s.refused(metav1.StatusReasonInvalid, keep("example.org/one", "example.org/three"))
	s.must(keep("example.org/one"))
	s.expect("lifecycle while it is being deleted", api.LifecycleReleased, cluster.Get[*api.MachineAllocation](s.c, "held").Spec.Lifecycle)
	s.must(keep())
	s.expect("after its last finalizer", nil, s.c.Get(api.KindAllocation, "held"))
}

func testListAndWatch(s *suite) {
	b := api.Copy(create(s, allocation("listed-b")))
	feed := s.c.Watch()
	create(s, allocation("listed-a"))
	var names []string
	for _, a := range cluster.List[*api.MachineAllocation](s.c) {
		names = append(names, a.Name)
	}
	s.expect("List", []string{"listed-a", "listed-b"}, names)

	b.Status.Zone = "a"
	_, err := s.c.UpdateStatus(b)
	s.must(err)
	s.must(s.c.Delete(api.KindAllocation, "listed-b"))
	var changes []string
	for _, c := range feed.Drain() {
		switch name := c.Object().Meta().Name; {
		case c.Object().KindOf() != api.KindAllocation:
		case c.Old == nil:
			changes = append(changes, "create "+name)
		case c.New == nil:
			changes = append(changes, "remove "+name)
		default:
			changes = append(changes, "update "+name)
		}
	}
	s.expect("changes", []string{"create listed-b", "create listed-a", "update listed-b", "remove listed-b"}, changes)
}

func testData(s *suite) {
	meta := metav1.ObjectMeta{Namespace: api.Namespace, Name: "data"}
	create(s, &api.ConfigMap{ObjectMeta: meta, Data: map[string]string{"a": "1", "b": "2"}})
	create(s, &api.Secret{ObjectMeta: meta, Data: map[string][]byte{"a": {0xff}}})
	_, err := s.c.Update(&api.ConfigMap{ObjectMeta: meta, Data: map[string]string{"b": "3"}})
	s.must(err)
	s.expect("a ConfigMap", map[string]string{"b": "3"}, cluster.Get[*api.ConfigMap](s.c, api.Namespace+"/data").Data)
	s.expect("a Secret", map[string][]byte{"a": {0xff}}, cluster.Get[*api.Secret](s.c, api.Namespace+"/data").Data)
}
