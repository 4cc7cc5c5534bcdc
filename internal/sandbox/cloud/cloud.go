// Package cloud is a simulated cloud: a provider that sells hosts, and the
// hosts themselves, whose agents register Nodes and run operations. Its ledger
// is the truth about what exists and what it costs.
package cloud

import (
	"cmp"
	"maps"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// Options describe a cloud.
type Options struct {
	// Latency is that of classes which give none of their own.
	Latency Latency
	// OfferingTTL is how long a listed offering is valid. Default: 15m.
	OfferingTTL time.Duration
	// Ledger, if set, is that of an earlier run to carry on from.
	Ledger *Ledger
	// Changed, if set, is told of each host whose entry may have changed.
	Changed func(*Host)
}

// A Cloud serves one goroutine, that of its loop.
type Cloud struct {
	loop    *loop.Loop
	options Options
	ledger  *Ledger
	classes map[string]*Class
	// offerings holds each class's, by name.
	offerings map[string]map[string]*Offering
	hosts     *loop.Queue
	// operations holds the names of each host's unfinished agent operations.
	operations map[string][]string
}

// New adds a cloud to a loop that has not run yet.
func New(l *loop.Loop, o Options) *Cloud {
	o.Latency, o.OfferingTTL = o.Latency.Or(defaultLatency), cmp.Or(o.OfferingTTL, 15*time.Minute)
	c := &Cloud{
		loop: l, options: o, ledger: cmp.Or(o.Ledger, &Ledger{}),
		classes: map[string]*Class{}, offerings: map[string]map[string]*Offering{}, operations: map[string][]string{},
	}
	c.hosts = l.Queue("host", c.reconcile)
	c.watchNodes()
	c.watchOperations()
	for _, h := range c.ledger.Live() {
		c.hosts.Add(h.Name)
	}
	return c
}

// Ledger returns the cloud's own ledger, which callers must not change.
func (c *Cloud) Ledger() *Ledger { return c.ledger }

// Offer says how the cloud behaves for a class from now on. Hosts that exist
// keep their price, defect and fate.
func (c *Cloud) Offer(class Class) {
	class = class.WithDefaults()
	class.Latency = class.Latency.Or(c.options.Latency)
	byName := make(map[string]*Offering, len(class.Offerings))
	for i := range class.Offerings {
		byName[class.Offerings[i].Name] = &class.Offerings[i]
	}
	c.classes[class.Name], c.offerings[class.Name] = &class, byName
}

// Latency returns how long things take on a host, or by default for nil.
func (c *Cloud) Latency(h *Host) Latency {
	if h != nil && c.classes[h.Class] != nil {
		return c.classes[h.Class].Latency
	}
	return c.options.Latency
}

// Fate returns the launch fault that is set for an offering of a class, or "".
func (c *Cloud) Fate(class, offering string) string {
	if o := c.offering(class, offering); o != nil {
		return cmp.Or(o.Fail, c.classes[class].Fail)
	}
	return ""
}

func (c *Cloud) offering(class, name string) *Offering { return c.offerings[class][name] }

// touch is called after every change to a host.
func (c *Cloud) touch(h *Host) {
	answers := h.Ended.IsZero() && h.Evicted.IsZero() && !h.Has(Hung) && !h.Has(Dead) && !h.Has(Namesake) && !c.ledger.Outages[h.Zone]
	if answers {
		h.SilentSince = loop.Never
	} else if h.SilentSince.IsZero() {
		h.SilentSince = c.loop.Now()
	}
	c.hosts.Add(h.Name)
	c.changed(h)
}

func (c *Cloud) changed(h *Host) {
	if c.options.Changed != nil {
		c.options.Changed(h)
	}
}

// reconcile does whatever is due on a host.
func (c *Cloud) reconcile(name string) (time.Time, error) {
	h := c.ledger.Host(name)
	c.settle(h)
	release := loop.Never
	if h.Ended.IsZero() {
		release = h.ReleaseAt
	}
	if h.Debris {
		return release, nil
	}
	eviction := c.evict(h)
	agent, err := c.runOperations(h)
	if err != nil {
		return loop.Never, err
	}
	node, err := c.syncNode(h)
	return loop.Earliest(release, eviction, agent, node), err
}

// evict takes back a host whose time is up, or returns when that will be.
func (c *Cloud) evict(h *Host) time.Time {
	switch {
	case h.EvictAt.IsZero() || !h.running():
		return loop.Never
	case h.EvictAt.After(c.loop.Now()):
		return h.EvictAt
	}
	c.SetFault(h, Evicted, "", true)
	return loop.Never
}

// settle ends a host whose release has taken its time.
func (c *Cloud) settle(h *Host) {
	if h.Ended.IsZero() && !h.ReleaseAt.IsZero() && !h.ReleaseAt.After(c.loop.Now()) {
		c.ledger.end(h, c.loop.Now())
		c.touch(h)
	}
}

// reboot takes a host's kubelet down for as long as a reboot takes, and returns
// when that ends.
func (c *Cloud) reboot(h *Host, kind api.OperationKind) time.Time {
	now, latency := c.loop.Now(), c.Latency(h)
	up := now.Add(latency.Reboot.Duration)
	if kind != api.AgentUpgrade {
		h.DownAt, h.UpAt, h.ReadyAt = now, up, up.Add(latency.Startup.Duration)
	}
	if kind == api.HostSoftReboot || kind == api.HostHardReboot {
		h.Boots++
		delete(h.Faults, Hung)
		delete(h.Faults, LostGPUs)
		maps.DeleteFunc(h.Conditions, func(_ string, bad Condition) bool { return !bad.Stuck })
	}
	return up
}

// finishRun notes that an operation has had its time on a host.
func (c *Cloud) finishRun(h *Host, r *Run) {
	if r.Finished {
		return
	}
	r.Finished = true
	if !r.Failed && (h.Has(DiesOnReboot) || r.Kind == api.AgentReset) {
		delete(h.Faults, DiesOnReboot)
		h.set(Dead)
	}
	c.touch(h)
}
