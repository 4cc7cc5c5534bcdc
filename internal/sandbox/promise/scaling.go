package promise

import (
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

const (
	kindDemand = "MachineDemand"
	// summaryLife is how long a summary may be acted on.
	summaryLife = 3 * time.Minute
	// firstHold is scaleDownAfter where there is none.
	firstHold = 10 * time.Minute
)

// scaling is what is known of a pool's autoscaling. Its choice of size is held against the request
// and the summaries here, and every other check then takes that size as asked for.
type scaling struct {
	// size is the last choice. It is nil without autoscaling.
	size *int64
	// began is the first pass with autoscaling of the present kind, and seen the last that saw an edit.
	began, seen time.Time
	request     *request
	// higher is the size before it was last lowered, at that time.
	higher  int64
	lowered time.Time
	// asked is the last number of replicas before that.
	asked int64
	// listed is since when, by the summaries' own times, each Node has been removable.
	listed map[string]time.Time
	// protected are the Nodes that the last summary said so of.
	protected []string
	// tied is set if the summary that the last pass saw needs machines in some zone.
	tied bool
	// only has those zones, if it needs no machine anywhere else.
	only []string
}

// floor is the least size that minReplicas and the open schedules allow. It is not sure if one cannot be read.
func (r *request) floor(now time.Time) (least int64, sure bool) {
	a := r.Autoscaling
	least, sure = int64(or(a.MinReplicas, 0)), true
	for _, s := range a.Schedules {
		var one request
		if one.addWindow(s.Window); one.badWindow {
			sure = false
		} else if one.open(now) {
			least = max(least, int64(or(s.MinReplicas, 0)))
		}
	}
	return min(least, int64(*a.MaxReplicas)), sure
}

func (r *request) autoscales() bool {
	return r.Autoscaling != nil && r.Autoscaling.MaxReplicas != nil && r.Replicas == nil
}

func (r *request) followsPods() bool { return r.Autoscaling != nil && r.Autoscaling.Pods != nil }

// apply has the view ask for the last choice, and protect what the last summary did.
func (s *scaling) apply(v *view) {
	for _, m := range v.all {
		m.pinned = m.node != nil && slices.Contains(s.protected, m.node.Name)
	}
	if v.autoscales() && s.size != nil {
		v.request = v.sized(map[string]int64{machines: *s.size})
		v.Replicas = new(int32(*s.size))
	}
}

// read returns the summary that the pass saw, if that was fresh.
func (s *scaling) read(v *view) (fresh *v1beta1.MachineDemandStatus) {
	var summary v1beta1.MachineDemandStatus
	for key, o := range v.pass.Seen {
		if key.Kind == kindDemand {
			_ = structs.Decode(tree.Sub(o.Body, "status"), &summary) // The sandbox wrote it.
		}
	}
	s.protected, s.tied = summary.Protected, slices.ContainsFunc(summary.Needed, func(n v1beta1.Need) bool { return n.Zone != "" })
	s.only = nil
	for _, need := range summary.Needed {
		s.only = append(s.only, need.Zone)
	}
	if slices.Contains(s.only, "") {
		s.only = nil
	}
	observed, _ := time.Parse(time.RFC3339, summary.ObservedAt)
	if v.now.Sub(observed) > summaryLife {
		return nil
	}
	listed := map[string]time.Time{}
	for _, node := range summary.Removable {
		if listed[node] = s.listed[node]; listed[node].IsZero() {
			listed[node] = observed
		}
	}
	// A pass that failed, or that saw an old status, cannot be relied on to remember a lapse.
	if v.pass.Err != nil || v.pass.Unanswered || v.pass.Behind[v.pass.Composite.Kind] > 0 {
		maps.Copy(listed, s.listed)
	}
	s.listed = listed
	return &summary
}

func (c *Checker) checkScaling(v *view) {
	s := &c.scaling
	before := s.protected
	summary := s.read(v)
	if !slices.Equal(before, s.protected) {
		c.Edited(v.pass.At)
	}
	if summary != nil && len(summary.Needed)+len(summary.Removable) > 0 {
		c.Stirred()
	}
	defer s.apply(v)
	if s.request != v.request {
		if s.request == nil || !s.request.autoscales() || s.request.followsPods() != v.followsPods() {
			s.began = v.now
		}
		s.request, s.seen = v.request, v.now
	}
	chosen := tree.Get(v.pass.Response.GetDesired().GetComposite().GetResource(), "status", "desiredReplicas")
	if !v.autoscales() {
		s.size, s.asked = nil, v.size[machines]
	}
	if !v.autoscales() || chosen == nil || v.pass.Unanswered {
		return
	}
	size, last := int64(chosen.GetNumberValue()), s.size
	if last != nil && size < *last {
		s.higher, s.lowered = *last, v.now
	}
	if s.size = &size; last == nil || *last != size {
		c.Edited(v.pass.At)
	}
	if v.Lifetime == "" {
		c.checkChoice(v, size, summary)
	}
}

func (c *Checker) checkChoice(v *view, size int64, summary *v1beta1.MachineDemandStatus) {
	s, most := &c.scaling, int64(*v.Autoscaling.MaxReplicas)
	floor, sure := v.floor(v.now)
	held := int64(len(v.where(func(m *machine) bool { return m.was != nil && m.was.Staying() && m.seen != nil && !lost(m.seen) })))
	last := int64(tree.Get(v.pass.Composite.Body, "status", "desiredReplicas").GetNumberValue())
	var needed int64
	for _, need := range or(summary, v1beta1.MachineDemandStatus{}).Needed {
		needed += int64(need.Machines)
	}
	steady := v.now.Sub(s.seen) > 2*crossplane.MaxLag
	switch {
	case size < floor || size > most:
		c.failf(Enough, "out-of-bounds", "autoscaling chose %d machines, where it may have from %d to %d", size, floor, most)
	case !v.followsPods():
		if sure && size > floor && v.now.Sub(s.began) > firstHold+2*crossplane.MaxLag && v.now.Sub(c.waste.troubled) > firstHold+2*crossplane.MaxLag {
			c.failf(NoOvershoot, "unscheduled", "autoscaling chose %d machines, where the schedules call for %d", size, floor)
		}
	case size < min(needed, most) && (len(s.only) == 0 || len(summary.Removable) == 0):
		c.failf(Enough, "demand-ignored", "autoscaling chose %d machines, where pods need %d more", size, needed)
	case steady && summary == nil && size < min(last, held) && !v.departing():
		c.failf(NoSurpriseLoss, "stale-summary", "autoscaling went from %d machines to %d with no fresh summary", last, size)
	case steady && size > max(last, floor, held) && needed == 0 && (size > s.higher || slices.ContainsFunc(v.all, func(m *machine) bool { return m.was == nil })):
		// A lowering that was not carried out may be taken back, if that buys nothing.
		c.failf(NoOvershoot, "undemanded", "autoscaling went from %d machines to %d, which neither pods nor a schedule call for", last, size)
	}
	c.checkUnneeded(v, size, most)
}

// departing reports whether a scale-down was under way before the pass.
func (v *view) departing() bool {
	return slices.ContainsFunc(v.all, func(m *machine) bool { return m.was != nil && m.was.Cause == causeScaleDown })
}

// checkUnneeded wants a working machine given up only once it has been removable for scaleDownAfter. Surplus that
// is not autoscaling's choice, such as a rollout's or what is past maxReplicas, may go at once.
func (c *Checker) checkUnneeded(v *view, size, most int64) {
	s := &c.scaling
	last := tree.Get(v.pass.Composite.Body, "status", "desiredReplicas")
	before := int64(len(v.where(func(m *machine) bool { return m.was != nil && m.was.Staying() })))
	if last == nil && s.began.Equal(v.now) && !v.recent(c.upsets.blind) {
		if had := int64(tree.Get(v.pass.Composite.Body, "status", "readyReplicas").GetNumberValue()); size < min(had, before, most, s.asked) {
			c.failf(NoSurpriseLoss, "dip", "autoscaling began with %d machines, where the pool had %d", size, had)
		}
	}
	// A machine begins to leave some passes after the choice.
	if !v.followsPods() || !v.recent(s.lowered) || before > min(s.higher, most) || v.now.Sub(s.seen) <= 2*crossplane.MaxLag {
		return
	}
	for _, m := range v.all {
		if m.was == nil || !m.was.Staying() || m.Cause != causeScaleDown || m.node == nil || !v.looksReady(m) || c.askedLeave[m.UID] {
			continue
		}
		if since, ok := s.listed[m.node.Name]; !ok || v.now.Sub(since) < duration(v.Autoscaling.Pods.ScaleDownAfter, firstHold) {
			c.failf(NoOutage, "needed", "%s began to leave (%s), although it has not been unneeded for scaleDownAfter", m.Name, m.Cause)
		}
	}
}
