// Package workload sums up a cluster's pods for each pool: the machines that pending pods need, the Nodes that
// could go, and those that must stay. It reads values and calls no server.
package workload

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/function-machines/function-machines/input/v1beta1"
)

// named is how many unhelped pods a summary names.
const named = 5

// A Cluster is all that a summary rests on. Its pods have been through TrimPod.
type Cluster struct {
	Demands    []v1beta1.MachineDemand
	Nodes      []corev1.Node
	Pods       []corev1.Pod
	DaemonSets []appsv1.DaemonSet
	Volumes    []corev1.PersistentVolume
}

// An Observer remembers, from one summary to the next, which pending pods the scheduler has refused although they seem to fit.
type Observer struct{ trials map[types.UID]*trial }

// A survey is the making of one set of summaries.
type survey struct {
	now     time.Time
	units   units
	volumes map[types.NamespacedName]*corev1.NodeSelector
	// zoneKeys are the labels by which Nodes and volumes name a zone.
	zoneKeys sets.Set[string]
	daemons  []*pod
	// pools has the highest priority first.
	pools   []*pool
	nodes   []*host
	pending []*pod
	trials  map[types.UID]*trial
}

// Summarize returns the status of each MachineDemand, by its name.
func (o *Observer) Summarize(c *Cluster, now time.Time) map[string]v1beta1.MachineDemandStatus {
	s := &survey{now: now, units: newUnits(), trials: map[types.UID]*trial{}}
	s.readVolumes(c.Volumes)
	s.readPools(c)
	protected := s.readPods(c)
	s.recall(o.trials)
	s.pack()
	o.trials = s.trials

	summaries := map[string]v1beta1.MachineDemandStatus{}
	for _, p := range s.pools {
		status := v1beta1.MachineDemandStatus{ObservedAt: now.UTC().Format(time.RFC3339), Needed: p.needs(), Protected: sets.List(protected[p.Spec.Pool])}
		if p.growth != nil {
			status.Next = &p.growth.Next
		}
		if slices.Sort(p.unhelped); len(p.unhelped) > 0 {
			status.Unhelped = &v1beta1.Unhelped{Count: int32(len(p.unhelped)), Pods: p.unhelped[:min(len(p.unhelped), named)]}
		}
		summaries[p.Name] = status
	}
	s.findRemovable()
	for _, p := range s.pools {
		status := summaries[p.Name]
		status.Removable = p.removable
		summaries[p.Name] = status
	}
	return summaries
}

func (s *survey) readVolumes(volumes []corev1.PersistentVolume) {
	s.volumes, s.zoneKeys = map[types.NamespacedName]*corev1.NodeSelector{}, sets.New(corev1.LabelTopologyZone)
	for i := range volumes {
		v := &volumes[i]
		if v.Status.Phase != corev1.VolumeBound || v.Spec.ClaimRef == nil || v.Spec.NodeAffinity == nil || v.Spec.NodeAffinity.Required == nil {
			continue
		}
		s.volumes[types.NamespacedName{Namespace: v.Spec.ClaimRef.Namespace, Name: v.Spec.ClaimRef.Name}] = v.Spec.NodeAffinity.Required
		for _, term := range v.Spec.NodeAffinity.Required.NodeSelectorTerms {
			for _, e := range term.MatchExpressions {
				// A storage driver may have a label of its own.
				if strings.HasSuffix(e.Key, "/zone") {
					s.zoneKeys.Insert(e.Key)
				}
			}
		}
	}
}

func (s *survey) readPools(c *Cluster) {
	for i := range c.DaemonSets {
		d := &c.DaemonSets[i]
		meta := metav1.ObjectMeta{Namespace: d.Namespace, Labels: d.Spec.Template.Labels, OwnerReferences: []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}}
		s.daemons = append(s.daemons, s.newPod(TrimPod(&corev1.Pod{ObjectMeta: meta, Spec: d.Spec.Template.Spec})))
	}
	for i := range c.Demands {
		p := &pool{MachineDemand: &c.Demands[i], growth: c.Demands[i].Spec.Growth}
		s.describe(p)
		s.pools = append(s.pools, p)
	}
	priority := func(p *pool) int32 { return cmp.Or(p.growth, &v1beta1.Growth{}).Priority }
	slices.SortFunc(s.pools, func(a, b *pool) int {
		return cmp.Or(cmp.Compare(priority(b), priority(a)), cmp.Compare(a.Name, b.Name))
	})
}

// readHosts returns the hosts by their Nodes' names. A machine that is on its way counts as it will be, even once it has a Node.
func (s *survey) readHosts(nodes []corev1.Node) map[string]*host {
	pools, coming := map[string]*pool{}, map[[2]string]*host{}
	for _, p := range s.pools {
		if pools[p.Spec.Pool] = p; p.blank == nil {
			continue
		}
		for _, arrivals := range p.growth.Arriving {
			site := s.site(p.growth, arrivals.Zone)
			for _, n := range arrivals.Machines {
				h := p.machine(site)
				p.coming, coming[[2]string{p.Spec.Pool, strconv.Itoa(int(n))}] = append(p.coming, h), h
			}
		}
	}
	hosts, joined := make(map[string]*host, len(nodes)), map[string]*host{}
	for i := range nodes {
		n := &nodes[i]
		id := n.Labels[v1beta1.LabelPool]
		if hosts[n.Name] = coming[[2]string{id, n.Labels[v1beta1.LabelMachine]}]; hosts[n.Name] == nil {
			size := s.units.of(n.Status.Allocatable)
			joined[n.Name] = &host{node: n, pool: pools[id], size: size, free: slices.Clone(size), closed: n.Spec.Unschedulable || n.DeletionTimestamp != nil || !ready(n)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(joined)) {
		h := joined[name]
		if hosts[name], s.nodes = h, append(s.nodes, h); h.pool != nil {
			h.pool.nodes = append(h.pool.nodes, h)
		}
	}
	return hosts
}

// readPods puts each pod on its host or among the pending, and returns each pool's protected Nodes.
func (s *survey) readPods(c *Cluster) map[string]sets.Set[string] {
	hosts, protected := s.readHosts(c.Nodes), map[string]sets.Set[string]{}
	for _, p := range s.pools {
		protected[p.Spec.Pool] = sets.New[string]()
	}
	for i := range c.Pods {
		from := &c.Pods[i]
		if from.Status.Phase == corev1.PodSucceeded || from.Status.Phase == corev1.PodFailed {
			continue
		}
		// The scheduler is making room for a pod that it has nominated.
		p, name := s.newPod(from), cmp.Or(from.Spec.NodeName, from.Status.NominatedNodeName)
		switch h := hosts[name]; {
		case h != nil:
			if h.node != nil || !p.resident() {
				h.add(p)
			}
			if h.pool != nil && p.protected() {
				protected[h.pool.Spec.Pool].Insert(name)
			}
		case Unschedulable(from) && !p.resident():
			s.pending = append(s.pending, p)
		}
	}
	return protected
}
