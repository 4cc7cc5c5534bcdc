package promise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/tree"
)

// A want is one way in which a pool differs from its request.
type want struct {
	text string
	// waiver is what rightly keeps this one difference in place, or "".
	waiver Waiver
	// promise and rule are broken if there is none. Default: Progress, "stuck".
	promise Promise
	rule    string
	// optional is set when no condition need report it.
	optional bool
}

// wants lists the differences, each with its own obstacle.
func (o *oracle) wants() []want {
	if o.size == nil {
		return []want{{text: "the request has no size", waiver: RefusedRequest}}
	}
	var all []want
	for _, m := range o.all {
		if w := o.ailment(m); w.text != "" {
			all = append(all, w)
		}
	}
	supply := o.where(o.supplies)
	if !o.covers(supply, nil) {
		why := o.shortage(supply)
		// A machine that is well again may never have been given up to do-not-repair.
		mended := o.where(func(m *machine) bool { return o.supplies(m) || (m.IsReady() && !o.history.ailing(m)) })
		all = append(all, want{text: fmt.Sprintf("the pool is short of its size, with %d machines", len(supply)), waiver: why, optional: o.covers(mended, nil)})
	}
	for _, m := range supply {
		if m.IsReady() && o.stale(m) {
			all = append(all, want{text: m.Name + " is outdated", waiver: o.rolling(m)})
		}
	}
	all = slices.Concat(all, o.surplus(supply, all), o.ungranted(supply), o.unfinished())
	if len(all) > 0 {
		return all
	}
	return slices.DeleteFunc([]want{{text: o.untidy()}, o.misplaced(), o.overpaying()}, func(w want) bool { return w.text == "" })
}

// ailment returns what is wrong with a machine itself.
func (o *oracle) ailment(m *machine) want {
	_, sick := o.diagnose(m)
	w := want{text: fmt.Sprintf("%s is %s", m.Name, m.Phase)}
	if m.Phase == fleet.Ready {
		w.text = m.Name + " is unhealthy"
	}
	switch {
	case o.tolerated(m) || (m.Phase == fleet.Ready && !sick):
		return want{}
	case m.Hold() != "":
		w.waiver = waiveHeld
	case o.history.kept(o.view, m):
		w.waiver = waiveKept
	case o.unreachable(m):
		w.waiver = waiveCredential
	case m.Phase == fleet.Draining:
		w.waiver = cmp.Or(o.draining(m), o.probing(m))
	case m.Phase == fleet.Operating && o.overruled(m):
		w.text = m.Name + " is due to leave, and waits for an operation's drain"
	case m.Phase == fleet.Operating:
		w.waiver = cmp.Or(o.draining(m), o.operating(m, sick))
	case !o.worked(m):
		w.waiver = o.probing(m)
	case sick && m.Staying():
		w.waiver = cmp.Or(o.cutOff(m), o.braked())
	}
	w.optional = w.waiver == waiveProbe
	return w
}

// tolerated reports whether the machine is down in a way that the request's
// repair conditions say is not the pool's business.
func (v *view) tolerated(m *machine) bool {
	_, sick := v.diagnose(m)
	neverCameBack := m.Phase == fleet.Operating && !m.Cordoned && len(m.Jobs) == 0 && len(m.Operations) == 0
	return !sick && (m.Phase == fleet.Unready || neverCameBack)
}

// draining says what keeps the machine's drain, or its uncordon, from ending.
func (o *oracle) draining(m *machine) Waiver {
	forced := o.drain.ForceAfter != "" && !m.Staying() && o.now.Sub(m.Leaving) > duration(o.drain.ForceAfter, 0)+repairDelay
	switch {
	case forced || m.Host == nil || (!m.Staying() && m.Annotations[v1beta1.AnnotationForceRelease] == "true"):
		return ""
	case o.truth.NoDrainer && m.Annotations[v1beta1.AnnotationDrainRequested] != "" && !m.Answered:
		return waiveNoDrainer
	case m.Annotations[v1beta1.AnnotationDrainRequested] != "" && !m.Uncordoned.IsZero() && !m.UncordonedByPool:
		return waiveUndone
	case len(m.Jobs) == 0:
		return ""
	case m.Host.Has(cloud.DrainBlocked) || m.Host.Has(cloud.DrainFails) || m.Host.Has(cloud.UnmanagedPod):
		return waiveDrainBlocked
	case o.truth.NoSystemNode:
		return waiveDrainNowhere
	}
	return ""
}

