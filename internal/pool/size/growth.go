package size

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
)

const (
	firstSetback   = 5 * time.Minute
	longestSetback = 4 * time.Hour
	// maxSetbacks bounds the composite's size.
	maxSetbacks = 32
	// roomPatience is how long an attempt waits for the machines of the last to make room.
	roomPatience = 5 * time.Minute
)

// Growth is where a pool with allOrNothing stands. The zero Growth is for any other.
type Growth struct {
	Memory *stored.Growth
	// Deadline is set while an attempt's time runs.
	Deadline time.Time
	// Withheld is set while the size is what the pool had reached, and not what is asked
	// for. Resumes is when it may grow again, if it has a time to wait.
	Withheld bool
	Resumes  time.Time
}

// Attempting reports whether the pool is to grow, but only all the way.
func (g Growth) Attempting() bool { return g.Memory != nil && g.Memory.Attempt != nil && !g.Withheld }

// GivesBack reports whether the machine was bought for an attempt that has failed.
func (g Growth) GivesBack(m *machine.Machine) bool {
	return g.Withheld && g.Memory.Attempt != nil && m.Seq >= g.Memory.Attempt.From
}

// Setback returns that of a home, or nil.
func (g Growth) Setback(home string) *stored.Setback {
	if g.Memory == nil {
		return nil
	}
	if i := slices.IndexFunc(g.Memory.Setbacks, func(s stored.Setback) bool { return s.Home == home }); i >= 0 {
		return &g.Memory.Setbacks[i]
	}
	return nil
}

// Reached returns the size without the growth.
func (s Size) Reached() Size {
	if s.Target = s.Growth.Memory.Reached; s.Empty() {
		s.Target = placement.Resources{placement.Machines: 0}
	}
	return s
}

// A grower works on its own copy of the memory.
type grower struct {
	*view.View
	Growth
	recalled *stored.Recalled
	fleet    machine.Fleet
	asked    Size
	log      *reason.Log
}

func working(m *machine.Machine) bool { return m.Staying() && m.Record.Joined }

func growthOf(v *view.View, memory *stored.Recalled, fleet machine.Fleet, asked Size, log *reason.Log) Growth {
	g := &grower{View: v, Growth: Growth{Memory: memory.Growth.Clone()}, recalled: memory, fleet: fleet, asked: asked, log: log}
	g.recall()
	// A failure is final, but a request that is lowered may be content with what it has.
	a := g.Memory.Attempt
	if final := a != nil && a.Failed && a.To.Covers(asked.Target) && asked.Target.Covers(a.To); g.Memory.Reached.Covers(asked.Target) || (!final && asked.Met(fleet, working)) {
		return Growth{Memory: &stored.Growth{Reached: asked.Target}}
	}
	if a != nil && a.Failed && !g.givingBack() {
		g.Memory.Attempt = nil
	}
	if g.Memory.Attempt == nil && !g.waits() {
		g.begin()
	}
	if a = g.Memory.Attempt; a != nil && !a.Failed {
		g.follow(a)
	}
	if g.Withheld = a == nil || a.Failed; g.Withheld {
		g.waits()
	}
	return g.Growth
}

// recall fits what is remembered to the request and the machines of today.
func (g *grower) recall() {
	m := g.Memory
	has := g.asked.Sum(g.fleet, func(m *machine.Machine) bool { return working(m) && !g.recalled.New() })
	if len(m.Reached) == len(has) && !slices.ContainsFunc(slices.Collect(maps.Keys(has)), func(name string) bool { _, ok := m.Reached[name]; return !ok }) {
		has = maps.Clone(m.Reached)
	} else {
		// What works is no part of a growth that is not remembered.
		m.Attempt = nil
	}
	for name, want := range g.asked.Target {
		if has[name] = max(min(has[name], want), 0); !g.fleet.Any((*machine.Machine).Staying) {
			has[name] = 0
		}
	}
	m.Reached = has
	retried := g.Retry != "" && stored.RetryOf(g.Retry) != g.recalled.Retried
	if asked := stored.AskedOf(g.View); retried || m.Asked != asked {
		m.Setbacks, m.Asked = nil, asked
	}
	m.Setbacks = slices.DeleteFunc(m.Setbacks, func(s stored.Setback) bool { return s.Until.Time().After(g.Now.Add(2 * longestSetback)) })
}

