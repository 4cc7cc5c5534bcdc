package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/controllers"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

const (
	kindAllocation = "MachineAllocation"
	kindOperation  = "MachineOperation"
	kindJob        = "Job"
	kindNode       = "Node"
	kindClass      = "MachineClass"
)

// The causes for leaving on which an allowance rests. Each removal must still
// have a true cause, whatever it is called.
const (
	causeScaleDown = "ScaleDown"
	causeGivenBack = "GivenBack"
	causeTimeout   = "ReadyTimeout"
	causeRepair    = "Repair"
)

// A view is a pool as one pass could judge it.
type view struct {
	*request
	pass        *crossplane.Pass
	now         time.Time
	classes     map[string]*api.MachineClass
	credentials []*api.MachineOperationCredential
	// all are the machines that exist after the pass.
	all    []*machine
	before *fleet.Fleet
	// home is that of a colocated pool, if it is known. split is set while its machines are in several.
	home  string
	split bool
}

// A machine is the truth after a pass, and what else is known of it.
type machine struct {
	*fleet.Machine
	// was is the truth before the pass. It is nil for one that the pass made.
	was *fleet.Machine
	// seen and node are what the pass was shown. Either may be nil.
	seen *api.MachineAllocation
	node *api.Node
	// stranger is another host's Node that the pass was shown under the same name.
	stranger *api.Node
	// remade is set when the pass was shown an earlier allocation of this name, which
	// someone had released or deleted. It cannot tell the two apart.
	remade bool
	// marked is set when its Node is gone, and was last shown annotated do-not-repair.
	marked bool
	// pinned is set when the summary says that one of its pods must not be disrupted.
	pinned bool
}

func (c *Checker) view(p *crossplane.Pass, before, after *fleet.Fleet) *view {
	v := &view{
		request: c.requests.read(p.Composite.Body, p.Request.GetInput()),
		pass:    p, now: p.At.Truncate(time.Second), before: before, classes: map[string]*api.MachineClass{},
	}
	for _, o := range p.Seen {
		v.learn(o.Source)
	}
	for _, truth := range after.Machines {
		m := &machine{Machine: truth, was: before.Same(truth)}
		if a := crossplane.As[api.MachineAllocation](p.Seen[crossplane.Key{Kind: kindAllocation, Name: m.Name}]); a != nil && a.UID == m.UID {
			m.seen = a
		} else {
			m.remade = lost(a) && c.foreign[m.Name]
		}
		if m.Host != nil {
			m.node = crossplane.As[api.Node](p.Seen[crossplane.Key{Kind: kindNode, Name: m.Host.Name}])
			if !fleet.Owns(m.MachineAllocation, m.node) {
				m.node, m.stranger = nil, m.node
			}
		}
		if m.node != nil && p.Err == nil {
			c.marked[m.UID] = m.node.Annotations[v1beta1.AnnotationDoNotRepair] == "true"
		}
		m.marked = m.node == nil && c.marked[m.UID]
		v.all = append(v.all, m)
	}
	v.findHome()
	return v
}

func (v *view) learn(o any) {
	switch o := o.(type) {
	case *api.MachineClass:
		v.classes[o.Name] = o
	case *api.MachineOperationCredential:
		v.credentials = append(v.credentials, o)
	}
}

func (v *view) where(test func(*machine) bool) []*machine {
	return slices.DeleteFunc(slices.Clone(v.all), func(m *machine) bool { return !test(m) })
}

func (m *machine) flagged(annotation string) bool {
	return (m.seen != nil && m.seen.Annotations[annotation] == "true") || (m.node != nil && m.node.Annotations[annotation] == "true") ||
		(m.marked && annotation == v1beta1.AnnotationDoNotRepair)
}

func (m *machine) protected() bool { return m.pinned || m.flagged(v1beta1.AnnotationDoNotDisrupt) }