// overruled reports whether replace or a scale-down should have taken the machine
// from an operation that is still draining it.
func (o *oracle) overruled(m *machine) bool {
	if o.draining(m) == "" || m.Host.Drained || len(m.Operations) > 0 || !fleet.Fit(m.seen, m.node) {
		return false
	}
	surplus := o.counts() && !m.protected() && o.covers(o.where(o.available), nil) && !slices.ContainsFunc(o.where(o.supplies), o.stale)
	return surplus || (m.flagged(v1beta1.AnnotationReplace) && o.rolling(m) == "")
}

// operating says why a machine that an operation or a reboot took is not back.
func (o *oracle) operating(m *machine, sick bool) Waiver {
	switch {
	case sick:
		return o.cutOff(m)
	case !fleet.Fit(m.seen, m.node):
		return waiveUnrepaired
	}
	return ""
}

// probing excuses a launch that is failing or being cleared away in its due time.
func (o *oracle) probing(m *machine) Waiver {
	failing := o.history.failed[m.UID] || o.doomed(m) || slices.ContainsFunc(o.market(), func(g *good) bool {
		return g.key == offeringKey{m.Spec.ClassRef.Name, m.Annotations[v1beta1.AnnotationOffering]} && g.dry()
	})
	if failing && !o.worked(m) && o.now.Sub(m.CreationTimestamp.Time) < o.readyTimeout()+deadDrain+2*repairDelay {
		return waiveProbe
	}
	return ""
}

// cutOff excuses a machine in a zone that has not been lost for long.
func (o *oracle) cutOff(m *machine) Waiver {
	if h := m.Host; h != nil && o.truth.Ledger.Outages[h.Zone] && o.now.Sub(h.SilentSince) < patience+o.longestTolerance()+time.Duration(len(o.all))*repairDelay {
		return waiveSilence
	}
	return ""
}

// braked excuses a sick machine while another, whose release cannot be confirmed,
// has its turn under the brake.
func (o *oracle) braked() Waiver {
	if slices.ContainsFunc(o.all, func(m *machine) bool {
		return m.Cause == causeRepair && m.Billed() && o.unreachable(m) && o.now.Sub(m.Leaving) < brakeTurn+repairDelay
	}) {
		return waiveBraked
	}
	return ""
}

// rolling says what keeps an outdated machine from being replaced.
func (o *oracle) rolling(m *machine) Waiver {
	if o.unreleasable(m) {
		return waiveCredential
	}
	if why := o.gate(m); why != "" && !m.flagged(v1beta1.AnnotationReplace) {
		return why
	}
	if !m.flagged(v1beta1.AnnotationReplace) {
		if why := o.pacing(); why != "" {
			return why
		}
		// An operation keeps it between the tries of a drain that fails at once.
		if o.draining(m) == waiveDrainBlocked || o.surgeBlocked() || o.placesBlocked() {
			return waiveDrainBlocked
		}
		// It waits for the domains before its own, and has what those have.
		for _, first := range o.where(func(first *machine) bool { return first.Billed() && o.outdated(first) && o.turnOf(first) < o.turnOf(m) }) {
			if why := o.ailment(first).waiver; why != "" {
				return why
			} else if why := o.rolling(first); why != "" && first.Staying() {
				return why
			}
		}
	}
	for key, s := range o.history.cooling.streaks {
		class := o.classes[key.class]
		if key.name == "" && s.timeouts > 0 && class != nil && o.selects(class) && o.now.Before(s.until().Add(30*time.Minute+o.readyTimeout())) {
			return waiveHalted
		}
	}
	// A pool does not give up its spread to fit a replacement under its cap.
	spreads := o.waitingSpreads()
	if len(o.caps) > 0 {
		spreads = o.placement.Spread
	}
	return o.replacing(m, o.market(), spreads)
}

