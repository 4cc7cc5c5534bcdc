// Package crossplane is a stand-in for Crossplane's composite controller, with
// a pipeline of one step.
//
// It keeps what a function can come to grief on: the requirement loop, the
// order of writes, field ownership, garbage collection, pruning, reserved
// conditions, caches that lag, watch events that are dropped, and a process
// that stops between any two writes. It has no clock and no goroutine: its
// caller reports every write and says what time it is.
package crossplane

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
)

// A Function answers one request. It must not change the request.
type Function func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error)

// Options describe one installation of Crossplane.
type Options struct {
	// Kind of the composites to reconcile. Others are further kinds, with the same pipeline.
	Kind   string
	Others []string
	// Function is the pipeline's only step, and Input is that step's input.
	Function Function
	Input    *structpb.Struct
	// PipelineContext is the pipeline's context, as earlier steps would have left it.
	PipelineContext *structpb.Struct
	// V1 behaves as Crossplane 1.20: it lists no capabilities, answers only
	// extra_resources, and neither remembers nor watches what was required.
	// Otherwise it behaves as 2.4.
	V1 bool
	// Pruned is the path of a status field that the XRD does not declare.
	Pruned []string
	// Latency is the time from a watch event to the pass that it causes.
	// Default: 1s.
	Latency time.Duration
	// MaxIdle, when set, doubles the wait after each pass that wrote nothing,
	// up to this long, as an overloaded Crossplane might. It makes idle hours
	// cheap.
	MaxIdle time.Duration
	// Rand decides jitter and the order of writes.
	Rand *rand.Rand
}

// Faults are what is wrong with Crossplane, apart from lag.
type Faults struct {
	// DropEvents leaves only the TTL to bring a pass.
	DropEvents bool
	// FunctionDown fails every call.
	FunctionDown bool
	// Unanswered holds the kinds for which requirements get no answer.
	Unanswered map[string]bool
	// Stops are served in order, each by the next pass that has enough to write.
	Stops []Stop
}

// A Stop ends the process in the middle of a pass.
type Stop struct {
	// AfterWrites is how many of the pass's writes get through.
	AfterWrites int
	// Down is how long the restart takes.
	Down time.Duration
}

// Crossplane reconciles composites.
type Crossplane struct {
	Options
	Faults

	server     Server
	now        time.Time
	downUntil  time.Time
	latest     map[Key]*Object
	caches     map[string]*cache
	applied    map[Key]*structpb.Struct // what our field manager owns
	noOps      map[Key]noOp
	composites []*composite // sorted by name
}

// A composite is what the controller holds in memory about one composite.
type composite struct {
	key      Key
	due      time.Time
	backoff  time.Duration
	idle     time.Duration
	composed map[Key]bool
	required map[string]*fnv1.ResourceSelector
}

const (
	pollInterval = time.Minute
	minBackoff   = time.Second
	maxBackoff   = 30 * time.Second
)

// New returns a Crossplane that has seen no object yet.
func New(server Server, o Options) *Crossplane {
	if o.Latency <= 0 {
		o.Latency = time.Second
	}
	return &Crossplane{
		Options: o, server: server,
		latest: map[Key]*Object{}, caches: map[string]*cache{}, applied: map[Key]*structpb.Struct{}, noOps: map[Key]noOp{},
	}
}

// Observe records a write, by anyone. A nil object is a deletion.
func (c *Crossplane) Observe(now time.Time, key Key, o *Object) {
	delete(c.noOps, key)
	if o == nil {
		delete(c.latest, key)
		delete(c.applied, key)
	} else {
		c.latest[key] = o
	}
	informer := c.cache(key.Kind)
	informer.pending = append(informer.pending, change{at: now, key: key, object: o})
}

// Get returns the latest version of an object, or nil.
func (c *Crossplane) Get(key Key) *Object { return c.latest[key] }

// List returns the latest version of every object of a kind, by name.
func (c *Crossplane) List(kind string) []*Object {
	var out []*Object
	for key, o := range c.latest {
		if key.Kind == kind {
			out = append(out, o)
		}
	}
	slices.SortFunc(out, func(a, b *Object) int { return a.Compare(b.Key) })
	return out
}

// SetLag sets how far one kind's cache is behind, up to MaxLag.
func (c *Crossplane) SetLag(kind string, lag time.Duration) { c.cache(kind).lag = min(lag, MaxLag) }

