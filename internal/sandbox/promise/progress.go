package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/tree"
)

// Truth is a pool and its surroundings as they really are.
type Truth struct {
	Now     time.Time
	Pool    *crossplane.Object
	Input   *structpb.Struct
	Fleet   *fleet.Fleet
	Cluster cluster.Cluster
	// Fault names something that is still wrong with the world and that the
	// function cannot mend, such as a stockout.
	Fault string
}

// A Standing is how a pool compares with its request.
type Standing struct {
	// Wanting is empty when the pool is all that the request asks for.
	Wanting string
	// Obstacle is something that may rightly keep it from getting there.
	Obstacle string
	// Moving is set while a machine is neither ready nor held.
	Moving bool
	// Reason is what the pool's conditions say is amiss.
	Reason string

	// optional is set when what is wanting need not be reported.
	optional bool
}

// Standing compares a pool with its request.
func (c *Checker) Standing(t Truth) Standing {
	v := &view{request: c.requests.read(t.Pool.Body, t.Input), now: t.Now, classes: map[string]*api.MachineClass{}}
	for _, o := range slices.Concat(t.Cluster.List(api.KindClass), t.Cluster.List(api.KindCredential)) {
		v.learn(o)
	}
	for _, m := range t.Fleet.Machines {
		// Its finalizer may keep an abandoned allocation for ever.
		if !m.Abandoned() || m.DeletionTimestamp == nil {
			v.all = append(v.all, &machine{Machine: m, was: m, seen: m.MachineAllocation, node: m.Node})
		}
	}

	s := Standing{Wanting: v.wanting(t), Reason: reason(t.Pool)}
	if s.Wanting == "" {
		s.Wanting, s.optional = v.misplaced(), true
	}
	s.Moving = slices.ContainsFunc(v.all, func(m *machine) bool { return m.Phase != fleet.Ready && m.Phase != fleet.Held })
	if s.Obstacle = t.Fault; s.Obstacle == "" && s.Wanting != "" {
		s.Obstacle = v.obstacle(t)
	}
	return s
}

// Rest judges a pool that has been given time to settle. Quiet says whether it
// has stopped changing.
func (c *Checker) Rest(s Standing, quiet bool) {
	switch {
	case s.Wanting != "" && s.Obstacle == "":
		c.failf(Progress, "stuck", "nothing stands in the way, but %s", s.Wanting)
	case s.Wanting != "" && quiet && s.Reason == "" && !s.optional:
		c.failf(Progress, "silent", "%s, and no condition says why", s.Wanting)
	}
}

func reason(pool *crossplane.Object) string {
	var all []string
	for _, c := range crossplane.Conditions(pool) {
		amiss := c.Status != api.True
		if c.Type == v1beta1.ConditionNeedsOperator {
			amiss = c.Status == api.True
		}
		if amiss && c.Type != "Ready" && c.Message != "" {
			all = append(all, c.Type+" "+c.Reason)
		}
	}
	return strings.Join(all, ", ")
}

func (v *view) wanting(t Truth) string {
	if v.size == nil {
		return "the request has no size"
	}
	for _, m := range v.all {
		_, sick := v.diagnose(m)
		switch {
		case v.tolerated(m):
		case m.Phase != fleet.Ready:
			return fmt.Sprintf("%s is %s", m.Name, m.Phase)
		case sick:
			return m.Name + " is unhealthy"
		case m.flagged(v1beta1.AnnotationReplace) || v.outdated(m) || v.aged(m, 11):
			return m.Name + " is outdated"
		}
	}
	if !v.covers(v.all, nil) {
		return fmt.Sprintf("the pool is short of its size, with %d machines", len(v.all))
	}
	// A spot share or a spread can need a machine that capacity alone does not.
	exact := v.counts() || (v.placement.Spot == nil && len(v.placement.Spread) == 0)
	if exact && slices.ContainsFunc(v.all, func(m *machine) bool { return v.covers(without(v.all, m), nil) }) && !slices.ContainsFunc(v.all, func(m *machine) bool { return !m.IsReady() }) {
		return fmt.Sprintf("the pool is past its size, with %d machines", len(v.all))
	}
	for _, op := range tree.Items(t.Pool.Body, "status", "operations") {
		if phase := tree.Text(op.GetStructValue(), "phase"); phase != "Complete" {
			return fmt.Sprintf("operation %q is %s", tree.Text(op.GetStructValue(), "id"), phase)
		}
	}
	return v.untidy(t)
}

// tolerated reports whether the machine is down in a way that the request's
// repair conditions say is not the pool's business.
func (v *view) tolerated(m *machine) bool {
	_, sick := v.diagnose(m)
	neverCameBack := m.Phase == fleet.Operating && !m.Cordoned && len(m.Jobs) == 0 && len(m.Operations) == 0
	return !sick && (m.Phase == fleet.Unready || neverCameBack)
}

