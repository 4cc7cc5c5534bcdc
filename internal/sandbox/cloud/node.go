package cloud

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

func (c *Cloud) watchNodes() {
	loop.On(c.loop, func(old, n *api.Node) {
		h := c.ledger.Host(cmp.Or(n, old).Name)
		switch {
		case h == nil:
		case h.Has(Namesake):
			c.watchNamesake(h, old, n)
		case old == nil || n == nil:
			c.hosts.Add(h.Name)
		case old.Spec.Unschedulable && !n.Spec.Unschedulable:
			// Pods come back.
			h.DrainStarted, h.Drained = loop.Never, false
			c.changed(h)
		}
	})
}

// DrainStarted notes that a drain has begun to evict a host's pods.
func (c *Cloud) DrainStarted(host string) {
	if h := c.ledger.Behind(host); h != nil && h.DrainStarted.IsZero() {
		h.DrainStarted = c.loop.Now()
		c.changed(h)
	}
}

// DrainFinished notes that they are gone, unless its Node was uncordoned since.
func (c *Cloud) DrainFinished(host string) {
	if h := c.ledger.Behind(host); h != nil && !h.DrainStarted.IsZero() {
		h.Drained = true
		c.changed(h)
	}
}

// syncNode plays a host's kubelet and the node lifecycle controller. There are
// no heartbeats: a Node is written only when something about it changes.
func (c *Cloud) syncNode(h *Host) (time.Time, error) {
	node := cluster.Get[*api.Node](c.loop, h.Name)
	switch {
	case h.Has(Namesake):
		return loop.Never, c.registerNamesake(h, node)
	case node == nil:
		return c.register(h)
	}
	now := c.loop.Now()
	after := func(t time.Time) time.Time {
		if t.After(now) {
			return t
		}
		return loop.Never
	}

	next := loop.Earliest(after(h.UpAt), after(h.ReadyAt), after(h.UntaintAt))
	status := node.Status
	if h.Answers(now) {
		status.NodeInfo.BootID = h.Name + "-" + strconv.Itoa(h.Boots)
		status.Conditions, status.Allocatable = c.conditions(h, status.Conditions), h.usable(status.Capacity)
		next = loop.Earliest(next, c.stirConditions(h, status.Conditions))
	} else {
		quiet := h.SilentSince
		if h.UpAt.After(now) || !quiet.After(h.UpAt) {
			quiet = loop.Earliest(quiet, h.DownAt)
		}
		if noticed := quiet.Add(c.Latency(h).Silence.Duration); noticed.After(now) {
			return loop.Earliest(next, noticed), nil
		}
		status.Conditions = slices.Clone(status.Conditions)
		c.setCondition(status.Conditions, api.ConditionReady, api.Unknown)
	}

	if status.VolumesAttached = nil; h.Has(DiskAttached) {
		status.VolumesAttached = []corev1.AttachedVolume{{Name: "kubernetes.io/csi/simulated^disk"}}
	}

	node = api.Copy(node)
	node.Status = status
	node, err := cluster.UpdateStatus(c.loop, node)
	if err != nil {
		return loop.Never, err
	}
	return next, c.syncTaints(h, node)
}

// conditions returns what a host that answers says of itself.
func (c *Cloud) conditions(h *Host, old []api.CoreCondition) []api.CoreCondition {
	conditions := slices.Clone(old)
	for _, name := range append([]string{api.ConditionReady}, slices.Sorted(maps.Keys(h.Conditions))...) {
		if !slices.ContainsFunc(conditions, func(known api.CoreCondition) bool { return known.Type == name }) {
			conditions = append(conditions, api.CoreCondition{Type: name})
		}
	}
	for _, known := range conditions {
		switch bad, faulty := h.Conditions[known.Type]; {
		case faulty:
			c.setCondition(conditions, known.Type, bad.Status)
		case known.Type == api.ConditionReady && (h.Defect == NeverReady || h.ReadyAt.After(c.loop.Now())):
			c.setCondition(conditions, known.Type, api.False)
		case known.Type == api.ConditionReady:
			c.setCondition(conditions, known.Type, api.True)
		}
	}
	// A cured condition goes, since which of its statuses is the healthy one
	// depends on its type. Those that others have written stay.
	return slices.DeleteFunc(conditions, func(known api.CoreCondition) bool {
		_, faulty := h.Conditions[known.Type]
		return !faulty && known.Type != api.ConditionReady && strings.HasPrefix(known.Reason, reasonSimulated)
	})
}

const reasonSimulated = "Simulated"

func (c *Cloud) setCondition(conditions []api.CoreCondition, name, status string) {
	for i, known := range conditions {
		if known.Type == name && known.Status != status {
			conditions[i] = api.CoreCondition{Type: name, Status: status, Reason: reasonSimulated, LastTransitionTime: api.Time(c.loop.Now())}
		}
	}
}

