package compose

import (
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/team"
)

// teamKind returns what answers for a MachineTenant or a MachineRequest, or else nil.
func teamKind(req *fnv1.RunFunctionRequest) func(*team.View) team.Result {
	switch kindOf(req.GetObserved().GetComposite().GetResource()) {
	case kind{team.APIVersion, team.KindTenant}:
		return team.Serve
	case kind{team.APIVersion, team.KindRequest}:
		return team.Mirror
	}
	return nil
}

func runTeam(req *fnv1.RunFunctionRequest, now time.Time, decide func(*team.View) team.Result) *fnv1.RunFunctionResponse {
	clock, n := &reading{now: now}, needs{}
	if errs := clock.readClock(req.GetContext()); len(errs) > 0 {
		return refuse(req, errs)
	}
	v := &team.View{Now: clock.now, Composite: req.GetObserved().GetComposite().GetResource()}
	for name, o := range req.GetObserved().GetResources() {
		if s := o.GetResource(); kindOf(s) == (kind{team.APIVersion, team.KindPool}) && metaString(s, "name") == name {
			v.Composed = append(v.Composed, s)
		}
	}
	v.Cluster = func(q team.Query) (found []*structpb.Struct, answered bool) {
		var key string
		if k := (kind{q.APIVersion, q.Kind}); q.Name != "" {
			key = n.byName(k, q.Name)
		} else {
			key = n.within(q.Namespace, k, q.Labels)
		}
		items, answered := answer(req, key)
		for _, item := range items {
			found = append(found, item.GetResource())
		}
		return found, answered
	}

	result := decide(v)
	rsp := passOn(req, result.TTL, len(result.Pools))
	for _, pool := range result.Pools {
		rsp.Desired.Resources[metaString(pool, "name")] = &fnv1.Resource{Resource: pool, Ready: fnv1.Ready_READY_TRUE}
	}
	tell(rsp, []string{"status"}, result.Status, result.Ready, result.Conditions, result.Events)
	rsp.Requirements = n.requirements(req)
	return rsp
}

// underTenant adds to the spec of a tenant's pool what no field of it says.
func (r *reading) underTenant() {
	grant := team.GrantOf(&r.composite.Meta)
	if grant == nil || r.spec == nil {
		return
	}
	node := &r.spec.Template.Node
	node.Labels = labels.Merge(node.Labels, labels.Set{v1beta1.LabelTenant: r.composite.Meta.Labels[v1beta1.LabelTenant]})
	bounded := func(n int64) int { return int(min(max(n, 0), view.MaxMachines)) }
	r.spec.Grant = &view.Grant{Machines: bounded(grant.Machines), Surge: bounded(grant.Surge), Short: grant.Short}
}
