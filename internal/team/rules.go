package team

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// rules are what a tenant holds its requests to.
type rules struct {
	*request.Tenant
	classes            *structpb.Value
	defaults, enforced *structpb.Struct
}

func readRules(tenant *object) (rules, field.ErrorList) {
	spec := tenant.spec()
	t, errs := request.ReadTenant(spec)
	return rules{Tenant: t, classes: tree.Get(spec, "classes"), defaults: tree.Sub(spec, "defaults"), enforced: tree.Sub(spec, "enforced")}, errs
}

var specPath = field.NewPath("spec")

// platforms are the fields that only a tenant sets, with what they are if it does not.
var platforms = []struct {
	path     []string
	fallback string
}{
	{[]string{"disruption", "drain", "mode"}, string(v1beta1.DrainModeJob)},
	{[]string{"deletionPolicy"}, string(v1beta1.DeletionProtect)},
}

func check(spec *structpb.Struct) (*view.Spec, field.ErrorList) {
	return (&request.Input{}).ReadSpec(structpb.NewStructValue(spec), specPath, true)
}

// admit returns the spec of a request's pool but for its grant, and what it asks for.
func (r *rules) admit(written *structpb.Struct) (spec *structpb.Struct, checked *view.Spec, ask amounts, errs field.ErrorList) {
	errs = r.oversteps(written)
	for _, p := range platforms {
		written = tree.With(written, nil, p.path...)
	}
	if spec = request.Overlay(r.defaults, written); tree.Get(spec, "classes") == nil {
		spec = tree.With(spec, r.classes, "classes")
	}
	spec = r.enforce(spec)
	checked, faults := check(spec)
	if errs = append(errs, faults...); len(errs) > 0 {
		return nil, nil, ask, errs
	}

	ask[requests] = 1
	switch n, counts := checked.Target[placement.Machines]; {
	case counts:
		ask[machines] = n
	case checked.MaxReplicas == nil:
		errs = append(errs, field.Required(specPath.Child("limits", "maxReplicas"), "a request for capacity is charged the most machines that it may hold"))
	default:
		ask[machines] = int64(*checked.MaxReplicas)
	}
	if ask[machines] > view.MaxMachines {
		errs = append(errs, field.Invalid(specPath, ask[machines], fmt.Sprint("a pool holds at most ", view.MaxMachines, " machines")))
	}
	var capped bool
	if ask[cost], capped = r.capOf(spec); r.HourlyCost != nil && !capped {
		errs = append(errs, field.Required(specPath.Child("placement", "maxHourlyCost"),
			fmt.Sprintf("the tenant has a quota of %s an hour, so each request needs a cap in %s", r.HourlyCost, r.HourlyCost.Currency)))
	}
	return spec, checked, ask, errs
}

// oversteps lists what a request may not say.
func (r *rules) oversteps(written *structpb.Struct) (errs field.ErrorList) {
	for _, p := range platforms {
		set := cmp.Or(tree.Text(r.enforced, p.path...), tree.Text(r.defaults, p.path...), p.fallback)
		if v := tree.Text(written, p.path...); v != "" && v != set {
			errs = append(errs, field.Forbidden(specPath.Child(p.path[0], p.path[1:]...), "only the tenant sets this, and it is "+set))
		}
	}
	if tree.Get(written, "limits", "classes") != nil {
		errs = append(errs, field.Forbidden(specPath.Child("limits", "classes"), "only the tenant sets this; select with classes"))
	}
	for i, entry := range tree.Items(written, "operations") {
		if kind := tree.Text(entry.GetStructValue(), "kind"); !slices.Contains(r.Operations, kind) {
			errs = append(errs, field.Forbidden(specPath.Child("operations").Index(i).Child("kind"),
				fmt.Sprintf("the tenant does not allow %q; it allows %s", text.Clip(kind, 64), cmp.Or(strings.Join(r.Operations, ", "), "no operation"))))
		}
	}
	for _, list := range taintLists {
		for i, taint := range tree.Items(written, "template", "node", list) {
			if prefix, _, ok := strings.Cut(tree.Text(taint.GetStructValue(), "key"), "/"); ok && strings.HasSuffix("."+prefix, "."+v1beta1.Group) {
				errs = append(errs, field.Forbidden(specPath.Child("template", "node", list).Index(i).Child("key"), "taints under "+v1beta1.Group+" are the function's own"))
			}
		}
	}
	return errs
}

var taintLists = []string{"taints", "startupTaints"}