// givingBack reports whether a failed attempt has machines yet to take, or to come into view.
func (g *grower) givingBack() bool {
	from, held := g.Memory.Attempt.From, g.asked.Sum(g.fleet, (*machine.Machine).Serves)
	spare := func(m *machine.Machine) bool {
		for name, reached := range g.Memory.Reached {
			if held[name]-m.Offer.Allocatable[name] < reached {
				return false
			}
		}
		return m.Seq >= from && m.Serves() && m.Releasable()
	}
	unseen := func(l stored.Launch) bool { return l.Seq >= from }
	return g.fleet.Any(spare) || slices.ContainsFunc(g.recalled.Launches, unseen)
}

// waits reports whether every home in which the pool could grow has a setback that stands.
func (g *grower) waits() bool {
	homes := []string{g.Catalog.Home()}
	if len(g.Spec.Policy.Colocate) > 0 && homes[0] == "" && len(g.Catalog.Candidates) > 0 {
		homes = homes[:0]
		for _, o := range g.Catalog.Candidates {
			homes = append(homes, g.Spec.Policy.HomeOf(o))
		}
	}
	g.Resumes = time.Time{}
	var first time.Time
	for _, home := range homes {
		s := g.Setback(home)
		if s == nil || g.log.Passed(s.Until.Time()) {
			return false
		}
		if first.IsZero() || s.Until.Time().Before(first) {
			first = s.Until.Time()
		}
	}
	g.Resumes = first
	return true
}

func (g *grower) begin() {
	m, from := g.Memory, g.recalled.Next
	switch {
	case g.recalled.New():
	case g.fleet.Any((*machine.Machine).Staying) || len(g.recalled.Launches) == 0:
		from = max(from, after(g.fleet))
	default:
		from = g.recalled.Launches[0].Seq
	}
	if len(m.Setbacks) == 0 {
		// A scale-down that was taken back has left machines that are no part of the growth.
		for name, held := range g.asked.Sum(g.fleet, func(m *machine.Machine) bool { return working(m) && m.Current() && m.Seq < from }) {
			m.Reached[name] = max(m.Reached[name], min(held, g.asked.Target[name]))
		}
	}
	m.Attempt = &stored.Attempt{From: from, To: g.asked.Target}
}

// MakingRoom reports whether machines that were given back a moment ago still take up room.
func MakingRoom(fleet machine.Fleet, log *reason.Log) bool {
	return fleet.Any(func(m *machine.Machine) bool {
		return m.Counted() && m.Verdict.Leaving == reason.GivenBack && (m.Record.Leaving == 0 || !log.Passed(m.Record.Leaving.Plus(roomPatience)))
	})
}

// follow keeps an attempt's time, and ends the attempt with it.
func (g *grower) follow(a *stored.Attempt) {
	own, now := g.fleet.Where(func(m *machine.Machine) bool { return m.Seq >= a.From && m.Staying() }), stored.StampOf(g.Now)
	stands := len(own) == 0 || MakingRoom(g.fleet, g.log)
	if raised := !a.To.Covers(g.asked.Target); raised || stands || a.Since < 0 || a.Since.Time().After(g.Now.Add(view.CacheLag)) {
		a.Since = 0
	}
	if a.To = g.asked.Target; stands {
		return
	}
	a.Since = cmp.Or(a.Since, now)
	if deadline := a.Since.Plus(g.Spec.Within); !g.log.Passed(deadline) {
		g.Deadline = deadline
		return
	}
	a.Failed = true
	g.log.Event(reason.GrowthGivenBack, "placement.allOrNothing", reason.Detail{Kind: reason.GrowthLate, Subject: text.Duration(g.Spec.Within)})
	g.setBack(g.Catalog.Home())
}

func (g *grower) setBack(home string) {
	m, s := g.Memory, stored.Setback{Home: home, Count: 1}
	if earlier := g.Setback(home); earlier != nil {
		s.Count = min(max(earlier.Count, 0)+1, 16)
	}
	s.Until = stored.StampOf(g.Now.Add(min(firstSetback<<(s.Count-1), longestSetback)))
	m.Setbacks = append(slices.DeleteFunc(m.Setbacks, func(other stored.Setback) bool { return other.Home == home }), s)
	m.Setbacks = m.Setbacks[max(len(m.Setbacks)-maxSetbacks, 0):]
}