// surgeBlocked reports whether the whole surge stands in for outdated machines whose drains keep failing.
func (o *oracle) surgeBlocked() bool {
	supply := o.where(o.supplies)
	blocked := slices.DeleteFunc(slices.Clone(supply), func(m *machine) bool { return !o.stale(m) || o.draining(m) != waiveDrainBlocked })
	surge, percent := o.maxSurge()
	return o.counts() && !percent && surge > 0 && int64(len(blocked)) >= surge && int64(len(supply)) == o.size[machines]+surge
}

// placesBlocked reports whether blocked drains have every place that drain.maxConcurrent gives.
func (o *oracle) placesBlocked() bool {
	blocked := o.where(func(m *machine) bool { return o.draining(m) == waiveDrainBlocked })
	return o.drain.MaxConcurrent != nil && len(blocked) >= int(*o.drain.MaxConcurrent)
}

// surplus returns a machine that the pool does not need. Replacements may wait
// beside an outdated machine for whatever that one waits for.
func (o *oracle) surplus(supply []*machine, others []want) []want {
	// A spot share or a spread can need a machine that capacity alone does not.
	exact := o.counts() || (o.placement.Spot == nil && len(o.placement.Spread) == 0)
	if !exact || slices.ContainsFunc(supply, func(m *machine) bool { return !m.IsReady() }) {
		return nil
	}
	spare := slices.DeleteFunc(slices.Clone(supply), func(m *machine) bool { return !o.covers(without(supply, m), nil) })
	if len(spare) == 0 {
		return nil
	}
	w := want{text: fmt.Sprintf("the pool is past its size, with %d machines", len(supply))}
	if i := slices.IndexFunc(supply, o.stale); i >= 0 && !o.counts() && len(others) > 0 {
		w.waiver = o.rolling(supply[i])
	}
	// A machine stays in reserve while its successor soaks, or cannot.
	if surge, _ := o.maxSurge(); w.waiver == "" && surge > 0 && o.blind() && o.disruption.Rollout != nil {
		w.waiver = o.pacing()
	} else if w.waiver == "" && surge > 0 && slices.ContainsFunc(spare, o.outdated) {
		if w.waiver = o.pacing(); w.waiver == waiveApproval && !o.covers(slices.DeleteFunc(slices.Clone(supply), o.outdated), nil) {
			w.waiver = ""
		} else if w.waiver == "" && slices.ContainsFunc(o.steps(), func(s v1beta1.RolloutStep) bool { return s.Soak != "" || s.Approval }) {
			w.waiver = o.rolling(spare[slices.IndexFunc(spare, o.outdated)])
		}
	}
	if w.waiver == "" && (o.surgeBlocked() || o.placesBlocked()) {
		w.waiver = waiveDrainBlocked
	}
	if !slices.ContainsFunc(spare, func(m *machine) bool { return !o.unreleasable(m) }) || slices.ContainsFunc(spare, o.doubled) {
		w.waiver = waiveCredential
	}
	return []want{w}
}

// doubled reports whether several credentials match the machine. A scale-down then waits
// for its first choice, and takes no other machine.
func (o *oracle) doubled(m *machine) bool {
	s := m.Status.Snapshot
	return s != nil && len(o.credentialsFor(s.SiteName, s.Provider)) > 1
}

// unfinished returns the entries of spec.operations that are not complete.
func (o *oracle) unfinished() (all []want) {
	for _, item := range tree.Items(o.truth.Pool.Body, "status", "operations") {
		id, phase := tree.Text(item.GetStructValue(), "id"), tree.Text(item.GetStructValue(), "phase")
		w := want{text: fmt.Sprintf("operation %q is %s", id, phase)}
		switch phase {
		case "Complete":
			continue
		case "Failed", "Refused":
			w.waiver = waiveStopped
		default:
			w.waiver = o.holdingUp(id)
		}
		all = append(all, w)
	}
	return all
}

