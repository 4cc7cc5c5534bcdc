package promise

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// deadDrain is how long a dead Node is drained before it may be released.
const deadDrain = 5 * time.Minute

// detachTime is how long a live Node's volumes hold up its release.
const detachTime = 5 * time.Minute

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
