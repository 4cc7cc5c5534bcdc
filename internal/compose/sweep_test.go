package compose_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// The guard that refuses such a deletion needs an API server, and is tested in
// test/e2e. This is what follows where it allows one.
func TestDeleteWithHosts(t *testing.T) {
	const deleted = `metadata: {deletionTimestamp: "2030-01-08T00:00:00Z"}`
	cases := map[string]struct {
		reason string
		// pool patches the composite, which is gone if this is empty.
		pool, allocation, unanswered string
		released                     bool
	}{
		"PoolIsGone":        {reason: "The hosts of a deleted pool are released.", released: true},
		"PoolIsTerminating": {reason: "A deletion in the foreground waits for the allocations.", pool: deleted, released: true},
		"PoolIsAnother":     {reason: "A new pool of the same name does not own them.", pool: "metadata: {uid: new}", released: true},
		"PoolLives":         {reason: "A living pool drains its own machines.", pool: "spec: {replicas: 3}"},
		"PoolIsUnknown":     {reason: "An unanswered lookup proves nothing.", unanswered: "MachinePool"},
		"NotDeleted":        {reason: "Only allocations that are being deleted are swept.", allocation: "metadata: {deletionTimestamp: null}"},
		"Orphaned":          {reason: "An orphaned allocation was kept on purpose.", allocation: "metadata: {ownerReferences: null}"},
		"Protected":         {reason: "The policy must be asked for.", allocation: "metadata: {labels: {machines.fn.crossplane.io/deletion-policy: Protect}}"},
		"AlreadyReleased":   {reason: "Repeating a write would trigger the sweeper for ever.", allocation: "spec: {lifecycle: Released}"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := running(t, 3)
			want := map[string]any{}
			for _, a := range s.list(unbounded.KindAllocation) {
				a = s.patch(s.patch(a, deleted), "metadata: {labels: {machines.fn.crossplane.io/deletion-policy: ReleaseWithoutDrain}}")
				if tc.allocation != "" {
					s.patch(a, tc.allocation)
				}
				if tc.released {
					want[nameOf(a)] = tree.With(tree.Sub(a, "spec"), structpb.NewStringValue("Released"), "lifecycle").AsMap()
				}
			}
			if tc.pool != "" {
				s.objects = append(s.objects, tree.Patch(s.composite, object(t, tc.pool)))
			}
			// An Operation's request has no composite.
			s.composite, s.unanswered = nil, tc.unanswered

			rsp := s.reconcile()
			if diff := cmp.Diff(want, specs(desired(rsp, unbounded.KindAllocation))); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			if reported := len(rsp.GetResults()) > 0; reported != tc.released || isFatal(rsp) {
				t.Errorf("%s\ngot the results %v", tc.reason, rsp.GetResults())
			}
		})
	}
}
