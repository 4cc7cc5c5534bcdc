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

// detachTime is how long a live Node's volumes hold up its release.
const detachTime = 5 * time.Minute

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

func drained(j *api.Job) bool { return fleet.Drains(j) && j.Complete() }

// checkReleases wants each Node drained before its host is released.
func (c *Checker) checkReleases(v *view) {
	for _, m := range v.all {
		if m.was == nil || m.was.Spec.Lifecycle == api.LifecycleReleased || m.Spec.Lifecycle != api.LifecycleReleased {
			continue
		}
		waited := v.pass.At.Sub(m.Leaving) + time.Second // The function is told whole seconds.
		switch {
		case m.seen != nil && m.seen.Status.Snapshot != nil && m.seen.Spec.Lifecycle != api.LifecycleReleased &&
			len(v.credentialsFor(m.Status.Snapshot.SiteName, m.Status.Snapshot.Provider)) != 1:
			c.failf(NoLeak, "credential", "%s was set to Released without its one credential, which fails for good", m.Name)
		case m.Host == nil:
		case m.seen != nil && m.seen.Annotations[v1beta1.AnnotationForceRelease] == "true":
		case m.detaching(v) && waited < min(detachTime, duration(v.drain.ForceAfter, detachTime)):
			c.failf(NoSurpriseLoss, "attached", "%s was released with a volume attached, after %s", m.Name, waited)
		case m.Host.Drained && m.Uncordoned.IsZero():
			c.relied[m.UID] = v.drain.Mode != v1beta1.DrainModeNone
		case m.node == nil && m.seen != nil && m.seen.Status.NodeRef == nil: // It never registered.
		case m.node == nil && m.remade: // Nor has it, as far as the pass can see.
		case m.Node == nil && slices.ContainsFunc(m.Jobs, drained): // It was deleted during a drain, which then ended.
		case m.stranger != nil: // Its own Node is gone, and cannot come back.
		case v.drain.Mode == v1beta1.DrainModeNone:
		case v.drain.Mode == v1beta1.DrainModeExternal && m.was.Answered:
		case v.drain.ForceAfter != "" && waited >= duration(v.drain.ForceAfter, 0):
		case (m.node == nil || !m.node.Ready()) && waited >= deadDrain:
		case m.unseenUncordon(v) || c.unseenCordon(v, m):
			c.waive(waiveUnseenUncordon)
		default:
			c.failf(NoSurpriseLoss, "undrained", "%s was released, but its Node had not been drained", m.Name)
		}
	}
}

// detaching reports whether the pass saw a volume on a Node that it could wait for.
func (m *machine) detaching(v *view) bool {
	return v.drain.Mode != v1beta1.DrainModeNone && m.node != nil && m.node.Ready() && len(m.node.Status.VolumesAttached) > 0
}

// unseenUncordon reports whether someone else undid a drain that the pass saw
// finished, too late for it to see that.
func (m *machine) unseenUncordon(v *view) bool {
	finished := slices.ContainsFunc(m.was.Jobs, drained) || (v.drain.Mode == v1beta1.DrainModeExternal && m.flagged(v1beta1.AnnotationDrained))
	return finished && !m.Uncordoned.IsZero() && !m.UncordonedByPool && m.node != nil && m.node.Spec.Unschedulable
}

// checkStrangers wants a Node that the pass saw to be another host's left alone.
func (c *Checker) checkStrangers(v *view) {
	for _, m := range v.all {
		if m.stranger != nil && m.was != nil && slices.ContainsFunc(m.Jobs, func(j *api.Job) bool {
			return fleet.Drains(j) && v.pass.Seen[crossplane.Key{Kind: kindJob, Namespace: j.Namespace, Name: j.Name}] == nil &&
				!slices.ContainsFunc(m.was.Jobs, func(old *api.Job) bool { return old.UID == j.UID })
		}) {
			c.failf(NoSurpriseLoss, "stranger", "a drain of %s began, but the Node of that name is another host's", m.Name)
		}
	}
	for _, w := range v.pass.Writes {
		if seen := v.pass.Seen[w.Key]; w.Key.Kind == kindNode && w.Verb == crossplane.VerbDelete && seen != nil && c.strangers[types.UID(seen.UID)] {
			c.failf(NoSurpriseLoss, "stranger", "Node %s was deleted, but is another host's", w.Key.Name)
		}
	}
}

// unseenCordon reports whether someone else undid an External drain whose cordon the
// pass cannot know of. Its answer is then like that of a controller which never cordons.
func (c *Checker) unseenCordon(v *view, m *machine) bool {
	if v.drain.Mode != v1beta1.DrainModeExternal || !m.flagged(v1beta1.AnnotationDrained) || m.Uncordoned.IsZero() || m.UncordonedByPool {
		return false
	}
	seen, ok := c.upsets.shown[m.Name]
	// Under a lag, a brief cordon is seen by some runs of passes and not by others.
	return !ok || (!c.upsets.blind.Before(seen.first) && seen.last.Sub(seen.first) <= crossplane.MaxLag)
}
