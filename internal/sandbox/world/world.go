// Package world plays a scenario: the real function, amid stand-ins for
// Crossplane, Unbounded, a cloud and kubelets, on a virtual clock. It checks the
// function's promises after every step.
//
// A World serves one goroutine. Equal scenarios give equal histories.
package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/tree"
)

// Options say how a scenario is played.
type Options struct {
	// Function is the function under test. Required.
	Function crossplane.Function
	// RepeatEvery is how often a pass is sent twice, to check that the response is
	// the same. Default: one in 16.
	RepeatEvery int
	// ChecksOnly keeps no timeline and takes no measures, for speed.
	ChecksOnly bool
	// History is how many events the COSI store keeps for its watchers. Zero is
	// the store's default.
	History int
	// OnEntry, if set, gets each entry of the timeline, which is then not kept.
	OnEntry func(Entry)
	// OnPass, if set, gets each pass.
	OnPass func(*crossplane.Pass)
}

// A World is a scenario in play.
type World struct {
	Options
	scenario   *scenario.Scenario
	start, now time.Time
	// Each has its own stream, so that a change to one leaves the others alone.
	noiseRand, repeatRand *rand.Rand

	store      *cluster.Store
	feed       *cluster.Feed
	infra      *infra.Infra
	crossplane *crossplane.Crossplane
	checker    *promise.Checker
	catalog    *scenario.Catalog

	// pool is nil while there is none.
	pool *crossplane.Object
	// team is nil unless the scenario has a tenant.
	team    *team
	version int
	fleet   *fleet.Fleet
	// stale is set when fleet is behind the cluster.
	stale bool
	// changed is when the pool or one of its objects last changed.
	changed, lastPass time.Time
	// ttl is that of the last response.
	ttl time.Duration
	// refusal is set while the function's answer is a Fatal result, and edited is
	// where the request was last written.
	refusal *crossplane.FatalError
	edited  manifest.Position

	script  script
	timers  []timer
	faults  []infra.Disturbance
	noise   *scenario.PriceNoise
	drainer drainer

	workloads workloads

	result   Result
	measures measures
}

// A timer is something that a step left to do later.
type timer struct {
	at time.Time
	do func() error
}

// New sets a valid scenario up, and leaves it at its start.
func New(s *scenario.Scenario, o Options) (*World, error) {
	o.RepeatEvery = cmp.Or(o.RepeatEvery, 16)
	seed, start := uint64(s.Seed), s.Start
	if start.IsZero() {
		start = scenario.DefaultStart
	}
	start = start.UTC().Truncate(time.Second)
	w := &World{
		Options: o, scenario: s, start: start, now: start,
		noiseRand: rand.New(rand.NewPCG(seed, 2)), repeatRand: rand.New(rand.NewPCG(seed, 3)),
		checker: promise.NewChecker(), catalog: scenario.NewCatalog(s.Classes), fleet: &fleet.Fleet{},
		script: script{last: start}, edited: s.Position,
		result: Result{Name: s.Name, Description: s.Description, Seed: s.Seed, Start: start},
	}
	w.store = cluster.NewStore(state.New(state.Options{Now: w.Now, History: o.History}), w.Now, seed)
	w.feed = w.store.Watch()
	w.infra = infra.New(w.store, start, infra.Options{Latency: s.Cloud.Latency, OfferingTTL: s.Cloud.OfferingTTL.D()})

	options := crossplane.Options{
		Kind: PoolKind, Others: []string{kindTenant, kindRequest}, Function: o.Function, V1: s.Crossplane.Version == scenario.V1,
		Latency: s.Crossplane.Latency.D(), MaxIdle: s.Crossplane.MaxIdle.D(), Rand: rand.New(rand.NewPCG(seed, 4)),
	}
	if s.Crossplane.Prunes != "" {
		options.Pruned = strings.Split(s.Crossplane.Prunes, ".")
	}
	w.crossplane = crossplane.New(server{w}, options)
	if s.Input != nil {
		w.editInput(s.Input)
	}

	err := w.setClasses(s.Classes)
	if s.Pool != nil {
		err = errors.Join(err, w.createPool(NewPool(scenario.PoolName, tree.Patch(nil, s.Pool))))
	}
	if s.Tenant != nil {
		w.startTeam()
	}
	if err = errors.Join(err, w.react()); err != nil {
		return nil, fmt.Errorf("cannot set up scenario %q: %w", s.Name, err)
	}
	w.mark()
	return w, nil
}

func (w *World) editInput(patch *structpb.Struct) {
	input := w.crossplane.Input
	if input == nil {
		input = tree.Texts("apiVersion", v1beta1.Group+"/v1beta1", "kind", "Input").GetStructValue()
	}
	w.crossplane.Input = tree.Patch(input, patch)
	w.crossplane.Wake(w.now)
}

// Now returns the virtual time.
func (w *World) Now() time.Time { return w.now }

// Cluster holds every object but the pool.
func (w *World) Cluster() cluster.Cluster { return w.store }

// Ledger is the cloud's own account of hosts and money.
func (w *World) Ledger() *cloud.Ledger { return w.infra.Ledger() }

