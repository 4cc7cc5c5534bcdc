package compose

import (
	"fmt"
	"slices"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// sweepBytes keeps a sweep's response well within what Crossplane accepts. The
// other allocations wait for the next sweep.
const sweepBytes = 1 << 20

// isOperation reports whether a Crossplane Operation sent the request.
func isOperation(req *fnv1.RunFunctionRequest) bool {
	return len(req.GetObserved().GetComposite().GetResource().GetFields()) == 0
}

// sweep releases the hosts of pools that were deleted under the policy
// ReleaseWithoutDrain. It emits nothing for an allocation that is already right,
// or an Operation that watches allocations would trigger itself for ever.
func sweep(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	rsp, n := passOn(req, defaultTTL, 0), needs{}
	n.byLabels(kindAllocation, map[string]string{v1beta1.LabelDeletionPolicy: string(v1beta1.DeletionReleaseWithoutDrain)})
	found, _ := n.answers(req)

	released, size := 0, 0
	for _, a := range objects(merge[unbounded.Allocation](nil, found[kindAllocation], time.Time{})) {
		policy, owner := v1beta1.DeletionPolicy(a.Meta.Labels[v1beta1.LabelDeletionPolicy]), a.Meta.Controller()
		if policy != v1beta1.DeletionReleaseWithoutDrain || !a.Meta.Deleting() || a.Spec.Lifecycle == unbounded.LifecycleReleased || owner.UID == "" {
			continue
		}
		pools, answered := answer(req, n.byName(kind{owner.APIVersion, a.Spec.ConsumerRef.Kind}, a.Spec.ConsumerRef.Name))
		alive := func(xr *fnv1.Resource) bool {
			return metaString(xr.GetResource(), "deletionTimestamp") == "" && metaString(xr.GetResource(), "uid") == owner.UID
		}
		if !answered || slices.ContainsFunc(pools, alive) || size > sweepBytes {
			continue
		}
		spec := a.Spec
		spec.Lifecycle = unbounded.LifecycleReleased
		rsp.Desired.Resources[a.Meta.Name] = composed(kindAllocation, &unbounded.Allocation{Meta: unbounded.Meta{Name: a.Meta.Name}, Spec: spec})
		released, size = released+1, size+proto.Size(rsp.GetDesired().GetResources()[a.Meta.Name])
	}
	if released > 0 {
		rsp.Results = []*fnv1.Result{result(fnv1.Severity_SEVERITY_NORMAL, "HostsReleased", fmt.Sprintf("hosts of deleted pools released without a drain: %d", released))}
	}
	rsp.Requirements = n.requirements(req)
	return rsp
}
