package workload_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/function-machines/function-machines/internal/workload"
)

// BenchmarkSummarize has thirty pods for each Node, of which a tenth are pending, in two pools. A fifth of the apps
// have anti-affinity. MiB-heap is the trimmed objects, the copy that a cache's List makes, and all that one summary allocates.
func BenchmarkSummarize(b *testing.B) {
	for _, nodes := range []int{100, 300, 1000} {
		for _, load := range []struct {
			name string
			most int
		}{{"half-full", 250}, {"full", 550}} {
			b.Run(fmt.Sprintf("%s/nodes=%d", load.name, nodes), func(b *testing.B) {
				s, r := &scene{TB: b}, rand.New(rand.NewPCG(1, 2))
				s.pool("p")
				s.pool("q", "headroom: 2")
				for i := range nodes {
					s.node(fmt.Sprintf("%c-%d", "pq"[i%2], i))
				}
				for app := range nodes {
					name, cpu, fields := fmt.Sprint("app", app), fmt.Sprint(20+r.IntN(load.most), "m"), []string{}
					if app%5 == 0 {
						fields = append(fields, strings.Replace(alone, "web", name, 1))
					}
					for _, n := range r.Perm(nodes)[:27] {
						s.pods(1, name, cpu, s.Nodes[n].Name, fields...)
					}
					s.pods(3, name, cpu, "", fields...)
				}
				summarize := func() {
					listed := s.Cluster
					listed.Pods, listed.Nodes = slices.Clone(s.Pods), slices.Clone(s.Nodes)
					new(workload.Observer).Summarize(&listed, start)
				}
				for b.Loop() {
					summarize()
				}
				var before, after runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&before)
				summarize()
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(before.HeapInuse+after.TotalAlloc-before.TotalAlloc)/(1<<20), "MiB-heap")
			})
		}
	}
}
