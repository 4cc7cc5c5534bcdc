// Package pool is the planner: from a request and what can be seen of a pool,
// it works out which objects should exist.
//
// It is pure, and it assumes little. What it sees may be a minute old, kind by
// kind, and any part of its last plan may not have been applied. Each rule that
// exists for that has a comment that starts "Stale view:", and
// README.md argues them.
package pool

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/launch"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/operate"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/teardown"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Plan plans one pass. It leaves the view untouched.
func Plan(v *view.View) Result {
	memory := stored.Recall(v)
	if len(v.Awaited) > 0 || memory.State == stored.TooNew {
		return standStill(v, memory)
	}
	if foreign := machine.Foreign(v); len(foreign) > 0 {
		return standAside(v, memory, foreign)
	}
	v = size.Asked(v, memory).Surveyed()
	fleet, found := machine.Join(v)
	v = v.At(machine.Home(v, fleet))
	want, room := size.Of(v, memory, fleet), drain.RoomOf(v, memory, fleet)

	// What is under way or lost comes first: it counts against every budget, and a
	// launch that has failed must be known before anything relies on another.
	running := operate.Follow(v, memory, fleet, want)
	fleet = running.Machines.On(fleet)
	repairs := disrupt.Involuntary(v, memory, fleet, want)
	fleet = repairs.Verdicts.On(fleet)
	pace := disrupt.Paced(v, memory, fleet, want)
	fleet = pace.Verdicts.On(fleet)
	market := launch.Learn(v, memory, fleet, want)

	grants := disrupt.Voluntary(v, memory, fleet, want, repairs.Gate, pace, market.Supply, operate.Wanted(running.Entries, fleet))
	fleet = grants.Verdicts.On(fleet)
	operated := operate.Advance(v, memory, fleet, running.Entries, grants.Starts)
	fleet = operated.Machines.On(fleet)
	// After the decisions to leave, so that replacements launch at once.
	order := launch.Buy(v, memory, fleet, want, market, grants)
	gone := teardown.Advance(v, memory, fleet, running.Keep, repairs.Keep, operated.Keep)
	fleet = slices.Concat(gone.Exits.On(fleet), order.Machines)
	jobs, started := drain.Start(v, room, fleet, running.Queue, operated.Queue, gone.Queue)

	decided := &report.Decisions{
		Fleet: fleet, Size: want, Repairs: repairs, Grants: grants, Operated: operated, Order: order,
		Notes: reason.Merge(want.Notes, found, running.Notes, repairs.Notes, pace.Notes, market.Notes, grants.Notes, operated.Notes, order.Notes, gone.Notes, started),
		Memory: stored.Memory{
			Replicas: want.Replicas, Earlier: want.Earlier, Life: want.Life.Memory, Growth: want.Growth.Memory, Scaling: want.Scaling.Memory,
			Brake: repairs.Brake, Rollout: pace.Memory, Paused: grants.Paused, Inherited: grants.Inherited, Next: order.Next, Purchases: order.Purchases,
			Dipped:     (memory.Dipped || grants.Dipped) && disrupt.StillDipped(fleet, want, order.Choice.Shortage != nil, order.Halt != nil),
			Operations: operate.Progress(operated.Entries, memory.State), Discards: gone.Discards, Drains: room.Remembered(fleet),
		},
	}
	r := Result{Report: report.Of(v, memory, decided), Jobs: jobs, Operations: slices.Concat(running.Runs, repairs.Reboots, operated.Runs), decided: decided}
	r.desire(v, fleet, gone)
	r.Demand = report.Demand(v, decided)
	return r
}

// Explain gives the verdict on each offering in the pass that Plan would plan.
func Explain(v *view.View) []placement.Verdict {
	decided := Plan(v).decided
	if decided == nil {
		return nil
	}
	return placement.Explain(decided.Order.Problem, decided.Order.Choice)
}
