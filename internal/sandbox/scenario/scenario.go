// Package scenario is the file format of the sandbox: a pool, its classes, and
// a story of steps that disturb it and say what is expected.
package scenario

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

// DefaultStart is a Monday.
var DefaultStart = time.Date(2030, time.January, 7, 0, 0, 0, 0, time.UTC)

// The names of a scenario's pool, and of its tenant and that tenant's namespace.
const (
	PoolName   = "pool"
	TenantName = "team"
)

// A Scenario is one story. Running it does not change it.
type Scenario struct {
	// Name defaults to the file's.
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Seed decides UIDs, jitter and the order of Crossplane's writes.
	Seed  uint32    `json:"seed,omitempty"`
	Start time.Time `json:"start,omitzero"`

	Crossplane Crossplane `json:"crossplane,omitzero"`
	Cloud      Cloud      `json:"cloud,omitzero"`

	Classes []cloud.Class `json:"classes,omitempty"`
	// Input is the function's Input, less its apiVersion and kind.
	Input *structpb.Struct `json:"input,omitempty"`
	// Pool is the spec of a MachinePool.
	Pool *structpb.Struct `json:"pool,omitempty"`

	// Tenant is, in place of a pool, the spec of a MachineTenant. Requests are the specs of its
	// MachineRequests, by name.
	Tenant   *structpb.Struct `json:"tenant,omitempty"`
	Requests *structpb.Struct `json:"requests,omitempty"`

	Steps []Step `json:"steps,omitempty"`

	// Position is where the pool was written.
	Position manifest.Position `json:"-"`
}

// Versions of Crossplane.
const (
	V1 = "v1"
	V2 = "v2"
)

// Crossplane describes the stand-in for Crossplane.
type Crossplane struct {
	// Version is V2 (2.4, the default) or V1 (1.20).
	Version string `json:"version,omitempty"`
	// Latency is the time from a watch event to its pass. Default: 1s.
	Latency Duration `json:"latency,omitempty"`
	// MaxIdle lets the wait between passes that write nothing double up to this,
	// whatever the TTL. It makes long scenarios cheap.
	MaxIdle Duration `json:"maxIdle,omitempty"`
	// OwnXRD lets a misspelt or mistyped pool through to the function.
	OwnXRD bool `json:"ownXRD,omitempty"`
	// Prunes is a field that the XRD does not declare, such as status.memory.
	Prunes string `json:"prunes,omitempty"`
}

// Cloud describes the simulated cloud.
type Cloud struct {
	Latency cloud.Latency `json:"latency,omitzero"`
	// OfferingTTL is how long a listing is valid. Default: 15m.
	OfferingTTL Duration `json:"offeringTTL,omitempty"`
}

// A Step waits for its time, if it has one, and then does at most one thing.
type Step struct {
	// At counts from the start, and After from the step before.
	At    Duration `json:"at,omitempty"`
	After Duration `json:"after,omitempty"`
	// Note replaces the step's own description in the timeline and the plot.
	Note string `json:"note,omitempty"`

	// Settle runs until the pool is at rest, for at most this long.
	Settle *Duration `json:"settle,omitempty"`
	// Until runs until the expectation holds, for at most Within (default 1h).
	Until  *Expectation `json:"until,omitempty"`
	Within Duration     `json:"within,omitempty"`
	Expect *Expectation `json:"expect,omitempty"`
	// Mark starts afresh the measures that an expectation takes over time.
	Mark bool `json:"mark,omitempty"`

	Scale *int `json:"scale,omitempty"`
	// Edit and EditInput are JSON merge patches.
	Edit      *structpb.Struct `json:"edit,omitempty"`
	EditInput *structpb.Struct `json:"editInput,omitempty"`
	Annotate  *Annotate        `json:"annotate,omitempty"`
	Label     *Label           `json:"label,omitempty"`
	Delete    *Delete          `json:"delete,omitempty"`
	// EditTenant and EditRequests are merge patches of the scenario's tenant and requests. So null deletes a request.
	EditTenant   *structpb.Struct `json:"editTenant,omitempty"`
	EditRequests *structpb.Struct `json:"editRequests,omitempty"`
	// Retry gives the pool's annotation of that name a new value.
	Retry bool `json:"retry,omitempty"`
	// Approve writes the token of status.rollout.gate into the request, if there is one.
	Approve bool `json:"approve,omitempty"`
	// Release sets lifecycle: Released behind the pool's back.
	Release *Selector `json:"release,omitempty"`
	// Drainer starts or stops a controller that answers External drains.
	Drainer *bool `json:"drainer,omitempty"`
	// WorkloadController starts or stops it. Its first start installs the kind MachineDemand.
	WorkloadController *bool `json:"workloadController,omitempty"`
	Pods               *Pods `json:"pods,omitempty"`

	// Class is a JSON merge patch of the class that it names, or a new class.
	Class       *structpb.Struct `json:"class,omitempty"`
	Offerings   *Offerings       `json:"offerings,omitempty"`
	DeleteClass string           `json:"deleteClass,omitempty"`
	Credentials *Credentials     `json:"credentials,omitempty"`
	PriceNoise  *PriceNoise      `json:"priceNoise,omitempty"`

	Break *Fault `json:"break,omitempty"`
	Mend  *Fault `json:"mend,omitempty"`

	// Lag gives how far the cache of each kind, or of All, is behind.
	Lag          map[string]Duration `json:"lag,omitempty"`
	DropEvents   *bool               `json:"dropEvents,omitempty"`
	FunctionDown *bool               `json:"functionDown,omitempty"`
	// Unanswered lists the kinds whose requirements get no answer.
	Unanswered *[]string `json:"unanswered,omitempty"`
	Stop       *Stop     `json:"stop,omitempty"`
	// Heal ends every fault that Break and the five fields above began.
	Heal bool `json:"heal,omitempty"`

	// For undoes a fault after this long, while the next steps go on.
	For Duration `json:"for,omitempty"`

	// Position is where the step was written.
	Position manifest.Position `json:"-"`
}

