package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/ideal"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Report is all that would happen to a pool.
type Report struct {
	// Pool is the kind and name of the composite or claim.
	Pool string

	// Launched and Released are in the order in which they would begin.
	Launched, Released []Machine
	// OperationsRun counts the MachineOperations that would be created.
	OperationsRun int
	// Rollout has each soak on the way, and then where a rollout that does not finish would stand.
	Rollout []v1beta1.RolloutStatus
	// Before and After count the machines that cost money.
	Before, After Total

	// Operations and Conditions are as they would stand in the end.
	Operations []v1beta1.OperationStatus
	Conditions []crossplane.Condition

	// Resources are what the function asks for, sorted by kind and name: a new
	// object as it would be created, and one that exists as it would end up.
	Resources []*structpb.Struct

	// Verdicts are those of the first reconcile that launches anything, or else
	// of the very first.
	Verdicts       []placement.Verdict
	explainsLaunch bool
	allVerdicts    bool

	// Notes are sentences on what the plan could not take into account.
	Notes []string
	// Warnings are sentences on what is probably not meant. Choices go with the verdicts, and
	// say how the pool would stand with the optional parts of its request.
	Warnings, Choices []string
}

// A Machine is one that would be launched or released.
type Machine struct {
	Name, Class, InstanceType, Zone, CapacityType string
	// Price is nil if the offering has none.
	Price *placement.Money
	// Cause and Detail say why it leaves.
	Cause, Detail string
	// Window is the opening that its change waits for, if any.
	Window time.Time
}

// A Total sums up machines.
type Total struct {
	Machines int
	// HourlyCost has one sum for each currency, sorted by it.
	HourlyCost []placement.Money
	Unpriced   int
}

// A ledger follows the pool's objects from pass to pass.
type ledger struct {
	machines map[string]*entry
	// existed says of each desired resource whether it was there from the start.
	existed   map[string]bool
	resources map[string]*structpb.Struct
	// playedWith gives the widened budgets, if any, that each resource comes of.
	playedWith map[string]string

	launched, released []*entry
	lastChange         time.Time
}

type entry struct {
	Machine
	existed, paid, leaving, held bool
	// details holds what the status has said of the machine, by reason.
	details map[string]string
}

func newLedger() ledger {
	return ledger{machines: map[string]*entry{}, existed: map[string]bool{}, resources: map[string]*structpb.Struct{}, playedWith: map[string]string{}}
}

// record notes what a response asks for. It reports whether that includes a
// launch.
func (pl *play) record(rsp *fnv1.RunFunctionResponse, status *v1beta1.MachinePoolStatus) bool {
	l := &pl.ledger
	launched := len(l.launched)
	desired := rsp.GetDesired().GetResources()
	for _, name := range slices.SortedFunc(maps.Keys(desired), byNumber) {
		o := crossplane.NewObject(desired[name].GetResource())
		existed, known := l.existed[name]
		if !known {
			existed = pl.pool.objects.get(o.Key) != nil
			l.existed[name] = existed
		}
		if (existed || !known) && !tree.Equal(l.resources[name], o.Body) {
			l.resources[name], l.playedWith[name] = o.Body, pl.playedWith
		}
		if !known && !existed {
			l.lastChange = pl.cluster.Now
			if o.Kind == unbounded.KindOperation {
				pl.report.OperationsRun++
			}
		}
		if o.Kind == unbounded.KindAllocation {
			pl.follow(o)
		}
	}
	for _, m := range status.Machines {
		// The status gives the detail until a machine leaves, and not after.
		if e := l.machines[m.Name]; e != nil && m.Message != "" {
			e.details[m.Reason] = strings.TrimPrefix(strings.TrimPrefix(m.Message, "about to leave"), ": ")
		}
	}
	return len(l.launched) > launched
}

