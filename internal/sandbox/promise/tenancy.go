package promise

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

const (
	kindPool    = "MachinePool"
	kindRequest = "MachineRequest"
)

// A Team is a tenant, its requests and its pools as they really are.
type Team struct {
	Now      time.Time
	Tenant   *crossplane.Object
	Requests []*crossplane.Object
	Pools    []*crossplane.Object
	Fleet    *fleet.Fleet
}

// An Auditor follows one tenant. It goes by the limits and caps that pools are given, and by what they hold.
type Auditor struct {
	violations []Violation
	// granted is the most that each pool has been allowed since its request was last lower.
	granted map[string]share
	// inForce is the last time at which each pool was allowed more than it is now.
	inForce map[string][2]time.Time
	// quotas are those that passes have seen, each with the last time.
	quotas map[share]time.Time
}

// A share is a number of machines, and of millionths of the quota's currency an hour.
type share [2]int64

var shareNames = [2]string{"machines", "millionths an hour"}

// NewAuditor returns an Auditor for a tenant that has no history.
func NewAuditor() *Auditor {
	return &Auditor{granted: map[string]share{}, inForce: map[string][2]time.Time{}, quotas: map[share]time.Time{}}
}

// Drain returns the violations found since the last call.
func (a *Auditor) Drain() (found []Violation) {
	found, a.violations = a.violations, nil
	return found
}

func (a *Auditor) failf(rule, format string, args ...any) {
	a.violations = append(a.violations, Violation{Promise: Tenancy, Rule: rule, Message: fmt.Sprintf(format, args...)})
}

func specOf[T any](o *crossplane.Object) (spec T) {
	if o != nil {
		_ = structs.Decode(tree.Sub(o.Body, "spec"), &spec) // Crossplane's own fields are passed over.
	}
	return spec
}

func millionths(amount string) int64 {
	d, _ := decimal.NewFromString(amount)
	return d.Shift(6).IntPart()
}

func capOf(spec *v1beta1.MachinePoolSpec) int64 {
	return millionths(or(or(spec.Placement, v1beta1.Placement{}).MaxHourlyCost, v1beta1.Money{}).Amount)
}

// terms are what a tenant says.
type terms struct{ v1beta1.MachineTenantSpec }

func (t terms) quota() share {
	q := or(t.Quota, v1beta1.Quota{})
	return share{int64(or(q.Machines, unlimited)), millionths(or(q.HourlyCost, v1beta1.Money{Amount: "1000000000"}).Amount)}
}

func (t terms) surge(granted int64) int64 {
	n, percent := budget(or(or(t.Enforced, v1beta1.Settings{}).Disruption, v1beta1.Disruption{}).MaxSurge, intstr.FromInt32(1))
	if percent {
		return (granted*n + 99) / 100
	}
	return n
}

// lessSurge returns the largest grant that has no room for more than so many machines.
func (t terms) lessSurge(machines int64) (granted int64) {
	for granted+1+t.surge(granted+1) <= machines {
		granted++
	}
	return granted
}

// allowed is what a pool's limit or its grant lets it keep. The pool may be nil.
func allowed(pool *crossplane.Object) share {
	if pool == nil {
		return share{}
	}
	spec := specOf[v1beta1.MachinePoolSpec](pool)
	limit := int64(or(or(spec.Limits, v1beta1.PoolLimits{}).MaxReplicas, 0))
	g := grantOf(pool)
	// Its surge may be that of an earlier version of the tenant.
	return share{max(limit-int64(g.Surge), int64(g.Machines)), capOf(&spec)}
}

func asks(request *crossplane.Object) share {
	spec := specOf[v1beta1.MachinePoolSpec](request)
	return share{int64(or(cmp.Or(spec.Replicas, or(spec.Autoscaling, v1beta1.Autoscaling{}).MaxReplicas, or(spec.Limits, v1beta1.PoolLimits{}).MaxReplicas), 0)), capOf(&spec)}
}

func (t terms) holds(f *fleet.Fleet, pool *crossplane.Object) (s share) {
	for _, m := range f.Of(pool.Name, pool.UID).Machines {
		if amount, _, _ := strings.Cut(m.Annotations[v1beta1.AnnotationPrice], " "); m.Billed() {
			s[0], s[1] = s[0]+1, s[1]+millionths(amount)
		}
	}
	return share{t.lessSurge(s[0]), s[1]}
}

