//go:build unix

package placement_test

import (
	"encoding/csv"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const archKey = "kubernetes.io/arch"

// A listed offering is one line of a real price list, in one zone and of one capacity type.
type listed struct {
	name, kind, zone, arch, category string
	spot                             bool
	// size is in millicores and MiB, and price in millionths of a dollar.
	size  [2]int64
	price int64
}

// realCatalogue reads the price list that CATALOGUE names, and sells it in three zones. Such
// lists have no spot prices, so those are made up: 25% to 70% of on demand, by a hash of type and zone.
func realCatalogue(t testing.TB) (all []listed) {
	t.Helper()
	path := os.Getenv("CATALOGUE")
	if path == "" {
		t.Skip("CATALOGUE names no price list")
	}
	file, err := os.Open(path) //nolint:gosec // Whoever runs the test names the file.
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%s has %d lines: %v", path, len(rows), err)
	}
	for line, row := range rows[1:] {
		cell := map[string]string{}
		for i, column := range rows[0] {
			cell[column] = row[i]
		}
		number := func(column string) float64 {
			n, err := strconv.ParseFloat(cell[column], 64)
			if err != nil {
				t.Fatalf("%s, line %d, column %s: %v", path, line+2, column, err)
			}
			return n
		}
		if cell["usd_per_hour"] == "" {
			continue
		}
		for _, zone := range []string{"a", "b", "c"} {
			l := listed{
				name: zone + "-" + cell["type"], kind: cell["type"], zone: zone, arch: cell["arch"], category: cell["category"],
				size: [2]int64{int64(number("allocatable_millicpu")), int64(number("allocatable_memory_mib"))}, price: int64(number("usd_per_hour")*1e6 + 0.5),
			}
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(l.name))
			cheap := l
			cheap.name, cheap.spot, cheap.price = l.name+"-spot", true, l.price*(250+rand.New(rand.NewPCG(hash.Sum64(), 0)).Int64N(451))/1000
			all = append(all, l, cheap)
		}
	}
	return all
}

func classesOf(all []listed) []*unbounded.Class {
	offerings := make([]unbounded.Offering, len(all))
	for i, l := range all {
		offerings[i] = offering(l.name, fmt.Sprintf("%d.%06d", l.price/1e6, l.price%1e6), instanceType(l.kind), label(archKey, l.arch), label("category", l.category),
			has("cpu", fmt.Sprint(l.size[0], "m"), "memory", fmt.Sprint(l.size[1], "Mi")))
		if l.spot {
			spot(&offerings[i])
		}
	}
	return one(offerings...)
}

// An order is a request for capacity, in plain numbers.
type order struct {
	// need is in the units of listed.size. Zero asks for none.
	need [2]int64
	// smallest is the fewest millicores of a machine.
	smallest int64
	arch     string
	// steady leaves out the burstable types, which are the cheapest by far.
	steady bool
	most   int
	// spot is nil for on demand, and otherwise comes with a spread over the zones.
	spot *placement.Spot
}

// orders returns 40 requests, from 50 to 10,000 CPUs. Every other one has spot and a spread.
func orders() (all []order) {
	r := rand.New(rand.NewPCG(13, 13))
	for i, cpus := range []int64{50, 64, 80, 100, 150, 200, 256, 350, 500, 640, 800, 1000, 1500, 2000, 2500, 3200, 4000, 6000, 8000, 10_000} {
		for _, spot := range []bool{false, true} {
			o := order{
				need:     [2]int64{cpus * 1000, cpus * 1024 * pick[int64](r, 0, 2, 3, 4, 4, 6, 8)},
				smallest: pick[int64](r, 0, 0, 3500, 7500), arch: pick(r, "", "amd64", "arm64"), steady: r.IntN(3) > 0, most: pick(r, 1000, 1000, int(cpus/20+8)),
			}
			if spot {
				o.spot = &placement.Spot{Percent: pick(r, 30, 50, 70, 90), OnDemandBase: r.IntN(3), Fallback: true, PercentPerType: 34 * (i % 2)}
			}
			all = append(all, o)
		}
	}
	return all
}

func (o *order) String() string {
	s := fmt.Sprintf("%d CPUs, %d GiB, at most %d machines", o.need[0]/1000, o.need[1]/1024, o.most)
	if o.spot != nil {
		s += fmt.Sprintf(", %d%% spot, %d%% a type", o.spot.Percent, o.spot.PercentPerType)
	}
	return s
}

func (o *order) admits(l *listed) bool {
	return l.size[0] >= o.smallest && (o.arch == "" || l.arch == o.arch) && (!o.steady || l.category != "t") && (!l.spot || o.spot != nil)
}

func (o *order) problem(classes []*unbounded.Class) placement.Problem {
	policy := placement.Policy{Resources: placement.Resources{"cpu": o.smallest}, Spot: o.spot, MinSavingsPercent: 10}
	if o.arch != "" {
		policy.Requirements = append(policy.Requirements, unbounded.Requirement{Key: archKey, Operator: "In", Values: []string{o.arch}})
	}
	if o.steady {
		policy.Requirements = append(policy.Requirements, unbounded.Requirement{Key: "category", Operator: "NotIn", Values: []string{"t"}})
	}
	if o.spot != nil {
		policy.Spread = relax(1)
	}
	target := placement.Resources{"cpu": o.need[0]}
	if o.need[1] > 0 {
		target["memory"] = o.need[1] << 20
	}
	return placement.Problem{Catalog: survey(policy, classes), Target: target, MaxMachines: o.most, Room: 10}
}

// BenchmarkCatalogue surveys a real price list and plans each order on it.
func BenchmarkCatalogue(b *testing.B) {
	classes := classesOf(realCatalogue(b))
	for i, o := range orders() {
		b.Run(fmt.Sprint(i), func(b *testing.B) {
			loop(b, func() {
				if c := placement.Choose(o.problem(classes)); c.Shortage != nil {
					b.Fatal(c.Shortage)
				}
			})
		})
	}
}
