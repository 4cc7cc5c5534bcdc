package compose

import (
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/request"
)

// Require returns what Inspect needs to be given. Unlike Run, it asks for that even
// if the request cannot be read.
func Require(req *fnv1.RunFunctionRequest, now time.Time) *fnv1.Requirements {
	r, _ := readLeniently(req, now)
	_, n := r.observe(req)
	return n.requirements(req)
}

// Inspect describes every machine of the pool. Unless active is set, it decides nothing
// about them. Nor does it for a request that cannot be read.
func Inspect(req *fnv1.RunFunctionRequest, now time.Time, active bool) report.Inspection {
	r, readable := readLeniently(req, now)
	v, _ := r.observe(req)
	out := pool.Inspect(v, active && readable && !v.Interrupted)
	if !readable {
		out.Spec = nil
		for i := range out.Machines {
			// There was no template to compare it with.
			if m := &out.Machines[i]; m.Phase == "Ready" && !m.UpToDate {
				m.Reason, m.Message = "", ""
			}
		}
	}
	return out
}

func readLeniently(req *fnv1.RunFunctionRequest, now time.Time) (r *reading, readable bool) {
	r, errs := read(req, now)
	if len(errs) > 0 {
		in, _ := request.ReadInput(req.GetInput())
		r.spec = &view.Spec{DrainJob: in.DrainJob(), Policy: placement.Policy{Classes: []placement.Selector{{}}}}
	}
	return r, len(errs) == 0
}