// holdingUp says what keeps an entry from its next machine.
func (o *oracle) holdingUp(id string) Waiver {
	if why := o.gate(nil); why != "" {
		return why
	}
	if o.now.Before(o.history.resumes(o.view, id).Add(swapPatience)) {
		return waiveRest
	}
	protected := false
	for _, m := range o.where(o.supplies) {
		if e := o.history.entries[id]; e != nil && e.runs[m.UID] != nil && !m.Operated {
			continue
		}
		// The entry waits for a machine that is down, and has what that one has.
		if w := o.ailment(m); w.waiver != "" {
			return w.waiver
		}
		// A drain that fails at once leaves the machine at work between tries.
		if why := o.draining(m); why == waiveDrainBlocked {
			return why
		}
		if o.covers(nil, nil) && o.unreleasable(m) {
			return waiveCredential
		}
		if o.tolerated(m) && !m.CordonedByOthers() {
			return waiveUnrepaired
		}
		protected = protected || m.protected()
	}
	switch allowed := o.maxConcurrent(id); {
	case protected:
		return waiveProtected
	case !o.covers(o.where(o.inService), func(name string) int64 { return (1 - allowed) * o.largest(name) }):
		return waiveBudget
	}
	return ""
}

// untidy names what should have been cleared away, or taken back in.
func (o *oracle) untidy() string {
	t := o.truth
	if len(t.Fleet.Jobs) > 0 {
		return "Job " + t.Fleet.Jobs[0].Name + " is left over"
	}
	if len(t.Fleet.Operations) > 0 {
		return "operation " + t.Fleet.Operations[0].Name + " is left over"
	}
	for _, n := range t.Fleet.Nodes {
		if !o.history.strangers[n.UID] && !slices.ContainsFunc(t.Fleet.Machines, func(m *fleet.Machine) bool { return m.Node == n }) {
			return "Node " + n.Name + " is left over"
		}
	}
	references := slices.Concat(tree.Items(t.Pool.Body, "spec", "resourceRefs"), tree.Items(t.Pool.Body, "spec", "crossplane", "resourceRefs"))
	for _, m := range o.all {
		if !slices.ContainsFunc(references, func(ref *structpb.Value) bool { return tree.Text(ref.GetStructValue(), "name") == m.Name }) {
			return "the pool does not refer to " + m.Name
		}
	}
	return ""
}

// misplaced says how a pool of replicas departs from a spread, or any pool from its
// spot share. With more than one such rule, they may be at odds.
func (o *oracle) misplaced() want {
	spread, spot := o.placement.Spread, o.placement.Spot
	switch {
	case slices.ContainsFunc(o.all, func(m *machine) bool { return !m.IsReady() }):
	case len(spread) == 1 && spot == nil && o.counts():
		key := spread[0].TopologyKey
		if t := o.domains(key, o.all); t.most-t.least > int(or(spread[0].MaxSkew, 1)) {
			text := fmt.Sprintf("one value of %s has %d machines, and another %d", key, t.most, t.least)
			if key == api.LabelZone && o.followsPods() {
				return want{text: text, optional: true, waiver: waiveTied}
			}
			return o.moving(text,
				func(m *machine) bool { return t.machines[o.domain(m, key)] == t.most },
				func(g *good) bool { return g.domain(key) != "" && t.machines[g.domain(key)] == t.least })
		}
	case len(spread) == 0 && spot != nil:
		return o.overSpot()
	}
	return want{}
}

// moving is the want of a swap from some machines to some goods.
func (o *oracle) moving(text string, from func(*machine) bool, to func(*good) bool) want {
	w := want{text: text, optional: true}
	goods := slices.DeleteFunc(slices.Clone(o.market()), func(g *good) bool { return !to(g) })
	for _, m := range o.where(from) {
		if w.waiver = o.gate(m); o.unreleasable(m) {
			w.waiver = waiveCredential
		} else if w.waiver == "" {
			w.waiver = o.swapping(m, goods, o.waitingSpreads())
		}
		if w.waiver == "" {
			break
		}
	}
	return w
}

// waivers returns the distinct waivers of some wants.
func waivers(wants []want) []Waiver {
	set := map[Waiver]bool{}
	for _, w := range wants {
		set[w.waiver] = true
	}
	return slices.Sorted(maps.Keys(set))
}