// restlessEvery is how often a RestlessCondition moves.
const restlessEvery = 3 * time.Minute

// stirConditions moves each restless condition that is due, and returns when
// the next is.
func (c *Cloud) stirConditions(h *Host, conditions []api.CoreCondition) time.Time {
	now, next := c.loop.Now(), loop.Never
	for i := range conditions {
		known := &conditions[i]
		if !h.Conditions[known.Type].Restless {
			continue
		}
		if known.LastTransitionTime == nil || now.Sub(known.LastTransitionTime.Time) >= restlessEvery {
			known.Reason, known.LastTransitionTime = reasonSimulated+now.UTC().Format("150405"), api.Time(now)
		}
		next = loop.Earliest(next, known.LastTransitionTime.Add(restlessEvery))
	}
	return next
}

// usable returns what a host's Node can allocate of its capacity. A device
// plugin keeps a device that has failed in the capacity.
func (h *Host) usable(capacity api.Resources) api.Resources {
	if _, has := capacity[GPU]; !has || (!h.Has(LostGPUs) && !h.Has(DeadGPUs)) {
		return capacity
	}
	left := maps.Clone(capacity)
	left[GPU] = intstr.FromString("0")
	return left
}

var taintFor = map[string]string{api.False: corev1.TaintNodeNotReady, api.Unknown: corev1.TaintNodeUnreachable}

// syncTaints keeps the taints for a Node's readiness, and lifts its startup taints.
func (c *Cloud) syncTaints(h *Host, node *api.Node) error {
	var startup []api.Taint
	starting := !h.UntaintAt.IsZero() && !h.UntaintAt.After(c.loop.Now()) && h.Answers(c.loop.Now())
	if machine := cluster.Get[*api.Machine](c.loop, h.Name); starting && machine != nil {
		startup = machine.Spec.Kubelet.StartupTaints
	}
	due := taintFor[node.Condition(api.ConditionReady)]
	taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t api.Taint) bool {
		return t.Key != due && (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) ||
			slices.ContainsFunc(startup, func(s api.Taint) bool { return s.Key == t.Key && s.Effect == t.Effect })
	})
	if due != "" && !slices.ContainsFunc(taints, func(t api.Taint) bool { return t.Key == due }) {
		taints = append(taints, api.Taint{Key: due, Effect: string(corev1.TaintEffectNoSchedule)})
	}
	if !slices.Equal(taints, node.Spec.Taints) {
		node = api.Copy(node)
		node.Spec.Taints = taints
		if _, err := c.loop.Update(node); err != nil {
			return err
		}
	}
	if starting {
		h.UntaintAt = loop.Never
		c.changed(h)
	}
	return nil
}

// register creates a host's Node when it is time. A host whose Node has been
// deleted repaves, and joins again.
func (c *Cloud) register(h *Host) (time.Time, error) {
	now, latency := c.loop.Now(), c.Latency(h)
	machine := cluster.Get[*api.Machine](c.loop, h.Name)
	if machine == nil || machine.Spec.Fenced || h.Defect == NeverJoins || !h.SilentSince.IsZero() {
		return loop.Never, nil
	}
	if h.JoinAt.IsZero() {
		h.JoinAt = now.Add(latency.Join.Duration)
		c.changed(h)
	}
	for _, t := range [...]time.Time{h.JoinAt, h.UpAt} {
		if t.After(now) {
			return t, nil
		}
	}

	kubelet, resources := &machine.Spec.Kubelet, h.Allocatable
	if h.Defect == NoGPU {
		resources = maps.Clone(resources)
		for name := range resources {
			if strings.Contains(name, "/") {
				delete(resources, name)
			}
		}
	}
	_, err := c.loop.Create(&api.Node{
		ObjectMeta: metav1.ObjectMeta{Name: h.Name, Labels: api.With(kubelet.Labels, corev1.LabelHostname, h.Name)},
		Spec:       api.NodeSpec{ProviderID: kubelet.ProviderID, Taints: slices.Concat(kubelet.Taints, kubelet.StartupTaints)},
		Status: api.NodeStatus{
			Capacity: resources, Allocatable: h.usable(resources), Conditions: c.conditions(h, nil),
			NodeInfo: api.NodeInfo{BootID: h.Name + "-" + strconv.Itoa(h.Boots)},
		},
	})
	if err != nil {
		return loop.Never, err
	}
	h.Joined, h.JoinAt, h.DrainStarted, h.Drained = true, loop.Never, loop.Never, false
	if len(kubelet.StartupTaints) > 0 && h.Defect != KeepsStartupTaints {
		h.UntaintAt = now.Add(latency.Startup.Duration)
	}
	c.changed(h)
	return h.UntaintAt, nil
}