// Pods sets how many pods a group has. The other fields are those of the pods that this adds.
type Pods struct {
	Name  string `json:"name"`
	Count *int   `json:"count"`
	// CPU defaults to 1.
	CPU  int    `json:"cpu,omitempty"`
	Zone string `json:"zone,omitempty"`
	// Protected pods are annotated do-not-disrupt. Unbindable ones stay pending, for no cause that can be seen.
	Protected  bool `json:"protected,omitempty"`
	Unbindable bool `json:"unbindable,omitempty"`
}

// All stands for every kind in Step.Lag.
const All = "all"

// Kinds are those that Crossplane caches.
func Kinds() []string {
	return []string{"MachinePool", "MachineClass", "MachineOperationCredential", "MachineAllocation", "MachineOperation", "Node", "Job"}
}

// LaggingKinds are Kinds, and those that only some scenarios have.
func LaggingKinds() []string {
	return append(Kinds(), "MachineTenant", "MachineRequest", "MachineDemand")
}

// A Selector picks the machines that meet all of its fields, in the order of
// their numbers.
type Selector struct {
	// Machines are sequence numbers. A pool's first machine is 0.
	Machines []int  `json:"machines,omitempty"`
	Class    string `json:"class,omitempty"`
	Offering string `json:"offering,omitempty"`
	Revision string `json:"revision,omitempty"`
	Zone     string `json:"zone,omitempty"`
	Spot     *bool  `json:"spot,omitempty"`
	Phase    string `json:"phase,omitempty"`
	// Labels are the Node's. Annotations are the allocation's, each without the
	// function's prefix.
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`

	// First keeps only so many.
	First int `json:"first,omitempty"`
	// Any keeps the one at this index, counting round and round. With Any, it is
	// no failure that nothing matches.
	Any *int `json:"any,omitempty"`
}

// The objects of a machine.
const (
	Allocation = "Allocation"
	Node       = "Node"
	Machine    = "Machine"
)

// Annotate sets one of the users' annotations to "true", or removes it.
type Annotate struct {
	Selector
	// With is the annotation, without the function's prefix.
	With string `json:"with"`
	// Object is Allocation (the default) or Node.
	Object string `json:"object,omitempty"`
	Remove bool   `json:"remove,omitempty"`
}

// Label sets labels of Nodes. An empty value removes one.
type Label struct {
	Selector
	Set map[string]string `json:"set"`
}

// Delete deletes one object of each machine.
type Delete struct {
	Selector
	Object string `json:"object"`
}

// Offerings edits the offerings that meet all of its fields.
type Offerings struct {
	Class        string `json:"class,omitempty"`
	Name         string `json:"name,omitempty"`
	Zone         string `json:"zone,omitempty"`
	Spot         *bool  `json:"spot,omitempty"`
	InstanceType string `json:"instanceType,omitempty"`
	// Set is a JSON merge patch of each.
	Set *structpb.Struct `json:"set"`
}

// Credentials sets how many credentials match a site and provider.
type Credentials struct {
	Site     string `json:"site,omitempty"`
	Provider string `json:"provider,omitempty"`
	Count    *int   `json:"count"`
}

// PriceNoise moves each listed price at random, within a percentage of the
// price that the scenario gives it. Percent 0 ends it.
type PriceNoise struct {
	Percent int `json:"percent"`
	// Every defaults to 1h.
	Every Duration `json:"every,omitempty"`
}

// A Fault is something that happens to hosts. ZoneOutage takes only Zone.
type Fault struct {
	Fault cloud.Fault `json:"fault"`
	Selector
	// Condition is the Node's, such as DiskPressure=True.
	Condition string `json:"condition,omitempty"`
}

// Stop ends Crossplane in the next pass that has more than AfterWrites to write.
type Stop struct {
	AfterWrites int      `json:"afterWrites"`
	Down        Duration `json:"down,omitempty"`
}

// An Expectation holds when all of its fields do.
type Expectation struct {
	// Counts of this moment.
	Ready       *Range `json:"ready,omitempty"`
	Hosts       *Range `json:"hosts,omitempty"`
	Allocations *Range `json:"allocations,omitempty"`
	Nodes       *Range `json:"nodes,omitempty"`
	Cordoned    *Range `json:"cordoned,omitempty"`
	Jobs        *Range `json:"jobs,omitempty"`
	Operations  *Range `json:"operations,omitempty"`
	Leaked      *Range `json:"leaked,omitempty"`
	PendingPods *Range `json:"pendingPods,omitempty"`
	HourlyCost  *Range `json:"hourlyCost,omitempty"`
	MemoryBytes *Range `json:"memoryBytes,omitempty"`
	// Namesakes counts the Nodes that the fault Namesake made, and that nobody has
	// cordoned, adopted or deleted at any time.
	Namesakes *Range `json:"namesakes,omitempty"`
	// TTL is that of the last response, in seconds.
	TTL *Range `json:"ttl,omitempty"`

	Machines []Count `json:"machines,omitempty"`
	// Capacity sums the allocatable resources of the ready machines.
	Capacity map[string]Range `json:"capacity,omitempty"`
	// Skew is, by topology key, the ready machines of the fullest value less
	// those of the emptiest that any class offers.
	Skew       map[string]Range     `json:"skew,omitempty"`
	Conditions map[string]Condition `json:"conditions,omitempty"`
	// Status is matched against the pool's or the tenant's; see Match.
	Status   *structpb.Struct   `json:"status,omitempty"`
	Requests map[string]Request `json:"requests,omitempty"`

	// Measures since the last mark, or the start.
	Launched       *Range `json:"launched,omitempty"`
	Released       *Range `json:"released,omitempty"`
	FailedLaunches *Range `json:"failedLaunches,omitempty"`
	Drains         *Range `json:"drains,omitempty"`
	LowestReady    *Range `json:"lowestReady,omitempty"`
	PeakHosts      *Range `json:"peakHosts,omitempty"`
	PeakMachines   *Range `json:"peakMachines,omitempty"`
	PeakDisrupted  *Range `json:"peakDisrupted,omitempty"`
	PeakHourlyCost *Range `json:"peakHourlyCost,omitempty"`
	Writes         *Range `json:"writes,omitempty"`
	Passes         *Range `json:"passes,omitempty"`
	// MostRuns is the most operations that ran on one host.
	MostRuns *Range `json:"mostRuns,omitempty"`

	// Ran counts the operations that ran on hosts, by kind.
	Ran            map[string]Range `json:"ran,omitempty"`
	LowestCapacity map[string]Range `json:"lowestCapacity,omitempty"`
	Launches       []Count          `json:"launches,omitempty"`
	Events         []Events         `json:"events,omitempty"`
}

// A Request matches what a MachineRequest reports.
type Request struct {
	Conditions map[string]Condition `json:"conditions,omitempty"`
	Status     *structpb.Struct     `json:"status,omitempty"`
}

// A Count is how many machines a selector picks.
type Count struct {
	Selector
	Count *Range `json:"count"`
}

// A Condition matches one of the pool's.
type Condition struct {
	Status Status `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Message is a part of the message.
	Message string `json:"message,omitempty"`
}

// Events counts the function's results. Count defaults to at least one.
type Events struct {
	Reason string `json:"reason,omitempty"`
	// Message is a part of the message.
	Message string `json:"message,omitempty"`
	Warning *bool  `json:"warning,omitempty"`
	Count   *Range `json:"count,omitempty"`
}

// Expectations returns what the step expects or waits for.
func (s *Step) Expectations() []*Expectation {
	return slices.DeleteFunc([]*Expectation{s.Expect, s.Until}, func(e *Expectation) bool { return e == nil })
}
