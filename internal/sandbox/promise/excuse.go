package promise

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/tree"
)

// A pass that cannot see a create or a release must decide it again. If what the
// decision rested on has changed, it decides otherwise, and the API server
// refuses the write. These refusals are counted, and every other is a violation.

// recent allows one lag for a change to reach a pass, and one for which the
// object stays hidden.
func (v *view) recent(t time.Time) bool { return v.pass.At.Sub(t) <= 2*crossplane.MaxLag }

// excuse names what made a refused write unavoidable, or returns "".
func (c *Checker) excuse(v *view, w crossplane.Write) Waiver {
	seen := v.pass.Seen[w.Key]
	if w.Old == nil || (seen != nil && seen.UID == w.Old.UID && tree.Equal(tree.Sub(seen.Body, "spec"), tree.Sub(w.Old.Body, "spec"))) {
		return ""
	}
	m := v.before.Machine(w.Key.Name)
	switch {
	case v.recent(c.upsets.edited) || (seen == nil && v.recent(c.upsets.gated)):
		return waiveWriteEdit
	case w.Key.Kind != kindAllocation || m == nil:
		return ""
	case m.Spec.Lifecycle == api.LifecycleReleased:
		return c.excuseRelease(v, m)
	case seen != nil || !v.recent(c.upsets.unrecorded):
		return ""
	case v.recent(c.upsets.failed) || v.recent(c.cooling.until):
		// A cool-down may have begun or ended.
		return waiveWriteFailure
	case slices.ContainsFunc(v.all, func(other *machine) bool { return other.Name != m.Name && v.recent(c.upsets.phase[other.Name]) }):
		return waiveWritePhase
	}
	return ""
}

func (c *Checker) excuseRelease(v *view, m *fleet.Machine) Waiver {
	switch {
	case c.foreign[m.Name]:
		return waiveWriteMeddled
	case v.pass.Unanswered:
		return waiveWriteUnanswered
	case c.upsets.overwritten[m.Name]:
		return waiveOverwritten
	case v.recent(c.upsets.uncordon[m.Name]):
		return waiveWriteNode
	case c.upsets.witnessed[m.Name] && (v.drain.ForceAfter == "" || v.pass.Behind[kindJob] == 0):
		return ""
	case tree.Text(v.pass.Desired[crossplane.Key{Kind: kindAllocation, Name: m.Name}], "metadata", "annotations", v1beta1.AnnotationPlanned) != "":
		// With no drain between them, the release follows at once on the end of the plan's wait.
		return waiveWritePlanned
	case c.upsets.waited[m.Name] && m.Annotations[v1beta1.AnnotationDrainRequested] != "":
		// An External drain's answer must stand for as long as that wait.
		return waiveWritePlanned
	case v.pass.At.Sub(c.upsets.erased[m.Name]) <= 2*batchWait:
		return waiveOverwritten
	case v.recent(c.upsets.node[m.Name]):
		return waiveWriteNode
	case v.recent(c.upsets.timing):
		return waiveWriteTimed
	}
	return ""
}
