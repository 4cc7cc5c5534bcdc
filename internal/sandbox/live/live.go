// Package live runs a world against the wall clock, and lets COSI clients read
// and change it meanwhile.
package live

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/state"
)

const (
	tick = 100 * time.Millisecond

	// history lets a watcher sit out a burst, such as the launch of a large pool.
	history = 10_000
)

// A Sandbox is a world that is safe for concurrent use. It is a remote.Store.
type Sandbox struct {
	store *state.Store

	// mu guards the world. Reads go straight to the store, which has its own lock.
	mu    sync.Mutex
	world *world.World
	// tornDown holds what a client has torn down and not yet destroyed.
	tornDown map[state.Key]bool
}

// New sets a scenario up, and publishes its kinds in the meta namespace.
func New(s *scenario.Scenario, o world.Options) (*Sandbox, error) {
	o.History = history
	w, err := world.New(s, o)
	if err != nil {
		return nil, err
	}
	if err := w.Define(); err != nil {
		return nil, fmt.Errorf("cannot publish the sandbox's kinds: %w", err)
	}
	return &Sandbox{store: w.State(), world: w, tornDown: map[state.Key]bool{}}, nil
}

// Starter returns a world with no pool, and classes that suit the example's.
// The shapes and prices are illustrative.
func Starter(start time.Time) *scenario.Scenario {
	general := map[string]string{"tier": "general"}
	return &scenario.Scenario{Name: "sandbox", Start: start, Classes: []cloud.Class{
		{Name: "general", Labels: general, Offerings: []cloud.Offering{
			{Zone: "a", CPU: 8, Price: "0.38"}, {Zone: "b", CPU: 8, Price: "0.38"}, {Zone: "c", CPU: 8, Price: "0.40"},
		}},
		{Name: "large", Labels: general, Offerings: []cloud.Offering{
			{Zone: "a", CPU: 16, Price: "0.77"}, {Zone: "b", CPU: 16, Price: "0.77"}, {Zone: "c", CPU: 16, Price: "0.80"},
		}},
	}}
}

// Advance moves the world's clock on, and does all that falls due.
func (s *Sandbox) Advance(ctx context.Context, d time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.world.Advance(ctx, s.world.Now().Add(d))
}

// Run moves the clock at a multiple of real time until the context ends, and
// then returns nil. A world that cannot keep up runs slower; it skips nothing.
func (s *Sandbox) Run(ctx context.Context, speed float64) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var owed time.Duration
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		// Kubernetes' timestamps hold whole seconds, so the clock does too.
		owed += time.Duration(float64(tick) * speed)
		step := owed.Truncate(time.Second)
		owed -= step
		if err := s.Advance(ctx, step); err != nil && ctx.Err() == nil {
			return err
		}
	}
}