// Pool returns the composite, or nil.
func (w *World) Pool() *structpb.Struct {
	if w.pool == nil {
		return nil
	}
	return w.pool.Body
}

// Play runs a scenario to its end.
func Play(ctx context.Context, s *scenario.Scenario, o Options) (*Result, error) {
	w, err := New(s, o)
	if err != nil {
		return nil, err
	}
	return w.Run(ctx)
}

// Run plays the steps to their end, or until a promise is broken. The error is
// not for what the Result reports, but for a world that cannot go on.
func (w *World) Run(ctx context.Context) (*Result, error) {
	for {
		if err := w.step(ctx); err != nil {
			return nil, err
		}
		if w.refusal != nil && !w.scenario.Crossplane.OwnXRD {
			return nil, w.edited.Errorf("%w (if that is the story, set crossplane.ownXRD)", w.refusal)
		}
		if w.script.done || len(w.result.Violations) > 0 {
			return w.finish(), nil
		}
		if w.now = w.next(); w.now.Sub(w.start) > 2*scenario.MaxDuration {
			return nil, fmt.Errorf("scenario %q lasts more than two years", w.scenario.Name)
		}
	}
}

// Advance moves the clock to a time, and does all that is due until then. It
// goes on past the last step and past broken promises.
func (w *World) Advance(ctx context.Context, until time.Time) error {
	for {
		if err := w.step(ctx); err != nil {
			return err
		}
		next := w.next()
		if next.After(until) {
			if until.After(w.now) {
				w.now = until
			}
			return nil
		}
		w.now = next
	}
}

// next returns when something is next due, which is never before now.
func (w *World) next() time.Time {
	next := w.now.Add(24 * time.Hour)
	consider := func(t time.Time) {
		if !t.IsZero() && t.Before(next) {
			next = t
		}
	}
	consider(w.infra.Next())
	consider(w.crossplane.Next())
	consider(w.script.wake)
	for _, t := range w.timers {
		consider(t.at)
	}
	if next.Before(w.now) {
		return w.now
	}
	return next
}

// step does what is due at this moment.
func (w *World) step(ctx context.Context) error {
	if err := w.react(); err != nil {
		return err
	}
	for {
		i := slices.IndexFunc(w.timers, func(t timer) bool { return !t.at.After(w.now) })
		if i < 0 {
			break
		}
		due := w.timers[i]
		w.timers = slices.Delete(w.timers, i, i+1)
		if err := errors.Join(due.do(), w.react()); err != nil {
			return err
		}
	}
	if err := w.reconcile(ctx); err != nil {
		return err
	}
	return w.play()
}

func (w *World) later(d time.Duration, do func() error) {
	w.timers = append(w.timers, timer{at: w.now.Add(d), do: do})
}

// react lets Unbounded, the cloud and the kubelets answer what has happened.
func (w *World) react() error {
	if err := w.infra.Step(w.now); err != nil {
		return fmt.Errorf("the sandbox failed: %w", err)
	}
	if w.forward() {
		for _, c := range w.checkers() {
			c.Stirred()
		}
	}
	w.survey()
	return nil
}

// survey brings the fleet up to date, and checks and measures it.
func (w *World) survey() {
	if !w.stale && !w.fleet.Outdated(w.now) {
		return
	}
	before := w.fleet
	w.fleet, w.stale = before.Next(w.store, w.Ledger(), w.now), false
	for _, c := range w.checkers() {
		c.Observe(w.now, before, w.fleet, w.Ledger())
	}
	w.answerDrains()
	if !w.ChecksOnly {
		w.narrateMachines(before)
		w.measure(before)
	}
	w.collectViolations()
}

// reconcile runs Crossplane's pass, if one is due.
func (w *World) reconcile(ctx context.Context) error {
	before, pool := w.fleet, w.pool
	p := w.crossplane.Step(ctx, w.now)
	if err := ctx.Err(); err != nil || p == nil {
		return err
	}
	if broken := new(crossplane.CallError); errors.As(p.Err, &broken) {
		return broken
	}
	// A pass that was cut off may have had more to say.
	if w.lastPass = w.now; p.Changed() || errors.Is(p.Err, crossplane.ErrStopped) {
		w.changed = w.now
	}
	w.refusal, _ = errors.AsType[*crossplane.FatalError](p.Err)
	unnamed, ok := errors.AsType[*crossplane.UnnamedError](p.Err)
	w.result.Summary.Wedged = ok && unnamed.Key.Kind == api.KindNode.String()
	w.result.Summary.Passes++
	if w.OnPass != nil {
		w.OnPass(p)
	}
	if !w.ChecksOnly {
		w.narratePass(p, pool)
	}
	w.survey()
	if w.team != nil {
		w.checkTeam(p, before)
	} else {
		w.checker.Pass(p, before, w.truth())
	}
	if w.repeatRand.IntN(w.RepeatEvery) == 0 {
		w.checker.Repeat(ctx, p, w.Function, w.repeatRand)
	}
	w.collectViolations()
	return w.react()
}