func requestOf(pool string) string { return pool[strings.Index(pool, ".")+1:] }

// Pass checks a pass of the tenant, given the truth after it.
func (a *Auditor) Pass(p *crossplane.Pass, truth Team) {
	t := terms{specOf[v1beta1.MachineTenantSpec](p.Composite)}
	a.quotas[t.quota()] = p.At
	var quota share
	for q, at := range a.quotas {
		// A grant that is written under one quota may be acted on under the next.
		if p.At.Sub(at) <= 2*crossplane.MaxLag {
			quota = share{max(quota[0], q[0]), max(quota[1], q[1])}
		}
	}
	var rose [2]string
	for _, w := range p.Writes {
		if w.Key.Kind != kindPool {
			continue
		}
		request := p.Seen[crossplane.Key{Kind: kindRequest, Namespace: p.Composite.Name, Name: requestOf(w.Key.Name)}]
		if w.Old != nil && request != nil && created(request).After(created(w.Old)) && refuses(p, request) {
			// A request that is made again asks for nothing until it is valid.
			a.checkWrite(t, p, w, nil, truth)
		} else {
			a.checkWrite(t, p, w, request, truth)
		}
		was, now, last := a.granted[w.Key.Name], allowed(w.New), a.inForce[w.Key.Name]
		for i := range now {
			if w.New != nil && now[i] > max(was[i], t.holds(truth.Fleet, w.New)[i]) {
				rose[i] = w.Key.Name
			}
			if allowed(w.Old)[i] > now[i] {
				last[i] = p.At
			}
			was[i] = max(now[i], min(was[i], asks(request)[i]))
		}
		a.granted[w.Key.Name], a.inForce[w.Key.Name] = was, last
	}
	for i, name := range rose {
		switch spent, promised := a.charged(t, truth, i); {
		case name == "":
		case spent > quota[i]:
			a.failf("overspent", "%s was granted more, which makes %d %s under a quota of %d", name, spent, shareNames[i], quota[i])
		case promised > quota[i]:
			a.failf("revoked", "%s was granted %s that another request had been granted, and had not used", name, shareNames[i])
		}
	}
}

// refuses reports whether the pass calls the request invalid.
func refuses(p *crossplane.Pass, request *crossplane.Object) bool {
	return slices.ContainsFunc(tree.Items(p.Response.GetDesired().GetComposite().GetResource(), "status", "requests"), func(v *structpb.Value) bool {
		return tree.Text(v.GetStructValue(), "name") == request.Name && tree.Text(v.GetStructValue(), "reason") == "InvalidRequest"
	})
}

// charged adds up one resource: what the pools hold or may yet buy, and what they hold or have been granted.
func (a *Auditor) charged(t terms, truth Team, i int) (spent, promised int64) {
	for _, pool := range truth.Pools {
		held, granted, inForce := t.holds(truth.Fleet, pool)[i], a.granted[pool.Name][i], allowed(pool)[i]
		if truth.Now.Sub(a.inForce[pool.Name][i]) <= crossplane.MaxLag {
			// The pool may not know yet.
			inForce = granted
		}
		spent, promised = spent+max(inForce, held), promised+max(granted, held)
	}
	return spent, promised
}

