package promise

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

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

// checkGuard wants no operation deleted that the guard would keep.
func (c *Checker) checkGuard(v *view) {
	for _, w := range v.pass.Writes {
		if w.Verb == crossplane.VerbDelete && w.Old != nil && w.Old.Annotation(v1beta1.AnnotationNeeded) == "true" {
			c.failf(NoRejectedWrite, "guard", "the guard would refuse the deletion of %s", w.Key)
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
		if was := before.Same(m); was != nil && !was.Staying() && m.Staying() {
			c.checkRevival(was)
		}
		if m.Abandoned() {
			c.abandoned[m.UID] = true
		}
		if o, priced := m.Offering(), m.Annotations[v1beta1.AnnotationOffering]; o != nil && o.Name != priced {
			c.failf(NoOvershoot, "unpinned", "%s was priced as offering %q, but Unbounded launched %q", m.Name, priced, o.Name)
		}
		if m.Stranger != nil {
			c.strangers[m.Stranger.UID] = true
		}
		if c.relied[m.UID] && m.UncordonedByPool && m.Host.Ended.IsZero() {
			c.failf(NoSurpriseLoss, "uncordoned", "the pool uncordoned the Node of %s after the drain on which its release relied", m.Name)
		}
		c.checkRuns(m, now)
	}
	for _, h := range c.Leaked(f, ledger) {
		c.failf(NoLeak, "host", "host %s runs on, but its allocation %s is gone", h.Name, h.Allocation)
	}
}