// enforce puts the tenant's values over a spec's. To do so twice changes nothing.
func (r *rules) enforce(spec *structpb.Struct) *structpb.Struct {
	out := tree.With(request.Overlay(spec, r.enforced), r.classes, "limits", "classes")
	name := func(taint *structpb.Value) string {
		return tree.Text(taint.GetStructValue(), "key") + ":" + tree.Text(taint.GetStructValue(), "effect")
	}
	node := tree.Sub(r.enforced, "template", "node")
	taken := slices.Concat(tree.Items(node, taintLists[0]), tree.Items(node, taintLists[1]))
	for _, list := range taintLists {
		if own := tree.Items(spec, "template", "node", list); len(own) > 0 {
			own = slices.DeleteFunc(slices.Clone(own), func(t *structpb.Value) bool {
				return slices.ContainsFunc(taken, func(other *structpb.Value) bool { return name(other) == name(t) })
			})
			out = tree.With(out, tree.List(append(own, tree.Items(node, list)...)...), "template", "node", list)
		}
	}
	return out
}

// keep returns a pool's spec as it was, under the rules of today. Otherwise a team could
// escape them by making its request invalid.
func (r *rules) keep(spec *structpb.Struct) *structpb.Struct {
	entries := tree.Items(spec, "operations")
	allowed := slices.DeleteFunc(slices.Clone(entries), func(e *structpb.Value) bool {
		return !slices.Contains(r.Operations, tree.Text(e.GetStructValue(), "kind")) &&
			!slices.ContainsFunc(tree.Items(r.defaults, "operations"), func(own *structpb.Value) bool { return tree.Same(own, e) })
	})
	if len(allowed) < len(entries) {
		spec = tree.With(spec, tree.List(allowed...), "operations")
	}
	fitting := *r
	fitting.enforced = nil
	fitting.take(r.enforced, spec)
	return fitting.enforce(spec)
}

// take adds to the enforced values those at a path of all that are not at odds with the spec.
func (r *rules) take(all, spec *structpb.Struct, path ...string) {
	before := r.enforced
	if r.enforced = all; len(path) > 0 {
		r.enforced = tree.With(before, tree.Get(all, path...), path...)
	}
	if _, errs := check(r.enforce(spec)); len(errs) == 0 || slices.Equal(path, []string{"disruption", "paused"}) {
		return
	}
	r.enforced = before
	part := all
	if len(path) > 0 {
		part = tree.Sub(all, path...)
	}
	for _, name := range slices.Sorted(maps.Keys(part.GetFields())) {
		r.take(all, spec, append(slices.Clip(path), name)...)
	}
}

var capPath = []string{"placement", "maxHourlyCost"}

// capOf returns a spec's cap, if that is in the currency of a quota.
func (r *rules) capOf(spec *structpb.Struct) (amount int64, ok bool) {
	limit := tree.Sub(spec, capPath...)
	return r.millionths(v1beta1.Money{Amount: tree.Text(limit, "amount"), Currency: tree.Text(limit, "currency")})
}

func (r *rules) millionths(m v1beta1.Money) (amount int64, ok bool) {
	parsed, err := placement.ParseMoney(m.Amount, m.Currency)
	if r.HourlyCost == nil || err != nil || m.Currency != r.HourlyCost.Currency {
		return 0, false
	}
	return decimal.Min(parsed.Amount.Shift(6), decimal.NewFromInt(maxAmount)).IntPart(), true
}

func (r *rules) money(millionths int64) *v1beta1.Money {
	m := placement.Money{Amount: decimal.New(millionths, -6), Currency: r.HourlyCost.Currency}
	return &v1beta1.Money{Amount: m.AmountString(), Currency: m.Currency}
}

func (r *rules) enforcedLimit() (machines int64, ok bool) {
	limit := tree.Get(r.enforced, "limits", "maxReplicas")
	return int64(limit.GetNumberValue()), limit != nil
}

// surge is how many machines a pool may hold beside its grant.
func (r *rules) surge(granted int64) int64 {
	if r.Surge.Percent {
		return (granted*int64(r.Surge.Value) + 99) / 100
	}
	return int64(min(r.Surge.Value, view.MaxMachines))
}

// barred refuses each entry of classes that selects classes, and none that the tenant allows. The
// pool's limits hold in any case, so entries that it has already are not looked up.
func (r *rules) barred(cluster Cluster, entries, had []placement.Selector) (errs field.ErrorList, answered bool) {
	answered = true
	allowed := placement.Policy{Allowed: r.Classes}
	for i, s := range entries {
		if slices.ContainsFunc(slices.Concat(had, r.Classes), func(other placement.Selector) bool { return other.String() == s.String() }) {
			continue
		}
		found, ok := cluster(Query{APIVersion: unbounded.APIVersion, Kind: unbounded.KindClass, Name: s.Name, Labels: s.MatchLabels})
		selected, permitted := false, false
		for _, body := range found {
			if class := (&unbounded.Class{Meta: read(body).Meta}); s.Matches(class) {
				selected, permitted = true, permitted || allowed.AllowsClass(class)
			}
		}
		if answered = answered && ok; selected && !permitted {
			var names []string
			for _, own := range r.Classes {
				names = append(names, own.String())
			}
			errs = append(errs, field.Forbidden(specPath.Child("classes").Index(i), "the tenant allows only "+text.List(names, 5, "; ")))
		}
	}
	return errs, answered
}
