package team

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// settledTTL is that of a request which waits for nothing. Its watches bring any change.
const settledTTL = 30 * time.Second

// Mirror returns the status of a MachineRequest: its tenant's answer, and all that its pool reports.
func Mirror(v *View) Result {
	self := read(v.Composite)
	self.Meta.Namespace = cmp.Or(self.Meta.Namespace, "default")
	tenants := v.named(KindTenant, self.Meta.Namespace)
	granted, pool := v.answer(self, tenants)

	// An HPA needs a selector from the start.
	status := v1beta1.MachineRequestStatus{MachinePoolStatus: v1beta1.MachinePoolStatus{Selector: v1beta1.LabelTenant + "=" + self.Meta.Namespace}}
	result := Result{TTL: idleTTL, Conditions: []report.Condition{granted}}
	current := false
	if pool != nil {
		grant, selector := GrantOf(&pool.Meta), status.Selector
		status = v1beta1.MachineRequestStatus{MachinePoolStatus: pool.Status.MachinePoolStatus, Pool: pool.Meta.Name, GrantedReplicas: int32(min(grant.Machines, view.MaxMachines))}
		status.Memory, status.Selector = "", cmp.Or(status.Selector, selector)
		current = grant.Version == self.version() && status.ObservedGeneration == pool.Meta.Generation
		result.Ready = current && granted.Status == unbounded.True && pool.Status.Conditions.IsTrue("Ready")
	}
	for _, conditionType := range v1beta1.ConditionTypes() {
		c := report.Condition{Type: conditionType, Status: unbounded.Unknown, Reason: ReasonNoPool, Message: "see the condition Granted"}
		if pool != nil && pool.Status.Conditions.Get(conditionType).Status != "" {
			own := pool.Status.Conditions.Get(conditionType)
			c.Status, c.Reason, c.Message = own.Status, own.Reason, own.Message
		}
		if c.Reason == report.ReasonPaused && len(tenants.found) > 0 && tree.Get(tenants.found[0], "spec", "enforced", "disruption", "paused").GetBoolValue() {
			c.Message = "the tenant enforces a pause, which only the platform team can end; " + c.Message
		}
		if conditionType == v1beta1.ConditionSettled && (!current || granted.Status != unbounded.True) {
			c = condition(conditionType, false, ReasonPending, "waiting for the pool to follow the request")
			if granted.Status != unbounded.True {
				c.Reason, c.Message = granted.Reason, granted.Message
			}
		}
		if result.Conditions = append(result.Conditions, c); conditionType == v1beta1.ConditionSettled && c.Status == unbounded.True {
			result.TTL = settledTTL
		}
	}
	if pool != nil && pool.Status.Conditions.Get(v1beta1.ConditionScalingActive).Status != "" {
		c := pool.Status.Conditions.Get(v1beta1.ConditionScalingActive)
		result.Conditions = append(result.Conditions, report.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message})
	}
	status.ObservedGeneration = self.Meta.Generation
	result.Status, result.Events = structs.Encode(&status), events(self, &status, result.Conditions)
	return result
}

// answer returns the request's condition Granted, and its pool or nil.
func (v *View) answer(self *object, tenants lookup) (report.Condition, *object) {
	not := func(reason, message string) report.Condition {
		return condition(v1beta1.ConditionGranted, false, reason, message)
	}
	namespace := self.Meta.Namespace
	pools := v.named(KindPool, PoolName(namespace, self.Meta.Name))
	var pool *object
	if len(pools.found) > 0 {
		if pool = read(pools.found[0]); GrantOf(&pool.Meta) == nil || pool.Meta.Labels[v1beta1.LabelTenant] != namespace {
			pool = nil
		}
	}
	switch {
	case !tenants.answered || !pools.answered:
		return not(ReasonPending, "waiting for Crossplane to find the tenant"), pool
	case len(tenants.found) == 0 || read(tenants.found[0]).Meta.Deleting():
		return not(ReasonNoTenant, "no MachineTenant is named "+namespace+", so this namespace gets no machines; ask the platform team for one"), pool
	}
	var status v1beta1.MachineTenantStatus
	_ = structs.Decode(tree.Sub(tenants.found[0], "status"), &status) // Another release may have written more.
	i := slices.IndexFunc(status.Requests, func(a v1beta1.Answer) bool { return a.Name == self.Meta.Name })
	switch synced := read(tenants.found[0]).Status.Conditions.Get("Synced"); {
	case i >= 0 && status.Requests[i].Version == self.version():
		a := status.Requests[i]
		return condition(v1beta1.ConditionGranted, a.Reason == ReasonGranted, a.Reason, a.Message), pool
	case i < 0 && status.Unread > 0:
		return not(ReasonTooManyRequests, tooMany), pool
	case synced.Status == unbounded.False:
		return not(ReasonPending, "Crossplane does not reconcile the tenant ("+synced.Reason+"); tell the platform team"), pool
	}
	return not(ReasonPending, "waiting for the tenant to see this version of the request"), pool
}

type lookup struct {
	found    []*structpb.Struct
	answered bool
}

func (v *View) named(kind, name string) (l lookup) {
	var uid string
	if uid, l.answered = v.served(kind); uid != "" {
		l.found, l.answered = v.Cluster(Query{APIVersion: APIVersion, Kind: kind, Name: name})
	}
	return l
}

var phaseEvents = map[string]reason.EventKind{"Launching": reason.MachineLaunching, "Operating": reason.OperationStarted, "Draining": reason.MachineLeaving}

// events tells what has changed since the request's last status. The pool's own events are
// in no namespace that the team can read.
func events(self *object, status *v1beta1.MachineRequestStatus, conditions []report.Condition) (all []report.Event) {
	for _, c := range conditions {
		was, amiss := self.Status.Conditions.Get(c.Type), (c.Status == unbounded.True) == (c.Type == v1beta1.ConditionNeedsOperator)
		quiet := c.Type == v1beta1.ConditionSettled || c.Status == unbounded.Unknown || c.Reason == ReasonPending || (!amiss && c.Message == "" && was.Message == "")
		if was.Reason != c.Reason && !quiet {
			passing := slices.Contains([]string{report.ReasonRollingOut, report.ReasonSoaking, report.ReasonAwaitingApproval, report.ReasonOperationRunning}, c.Reason)
			all = append(all, report.Event{Reason: c.Reason, Message: cmp.Or(c.Message, c.Type+" is "+c.Status), Warning: amiss && !passing})
		}
	}
	for _, phase := range slices.Sorted(maps.Keys(phaseEvents)) {
		var names []string
		for _, m := range status.Machines {
			if m.Phase == phase && !slices.ContainsFunc(self.Status.Machines, func(was v1beta1.MachineStatus) bool { return was.Name == m.Name && was.Phase == phase }) {
				names = append(names, m.Name)
			}
		}
		if len(names) > 0 {
			all = append(all, report.Event{Reason: string(phaseEvents[phase]), Message: text.List(names, 10, ", ")})
		}
	}
	if status.ReadyReplicas > self.Status.ReadyReplicas {
		all = append(all, report.Event{Reason: string(reason.MachineReady), Message: fmt.Sprintf("%d of %d machines are ready", status.ReadyReplicas, status.Replicas)})
	}
	return all
}
