package promise

import (
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// homeOf gives the values of the colocated keys, or "" if one is lacking.
func (r *request) homeOf(domain func(key string) string) string {
	var values []string
	for _, key := range r.placement.Colocate {
		values = append(values, domain(key))
	}
	if slices.Contains(values, "") {
		return ""
	}
	return strings.Join(values, "\x00")
}

func (v *view) homeOfMachine(m *machine) string {
	return v.homeOf(func(key string) string { return v.domain(m, key) })
}

// findHome sets where a colocated pool is: with most of the machines that have worked, or else
// with most that stay. Those that are outdated in any case have no say, while any other does.
func (v *view) findHome() {
	if len(v.placement.Colocate) == 0 {
		return
	}
	staying := v.where(func(m *machine) bool { return (m.Staying() || (m.was != nil && m.was.Staying())) && !lost(m.seen) })
	weights := map[string]int{}
	for _, m := range staying {
		if weights[v.homeOfMachine(m)]++; m.WasReady {
			weights[v.homeOfMachine(m)] += len(staying) + 1
		}
	}
	var best string
	for _, m := range staying {
		home := v.homeOfMachine(m)
		if home != "" && (best == "" || weights[home] > weights[best]) && (!v.due(m) || v.lists(home)) {
			best = home
		}
	}
	// A pass may see fewer machines ready, and so weigh them otherwise.
	if v.split = len(weights) > 1; !v.split || v.pass == nil {
		v.home = best
	}
}

// lists reports whether an offering there fits, in stock or not.
func (v *view) lists(home string) bool {
	return slices.ContainsFunc(v.shapes(), func(c candidate) bool { return v.homeOf(c.domain) == home })
}

// astray reports whether the machine may have to move to its pool's home.
func (v *view) astray(m *machine) bool {
	return v.split && (v.pass != nil || (v.home != "" && v.homeOfMachine(m) != v.home))
}

// atHome reports whether a colocated pool may buy the candidate.
func (v *view) atHome(c *candidate) bool {
	home := v.homeOf(c.domain)
	return len(v.placement.Colocate) == 0 || (home != "" && (v.home == "" || home == v.home))
}

// checkHome wants a colocated pool to buy in one place, which is where it has machines at work.
func (c *Checker) checkHome(v *view, launched []*machine) {
	if len(v.placement.Colocate) == 0 || len(launched) == 0 {
		return
	}
	home := v.homeOfMachine(launched[0])
	elsewhere := func(m *machine) bool { return v.homeOfMachine(m) != home }
	known := v.where(func(m *machine) bool { return m.was != nil && m.was.Staying() })
	anchored := slices.ContainsFunc(known, func(m *machine) bool {
		return m.Phase == fleet.Ready && v.looksReady(m) && v.homeOfMachine(m) != "" && v.lists(v.homeOfMachine(m))
	})
	switch {
	case home == "" || slices.ContainsFunc(launched, elsewhere):
		c.failf(Spread, "scattered", "%s launched with no one value of each key of colocate", names(launched))
	case anchored && !slices.ContainsFunc(known, func(m *machine) bool { return !elsewhere(m) }):
		c.failf(Spread, "scattered", "%s launched away from the pool's working machines", names(launched))
	}
}

// moves reports whether a colocated pool may give up its machines for another home: it is
// short, and none of them has worked.
func (c *Checker) moves(v *view) bool {
	held := v.where(func(m *machine) bool { return m.was != nil && m.was.Staying() && !lost(m.seen) })
	return len(v.placement.Colocate) > 0 && !v.covers(held, nil) && !slices.ContainsFunc(held, func(m *machine) bool { return c.proven[m.UID] })
}
