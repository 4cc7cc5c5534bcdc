package team

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A seat is a request, its pool, or the memory of either.
type seat struct {
	// name is the pool's.
	name          string
	request, pool *object
	// referenced is set if the tenant refers to the pool. Crossplane deletes no other.
	referenced bool
	// grant is the pool's. was is the account as it was read, beside the one that is to be written.
	grant Grant
	was   account
	account

	// spec is nil unless the request is valid. The pool is then kept as it was, for the reason in answer.
	spec   *structpb.Struct
	answer v1beta1.Answer
	faults field.ErrorList
	// deleted is set once the request is known to be.
	deleted bool
	// whole is set if part of a rise is of no use to it.
	whole bool
	// ask is what it asks for now, and held what its pool holds, surge aside.
	ask, held amounts
	// filled is the largest grant that its pool's staying machines fill, together with that grant's surge.
	filled int64
	// written is the most machines that the request of a pool that is kept as it was may have asked for.
	written int64
}

func (s *seat) refuse(reason, message string) {
	s.answer.Reason, s.answer.Message = reason, text.Clip(message, maxMessage)
}

// charge is what the seat counts for against the quota.
func (s *seat) charge() amounts { return most(s.Granted, s.held) }

// due is what the seat may have whatever the quota. That is less than it is charged, or to ask for less and
// then for more would turn its surge, and machines that are leaving, into a grant.
func (s *seat) due() amounts {
	return most(s.Granted, amounts{machines: min(s.held[machines], s.filled)})
}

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

// judge says what a seat asks for, and what it has.
func (t *tenant) judge(s *seat) {
	shown := t.readPool(s)
	if r := s.request; r != nil && r.generationOf(s.grant.Version) > r.generationOf(s.Version) {
		// Crossplane was stopped between the pool and the status.
		s.Granted = least(s.Granted, shown)
	}
	s.answer.Name = s.grant.Request
	switch {
	case s.outlived():
		s.answer.Name, s.answer.Version, s.deleted = s.request.Meta.Name, s.request.version(), true
		s.refuse(ReasonPending, "waiting for the expired pool of this name to go")
	case s.request != nil:
		s.answer.Name, s.answer.Version, s.Missing, s.Dropped = s.request.Meta.Name, s.request.version(), 0, 0
		t.judgeRequest(s)
	case t.witness == "":
		s.Missing = 0
		s.refuse(ReasonPending, "the tenant cannot see its requests, so the pool stays as it is")
	case s.pool != nil && s.grant.Witness != t.witness && !s.grant.Deleted:
		s.refuse(ReasonAwaitingRequest, "its request has not been seen since the tenant or the XRD was restored, so the pool stays as it is")
	default:
		// Stale view: requests also vanish with their XRD, whose deletion may take a lag to show.
		s.Missing = cmp.Or(min(s.Missing, t.now), t.now)
		s.deleted = s.grant.Deleted || t.rendered() || t.passed(s.Missing, view.CacheLag)
		s.refuse(ReasonEmptying, "its request has been deleted")
	}
	switch {
	case s.spec != nil:
		s.Version, s.Ask = s.answer.Version, s.ask
	case s.deleted:
		s.Version, s.Ask = "deleted", amounts{}
	case len(s.faults) > 0 && (s.pool == nil || s.grant.Deleted):
		// It has no pool to keep as it was.
	default:
		if s.ask = most(shown, s.Granted, s.Promised); s.Version != "" && s.Version != s.grant.Version {
			// Stale view: the pool may not yet show that the request was last lowered.
			s.ask = least(s.ask, s.Ask)
		}
		s.allowForUnseen()
	}
	s.Granted = least(most(s.Granted, shown), s.ask)
}

// allowForUnseen lets a pool that is kept as it was keep what it holds, as far as its request may have asked for that.
//
// Stale view: another pass may have granted the last valid version, or one that this pass has missed.
func (s *seat) allowForUnseen() {
	if s.pool == nil {
		return
	}
	s.written = s.Ask[machines]
	if len(s.faults) > 0 && s.request.Meta.Generation-1 != s.request.generationOf(s.Version) && s.Version != s.request.version() {
		spec := s.request.spec()
		s.written = max(s.written, int64(cmp.Or(tree.Get(spec, "replicas"), tree.Get(spec, "autoscaling", "maxReplicas"), tree.Get(spec, "limits", "maxReplicas")).GetNumberValue()))
	}
	s.ask[machines] = max(s.ask[machines], min(s.written, s.held[machines], int64(s.pool.Status.Replicas)-min(s.grant.Surge, s.grant.Machines)))
}

