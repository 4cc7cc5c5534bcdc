package placement_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomClasses draws from few values, so that offerings are hard to tell apart:
// some have equal labels, and the labels of others include a sibling's.
func randomClasses(r *rand.Rand) []*unbounded.Class {
	classes := make([]*unbounded.Class, 1+r.IntN(3))
	for c := range classes {
		offerings := make([]unbounded.Offering, 1+r.IntN(10))
		for i := range offerings {
			offerings[i] = randomOffering(r, fmt.Sprint("o", r.IntN(100), "-", c, "-", i))
		}
		classes[c] = class(fmt.Sprint("class-", c), offerings...)
	}
	return classes
}

func randomOffering(r *rand.Rand, name string) unbounded.Offering {
	o := offering(name, pick(r, "", "0", "0.1", "0.10", "0.25", "0.4", "0.55", "2", "10", "0.2 EUR", "30 JPY"),
		instanceType(pick(r, "small", "large")), has("cpu", pick(r, "4", "8", "8", "6000500u"), "memory", pick(r, "16Gi", "32Gi")))
	o.Zone = pick(r, "a", "a", "b", "")
	for _, e := range []struct {
		oneIn int
		edit  edit
	}{
		{3, spot}, {10, soldOut}, {15, expired}, {3, reserved("cpu", pick(r, "200m", "2", "9"))}, {5, has(gpu, "1")},
		{3, label("disk", pick(r, "ssd", "hdd", ""))}, {4, label("generation", pick(r, "4", "5", "new"))},
		{15, label(zoneKey, "b")},
		{30, func(o *unbounded.Offering) {
			o.Price = &unbounded.Price{PerHour: pick(r, "free", "1e-3", "-1"), Currency: "USD"}
		}},
	} {
		if r.IntN(e.oneIn) == 0 {
			e.edit(&o)
		}
	}
	return o
}

func randomRequirements(r *rand.Rand) []unbounded.Requirement {
	var out []unbounded.Requirement
	for range r.IntN(3) {
		out = append(out, pick(r,
			unbounded.Requirement{Key: "disk", Operator: "In", Values: []string{"ssd", "hdd"}},
			unbounded.Requirement{Key: "disk", Operator: "NotIn", Values: []string{"hdd"}},
			unbounded.Requirement{Key: "disk", Operator: "DoesNotExist"},
			unbounded.Requirement{Key: zoneKey, Operator: "Exists"},
			unbounded.Requirement{Key: "generation", Operator: "Gt", Values: []string{"4"}},
			unbounded.Requirement{Key: "generation", Operator: "Lt", Values: []string{"5"}},
			unbounded.Requirement{Key: unbounded.LabelCapacityType, Operator: "In", Values: []string{unbounded.Spot}},
		))
	}
	return out
}

// randomSituation is a new pool with any mix of settings.
func randomSituation(r *rand.Rand) situation {
	s := situation{classes: randomClasses(r), target: pick(r, replicas(1+r.IntN(12)), cores(1+r.IntN(60)))}
	s.policy = placement.Policy{
		Resources:    pick(r, nil, cores(4), cores(6)),
		Requirements: randomRequirements(r),
		Prioritized:  r.IntN(3) == 0,
		Spread:       pick(r, nil, relax(1), relax(2), wait(1)),
		Spot:         pick(r, nil, share(50, 1, true), share(70, 0, false)),
		Caps:         pick(r, nil, nil, capOf("3")),
	}
	for _, c := range s.classes {
		s.policy.Classes = append(s.policy.Classes, placement.Selector{Name: c.Meta.Name})
	}
	return s
}

// largeCatalogue has 2,000 offerings: 250 instance types in four zones of two
// regions, on demand and as spot.
func largeCatalogue() []*unbounded.Class {
	r := rand.New(rand.NewPCG(1, 3))
	classes := make([]*unbounded.Class, 50)
	for family := range classes {
		perCPU, rate := 2<<(family%3), 85+r.IntN(30)
		var offerings []unbounded.Offering
		for _, cpu := range []int{4, 8, 16, 32, 48} {
			shape := fmt.Sprintf("f%d.%dcpu", family, cpu)
			for i := range 8 {
				zone, isSpot := fmt.Sprint("zone", i/2), i%2 == 1
				price := cpu * (30 + 4*perCPU) * rate * (100 + 6*(i/4)) / 10000
				if isSpot {
					price = price * (25 + r.IntN(45)) / 100
				}
				o := offering(fmt.Sprint(zone, "-", shape, "-", i%2), thousandths(price), instanceType(shape), cpus(cpu),
					has("memory", fmt.Sprint(cpu*perCPU*970, "Mi"), "pods", "110"), reserved("cpu", "200m", "memory", "1Gi"),
					label("kubernetes.io/arch", "amd64"), label("kubernetes.io/os", "linux"), label(regionKey, fmt.Sprint("region", i/4)))
				if isSpot {
					spot(&o)
				}
				offerings = append(offerings, o)
			}
		}
		classes[family] = class(fmt.Sprint("family-", family), offerings...)
	}
	return classes
}

const regionKey = "topology.kubernetes.io/region"
