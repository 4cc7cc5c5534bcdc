package compose

import (
	"fmt"
	"maps"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/pool"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	defaultTTL = time.Minute
	// maxFaults and maxFault keep a refusal within what a condition can hold.
	maxFaults = 60
	maxFault  = 500
)

// passOn returns a response that changes nothing of what earlier steps made.
func passOn(req *fnv1.RunFunctionRequest, ttl time.Duration, room int) *fnv1.RunFunctionResponse {
	earlier := req.GetDesired()
	resources := make(map[string]*fnv1.Resource, len(earlier.GetResources())+room)
	maps.Copy(resources, earlier.GetResources())
	return &fnv1.RunFunctionResponse{
		Meta:    &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag(), Ttl: durationpb.New(ttl)},
		Desired: &fnv1.State{Composite: earlier.GetComposite(), Resources: resources},
		Context: req.GetContext(),
	}
}

// refuse ends the reconcile before Crossplane writes anything.
func refuse(req *fnv1.RunFunctionRequest, errs field.ErrorList) *fnv1.RunFunctionResponse {
	var faults []string
	for _, err := range errs[:min(len(errs), maxFaults)] {
		faults = append(faults, text.Clip(err.Error(), maxFault))
	}
	if len(errs) > maxFaults {
		faults = append(faults, fmt.Sprintf("and %d more", len(errs)-maxFaults))
	}
	message := "cannot read the pool, so nothing changes: " + strings.Join(faults, "; ")

	rsp := passOn(req, defaultTTL, 0)
	rsp.Results = []*fnv1.Result{result(fnv1.Severity_SEVERITY_FATAL, report.ReasonInvalidRequest, message)}
	rsp.Conditions = conditions(report.Undecided(report.ReasonInvalidRequest, message))
	return rsp
}

// awaitRestore ends the reconcile too. Any other answer would have Crossplane replace the
// references, which are all that tells of the hosts.
func awaitRestore(req *fnv1.RunFunctionRequest, allocations []string) *fnv1.RunFunctionResponse {
	rsp, why, message := passOn(req, defaultTTL, 0), string(reason.Restored), report.AwaitedRestore(allocations)
	rsp.Results, rsp.Conditions = []*fnv1.Result{result(fnv1.Severity_SEVERITY_FATAL, why, message)}, conditions(report.Halted(why, message))
	return rsp
}

func respond(req *fnv1.RunFunctionRequest, statusPath []string, plan pool.Result) *fnv1.RunFunctionResponse {
	rsp := passOn(req, plan.TTL, len(plan.Allocations)+len(plan.Operations)+len(plan.Jobs)+len(plan.Nodes))
	resources := rsp.GetDesired().GetResources()
	for i := range plan.Allocations {
		resources[plan.Allocations[i].Meta.Name] = composed(kindAllocation, &plan.Allocations[i])
	}
	for i := range plan.Operations {
		resources[plan.Operations[i].Meta.Name] = composed(kindOperation, &plan.Operations[i])
	}
	for i := range plan.Jobs {
		resources[plan.Jobs[i].Meta.Name] = composed(kindJob, &plan.Jobs[i])
	}
	for i := range plan.Nodes {
		resources[stored.NodeResourceName(plan.Nodes[i].Meta.Name)] = composed(kindNode, &plan.Nodes[i])
	}

	if d := plan.Demand; d != nil {
		resources[demandName(d.Pool)] = composeDemand(d)
	}
	tell(rsp, statusPath, structs.Encode(&plan.Status), plan.Ready, plan.Conditions, plan.Events)
	return rsp
}

// tell adds what is said of the composite to what earlier steps have said.
func tell(rsp *fnv1.RunFunctionResponse, statusPath []string, status *structpb.Struct, ready bool, cs []report.Condition, events []report.Event) {
	earlier := rsp.GetDesired().GetComposite()
	xr := &fnv1.Resource{Resource: graft(earlier.GetResource(), statusPath, status), ConnectionDetails: earlier.GetConnectionDetails(), Ready: earlier.GetReady()}
	// Never the reverse: other steps' resources count too.
	if !ready {
		xr.Ready = fnv1.Ready_READY_FALSE
	}
	rsp.Desired.Composite, rsp.Conditions = xr, conditions(cs)
	for _, e := range events {
		severity := fnv1.Severity_SEVERITY_NORMAL
		if e.Warning {
			severity = fnv1.Severity_SEVERITY_WARNING
		}
		rsp.Results = append(rsp.Results, result(severity, e.Reason, e.Message))
	}
}

// composed marks the object ready. For each that is not, Crossplane would send an event
// in every pass, and those use up the composite's budget of events.
func composed(k kind, object any) *fnv1.Resource {
	s := structs.Encode(object)
	s.Fields["apiVersion"], s.Fields["kind"] = structpb.NewStringValue(k.apiVersion), structpb.NewStringValue(k.name)
	return &fnv1.Resource{Resource: s, Ready: fnv1.Ready_READY_TRUE}
}

// graft returns a copy of into that has the fields of branch at the path, beside
// those that were there.
func graft(into *structpb.Struct, path []string, branch *structpb.Struct) *structpb.Struct {
	out := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	maps.Copy(out.Fields, into.GetFields())
	if len(path) == 0 {
		maps.Copy(out.Fields, branch.GetFields())
	} else {
		out.Fields[path[0]] = structpb.NewStructValue(graft(out.Fields[path[0]].GetStructValue(), path[1:], branch))
	}
	return out
}

func result(severity fnv1.Severity, reason, message string) *fnv1.Result {
	return &fnv1.Result{Severity: severity, Reason: &reason, Message: message, Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum()}
}

var statuses = map[string]fnv1.Status{
	unbounded.True:    fnv1.Status_STATUS_CONDITION_TRUE,
	unbounded.False:   fnv1.Status_STATUS_CONDITION_FALSE,
	unbounded.Unknown: fnv1.Status_STATUS_CONDITION_UNKNOWN,
}

func conditions(cs []report.Condition) []*fnv1.Condition {
	out := make([]*fnv1.Condition, len(cs))
	for i, c := range cs {
		out[i] = &fnv1.Condition{Type: c.Type, Status: statuses[c.Status], Reason: c.Reason, Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum()}
		if c.Message != "" {
			out[i].Message = &c.Message
		}
	}
	return out
}
