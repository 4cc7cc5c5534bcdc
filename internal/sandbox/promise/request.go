package promise

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A scenario must mean the same on a machine without zone files.

	"github.com/robfig/cron/v3"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// machines is the resource of which every machine has one.
const machines = "machines"

// A request is a pool's spec over the platform's defaults.
type request struct {
	v1beta1.MachinePoolSpec
	// size is in machines, or in thousandths of each resource. It is nil when the
	// request cannot be read.
	size map[string]int64

	node       v1beta1.NodeTemplate
	placement  v1beta1.Placement
	disruption v1beta1.Disruption
	drain      v1beta1.Drain
	repair     v1beta1.Repair
	limits     v1beta1.Limits
	// kept is how many machines a tenant's pool of capacity may make up its size with, or else unlimited.
	kept   int
	caps   []v1beta1.Money
	prices []v1beta1.Price

	resources    api.Resources
	requirements []api.Requirement
	queries      []query.Labels
	windows      []window
	badWindow    bool
}

type window struct {
	schedule cron.Schedule
	zone     *time.Location
	length   time.Duration
}

// A requestCache saves reading a request again for each pass.
type requestCache struct {
	spec, input *structpb.Struct
	grant       grant
	request     *request
}

func (c *requestCache) read(composite, input *structpb.Struct) *request {
	spec := tree.With(tree.With(tree.Sub(composite, "spec"), nil, "crossplane"), nil, "resourceRefs")
	g := readGrant(tree.Text(composite, "metadata", "annotations", v1beta1.AnnotationGrant))
	if c.request == nil || c.input != input || c.grant != g || !tree.Equal(c.spec, spec) {
		*c = requestCache{spec: spec, input: input, grant: g, request: readRequest(spec, input)}
		if c.request.kept = unlimited; !c.request.counts() && g.given {
			c.request.kept = g.Machines
		}
	}
	return c.request
}