func (pl *play) follow(desired *crossplane.Object) {
	l := &pl.ledger
	e := l.machines[desired.Name]
	if e == nil {
		current := pl.pool.objects.get(desired.Key)
		e = pl.describe(cmp.Or(current, desired))
		e.existed = current != nil
		l.machines[desired.Name] = e
		if !e.existed {
			e.Window = pl.window
			l.launched = append(l.launched, e)
		}
	}
	cause := desired.Annotation(v1beta1.AnnotationLeaving)
	if pl.once {
		// There is no later pass in which to see a plan carried out.
		if planned := desired.Annotation(v1beta1.AnnotationPlanned); cause == "" && planned != "Reboot" && !strings.Contains(planned, "/") {
			cause = planned
		}
	}
	if cause != "" && !e.leaving && e.paid && !e.held {
		e.leaving, e.Cause = true, cause
		e.Window, l.lastChange = pl.window, pl.cluster.Now
		l.released = append(l.released, e)
	}
}

// describe prices a machine as the function does: at the platform's price, or today's where
// its class still lists one, and otherwise at the price it was launched for.
func (pl *play) describe(o *crossplane.Object) *entry {
	a := ideal.Read[unbounded.Allocation](o)
	_, held := a.Hold()
	e := &entry{Machine: Machine{Name: o.Name, Class: a.Spec.ClassRef.Name}, paid: !a.Released(), held: held, details: map[string]string{}}

	_, offering := pl.cluster.Listed(a)
	var price *unbounded.Price
	if offering != nil {
		price = offering.Price
	}
	if s := a.Status.Snapshot; s != nil {
		offering, price = &s.Offering, cmp.Or(price, s.Offering.Price)
	}
	if offering != nil {
		e.InstanceType, e.Zone, e.CapacityType = offering.InstanceType, offering.Zone, offering.CapacityType
	} else if amount, currency, ok := strings.Cut(a.Meta.Annotations[v1beta1.AnnotationPrice], " "); ok {
		price = &unbounded.Price{PerHour: amount, Currency: currency}
	}
	if price != nil {
		if money, err := placement.ParseMoney(price.PerHour, price.Currency); err == nil {
			e.Price = &money
		}
	}
	e.Price = cmp.Or(placement.FirstPrice(pl.prices, e.Class, e.InstanceType, e.CapacityType), e.Price)
	return e
}

// replacing reports whether machines have both come and gone.
func (l *ledger) replacing() bool { return len(l.launched) > 0 && len(l.released) > 0 }

func (l *ledger) idleSince(t time.Time) bool { return !t.IsZero() && l.lastChange.Before(t) }

func (l *ledger) close(r *Report) {
	for _, e := range l.launched {
		r.Launched = append(r.Launched, e.Machine)
	}
	for _, e := range l.released {
		e.Detail = e.details[e.Cause]
		r.Released = append(r.Released, e.Machine)
	}
	for _, e := range l.machines {
		if e.paid && e.existed {
			r.Before.add(e.Price)
		}
		if e.paid && !e.leaving {
			r.After.add(e.Price)
		}
	}
	for name, budgets := range l.playedWith {
		if budgets != "" {
			l.resources[name] = tree.With(l.resources[name], text(budgets), "metadata", "annotations", annotationPlayedWith)
		}
	}
	r.Resources = slices.SortedFunc(maps.Values(l.resources), func(a, b *structpb.Struct) int {
		return cmp.Or(cmp.Compare(tree.Text(a, "kind"), tree.Text(b, "kind")), byNumber(tree.Text(a, "metadata", "name"), tree.Text(b, "metadata", "name")))
	})
}

func (t *Total) add(price *placement.Money) {
	t.Machines++
	if price == nil {
		t.Unpriced++
		return
	}
	i, found := slices.BinarySearchFunc(t.HourlyCost, price.Currency, func(m placement.Money, currency string) int { return cmp.Compare(m.Currency, currency) })
	if !found {
		t.HourlyCost = slices.Insert(t.HourlyCost, i, placement.Money{Amount: decimal.Zero, Currency: price.Currency})
	}
	t.HourlyCost[i].Amount = t.HourlyCost[i].Amount.Add(price.Amount)
}

// byNumber sorts one pool's names so that machine 9 comes before machine 10.
func byNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
