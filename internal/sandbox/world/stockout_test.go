package world

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// These stories need catalogues too large for a file.

// priced returns an offering that is dearer than each of a lower rank.
func priced(rank int, instanceType, zone string, soldOut bool) cloud.Offering {
	o := cloud.Offering{InstanceType: instanceType, Zone: zone, Price: fmt.Sprintf("0.%05d", 20000+rank)}
	if soldOut {
		o.Stock = new(0)
	}
	return o
}

// fill plays a pool until it is ready, and returns its world.
func fill(t *testing.T, classes []cloud.Class, replicas int, placement string, within time.Duration) *World {
	t.Helper()
	s := parse(t, fmt.Sprintf(`classes: [{name: one, offerings: []}]
pool: {replicas: %d, classes: [{matchLabels: {tier: general}}], placement: {%s}}
cloud: {offeringTTL: 24h}
steps: [{until: {ready: %[1]d}, within: %[3]s}]`, replicas, placement, scenario.Duration(within)))
	for i := range classes {
		classes[i].Labels = map[string]string{"tier": "general"}
	}
	s.Classes = classes
	w, err := New(s, Options{Function: compose.Function{}.RunFunction})
	if err != nil {
		t.Fatal(err)
	}
	result, err := w.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !result.Passed {
		t.Fatalf("%+v %+v", result.Violations, result.Failures)
	}
	return w
}

func TestTimeToCapacityDoesNotGrowWithTheCatalogue(t *testing.T) {
	// In each case the cheaper half of the catalogue is listed and sold out.
	// offer gives the class and the offering at one place of one half.
	cases := map[string]struct {
		placement string
		offer     func(rank, place int, soldOut bool) (int, cloud.Offering)
	}{
		"Zone": {offer: func(rank, place int, soldOut bool) (int, cloud.Offering) {
			return 0, priced(rank, fmt.Sprint("t", place), fmt.Sprint("z", half(soldOut)), soldOut)
		}},
		"Type": {offer: func(rank, place int, soldOut bool) (int, cloud.Offering) {
			return 0, priced(rank, fmt.Sprint("t", half(soldOut)), fmt.Sprint("z", place), soldOut)
		}},
		"Class": {offer: func(rank, place int, soldOut bool) (int, cloud.Offering) {
			return half(soldOut), priced(rank, fmt.Sprint("t", place/3), fmt.Sprint("z", place%3), soldOut)
		}},
		"Spot": {placement: "spot: {percent: 100, fallback: true}", offer: func(rank, place int, soldOut bool) (int, cloud.Offering) {
			o := priced(rank, fmt.Sprint("t", place/3), fmt.Sprint("z", place%3), soldOut)
			o.Spot = soldOut
			return 0, o
		}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeFor := func(size int) time.Duration {
				classes := []cloud.Class{{Name: "one"}, {Name: "two"}}
				for rank := range size {
					class, o := tc.offer(rank, rank%(size/2), rank < size/2)
					classes[class].Offerings = append(classes[class].Offerings, o)
				}
				classes = slices.DeleteFunc(classes, func(c cloud.Class) bool { return len(c.Offerings) == 0 })
				return fill(t, classes, 10, tc.placement, 20*time.Minute).elapsed().D()
			}
			// A minute allows for the jitter of passes.
			if small, large := timeFor(120), timeFor(3000); large > small+time.Minute {
				t.Errorf("ten machines take %s among 120 offerings, and %s among 3,000", small, large)
			}
		})
	}
}

// half numbers the sold-out half of a catalogue 0, and the other 1.
func half(soldOut bool) int {
	if soldOut {
		return 0
	}
	return 1
}

func TestEachOfferingIsTriedOnceBeforeAnyTwice(t *testing.T) {
	t.Parallel()
	// No two share a type or a zone, and the one in stock is at neither end of the prices.
	const size, inStock = 250, 230
	class := cloud.Class{Name: "one"}
	for rank := range size {
		class.Offerings = append(class.Offerings, priced(rank, fmt.Sprint("t", rank), fmt.Sprint("z", rank), rank != inStock))
	}
	tried := map[string]bool{}
	for _, h := range fill(t, []cloud.Class{class}, 1, "", size*2*time.Minute).Ledger().Hosts {
		if !h.Debris {
			return
		}
		if tried[h.Offering] {
			t.Fatalf("%s is tried again after only %d of %d offerings", h.Offering, len(tried), size)
		}
		tried[h.Offering] = true
	}
}
