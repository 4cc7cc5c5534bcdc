//go:build unix

package placement_test

import (
	"fmt"
	"syscall"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
	"github.com/function-machines/function-machines/internal/wire"
)

// BenchmarkNewPool gives figures in README.md. A new pool has the most to
// plan and the least to decode.
func BenchmarkNewPool(b *testing.B) {
	everything := object{
		"spread":        []object{{"topologyKey": zoneKey}, {"topologyKey": regionKey}},
		"spot":          object{"percent": 70, "onDemandBase": 10, "fallback": true},
		"maxHourlyCost": object{"amount": "2000", "currency": "USD"},
	}
	for _, tc := range []struct {
		name string
		spec object
	}{
		{"Replicas", object{"replicas": 1000}},
		{"ReplicasWithRules", object{"replicas": 1000, "placement": everything}},
		{"Capacity", object{"capacity": object{"cpu": "46000", "memory": "170Ti"}}},
		{"CapacityWithRules", object{"capacity": object{"cpu": "46000", "memory": "170Ti"}, "placement": everything}},
		{"SpreadOverEveryType", object{"replicas": 1000, "placement": object{
			"spread": []object{{"topologyKey": zoneKey}, {"topologyKey": unbounded.LabelInstanceType}}, "spot": everything["spot"],
		}}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			classes := largeCatalogue()
			tc.spec["classes"] = []object{{"query": "!absent"}}
			tc.spec["template"] = object{"resources": object{"cpu": "6", "memory": "12Gi"}}
			benchmarkDecoders(b, newPool(b, tc.spec, classes))

			in, _ := request.ReadInput(nil)
			spec, errs := in.ReadSpec(structs.Encode(object{"spec": tc.spec}).GetFields()["spec"], field.NewPath("spec"), true)
			if len(errs) > 0 {
				b.Fatal(errs)
			}
			v := &view.View{Now: now, ID: "pool-000000", Spec: spec, Classes: classes, Credentials: []*unbounded.Credential{credential("key")}}
			choice := placement.Choose(placement.Problem{Catalog: placement.Survey(&spec.Policy, classes, v.Credentials, now), Target: spec.Target})
			if choice.Shortage != nil || choice.Later < 950 || len(pool.Plan(v).Allocations) == 0 {
				b.Fatalf("the plan has %d machines, and the shortage %v", choice.Later, choice.Shortage)
			}
			b.Run("Plan", func(b *testing.B) {
				loop(b, func() { pool.Plan(v) })
				b.ReportMetric(float64(choice.Later), "machines")
			})
		})
	}
}

// BenchmarkRunningPool times the whole function, of which planning is a part, on
// a pool of 1,000 that is spread over the zones and types of 2,000 classes.
func BenchmarkRunningPool(b *testing.B) {
	p, err := fixture.Settled(fixture.Options{Function: compose.Function{}, Machines: 1000, Classes: 2000})
	if err != nil {
		b.Fatal(err)
	}
	for _, tc := range []struct {
		name string
		edit object
	}{
		{"Settled", object{"placement": object{"consolidation": object{"minSavingsPercent": 50}}}},
		{"Halved", object{"replicas": 500}},
	} {
		p.Edit(tc.edit)
		if err := p.Pass(); err != nil {
			b.Fatal(err)
		}
		b.Run(tc.name, func(b *testing.B) {
			benchmarkDecoders(b, p.Last.Request)
			b.Run("Function", func(b *testing.B) {
				loop(b, func() { compose.Run(p.Last.Request, now) })
			})
		})
	}
}

// BenchmarkOneLargeClass surveys offerings that differ only in a label of their
// own. The time for each offering should not grow with their number.
func BenchmarkOneLargeClass(b *testing.B) {
	for _, n := range []int{500, 2000, 8000} {
		offerings := make([]unbounded.Offering, n)
		for i := range offerings {
			offerings[i] = offering(fmt.Sprint("a-", i), "0.40", instanceType("metal"), label("rack", fmt.Sprint(i)))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			loop(b, func() {
				if got := len(survey(placement.Policy{}, one(offerings...)).Candidates); got != n {
					b.Fatalf("%d candidates, want %d", got, n)
				}
			})
		})
	}
}

// benchmarkDecoders times protobuf's decoder, and the server's, which skips what
// the function never reads.
func benchmarkDecoders(b *testing.B, req *fnv1.RunFunctionRequest) {
	data, err := proto.Marshal(req)
	if err != nil {
		b.Fatal(err)
	}
	run := func(name string, decode func(*fnv1.RunFunctionRequest) error) {
		b.Run(name, func(b *testing.B) {
			loop(b, func() {
				if err := decode(&fnv1.RunFunctionRequest{}); err != nil {
					b.Fatal(err)
				}
			})
		})
	}
	run("StandardDecoder", func(into *fnv1.RunFunctionRequest) error { return proto.Unmarshal(data, into) })
	run("ServerDecoder", func(into *fnv1.RunFunctionRequest) error {
		return wire.Codec{}.Unmarshal(mem.BufferSlice{mem.SliceBuffer(data)}, into)
	})
}

// loop also reports processor time, which a busy machine distorts far less than
// the clock.
func loop(b *testing.B, step func()) {
	used := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	start := used()
	for b.Loop() {
		step()
	}
	b.ReportMetric(float64(used()-start)/1e6/float64(b.N), "cpu-ms/op")
}