// lost reports whether an allocation is past saving through no act of the pool's.
func lost(a *api.MachineAllocation) bool {
	return a != nil && (a.Status.FailureReason != "" || a.Hold() != "" || a.DeletionTimestamp != nil ||
		a.Spec.Lifecycle == api.LifecycleReleased || a.Status.Conditions.IsTrue(api.ConditionFenced))
}

// looksReady reports whether the pass saw the machine ready.
func (v *view) looksReady(m *machine) bool {
	if m.seen == nil || lost(m.seen) || !fleet.Fit(m.seen, m.node) {
		return false
	}
	for name := range v.size {
		if device(name) && fleet.Milli(m.node.Status.Allocatable, name) < v.amount(m, name) {
			return false
		}
	}
	i := slices.IndexFunc(m.node.Status.Conditions, func(c api.CoreCondition) bool { return c.Type == api.ConditionReady })
	since := or(m.node.Status.Conditions[i].LastTransitionTime, metav1.Time{})
	return v.now.Sub(since.Time) >= duration(v.disruption.MinReady, 0)
}

// available reports whether the machine looks ready and the pool has left it alone.
func (v *view) available(m *machine) bool { return m.Staying() && !m.Operated && v.looksReady(m) }

// cordonedByOthers reports whether the pass saw a cordon that is someone else's.
func (m *machine) cordonedByOthers() bool {
	return m.node != nil && m.node.Spec.Unschedulable && m.was != nil && m.was.CordonedByOthers()
}

// inService reports whether the machine counts as up for maxUnavailable and for
// operations.
func (v *view) inService(m *machine) bool { return v.available(m) && !m.cordonedByOthers() }

// listed returns the offering that the machine was bought as, if the pass saw it.
func (v *view) listed(m *machine) *api.Offering {
	if class := v.classes[m.Spec.ClassRef.Name]; class != nil {
		for i := range class.Status.Offerings {
			if o := &class.Status.Offerings[i]; o.Name == m.Annotations[v1beta1.AnnotationOffering] {
				return o
			}
		}
	}
	return nil
}

func (v *view) offering(m *machine) *api.Offering {
	if o := m.Offering(); o != nil {
		return o
	}
	return v.listed(m)
}

func (v *view) amount(m *machine, name string) int64 {
	if name == machines {
		return 1
	}
	if o := v.offering(m); o != nil {
		return fleet.Allocatable(o, name)
	}
	// Its class went before it was launched. It would have had what it asks for.
	return fleet.Milli(m.Spec.Resources, name)
}

func (v *view) sum(ms []*machine, name string) (total int64) {
	for _, m := range ms {
		total += v.amount(m, name)
	}
	return total
}

// covers reports whether the machines make up the size, moved by slack.
func (v *view) covers(ms []*machine, slack func(name string) int64) bool {
	for name, want := range v.size {
		if slack != nil {
			want += slack(name)
		}
		if v.sum(ms, name) < want {
			return false
		}
	}
	return true
}

// largest is what one machine of a budget is worth.
func (v *view) largest(name string) int64 {
	most := int64(1)
	for _, m := range v.all {
		most = max(most, v.amount(m, name))
	}
	return most
}

func (v *view) surge(name string) int64 {
	n, percent := v.maxSurge()
	if !percent {
		return n * v.largest(name)
	}
	if n == 0 || v.size[name] == 0 {
		return 0
	}
	// Rounded up, to a whole machine at least.
	return max((v.size[name]*n+99)/100, v.largest(name))
}

func (v *view) dip(name string) int64 {
	n, percent := v.maxUnavailable()
	if !percent {
		return -n * v.largest(name)
	}
	return -v.size[name] * n / 100
}

func classReady(c *api.MachineClass) bool {
	ready := c.Status.Conditions.Get(api.ConditionReady)
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == c.Generation
}

