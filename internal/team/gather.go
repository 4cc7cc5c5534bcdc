package team

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
)

// gather returns a seat for each of the tenant's pools, requests and accounts, in the order in
// which they are served: the request that has waited longest comes first.
func (t *tenant) gather() []*seat {
	byName := map[string]*seat{}
	at := func(name string) *seat {
		if byName[name] == nil {
			byName[name] = &seat{name: name, was: t.memory.Accounts[name], account: t.memory.Accounts[name]}
		}
		return byName[name]
	}
	for name := range t.memory.Accounts {
		at(name)
	}
	listed, answered := t.listPools()
	for _, body := range listed {
		// Anyone's pool may carry the label.
		if pool := read(body); GrantOf(&pool.Meta) != nil && pool.Meta.Labels[v1beta1.LabelTenant] == t.name {
			at(pool.Meta.Name).pool = pool
		}
	}
	for _, body := range t.Composed {
		pool := read(body)
		s := at(pool.Meta.Name)
		s.pool, s.referenced = pool, true
	}

	all := t.listRequests(answered)
	slices.SortFunc(all, func(a, b *object) int {
		return cmp.Or(a.Meta.CreationTimestamp.Compare(b.Meta.CreationTimestamp), cmp.Compare(a.Meta.Name, b.Meta.Name))
	})
	for i, r := range all {
		if name := PoolName(t.name, r.Meta.Name); i < maxRead || byName[name] != nil {
			at(name).request = r
		} else {
			t.unread++
		}
	}
	asked := map[*seat]string{}
	for _, s := range byName {
		if s.request != nil {
			// Stale view: every pass reads the same time here, and so deals in the same order.
			edited := s.request.changedBy(func(manager string) bool { return !strings.Contains(manager, "crossplane") })
			asked[s] = edited + "/" + s.request.Meta.CreationTimestamp.UTC().Format(time.RFC3339)
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *seat) int { return cmp.Or(cmp.Compare(asked[a], asked[b]), cmp.Compare(a.name, b.name)) })
}

func (t *tenant) listPools() ([]*structpb.Struct, bool) {
	if uid, answered := t.served(KindPool); uid == "" {
		t.doubt(answered, "the CRD of MachinePools is missing or being deleted")
		return nil, false
	}
	pools, answered := t.Cluster(Query{APIVersion: APIVersion, Kind: KindPool, Labels: map[string]string{v1beta1.LabelTenant: t.name}})
	if !answered {
		t.doubt(false, "")
	}
	return pools, answered
}

// listRequests sets the witness, if an absent request is one that has been deleted.
func (t *tenant) listRequests(poolsKnown bool) (all []*object) {
	crd, answered := t.served(KindRequest)
	xrd := crd
	if !t.rendered() {
		var found bool
		xrd, found = t.definition("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", KindRequest)
		answered = answered && found
	}
	if crd == "" || xrd == "" {
		t.doubt(answered, "the XRD or CRD of MachineRequests is missing or being deleted")
		return nil
	}
	found, answered := t.Cluster(Query{APIVersion: APIVersion, Kind: KindRequest, Namespace: t.name})
	if !answered || !poolsKnown {
		t.doubt(false, "")
		return nil
	}
	for _, body := range found {
		// Crossplane before 2.0 answers for every namespace.
		if r := read(body); r.Meta.Namespace == t.name && !r.Meta.Deleting() {
			all = append(all, r)
		}
	}
	t.witness = digest(t.uid, crd, xrd)[:12]
	return all
}

// doubt notes why the requests are not known.
func (t *tenant) doubt(answered bool, why string) {
	if answered {
		t.unknown = why
	}
}
