package promise

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// deadDrain is how long a dead Node is drained before it may be released.
const deadDrain = 5 * time.Minute

// checkDesired wants every allocation that the pass saw to stay desired.
func (c *Checker) checkDesired(v *view) {
	for _, m := range v.before.Machines {
		key := crossplane.Key{Kind: kindAllocation, Name: m.Name}
		seen := v.pass.Seen[key]
		if seen == nil || seen.UID != string(m.UID) || m.Released() || c.abandoned[m.UID] {
			continue
		}
		if v.pass.Desired[key] == nil {
			c.failf(NoLeak, "undesired", "%s is no longer desired, but is neither released nor abandoned", m.Name)
		}
	}
}

// Leaked returns the hosts that the cloud still holds, that no allocation
// accounts for and that no operator has taken on.
func (c *Checker) Leaked(f *fleet.Fleet, ledger *cloud.Ledger) []*cloud.Host {
	var leaked []*cloud.Host
	for _, h := range ledger.Live() {
		m := f.Machine(h.Allocation)
		if (m == nil || string(m.UID) != h.AllocationUID || m.Released()) && !c.abandoned[types.UID(h.AllocationUID)] {
			leaked = append(leaked, h)
		}
	}
	return leaked
}

// Observe checks the truth, after any change to it.
func (c *Checker) Observe(now time.Time, before, f *fleet.Fleet, ledger *cloud.Ledger) {
	for _, m := range f.Machines {
		c.upsets.noteMachine(before.Same(m), m, now)
		if m.Abandoned() {
			c.abandoned[m.UID] = true
		}
		if o, priced := m.Offering(), m.Annotations[v1beta1.AnnotationOffering]; o != nil && o.Name != priced {
			c.failf(NoOvershoot, "unpinned", "%s was priced as offering %q, but Unbounded launched %q", m.Name, priced, o.Name)
		}
		c.unlucky = c.unlucky || m.Status.FailureReason != "" || m.Hold() != "" || (!m.Staying() && (m.Node == nil || !m.Node.Ready() || !m.WasReady))
		c.checkRuns(m)
	}
	for _, h := range c.Leaked(f, ledger) {
		c.failf(NoLeak, "host", "host %s runs on, but its allocation %s is gone", h.Name, h.Allocation)
	}
}

func drained(j *api.Job) bool { return fleet.Drains(j) && j.Complete() }

// checkReleases wants each Node drained before its host is released.
func (c *Checker) checkReleases(v *view) {
	for _, m := range v.all {
		if m.was == nil || m.was.Spec.Lifecycle == api.LifecycleReleased || m.Spec.Lifecycle != api.LifecycleReleased {
			continue
		}
		waited := v.pass.At.Sub(m.Leaving) + time.Second // The function is told whole seconds.
		switch {
		case m.Host == nil || m.Host.Drained:
		case m.node == nil && m.seen != nil && m.seen.Status.NodeRef == nil: // It never registered.
		case m.node == nil && m.remade: // Nor has it, as far as the pass can see.
		case m.Node == nil && slices.ContainsFunc(m.Jobs, drained): // It was deleted during a drain, which then ended.
		case v.drain.Mode == v1beta1.DrainModeNone:
		case v.drain.Mode == v1beta1.DrainModeExternal && m.flagged(v1beta1.AnnotationDrained):
		case v.drain.ForceAfter != "" && waited >= duration(v.drain.ForceAfter, 0):
		case (m.node == nil || !m.node.Ready()) && waited >= deadDrain:
		default:
			c.failf(NoSurpriseLoss, "undrained", "%s was released, but its Node had not been drained", m.Name)
		}
	}
}