// untidy names what should have been cleared away, or taken back in.
func (v *view) untidy(t Truth) string {
	if len(t.Fleet.Jobs) > 0 {
		return "Job " + t.Fleet.Jobs[0].Name + " is left over"
	}
	if len(t.Fleet.Operations) > 0 {
		return "operation " + t.Fleet.Operations[0].Name + " is left over"
	}
	for _, n := range t.Fleet.Nodes {
		if !slices.ContainsFunc(t.Fleet.Machines, func(m *fleet.Machine) bool { return m.Node == n }) {
			return "Node " + n.Name + " is left over"
		}
	}
	references := slices.Concat(tree.Items(t.Pool.Body, "spec", "resourceRefs"), tree.Items(t.Pool.Body, "spec", "crossplane", "resourceRefs"))
	for _, m := range v.all {
		if !slices.ContainsFunc(references, func(ref *structpb.Value) bool { return tree.Text(ref.GetStructValue(), "name") == m.Name }) {
			return "the pool does not refer to " + m.Name
		}
	}
	return ""
}

// misplaced says how a pool of replicas departs from a spread or a spot share
// that it could keep. With more than one such rule, they may be at odds.
func (v *view) misplaced() string {
	spread, spot := v.placement.Spread, v.placement.Spot
	switch {
	case !v.counts() || slices.ContainsFunc(v.all, func(m *machine) bool { return !m.IsReady() }):
	case len(spread) == 1 && spot == nil:
		if t := v.domains(spread[0].TopologyKey, v.all); t.most-t.least > int(or(spread[0].MaxSkew, 1)) {
			return fmt.Sprintf("one value of %s has %d machines, and another %d", spread[0].TopologyKey, t.most, t.least)
		}
	case len(spread) == 0 && spot != nil:
		want := max(len(v.all)-int(or(spot.OnDemandBase, 0)), 0) * int(or(spot.Percent, 0)) / 100
		if got := len(v.where((*machine).spot)); got != want {
			return fmt.Sprintf("%d machines are spot, not %d", got, want)
		}
	}
	return ""
}

func (v *view) obstacle(t Truth) string {
	surge, _ := v.maxSurge()
	candidates := v.candidates()
	sells := func(capacityType string) bool {
		return slices.ContainsFunc(candidates, func(c candidate) bool { return c.CapacityType == capacityType })
	}
	waits := slices.ContainsFunc(v.placement.Spread, func(s v1beta1.Spread) bool { return s.WhenUnsatisfiable == v1beta1.UnsatisfiableWait })
	empty := v.size != nil && v.covers(nil, nil)

	for _, op := range tree.Items(t.Pool.Body, "status", "operations") {
		if phase := tree.Text(op.GetStructValue(), "phase"); (phase == "Failed" || phase == "Refused") && (!empty || len(v.all) == 0) {
			return "an operation has stopped"
		}
	}
	switch {
	case v.size == nil:
		return "the request cannot be read"
	case slices.ContainsFunc(v.all, func(m *machine) bool { return m.Hold() != "" }):
		return "a machine is held"
	case slices.ContainsFunc(v.all, v.unreachable):
		return "a machine's provider has no usable credential"
	case empty:
		// A pool can always shrink.
		return ""
	case !v.open(v.now) || len(v.windows) > 0:
		return "disruption is paused or kept to windows"
	case slices.ContainsFunc(v.all, (*machine).protected):
		return "a machine is protected"
	case v.limited(candidates):
		return "a limit applies"
	case surge == 0:
		return "there is no room to surge"
	case len(candidates) == 0 || (v.placement.Spot != nil && (!sells(api.Spot) || !sells(api.OnDemand))):
		return "the classes do not sell what is wanted"
	case waits:
		return "a spread may be unsatisfiable"
	case slices.ContainsFunc(v.all, v.tolerated):
		return "a machine is down that repair is told to leave"
	}
	for name := range v.size {
		if name != machines && !slices.ContainsFunc(candidates, func(c candidate) bool { return fleet.Allocatable(&c.Offering, name) > 0 }) {
			return "no offering has " + name
		}
	}
	return ""
}

// unreachable reports whether Unbounded lacks the one credential with which to
// finish the machine's launch or release.
func (v *view) unreachable(m *machine) bool {
	s := m.Status.Snapshot
	return s != nil && (m.Phase == fleet.Launching || m.Phase == fleet.Releasing) && len(v.credentialsFor(s.SiteName, s.Provider)) != 1
}

// limited reports whether a limit or a cap could refuse the next launch.
func (v *view) limited(candidates []candidate) bool {
	billed := v.where((*machine).Billed)
	if len(billed) >= int(or(v.limits.MaxReplicas, maxReplicas)) || v.size[machines] > maxReplicas {
		return true
	}
	return slices.ContainsFunc(v.caps, func(limit v1beta1.Money) bool {
		most, _ := decimal.NewFromString(limit.Amount)
		left := most.Sub(v.spend(billed, limit.Currency))
		return slices.ContainsFunc(candidates, func(c candidate) bool {
			listed := or(c.Price, api.Price{})
			price, _ := decimal.NewFromString(listed.PerHour)
			return listed.Currency != limit.Currency || price.GreaterThan(left)
		})
	})
}

// maxReplicas is the ceiling that the XRD declares.
const maxReplicas = 1000
