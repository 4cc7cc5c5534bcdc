//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

var machinePools = schema.GroupVersionResource{Group: v1beta1.Group, Version: "v1alpha1", Resource: "machinepools"}

// A pool is a composite that the function serves.
type pool struct {
	*env
	resource   schema.GroupVersionResource
	name       string
	statusPath []string
	// id is the value of the label that its objects carry.
	id string
}

// class returns a class with one offering, for one test alone.
func class(name, price string) cloud.Class {
	return cloud.Class{Name: name, Offerings: []cloud.Offering{{Zone: "a", Price: price}}}
}

func (e *env) setClass(c cloud.Class) {
	e.Helper()
	e.must(infra.SetClass(e.objects, c))
}

// readyPool creates a pool on a class of the same name, and waits for its
// machines. more holds further fields of its spec.
func (e *env) readyPool(name string, replicas int, more ...string) *pool {
	e.Helper()
	e.setClass(class(name, "0.40"))
	p := e.newPool(name, append(more, fmt.Sprintf("replicas: %d, classes: [{name: %s}]", replicas, name))...)
	p.awaitSettled(replicas)
	return p
}

func poolManifest(name string, fields ...string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: MachinePool\nmetadata: {name: %s}\nspec: {%s}\n",
		machinePools.GroupVersion(), name, strings.Join(fields, ", "))
}

func (e *env) newPool(name string, fields ...string) *pool {
	e.Helper()
	e.must(e.cp.Apply(poolManifest(name, fields...)))
	return e.track(machinePools, name, "status")
}

// track waits until the function has seen a composite.
func (e *env) track(resource schema.GroupVersionResource, name string, statusPath ...string) *pool {
	e.Helper()
	p := &pool{env: e, resource: resource, name: name, statusPath: statusPath}
	e.Cleanup(func() {
		if e.Failed() {
			p.describe()
		}
	})
	e.await("the status of "+name, func() error {
		var ok bool
		if _, p.id, ok = strings.Cut(p.status().Selector, "="); !ok {
			return errors.New("it has no selector")
		}
		return nil
	})
	return p
}

// describe logs what a failure needs. The test's context has ended by then.
func (p *pool) describe() {
	composite, _ := p.cp.Kubectl("get", p.ref(), "--output=yaml")
	parts, _ := p.cp.Kubectl("get", "machineallocations,machineoperations,nodes,jobs", "--all-namespaces", "--selector", v1beta1.LabelPool+"="+p.id)
	p.Logf("%s\n%s", composite, parts)
}

// ref names the pool to kubectl.
func (p *pool) ref() string { return p.resource.GroupResource().String() + "/" + p.name }

func (p *pool) object() *unstructured.Unstructured {
	p.Helper()
	o, err := p.cp.Dynamic.Resource(p.resource).Get(p.Context(), p.name, metav1.GetOptions{})
	p.must(err)
	return o
}

// A status is the function's, with Crossplane's conditions.
type status struct {
	v1beta1.MachinePoolStatus
	conditions api.Conditions
}

func statusOf(composite map[string]any, path ...string) (status, error) {
	var s status
	var common struct {
		Status struct {
			Conditions api.Conditions `json:"conditions"`
		} `json:"status"`
	}
	fields, _, err := unstructured.NestedMap(composite, path...)
	err = errors.Join(err,
		runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &s.MachinePoolStatus),
		runtime.DefaultUnstructuredConverter.FromUnstructured(composite, &common))
	s.conditions = common.Status.Conditions
	return s, err
}

func (p *pool) status() status {
	p.Helper()
	s, err := statusOf(p.object().Object, p.statusPath...)
	p.must(err)
	return s
}

// edit merges fields into the pool's spec.
func (p *pool) edit(fields string) {
	p.Helper()
	patch, err := yaml.YAMLToJSON([]byte("spec: {" + fields + "}"))
	p.must(err)
	p.kubectl("patch", p.ref(), "--type=merge", "--patch", string(patch))
}

func (p *pool) scale(replicas int) {
	p.Helper()
	p.kubectl("scale", p.ref(), fmt.Sprint("--replicas=", replicas))
}

// own returns the pool's objects of one kind, by name.
func own[T api.Object](p *pool) []T {
	return slices.DeleteFunc(cluster.List[T](p.objects), func(o T) bool { return o.Meta().Labels[v1beta1.LabelPool] != p.id })
}

func names[T api.Object](objects []T) []string {
	out := make([]string, len(objects))
	for i, o := range objects {
		out[i] = o.Meta().Name
	}
	return out
}

func (p *pool) allocations() []*api.MachineAllocation { return own[*api.MachineAllocation](p) }

// hosts returns every host that the cloud ever ran for the pool, oldest first.
func (p *pool) hosts() []*cloud.Host {
	return slices.DeleteFunc(slices.Clone(p.ledger().Hosts), func(h *cloud.Host) bool { return !strings.HasPrefix(h.Allocation, p.id+"-") })
}

func (p *pool) host(a *api.MachineAllocation) *cloud.Host {
	p.Helper()
	h := p.ledger().Host(a.HostName())
	if h == nil {
		p.Fatalf("the cloud never ran a host for %s", a.Name)
	}
	return h
}

func running(hosts []*cloud.Host) int {
	return count(hosts, func(h *cloud.Host) bool { return h.Ended.IsZero() })
}

