package infra

import (
	"strconv"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// BenchmarkDay launches twenty machines, keeps them for a day and releases them.
func BenchmarkDay(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		w := newWorld(b, class())
		for n := range 20 {
			w.allocate("m" + strconv.Itoa(n))
		}
		w.pass(24 * time.Hour)
		for _, o := range w.List(api.KindAllocation) {
			w.release(o.Meta().Name)
		}
		w.pass(time.Hour)
		if len(w.Ledger().Hosts) != 20 || len(w.Ledger().Live()) != 0 {
			b.Fatal("the hosts did not come and go")
		}
	}
}
