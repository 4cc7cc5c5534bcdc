package promise_test

import (
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/tree"
)

// TestBuyingChecksCanFail is TestChecksCanFail for the choices of what to buy, and for how long.
func TestBuyingChecksCanFail(t *testing.T) {
	const (
		colocate  = `placement: {colocate: [topology.kubernetes.io/zone]}`
		whole     = `placement: {allOrNothing: {within: 10m}}`
		scarce    = `{name: one, offerings: [{zone: a, price: "0.30", stock: 4}]}`
		perType   = `placement: {spot: {percent: 100, fallback: false, maxPercentPerType: 34}}`
		spotTypes = `{name: one, offerings: [{instanceType: c5, spot: true, price: "0.10"}, {instanceType: m5, spot: true, price: "0.11"}, {instanceType: r5, spot: true, price: "0.12"}]}`
		dearSpot  = `{editInput: {prices: [{capacityType: Spot, price: {amount: "0.90", currency: USD}}]}}, `
	)
	forgetsStatus := func(req *request) {
		if xr := req.GetObserved().GetComposite(); tree.Get(xr.GetResource(), "status", "memory") != nil {
			req.Observed = &fnv1.State{Composite: &fnv1.Resource{Resource: tree.With(xr.GetResource(), structpb.NewStringValue("{"), "status", "memory")}, Resources: req.GetObserved().GetResources()}
		}
	}
	cases := map[string]struct {
		story
		faulty  crossplane.Function
		promise promise.Promise
		rule    string
	}{
		"OverlooksTheLifetime": {
			story{pool: `lifetime: 1h`, steps: `{after: 2h}`}, assuming(t, `lifetime: null`), promise.Progress, "no-expiry",
		},
		"ExpiresEarly": {
			story{pool: `lifetime: 1h`, steps: `{after: 2h}`}, assuming(t, `lifetime: 50m`), promise.NoSurpriseLoss, "expires-early",
		},
		"KeepsStartingItsLifetime": {
			story{pool: `lifetime: 1h`, steps: `{after: 20m}`}, after(10, misreading(forgetsStatus)), promise.NoOvershoot, "expires-late",
		},
		"LaunchesAwayFromHome": {
			story{pool: colocate, steps: settle + `{offerings: {zone: b, set: {price: "0.10"}}}, {scale: 4}, {settle: 1h}`}, assuming(t, `placement: null`), promise.Spread, "scattered",
		},
		"StaysInTwoZones": {
			story{pool: spread, steps: settle + `{edit: {placement: {spread: null, colocate: [topology.kubernetes.io/zone]}}}, {settle: 1h}`},
			assuming(t, `placement: {colocate: null}`), promise.Progress, "stuck",
		},
		"KeepsPartOfAGrowth": {
			story{classes: scarce, pool: whole, steps: settle + `{scale: 6}, {after: 1h}`}, assuming(t, `placement: null`), promise.Enough, "partial",
		},
		"GivesBackEarly": {
			story{classes: scarce, pool: whole, steps: settle + `{scale: 6}, {after: 1h}`}, assuming(t, `placement: {allOrNothing: {within: 5m}}`), promise.Enough, "given-back-early",
		},
		"GivesBackUnasked": {
			story{classes: scarce, steps: `{scale: 6}, {after: 1h}`}, assuming(t, whole), promise.NoOutage, "given-back",
		},
		"GivesBackWhatItHad": {
			story{classes: scarce, pool: whole, steps: `{after: 20m}, {scale: 6}, {after: 1h}`}, after(20, miswriting(func(_ *request, rsp *response) {
				for name, r := range rsp.GetDesired().GetResources() {
					if strings.HasSuffix(name, "-0") && reportsGivenBack(rsp) {
						r.Resource = tree.With(r.GetResource(), structpb.NewStringValue("GivenBack"), "metadata", "annotations", v1beta1.AnnotationLeaving)
					}
				}
			})), promise.NoOutage, "given-back",
		},
		"BuysOneType": {
			story{classes: spotTypes, pool: perType, steps: `{settle: 1h}`}, assuming(t, `placement: {spot: {maxPercentPerType: null}}`), promise.Spread, "one-type",
		},
		"StaysOnOneType": {
			story{classes: spotTypes, pool: `placement: {spot: {percent: 100, fallback: false}}`, steps: settle + `{edit: {` + perType + `}}, {settle: 1h}`},
			assuming(t, `placement: {spot: {maxPercentPerType: null}}`), promise.Progress, "stuck",
		},
		"LeavesCapacityOnSpot": {
			story{classes: withSpot, steps: `{edit: {replicas: null, capacity: {cpu: "32"}, placement: {spot: {percent: 50, fallback: false}}}}, {settle: 1h}`},
			assuming(t, `placement: {spot: {percent: 100, fallback: false}}`), promise.Progress, "stuck",
		},
		"TradesAYoungMachine": {
			story{pool: `placement: {consolidation: {minSavingsPercent: 20, minAge: 3h}}`, steps: settle + `{offerings: {zone: b, set: {price: "0.10"}}}, {after: 1h}`},
			assuming(t, `placement: {consolidation: {minAge: null}}`), promise.Enough, "young",
		},
		"ReplacesForThePlatformsPrice": {
			story{classes: withSpot, pool: `placement: {` + fallback + `}`, steps: settle + dearSpot + `{after: 1h}`},
			assuming(t, `placement: {consolidation: {minSavingsPercent: 10}}`), promise.Enough, "repriced",
		},
		"SpendsByTheProvidersPrice": {
			story{input: `prices: [{price: {amount: "0.50", currency: USD}}]`, pool: `placement: {maxHourlyCost: {amount: "1", currency: USD}}`, steps: `{settle: 1h}`},
			misreading(func(req *request) { req.Input = nil }), promise.NoOvershoot, "spend",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := tc.play(t, sound); !got.Passed {
				t.Errorf("without the fault: %+v %+v", got.Violations, got.Failures)
			}
			if got := tc.play(t, tc.faulty); !slices.ContainsFunc(got.Violations, func(v world.Violation) bool { return v.Promise == tc.promise && v.Rule == tc.rule }) {
				t.Errorf("want %q broken by rule %q, got %+v %+v", tc.promise, tc.rule, got.Violations, got.Failures)
			}
		})
	}
}

func reportsGivenBack(rsp *response) bool {
	return slices.ContainsFunc(rsp.GetConditions(), func(c *fnv1.Condition) bool { return c.GetReason() == "GrowthGivenBack" })
}
