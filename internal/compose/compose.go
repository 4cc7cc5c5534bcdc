// Package compose is the whole function: it reads a request into plain values,
// has the planner decide, and writes the plan as a response. It is the only
// package on that path that knows Crossplane's protocol.
//
// Nothing here alters a request, whose parts may share memory.
package compose

import (
	"context"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool"
)

// Run answers one request. The context key machines.fn.crossplane.io/now, when
// present, takes the place of now.
func Run(req *fnv1.RunFunctionRequest, now time.Time) *fnv1.RunFunctionResponse {
	if isOperation(req) {
		return sweep(req)
	}
	if decide := teamKind(req); decide != nil {
		return runTeam(req, now, decide)
	}
	r, errs := read(req, now)
	if len(errs) > 0 {
		return refuse(req, errs)
	}
	v, needs := r.observe(req)
	var rsp *fnv1.RunFunctionResponse
	if missing := r.unrestored(v); len(missing) > 0 {
		rsp = awaitRestore(req, missing)
	} else {
		rsp = respond(req, r.statusPath, pool.Plan(v))
	}
	rsp.Requirements = needs.requirements(req)
	return rsp
}

// Check returns the reasons for which Run would refuse the request. Paths start
// at the composite's root, at "input" or at "context".
func Check(req *fnv1.RunFunctionRequest) field.ErrorList {
	if isOperation(req) || teamKind(req) != nil {
		return nil
	}
	_, errs := read(req, time.Time{})
	return errs
}

// Explain gives the verdict on each offering in the pass that Run would plan.
// It returns nil if the request is refused, or lacks what it requires.
func Explain(req *fnv1.RunFunctionRequest, now time.Time) []placement.Verdict {
	r, errs := read(req, now)
	if len(errs) > 0 {
		return nil
	}
	v, _ := r.observe(req)
	return pool.Explain(v)
}

// Function serves Run by the wall clock.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

// RunFunction never fails: a request that cannot be read gets a Fatal result.
func (Function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return Run(req, time.Now()), nil
}