// checkWrite judges one write to a pool by the request that the pass saw, which may be nil.
func (a *Auditor) checkWrite(t terms, p *crossplane.Pass, w crossplane.Write, request *crossplane.Object, truth Team) {
	was, now := specOf[v1beta1.MachinePoolSpec](w.Old), specOf[v1beta1.MachinePoolSpec](w.New)
	switch {
	case w.Err != nil:
		a.failf("refused", "the API server refused a write to %s: %v", w.Key, w.Err)
	case w.Verb == crossplane.VerbDelete && (or(was.Replicas, 1) > 0 || len(truth.Fleet.Of(w.Old.Name, w.Old.UID).Machines) > 0):
		a.failf("guard", "the guard would refuse the deletion of %s", w.Key)
	case w.Verb != crossplane.VerbApply:
	case !reflect.DeepEqual(or(now.Limits, v1beta1.PoolLimits{}).Classes, t.Classes) || w.New.Label(v1beta1.LabelTenant) == "":
		a.failf("reach", "%s is not held to its tenant's classes, or lacks its label", w.Key)
	case slices.ContainsFunc(now.Operations, func(o v1beta1.Operation) bool {
		return o.Kind == "AgentUpgrade" && !slices.Contains(t.Operations, o.Kind)
	}):
		a.failf("reach", "%s has an operation that its tenant does not allow", w.Key)
	case or(or(or(t.Enforced, v1beta1.Settings{}).Disruption, v1beta1.Disruption{}).Paused, false) && !or(or(now.Disruption, v1beta1.Disruption{}).Paused, false):
		a.failf("reach", "%s is not paused, although its tenant enforces that", w.Key)
	case w.Old == nil:
		live := slices.DeleteFunc(slices.Clone(truth.Pools), func(pool *crossplane.Object) bool { return pool != w.New && allowed(pool)[0] == 0 })
		if most := or(t.Quota, v1beta1.Quota{}).Requests; request != nil && most != nil && len(live) > int(*most) {
			a.failf("overspent", "%s makes %d requests under a quota of %d", w.Key.Name, len(live), *most)
		}
	case now.Replicas != nil && *now.Replicas < or(was.Replicas, 0):
		asked := asks(request)[0]
		if request == nil && p.Unanswered {
			asked = unlimited
		}
		// A pass cannot know of a grant that its caches lack. It must then tell the pool to keep what it holds: see checkGrant.
		unaware := p.Behind[kindPool]+p.Behind[p.Composite.Kind] > 0 && grantOf(w.New).Short
		if floor := min(asked, t.holds(truth.Fleet, w.Old)[0], int64(*was.Replicas)); int64(*now.Replicas) < floor && !unaware {
			a.failf("lowered", "%s was lowered to %d, although it asks for and holds %d", w.Key.Name, *now.Replicas, floor)
		}
	}
}

// Wanting says how the tenant differs from what its requests and its quota call for, or returns "".
// It takes a request's word that it is invalid.
func (a *Auditor) Wanting(truth Team) string {
	t := terms{specOf[v1beta1.MachineTenantSpec](truth.Tenant)}
	pools := map[string]*crossplane.Object{}
	var used share
	for _, pool := range truth.Pools {
		pools[requestOf(pool.Name)] = pool
		for i, held := range t.holds(truth.Fleet, pool) {
			// It counts the machines that are being cleared away, too.
			if i == 0 {
				held = int64(len(truth.Fleet.Of(pool.Name, pool.UID).Machines))
				// What a pool with no grant holds is no surge.
				if allowed(pool)[0] > 0 {
					held -= t.surge(allowed(pool)[0])
				}
			}
			used[i] += max(allowed(pool)[i], held)
		}
	}
	for _, r := range truth.Requests {
		pool, reason := pools[r.Name], crossplane.ConditionOfType(r, v1beta1.ConditionGranted).Reason
		delete(pools, r.Name)
		most := or(t.Quota, v1beta1.Quota{}).Requests
		seatless := most != nil && len(truth.Requests) > int(*most) && allowed(pool)[0] == 0
		has, asked := allowed(pool), asks(r)
		if enforced := or(t.Enforced, v1beta1.Settings{}); specOf[v1beta1.MachinePoolSpec](r).Capacity != nil && enforced.Limits != nil {
			asked[0] = int64(or(enforced.Limits.MaxReplicas, int32(asked[0])))
		}
		short := func(i int) bool { return has[i] < asked[i] }
		switch {
		case reason == "InvalidRequest" || reason == "InvalidTenant" || (seatless && reason == "QuotaExceeded"):
		case pool == nil || (short(0) && used[0] < t.quota()[0]) || (short(1) && used[1] < t.quota()[1]):
			return r.Name + " has less than it asks for, although there is quota left"
		case (short(0) || short(1)) != (reason == "QuotaExceeded") || (reason != "QuotaExceeded" && reason != "Granted"):
			return fmt.Sprintf("%s has %d of %d machines, and says %s", r.Name, has[0], asked[0], reason)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		if pool := pools[name]; or(specOf[v1beta1.MachinePoolSpec](pool).Replicas, 1) > 0 || len(truth.Fleet.Of(pool.Name, pool.UID).Machines) == 0 {
			return "the pool of the deleted request " + name + " stays"
		}
	}
	return ""
}

// Rest judges a tenant that has been given time to settle.
func (a *Auditor) Rest(wanting string) {
	if wanting != "" {
		a.failf("stuck", "nothing stands in the way, but %s", wanting)
	}
}