// outdated reports whether the machine no longer is what the request asks for.
func (v *view) outdated(m *machine) bool {
	ref := m.Spec.ClassRef
	switch class := v.classes[ref.Name]; {
	case class == nil:
		if !slices.ContainsFunc(v.Classes, func(s v1beta1.ClassSelector) bool { return s.Name == "" || s.Name == ref.Name }) {
			return true
		}
	case !v.selects(class):
		return true
	case classReady(class):
		if s := m.Status.Snapshot; string(class.UID) != ref.UID || (s != nil && s.ClassRevision != class.Status.ResolvedRevision) {
			return true
		}
	}
	if o := v.offering(m); o != nil {
		timeless := *o
		timeless.Availability, timeless.ValidUntil = api.Available, api.Time(v.now.Add(time.Hour))
		if len(v.fitting([]api.Offering{timeless})) == 0 {
			return true
		}
	}
	return !v.sameNode(m.Spec.NodeTemplate) || v.astray(m)
}

// aged reports whether the machine has lived so many tenths of maxAge.
func (v *view) aged(m *machine, tenths int64) bool {
	limit := duration(v.disruption.MaxAge, 0)
	return limit > 0 && v.now.Sub(m.CreationTimestamp.Time) >= time.Duration(int64(limit)/10*tenths)-time.Second
}

// stale reports whether the machine is to be replaced, sooner or later.
func (v *view) stale(m *machine) bool {
	return m.flagged(v1beta1.AnnotationReplace) || v.outdated(m) || v.aged(m, 11)
}

// due reports whether the machine may be replaced now, within the budgets.
func (v *view) due(m *machine) bool {
	return m.flagged(v1beta1.AnnotationReplace) || (!m.protected() && (v.aged(m, 9) || v.outdated(m)) && v.open(v.now))
}

func (v *view) fitting(offerings []api.Offering) []api.Offering {
	fit, _ := controllers.Candidates(offerings, v.resources, v.requirements, v.now)
	return slices.DeleteFunc(fit, func(o api.Offering) bool { return o.CapacityType == api.Spot && !v.takesSpot() })
}

// A candidate is an offering that the pool could buy.
type candidate struct {
	api.Offering
	class *api.MachineClass
}

func (c *candidate) domain(key string) string {
	return fleet.Domain(key, c.class.Name, c.class.Spec.SiteRef.Name, c.class.Spec.Provider, &c.Offering)
}

func (v *view) credentialsFor(site, provider string) []*api.MachineOperationCredential {
	return slices.DeleteFunc(slices.Clone(v.credentials), func(c *api.MachineOperationCredential) bool {
		return c.Spec.SiteName != site || c.Spec.Provider != provider
	})
}

// candidates are in no particular order.
func (v *view) candidates() []candidate {
	var all []candidate
	for _, class := range v.classes {
		matching := v.credentialsFor(class.Spec.SiteRef.Name, class.Spec.Provider)
		if !v.selects(class) || !classReady(class) || len(matching) != 1 || or(class.Status.Credential, api.Ref{}).UID != string(matching[0].UID) {
			continue
		}
		// No requirement can tell two offerings with equal labels apart.
		pinned := map[string]bool{}
		for _, o := range v.fitting(class.Status.Offerings) {
			labels := fmt.Sprint(o.Labels)
			c := candidate{Offering: o, class: class}
			if own := v.ownPrice(class.Name, &o); own != nil {
				c.Price = own
			}
			if !pinned[labels] && !v.contradicted(o.Labels) && v.atHome(&c) {
				all = append(all, c)
			}
			pinned[labels] = true
		}
	}
	return all
}

// shapes are the offerings that fit, whether or not they can be bought now.
func (v *view) shapes() (all []candidate) {
	for _, class := range v.classes {
		if !v.selects(class) {
			continue
		}
		timeless := slices.Clone(class.Status.Offerings)
		for i := range timeless {
			timeless[i].Availability, timeless[i].ValidUntil = api.Available, api.Time(v.now.Add(time.Hour))
		}
		for _, fit := range v.fitting(timeless) {
			all = append(all, candidate{Offering: fit, class: class})
		}
	}
	return all
}

func names(ms []*machine) string {
	all := make([]string, len(ms))
	for i, m := range ms {
		all[i] = m.Name
	}
	return strings.Join(all, ", ")
}
