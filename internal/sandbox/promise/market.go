package promise

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

const unlimited = math.MaxInt32

// A good is a candidate, with what the cloud would make of a launch.
type good struct {
	candidate
	key      offeringKey
	price    decimal.Decimal
	currency string
	// stock and quota are how many more hosts the offering and its class can run.
	stock, quota int
	// refused is set when each launch fails, and barren when each gives a host that
	// is not ready in time, which takes far longer to find out.
	refused, barren bool
	// life is how long its hosts last, if they are all evicted.
	life time.Duration
}

type offeringKey struct{ class, name string }

// dry reports whether a launch would give no working machine now.
func (g *good) dry() bool { return g.refused || g.barren || g.stock <= 0 || g.quota <= 0 }

// market returns the pool's candidates, the cheapest first.
func (o *oracle) market() []*good {
	if o.goods != nil {
		return o.goods
	}
	running := map[offeringKey]int{}
	for _, h := range o.truth.Ledger.Live() {
		if !h.Debris && h.Evicted.IsZero() {
			running[offeringKey{h.Class, h.Offering}]++
			running[offeringKey{class: h.Class}]++
		}
	}
	classes, offerings := map[string]*cloud.Class{}, map[offeringKey]*cloud.Offering{}
	for _, class := range o.truth.Classes() {
		classes[class.Name] = &class
		for i := range class.Offerings {
			offerings[offeringKey{class.Name, class.Offerings[i].Name}] = &class.Offerings[i]
		}
	}

	o.goods = []*good{}
	for _, c := range o.candidates() {
		if zones := o.history.scaling.only; len(zones) > 0 && o.followsPods() && !slices.Contains(zones, c.domain(api.LabelZone)) {
			continue
		}
		g := &good{candidate: c, key: offeringKey{c.class.Name, c.Name}, refused: true}
		g.price, g.currency = listPrice(&c.Offering)
		if class, sold := classes[g.key.class], offerings[g.key]; sold != nil {
			g.stock, g.quota = or(sold.Stock, unlimited)-running[g.key], or(class.Quota, unlimited)-running[offeringKey{class: class.Name}]
			fate := cmp.Or(sold.Fail, class.Fail)
			g.refused = sold.Unavailable || class.State != "" || o.truth.Ledger.Outages[sold.Zone] || slices.Contains(api.FailureReasons(), fate)
			g.life = sold.EvictAfter.Duration
			g.barren = !g.refused && (holdsAtLaunch(fate) || o.spoils(class.Defect) || o.timeToReady(class.Latency) >= o.readyTimeout())
		}
		o.goods = append(o.goods, g)
	}
	slices.SortFunc(o.goods, func(a, b *good) int {
		return cmp.Or(a.price.Cmp(b.price), cmp.Compare(a.key.class, b.key.class), cmp.Compare(a.key.name, b.key.name))
	})
	return o.goods
}

func holdsAtLaunch(fate string) bool {
	return slices.Contains([]string{api.OwnershipUnknown, api.BeginOutcomeUnknown, api.SnapshotMissing, api.MachineMissing, api.AllocateOperationMissing}, fate)
}

// spoils reports whether a defect keeps a machine of this request from being ready.
func (r *request) spoils(d cloud.Defect) bool {
	switch d {
	case cloud.NoGPU:
		return r.wantsDevices()
	case cloud.KeepsStartupTaints:
		return len(r.node.StartupTaints) > 0
	default:
		return d != ""
	}
}

// device reports whether a resource is an extended one, such as a GPU.
func device(name string) bool { return strings.Contains(name, "/") }

func (r *request) wantsDevices() bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(r.size)), maps.Keys(r.resources)), device)
}

func (r *request) timeToReady(l cloud.Latency) time.Duration {
	return l.Launch.Duration + l.Join.Duration + l.Startup.Duration + duration(r.disruption.MinReady, 0)
}

func (r *request) readyTimeout() time.Duration {
	return duration(r.repair.ReadyTimeout, 20*time.Minute)
}
