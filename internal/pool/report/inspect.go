package report

import (
	"cmp"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// An Inspection is what a pool's status has no room for.
type Inspection struct {
	Machines []Machine
	Failures []Failure
	// Stalls has an entry for each operation that has machines to go, by its id.
	Stalls map[string]Stall
	// Choices and Warnings are sentences: on how the pool stands with the optional parts of
	// its request, and on what is probably not meant.
	Choices, Warnings []string
	// Spec is nil if the request cannot be read.
	Spec *view.Spec
}

// A Machine is all that an operator needs to know of one.
type Machine struct {
	Name  string `json:"name"`
	Phase string `json:"phase"`
	// Reason and Message are as in the pool's status. Need is set while it waits for an operator.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Need    string `json:"need,omitempty"`

	Node         string `json:"node,omitempty"`
	Class        string `json:"class"`
	Revision     string `json:"revision,omitempty"`
	Offering     string `json:"offering"`
	InstanceType string `json:"instanceType,omitempty"`
	Zone         string `json:"zone,omitempty"`
	CapacityType string `json:"capacityType,omitempty"`
	// Price is for an hour, with its currency.
	Price   string    `json:"price,omitempty"`
	Created time.Time `json:"created,omitzero"`

	UpToDate  bool `json:"upToDate"`
	Protected bool `json:"protected,omitempty"`
	// Canary is set on the new machines of a rollout that is at a step or halted. ReadySince is their Node's word.
	Canary     bool      `json:"canary,omitempty"`
	ReadySince time.Time `json:"readySince,omitzero"`
	// Draining is set while it waits for its Node to be emptied. Job is the latest for that.
	Draining bool   `json:"draining,omitempty"`
	Job      string `json:"job,omitempty"`

	// Staying is set while it is launching or running.
	Staying bool `json:"-"`
	// Abandonable is set if the annotation abandon would take effect.
	Abandonable bool `json:"-"`
}

// A Failure is a launch that the pool remembers to have failed.
type Failure struct {
	Class string `json:"class"`
	// Offering is empty if the whole class cools down.
	Offering string `json:"offering,omitempty"`
	Reason   string `json:"reason"`
	// Message is the provider's own.
	Message string    `json:"message,omitempty"`
	Until   time.Time `json:"until"`
}

// Inspect describes the machines that exist, as the decisions leave them.
func Inspect(v *view.View, d *Decisions) Inspection {
	r, out := reader{View: v, Decisions: d}, Inspection{Spec: v.Spec, Stalls: map[string]Stall{}}
	out.Choices, out.Warnings = r.choices(), placement.Warnings(v.Catalog, d.Fleet.Where((*machine.Machine).Staying).Offers())
	needs := map[string]reason.Need{}
	for _, q := range d.Notes.Requests {
		needs[q.Machine] = q.Need
	}
	for _, m := range d.Fleet {
		if !m.Unseen {
			out.Machines = append(out.Machines, r.describe(m, needs[m.Name]))
		}
	}
	for i := range d.Operated.Entries {
		if e := &d.Operated.Entries[i]; e.Request != nil && len(r.pending(e)) > 0 {
			_, out.Stalls[e.ID] = r.whyWaiting(e)
		}
	}
	for _, c := range d.Memory.Cooldowns {
		if c.Failures > 0 {
			out.Failures = append(out.Failures, Failure{Class: c.Class, Offering: c.Offering, Reason: c.Reason, Message: c.Message, Until: c.Until.Time().UTC()})
		}
	}
	return out
}

// InspectRelics describes the allocations that keep a pool standing aside.
func InspectRelics(v *view.View, relics []machine.Relic) Inspection {
	out := Inspection{Spec: v.Spec}
	for _, relic := range relics {
		m := offered(machine.Requested(v, relic.Allocation, nil))
		m.Phase, m.Reason, m.Need, m.Node, m.Abandonable = machine.Held.String(), string(relic.Bar), string(relic.Bar), relic.Node, true
		out.Machines = append(out.Machines, m)
	}
	return out
}

func offered(m *machine.Machine) Machine {
	o := m.Offer
	out := Machine{
		Name: m.Name, Created: m.Object.Meta.CreationTimestamp.UTC(), Class: o.Class, Offering: o.Offering, Price: price(o),
		InstanceType: o.Labels[unbounded.LabelInstanceType], Zone: o.Labels[unbounded.LabelZone], CapacityType: o.Labels[unbounded.LabelCapacityType],
	}
	if s := m.Object.Status.Snapshot; s != nil {
		out.Revision = s.ClassRevision
	}
	return out
}

func price(o *placement.Offer) string {
	if o.Price == nil {
		return ""
	}
	return o.Price.String()
}

func (r reader) describe(m *machine.Machine, need reason.Need) Machine {
	out := offered(m)
	why, message := r.explain(m)
	out.Phase, out.Reason, out.Message, out.Need = m.Phase().String(), why, message(), string(need)
	out.Node, out.UpToDate, out.Protected, out.Staying = m.NodeName(), m.Current(), m.Protected(), m.Staying()
	if out.Canary = r.Grants.Pace.Gated && r.Grants.Pace.New(m); out.Canary && m.Ready {
		out.ReadySince = m.ReadySince(r.Now).Time()
	}
	out.Draining = m.Node != nil && (m.Operation.Step == machine.StepDraining || (m.Phase() == machine.Draining && !m.Stays() && m.Exit.Detaching == 0))
	switch {
	case !m.Billed():
	case m.Verdict.Preserved:
		out.Need = ReasonKeptForInspection
	case m.Hold != nil:
		out.Need, out.Abandonable = m.Hold.Reason, true
	case !m.Releasable():
		out.Need, out.Abandonable = cmp.Or(out.Need, string(reason.CannotRelease)), !m.Unreleasable.Mendable()
	default:
		out.Abandonable = m.Object.Spec.Lifecycle == unbounded.LifecycleReleased
	}
	try := -1
	for _, j := range m.Jobs {
		if meta := &j.Object.Meta; stored.TryOf(meta) > try {
			try, out.Job = stored.TryOf(meta), meta.Namespace+"/"+meta.Name
		}
	}
	return out
}

var meanings = map[string]string{
	string(reason.DrainBlocked):          "kubectl failed, and is being retried",
	string(reason.DrainCannotStart):      "the pod of the drain's Job does not run",
	string(reason.UnmanagedPod):          "the Node has a pod with no controller, so kubectl evicts no pod at all",
	string(reason.AwaitingExternalDrain): "nothing has answered the request for an External drain",
	string(reason.ReleaseSlow):           "Unbounded has not confirmed the release within an hour",
	string(reason.CannotRelease):         "the credential or Site that launched the host is missing, doubled or was made again",
	string(reason.Restored):              "the allocation is from a backup, and Unbounded cannot adopt its host, which may still be billed",
	string(reason.PredecessorAlive):      "an earlier pool of this name left the host running",
	string(reason.Requested):             "Unbounded has not answered the request for a host",
	string(reason.NotRegistered):         "the host runs, and has no Node yet",
	string(reason.NodeNotReady):          "the Node is not Ready",
	string(reason.MinReady):              "the Node has not been ready for disruption.minReady yet",
	machine.Draining.String():            "it leaves once its Node is drained",
	machine.Releasing.String():           "the provider is deleting the host",
	machine.Cleaning.String():            "the host is gone, and its Node and allocation follow",
}

// Meaning says what a machine's reason, need or phase means where no message does, or returns "".
func Meaning(why string) string { return meanings[why] }
