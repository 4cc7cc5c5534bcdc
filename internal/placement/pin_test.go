package placement_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/controllers"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// TestUnboundedPicksWhatWePriced runs the whole function, and hands each
// allocation in its response to the sandbox's implementation of Unbounded's rule.
func TestUnboundedPicksWhatWePriced(t *testing.T) {
	checked, contested := 0, 0
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 2))
		classes, spec := randomClasses(r), randomSpec(r)
		for name, desired := range compose.Run(newPool(t, spec, classes), now).GetDesired().GetResources() {
			a := reread[emitted](t, desired.GetResource())
			class := classes[slices.IndexFunc(classes, func(c *unbounded.Class) bool { return c.Meta.Name == a.Spec.ClassRef.Name })]
			offerings := reread[[]api.Offering](t, class.Status.Offerings)
			priced := a.Metadata.Annotations[v1beta1.AnnotationOffering]
			check := func(when string, requirements []api.Requirement) *api.Offering {
				found, err := controllers.Candidates(offerings, a.Spec.Resources, requirements, now)
				if err != nil || len(found) == 0 || found[0].Name != priced {
					t.Fatalf("seed %d, %s, %s: we priced %s, and Unbounded finds %+v (%v)\nrequirements: %+v", seed, name, when, priced, found, err, requirements)
				}
				return &found[0]
			}

			picked := check("as listed", a.Spec.Requirements)
			if got := a.Metadata.Annotations[v1beta1.AnnotationPrice]; !samePrice(got, picked.Price) {
				t.Fatalf("seed %d, %s: we recorded the price %q, and Unbounded pays %+v", seed, name, got, picked.Price)
			}
			asked := reread[[]api.Requirement](t, spec["template"].(object)["requirements"])
			check("with the user's requirements too", append(asked, a.Spec.Requirements...))

			checked++
			if unpinned, _ := controllers.Candidates(offerings, a.Spec.Resources, asked, now); unpinned[0].Name != priced {
				contested++
			}
			undercut(offerings, picked)
			check("after its siblings became free", a.Spec.Requirements)
		}
	}
	t.Logf("%d allocations, of which %d would have got another offering without their pin", checked, contested)
	if contested < 1000 {
		t.Errorf("only %d of %d allocations depend on their pin", contested, checked)
	}
}

type emitted struct {
	Metadata struct{ Annotations map[string]string }
	Spec     struct {
		ClassRef     api.Ref
		Resources    api.Resources
		Requirements []api.Requirement
	}
}

// reread passes a value through JSON, as the API server would.
func reread[T any](t *testing.T, v any) (out T) {
	t.Helper()
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func samePrice(recorded string, p *api.Price) bool {
	if p == nil {
		return recorded == ""
	}
	var amount, currency string
	_, err := fmt.Sscan(recorded, &amount, &currency)
	return err == nil && currency == p.Currency && decimal.RequireFromString(amount).Equal(decimal.RequireFromString(p.PerHour))
}

// undercut makes available, for nothing, every offering that labels can tell
// from the picked one.
func undercut(offerings []api.Offering, picked *api.Offering) {
	labels := func(o *api.Offering) map[string]string {
		all := map[string]string{api.LabelInstanceType: o.InstanceType, api.LabelCapacityType: o.CapacityType}
		maps.Copy(all, o.Labels)
		if o.Zone != "" {
			all[api.LabelZone] = o.Zone
		}
		return all
	}
	for i := range offerings {
		if o := &offerings[i]; !maps.Equal(labels(o), labels(picked)) {
			o.Price, o.Availability, o.ValidUntil = &api.Price{PerHour: "0", Currency: "USD"}, api.Available, picked.ValidUntil
		}
	}
}

func randomSpec(r *rand.Rand) object {
	template := object{
		"resources":    pick(r, object{}, object{"cpu": "4"}, object{"cpu": "6", "memory": "20Gi"}, object{"cpu": "6000200u"}, object{gpu: "1"}),
		"requirements": randomRequirements(r),
	}
	rules := object{"strategy": pick(r, "LowestPrice", "Prioritized")}
	if r.IntN(3) > 0 {
		rules["spread"] = []object{{"topologyKey": pick(r, zoneKey, "disk", unbounded.LabelInstanceType)}}
	}
	namesType := slices.ContainsFunc(template["requirements"].([]unbounded.Requirement), func(r unbounded.Requirement) bool {
		return r.Key == unbounded.LabelCapacityType
	})
	if r.IntN(2) == 0 && !namesType {
		rules["spot"] = object{"percent": 50, "fallback": true}
	}
	if r.IntN(4) == 0 {
		rules["maxHourlyCost"] = object{"amount": "3", "currency": "USD"}
	}
	spec := object{"classes": []object{{"query": "!absent"}}, "template": template, "placement": rules, "replicas": 1 + r.IntN(6)}
	if r.IntN(3) == 0 {
		delete(spec, "replicas")
		spec["capacity"] = object{"cpu": fmt.Sprint(1 + r.IntN(40))}
	}
	return spec
}
