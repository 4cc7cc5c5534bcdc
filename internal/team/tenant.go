package team

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A tenant's watches are often off, since its pools change so much. Only the TTL brings an edit to it then.
const (
	idleTTL  = 5 * time.Second
	eagerTTL = 2 * time.Second
)

// A tenant is one pass over a MachineTenant.
type tenant struct {
	*View
	rules
	name, uid string
	now       stored.Stamp
	// faults are those of its spec.
	faults error
	memory memory
	seats  []*seat
	unread int
	// witness is empty while its requests are not known. unknown says why, unless Crossplane has yet to look.
	witness, unknown string
	// eager is set when the next pass would act on what this one writes.
	eager bool
}

func (t *tenant) passed(since stored.Stamp, d time.Duration) bool {
	return !t.Now.Before(since.Plus(d))
}

// Serve returns the pools and the status of a MachineTenant. No fault of a request or of the tenant
// ends the pass, since all pools share it.
func Serve(v *View) Result {
	self := read(v.Composite)
	t := &tenant{View: v, name: self.Meta.Name, uid: self.Meta.UID, now: stored.StampOf(v.Now)}
	rules, errs := readRules(self)
	if len(validation.IsDNS1123Label(t.name)) > 0 {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), t.name, "must be the name of the namespace that the tenant serves"))
	}
	if t.rules = rules; len(errs) > 0 {
		t.faults = errs.ToAggregate()
	}
	t.memory = recall(self.Status.Memory, t.uid+cmp.Or(t.HourlyCost, &placement.Money{}).Currency)
	t.seats = t.gather()
	for _, s := range t.seats {
		t.judge(s)
	}
	t.share()

	result := Result{TTL: idleTTL, Faults: map[string]field.ErrorList{}}
	for _, s := range t.seats {
		result.Faults[s.answer.Name] = s.faults
		if pool := t.compose(s); pool != nil {
			result.Pools = append(result.Pools, pool)
		}
	}
	if t.eager {
		result.TTL = eagerTTL
	}
	t.report(&result)
	return result
}

// report completes the result with the tenant's status.
func (t *tenant) report(result *Result) {
	var used amounts
	for _, s := range t.seats {
		for r, n := range s.charge() {
			used[r] += n
		}
	}
	status := v1beta1.MachineTenantStatus{
		Used:  &v1beta1.Quota{Requests: new(int32(used[requests])), Machines: new(int32(min(used[machines], math.MaxInt32)))},
		Pools: int32(len(result.Pools)), Unread: int32(t.unread),
	}
	if t.HourlyCost != nil {
		status.Used.HourlyCost = t.money(used[cost])
	}
	t.memory.Accounts = map[string]account{}
	var waiting, awaited []string
	first := ReasonGranted
	for _, s := range slices.SortedFunc(slices.Values(t.seats), func(a, b *seat) int { return cmp.Compare(a.name, b.name) }) {
		if s.spec != nil {
			t.explain(s, used)
		}
		if s.request != nil || s.pool != nil {
			status.Requests = append(status.Requests, s.answer)
		}
		if s.request != nil && s.answer.Reason != ReasonGranted {
			if waiting = append(waiting, s.answer.Name+" ("+s.answer.Reason+")"); len(waiting) == 1 {
				first = s.answer.Reason
			}
		} else if s.answer.Reason == ReasonAwaitingRequest {
			awaited = append(awaited, s.answer.Name)
		}
		a := s.account
		if t.memory.Deal == nil {
			a.Dealt = amounts{}
		}
		if s.pool != nil || s.spec != nil || a.Peak != (amounts{}) || !t.passed(a.Dropped, 2*view.CacheLag) {
			t.memory.Accounts[s.name] = a
		}
	}
	status.Memory = encode(t.memory)

	granted := condition(v1beta1.ConditionGranted, len(waiting) == 0, first, text.List(waiting, 10, ", "))
	need := condition(v1beta1.ConditionNeedsOperator, false, report.ReasonNothingToDo, "")
	switch {
	case t.faults != nil:
		need = condition(need.Type, true, ReasonInvalidTenant, "every pool stays as it is until this is corrected: "+t.faults.Error())
	case t.unknown != "":
		need = condition(need.Type, true, ReasonRequestsUnknown, t.unknown+", so every pool stays as it is; apply deploy and deploy/teams again")
	case len(awaited) > 0:
		need = condition(need.Type, true, ReasonAwaitingRequest,
			"these requests have not come back since a restore, and their pools stay as they are: "+text.List(awaited, 10, ", ")+"; to release one, make it and delete it")
	case t.unread > 0:
		granted = condition(granted.Type, false, ReasonTooManyRequests, tooMany)
	}
	if t.witness == "" {
		granted.Status, granted.Reason = unbounded.Unknown, ReasonRequestsUnknown
	}
	result.Status, result.Conditions, result.Ready = structs.Encode(&status), []report.Condition{granted, need}, need.Status == unbounded.False && t.witness != ""
}