// Wake brings a pass for every composite, as an edit of the Composition does.
func (c *Crossplane) Wake(now time.Time) {
	for _, xr := range c.composites {
		xr.wake(now.Add(c.Latency))
	}
}

// Next returns when Step next has work, or the zero time. It may be past.
func (c *Crossplane) Next() time.Time {
	var next time.Time
	consider := func(t time.Time) {
		if !t.IsZero() && (next.IsZero() || t.Before(next)) {
			next = t
		}
	}
	for _, informer := range c.caches {
		consider(informer.due())
	}
	for _, xr := range c.composites {
		consider(xr.due)
	}
	if !next.IsZero() && next.Before(c.downUntil) {
		return c.downUntil
	}
	return next
}

// Step brings the caches up to now and runs one pass that is due. It returns
// nil when none is.
func (c *Crossplane) Step(ctx context.Context, now time.Time) *Pass {
	c.now = now
	if now.Before(c.downUntil) {
		return nil
	}
	c.catchUp(now)
	for _, xr := range c.composites {
		if xr.due.After(now) {
			continue
		}
		p := c.reconcile(ctx, xr)
		c.requeue(xr, p)
		return p
	}
	return nil
}

// catchUp moves the clock, and brings each cache as far as its lag allows.
func (c *Crossplane) catchUp(now time.Time) {
	c.now = now
	for _, informer := range c.caches {
		informer.deliver(now.Add(-informer.lag), c.notify)
	}
}

func (c *Crossplane) cache(kind string) *cache {
	informer := c.caches[kind]
	if informer == nil {
		informer = &cache{objects: map[Key]*Object{}}
		c.caches[kind] = informer
	}
	return informer
}

// notify turns a change of a cache into watch events.
func (c *Crossplane) notify(old, current *Object) {
	o := current
	if o == nil {
		o = old
	}
	if o == nil {
		return
	}
	if o.Kind == c.Kind || slices.Contains(c.Others, o.Kind) {
		c.track(o.Key, current)
	}
	if c.DropEvents {
		return
	}
	for _, xr := range c.composites {
		if xr.key == o.Key || xr.composed[o.Key] || xr.requires(old) || xr.requires(current) {
			xr.wake(c.now.Add(c.Latency))
		}
	}
}

// track starts or ends the reconciling of a composite. Deleting one calls no
// function.
func (c *Crossplane) track(key Key, o *Object) {
	i, known := slices.BinarySearchFunc(c.composites, key, func(xr *composite, k Key) int { return xr.key.Compare(k) })
	switch gone := o == nil || o.Deleting(); {
	case gone && known:
		c.composites = slices.Delete(c.composites, i, i+1)
	case !gone && !known:
		c.composites = slices.Insert(c.composites, i, &composite{key: key, due: c.now.Add(c.Latency)})
	}
}

func (xr *composite) requires(o *Object) bool {
	for sel := range maps.Values(xr.required) {
		if selects(sel, o) {
			return true
		}
	}
	return false
}

func (xr *composite) wake(at time.Time) {
	xr.idle = 0
	if at.Before(xr.due) {
		xr.due = at
	}
}

func (c *Crossplane) requeue(xr *composite, p *Pass) {
	if errors.Is(p.Err, ErrStopped) {
		c.restart()
		return
	}
	wait := p.Response.GetMeta().GetTtl().AsDuration()
	if wait <= 0 {
		wait = pollInterval
	}
	wait += time.Duration((c.Rand.Float64() - 0.5) * 0.2 * float64(wait))
	if p.Err == nil {
		xr.backoff = 0
	} else {
		xr.backoff = min(max(2*xr.backoff, minBackoff), maxBackoff)
		wait = xr.backoff
	}
	if c.MaxIdle > 0 && len(p.Writes) == 0 {
		xr.idle = min(max(2*xr.idle, wait), c.MaxIdle)
		wait = max(wait, xr.idle)
	} else {
		xr.idle = 0
	}
	xr.due = c.now.Add(max(wait.Round(time.Second), c.Latency))
}

// restart forgets all that the process held. Its caches list afresh.
func (c *Crossplane) restart() {
	c.downUntil = c.now.Add(max(c.Stops[0].Down, c.Latency))
	c.Stops = c.Stops[1:]
	for _, informer := range c.caches {
		informer.deliver(c.now, c.notify)
	}
	for _, xr := range c.composites {
		*xr = composite{key: xr.key, due: c.downUntil}
	}
}