func count[T any](items []T, test func(T) bool) int {
	n := 0
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

func available(n *api.Node) bool { return n.Ready() && !n.Spec.Unschedulable }

// A tally is a pool as its status, the API server and the cloud each count it.
type tally struct {
	Synced, Ready                                     bool
	Replicas, ReadyReplicas, Updated, Terminating     int
	Allocations, Nodes, Available, Hosts, Jobs, Tasks int
}

func (p *pool) tally() tally {
	p.Helper()
	s, nodes := p.status(), own[*api.Node](p)
	return tally{
		Synced: s.conditions.IsTrue("Synced"), Ready: s.conditions.IsTrue("Ready"),
		Replicas: int(s.Replicas), ReadyReplicas: int(s.ReadyReplicas), Updated: int(s.UpdatedReplicas), Terminating: int(s.TerminatingReplicas),
		Allocations: len(p.allocations()), Nodes: len(nodes), Available: count(nodes, available), Hosts: running(p.hosts()),
		Jobs: len(own[*api.Job](p)), Tasks: len(own[*api.MachineOperation](p)),
	}
}

// settled returns nil if every count is n, and nothing is under way. Finished
// Jobs and operations may linger.
func (p *pool) settled(n int) error {
	p.Helper()
	got := p.tally()
	return equal(tally{
		Synced: true, Ready: true, Replicas: n, ReadyReplicas: n, Updated: n,
		Allocations: n, Nodes: n, Available: n, Hosts: n, Jobs: got.Jobs, Tasks: got.Tasks,
	}, got)
}

func (p *pool) awaitSettled(n int) {
	p.Helper()
	p.await(fmt.Sprintf("%s settled at %d", p.name, n), func() error { return p.settled(n) })
}

// awaitNeed returns once NeedsOperator has that reason, and a message with all the words.
func (p *pool) awaitNeed(reason string, words ...string) {
	p.Helper()
	p.await(p.name+" to say "+reason, func() error {
		c := p.status().conditions.Get(v1beta1.ConditionNeedsOperator)
		if c.Status != api.True || c.Reason != reason || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(c.Message, w) }) {
			return fmt.Errorf("it says %s: %s; want the words %q", c.Reason, c.Message, words)
		}
		return nil
	})
}

// expectUntouched wants n hosts, and never any other, at work on Nodes that were not drained.
func (p *pool) expectUntouched(n int) {
	p.Helper()
	hosts := p.hosts()
	p.expect("hosts launched, running and never drained, available Nodes, and active allocations", []int{n, n, n, n, n}, []int{
		len(hosts), running(hosts), count(hosts, func(h *cloud.Host) bool { return h.DrainStarted.IsZero() }), count(own[*api.Node](p), available),
		count(p.allocations(), func(a *api.MachineAllocation) bool {
			return a.Spec.Lifecycle == api.LifecycleActive && a.DeletionTimestamp == nil
		}),
	})
}

// awaitPasses returns once Crossplane has run the pipeline n more times. It
// gives a pool the chance to do what it must not.
func (p *pool) awaitPasses(n int) {
	p.Helper()
	since := time.Now()
	p.await(fmt.Sprint(n, " passes"), func() error {
		p.nudge()
		passes, err := p.cp.Requests(func(r *controlplane.Request) bool {
			return r.IsApply() && r.Object.Name == p.name && r.Object.Subresource == "status" && r.Received.After(since)
		})
		if err == nil && len(passes) < n {
			return fmt.Errorf("there were %d", len(passes))
		}
		return err
	})
}

// nudge changes the pool in a way that asks for nothing.
func (p *pool) nudge() {
	p.Helper()
	p.kubectl("annotate", p.ref(), "--overwrite", "example.org/nudge="+time.Now().Format(time.RFC3339Nano))
}

// remove empties and deletes the pool as the manual says to.
func (p *pool) remove() {
	p.Helper()
	p.follow("Empty it, then delete it", "POOL="+p.name)
	p.awaitGone()
}

func (p *pool) awaitGone() {
	p.Helper()
	p.await("the last of "+p.name, func() error {
		return equal(tally{}, tally{
			Allocations: len(p.allocations()), Nodes: len(own[*api.Node](p)), Hosts: running(p.hosts()),
			Jobs: len(own[*api.Job](p)), Tasks: len(own[*api.MachineOperation](p)),
		})
	})
}

// watchAvailability returns a function that gives the fewest Ready and
// uncordoned Nodes that the pool has had since, over every change to a Node.
func (p *pool) watchAvailability() func() int {
	feed, up := p.objects.Watch(), map[string]bool{}
	lowest := 0
	replay := func() int {
		for _, change := range feed.Drain() {
			node, ok := change.Object().(*api.Node)
			if !ok || node.Labels[v1beta1.LabelPool] != p.id {
				continue
			}
			if change.New != nil && available(node) {
				up[node.Name] = true
			} else {
				delete(up, node.Name)
			}
			lowest = min(lowest, len(up))
		}
		return lowest
	}
	replay()
	lowest = len(up)
	return replay
}

// peak returns the most hosts that ran at one time.
func peak(hosts []*cloud.Host) int {
	most := 0
	for _, at := range hosts {
		most = max(most, count(hosts, func(h *cloud.Host) bool {
			return !h.Created.After(at.Created) && (h.Ended.IsZero() || h.Ended.After(at.Created))
		}))
	}
	return most
}