func or[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

func duration(d v1beta1.Duration, fallback time.Duration) time.Duration {
	if parsed, err := time.ParseDuration(string(d)); err == nil {
		return parsed
	}
	return fallback
}

func readRequest(spec, input *structpb.Struct) *request {
	r := &request{}
	var platform v1beta1.Input
	err := cmp.Or(structs.Decode(tree.Patch(tree.Sub(input, "defaults"), spec), &r.MachinePoolSpec), structs.Decode(input, &platform))
	r.limits, r.prices = or(platform.Limits, r.limits), platform.Prices
	if own := or(r.Limits, v1beta1.PoolLimits{}).MaxReplicas; own != nil {
		r.limits.MaxReplicas = new(min(*own, or(r.limits.MaxReplicas, *own)))
	}
	switch {
	case err != nil:
	case r.Replicas != nil:
		r.size = map[string]int64{machines: int64(*r.Replicas)}
	case len(r.Capacity) > 0:
		r.size = map[string]int64{}
		for name, q := range r.Capacity {
			r.size[name] = q.MilliValue()
		}
	}

	template := or(r.Template, v1beta1.Template{})
	r.node, r.placement = or(template.Node, r.node), or(r.Placement, r.placement)
	r.disruption, r.repair = or(r.Disruption, r.disruption), or(r.Repair, r.repair)
	r.drain = or(r.disruption.Drain, r.drain)
	if r.repair.Conditions == nil {
		r.repair.Conditions = []v1beta1.UnhealthyCondition{{Type: "Ready", Status: "False", For: "10m"}, {Type: "Ready", Status: "Unknown", For: "10m"}}
	}
	for _, limit := range []*v1beta1.Money{r.placement.MaxHourlyCost, r.limits.MaxHourlyCost} {
		if limit != nil {
			r.caps = append(r.caps, *limit)
		}
	}
	r.resources = api.Resources{}
	for name, q := range template.Resources {
		r.resources[name] = intstr.FromString(q.String())
	}
	for _, q := range template.Requirements {
		r.requirements = append(r.requirements, api.Requirement{Key: q.Key, Operator: q.Operator, Values: q.Values})
	}
	for _, s := range r.Classes {
		parsed, _ := query.Parse(s.Query)
		r.queries = append(r.queries, parsed)
	}
	for _, w := range r.disruption.Windows {
		r.addWindow(w)
	}
	return r
}

var zones sync.Map // Name to *time.Location, which is slow to load.

func (r *request) addWindow(w v1beta1.Window) {
	if _, ok := zones.Load(w.TimeZone); !ok {
		if zone, err := time.LoadLocation(w.TimeZone); err == nil {
			zones.Store(w.TimeZone, zone)
		}
	}
	loaded, _ := zones.Load(w.TimeZone)
	zone, _ := loaded.(*time.Location)
	if zone == nil || strings.ContainsAny(w.Schedule, "=@") {
		r.badWindow = true
		return
	}
	schedule, err := cron.ParseStandard(w.Schedule)
	if err != nil {
		r.badWindow = true
		return
	}
	r.windows = append(r.windows, window{schedule: schedule, zone: zone, length: duration(w.Duration, 0)})
}

// open reports whether voluntary disruption may start.
func (r *request) open(now time.Time) bool {
	if r.badWindow || r.badSteps() || or(r.disruption.Paused, false) {
		return false
	}
	return len(r.windows) == 0 || slices.ContainsFunc(r.windows, func(w window) bool {
		opened := w.schedule.Next(now.Add(-w.length).In(w.zone))
		return !opened.IsZero() && !opened.After(now)
	})
}

// budget reads a number or a percentage.
func budget(b *intstr.IntOrString, fallback intstr.IntOrString) (n int64, percent bool) {
	text, percent := strings.CutSuffix(new(or(b, fallback)).String(), "%")
	n, _ = strconv.ParseInt(text, 10, 64)
	return n, percent
}

func (r *request) maxSurge() (n int64, percent bool) {
	return budget(r.disruption.MaxSurge, intstr.FromInt32(1))
}

func (r *request) maxUnavailable() (n int64, percent bool) {
	return budget(r.disruption.MaxUnavailable, intstr.FromInt32(0))
}

// counts reports whether the size is a number of machines.
func (r *request) counts() bool { return r.Replicas != nil }

// trades reports whether the pool may replace machines that are up to date.
func (r *request) trades() bool {
	return len(r.placement.Spread) > 0 || r.placement.Spot != nil || r.placement.Consolidation != nil
}

func (r *request) selects(class *api.MachineClass) bool {
	allowed := or(r.Limits, v1beta1.PoolLimits{}).Classes
	return r.rank(class) < len(r.Classes) && (allowed == nil || slices.ContainsFunc(allowed, func(s v1beta1.ClassSelector) bool {
		q, _ := query.Parse(s.Query)
		return matches(s, q, class)
	}))
}

func matches(s v1beta1.ClassSelector, q query.Labels, class *api.MachineClass) bool {
	return (s.Name == "" || s.Name == class.Name) && subset(s.MatchLabels, class.Labels) && q.Matches(class.Labels)
}

// rank is the position of the first selector that matches the class.
func (r *request) rank(class *api.MachineClass) int {
	for i, s := range r.Classes {
		if matches(s, r.queries[i], class) {
			return i
		}
	}
	return len(r.Classes)
}

func (r *request) prioritized() bool { return r.placement.Strategy == v1beta1.StrategyPrioritized }

// contradicted reports whether an offering's labels differ from the Node's.
func (r *request) contradicted(labels map[string]string) bool {
	for k, want := range r.node.Labels {
		if got, ok := labels[k]; ok && got != want {
			return true
		}
	}
	return false
}

func subset(part, whole map[string]string) bool {
	for k, v := range part {
		if got, ok := whole[k]; !ok || got != v {
			return false
		}
	}
	return true
}

// takesSpot reports whether the pool may hold spot machines.
func (r *request) takesSpot() bool {
	return r.placement.Spot != nil || slices.ContainsFunc(r.requirements, func(q api.Requirement) bool { return q.Key == api.LabelCapacityType })
}

// sameNode reports whether a Node made from t is what the template asks for.
func (r *request) sameNode(t *api.NodeTemplate) bool {
	has := or(t, api.NodeTemplate{})
	labels := maps.Clone(has.Labels)
	delete(labels, v1beta1.LabelPool)
	delete(labels, v1beta1.LabelMachine)
	delete(labels, v1beta1.LabelTenant)
	for _, want := range r.node.Taints {
		if !slices.Contains(has.Taints, api.Taint{Key: want.Key, Value: want.Value, Effect: want.Effect}) {
			return false
		}
	}
	return len(has.Taints) == len(r.node.Taints) && maps.Equal(labels, r.node.Labels)
}
