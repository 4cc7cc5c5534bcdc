package cloud

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

func namesakeID(h *Host) string { return hostID("namesake-of-" + h.Name) }

// registerNamesake puts another host's Node in the place of a host's own, which
// may be nil. That other host is not the cloud's, and is always well.
func (c *Cloud) registerNamesake(h *Host, own *api.Node) error {
	if own == nil || own.Spec.ProviderID == namesakeID(h) {
		return nil
	}
	if err := c.loop.Remove(api.KindNode, h.Name); err != nil {
		return err
	}
	_, err := c.loop.Create(&api.Node{
		ObjectMeta: metav1.ObjectMeta{Name: h.Name, Labels: own.Labels},
		Spec:       api.NodeSpec{ProviderID: namesakeID(h)},
		Status: api.NodeStatus{
			Capacity: own.Status.Capacity, Allocatable: own.Status.Capacity,
			Conditions: []api.CoreCondition{{Type: api.ConditionReady, Status: api.True, LastTransitionTime: api.Time(c.loop.Now())}},
		},
	})
	return err
}

// watchNamesake notes a change that only the owner of a Node should make.
func (c *Cloud) watchNamesake(h *Host, old, n *api.Node) {
	if old != nil && old.Spec.ProviderID == namesakeID(h) && (n == nil || n.Spec.Unschedulable || len(n.OwnerReferences) > 0) {
		h.NamesakeTouched = true
		c.changed(h)
	}
}
