package team

import (
	"cmp"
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
	// alike is how many of those are up to date, or else outdated: the rest replace them, or are being replaced.
	filled, alike int64
	// written is the most machines that the request may have asked for, where ask is not its own number.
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
		if _, enforced := t.enforcedLimit(); enforced && sizePath(s.spec) == nil {
			// The tenant's limit releases nothing that the request's own allows.
			s.written = cmp.Or(machinesOf(s.request.spec()), view.MaxMachines)
		}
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
		if enforced, ok := t.capOf(t.enforced); ok && t.faults == nil {
			s.ask[cost] = min(s.ask[cost], enforced)
		}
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
		s.written = max(s.written, machinesOf(s.request.spec()))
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
		s.grant = Grant{Request: strings.TrimPrefix(s.name, t.name+"."), Machines: machinesOf(spec)}
		if sizePath(spec) == nil {
			s.grant.Machines = t.fills(s.grant.Machines)
		}
	}
	if shown[machines] = s.grant.Machines; !s.grant.Deleted {
		shown[requests] = 1
	}
	shown[cost], _ = t.capOf(spec)

	status := &s.pool.Status
	// References are written before a launch, and the status after it.
	s.held[machines] = max(int64(status.Replicas)+int64(status.TerminatingReplicas), s.allocations())
	s.alike = int64(max(status.UpdatedReplicas, status.Replicas-status.UpdatedReplicas))
	s.filled = min(t.fills(int64(status.Replicas)), s.alike)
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

// machinesOf returns the most machines that a spec names.
func machinesOf(spec *structpb.Struct) int64 {
	return int64(cmp.Or(tree.Get(spec, "replicas"), tree.Get(spec, "autoscaling", "maxReplicas"), tree.Get(spec, "limits", "maxReplicas")).GetNumberValue())
}

// fills returns the largest grant that, with its surge, is no more than so many machines.
func (t *tenant) fills(n int64) int64 {
	if t.faults != nil {
		return max(n-1, 0)
	}
	return int64(sort.Search(view.MaxMachines, func(less int) bool { return int64(less+1)+t.surge(int64(less+1)) > n }))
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