// readPool returns the grant that a seat's pool shows.
func (t *tenant) readPool(s *seat) (shown amounts) {
	if s.pool == nil {
		return shown
	}
	spec := s.pool.spec()
	if g := GrantOf(&s.pool.Meta); g != nil {
		s.grant = *g
	} else {
		// Someone has removed the annotation.
		s.grant = Grant{Request: strings.TrimPrefix(s.name, t.name+"."), Machines: int64(cmp.Or(tree.Get(spec, "replicas"), tree.Get(spec, "limits", "maxReplicas")).GetNumberValue())}
	}
	if shown[machines] = s.grant.Machines; !s.grant.Deleted {
		shown[requests] = 1
	}
	shown[cost], _ = t.capOf(spec)

	status := &s.pool.Status
	// References are written before a launch, and the status after it.
	s.held[machines] = max(int64(status.Replicas)+int64(status.TerminatingReplicas), s.allocations())
	if t.faults == nil {
		s.filled = int64(sort.Search(view.MaxMachines, func(n int) bool { return int64(n+1)+t.surge(int64(n+1)) > int64(status.Replicas) }))
	}
	// A pool that is to be empty has no surge.
	if s.grant.Machines > 0 {
		s.held[machines] = max(s.held[machines]-s.grant.Surge, 0)
	}
	if c := status.HourlyCost; c != nil {
		for _, sum := range append([]v1beta1.Money{{Amount: c.Amount, Currency: c.Currency}}, c.OtherCurrencies...) {
			amount, _ := t.millionths(sum)
			s.held[cost] = max(s.held[cost], amount)
		}
	}
	return least(shown, amounts{1, view.MaxMachines, maxAmount})
}

// outlived reports whether the request was made after its name's pool had expired. That pool must go first.
func (s *seat) outlived() bool {
	if s.request == nil || s.pool == nil {
		return false
	}
	expired, err := time.Parse(time.RFC3339, tree.Text(s.pool.body, "status", "expiresAt"))
	return err == nil && s.request.Meta.CreationTimestamp.After(expired)
}

func (s *seat) allocations() (n int64) {
	for _, ref := range tree.Items(s.pool.body, "spec", "crossplane", "resourceRefs") {
		if tree.Text(ref.GetStructValue(), "kind") == unbounded.KindAllocation {
			n++
		}
	}
	return n
}

func (t *tenant) judgeRequest(s *seat) {
	const asItWas = "; the pool stays as it was"
	if t.faults != nil {
		s.refuse(ReasonInvalidTenant, "the platform team must correct the MachineTenant: "+t.faults.Error())
		return
	}
	spec, checked, ask, errs := t.admit(s.request.spec())
	answered := true
	if len(errs) == 0 {
		errs, answered = t.lookUp(s, checked)
	}
	switch s.faults = errs; {
	case len(errs) > 0 && s.pool != nil:
		s.refuse(report.ReasonInvalidRequest, text.Clip(errs.ToAggregate().Error(), maxMessage-len(asItWas))+asItWas)
	case len(errs) > 0:
		s.refuse(report.ReasonInvalidRequest, errs.ToAggregate().Error())
	case !answered:
		s.refuse(ReasonPending, "waiting for Crossplane to find what the request names")
	case s.pool != nil && s.pool.Meta.Deleting():
		s.refuse(ReasonPending, "waiting for the earlier pool of this name to go")
	default:
		s.spec, s.ask, s.whole = spec, ask, tree.Get(spec, "placement", "allOrNothing") != nil && checked.Autoscaling == nil
	}
}

// lookUp checks the request's classes, and that a new pool would not take over another's.
func (t *tenant) lookUp(s *seat, checked *view.Spec) (field.ErrorList, bool) {
	if s.pool != nil {
		had, _ := check(s.pool.spec())
		return t.barred(t.Cluster, checked.Policy.Classes, cmp.Or(had, &view.Spec{}).Policy.Classes)
	}
	errs, answered := t.barred(t.Cluster, checked.Policy.Classes, nil)
	namesakes, looked := t.Cluster(Query{APIVersion: APIVersion, Kind: KindPool, Name: s.name})
	if len(namesakes) > 0 {
		errs = append(errs, field.Forbidden(field.NewPath("metadata", "name"), "the MachinePool "+s.name+" exists, and is not this tenant's; choose another name"))
	}
	return errs, answered && looked
}
