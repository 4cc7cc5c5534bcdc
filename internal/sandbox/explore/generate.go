package explore

import (
	"fmt"
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// patience is how long a pool gets to settle. It allows for the longest
// cool-down, a silent zone's hour, and then repair of one machine at a time.
const patience = "12h"

// rest is a settle while the faults last. A pool that retries a drain is never
// still, and would take all the time that it is given.
func (g *generator) rest() object {
	if g.blocksDrains {
		return object{"settle": "2h"}
	}
	return object{"settle": patience}
}

// A generator draws one history.
type generator struct {
	dice
	seed uint32

	// What kind of pool it is.
	zones                  int
	spot, gpus, byCapacity bool
	// colocated is set where the request may have colocate, and then has no spread over zones.
	colocated           bool
	classes             []string
	sites               map[string]string
	sellsSpot, zoneless bool

	// timed is set where the checks are to time the pool, and blocksDrains once
	// a fault may keep a drain from finishing.
	timed, blocksDrains bool

	// The classes and the spec with which the history starts.
	catalogue list
	request   object

	// The entries of spec.operations, and those that were taken out.
	operations, removed []object
	ids, attempts       int
}

// Generate returns the history of a seed: a small pool, a run of edits and
// faults, and then a calm in which the pool must settle.
func Generate(seed uint32) (*scenario.Scenario, error) {
	g := &generator{dice: newDice(seed, 1), seed: seed, sites: map[string]string{}}
	g.zones, g.spot, g.gpus, g.byCapacity = g.between(1, 3), g.chance(25), g.chance(10), g.chance(20)
	g.classes = classNames[:pick(g.dice, 1, 1, 2, 2, 3)]
	for _, name := range classNames {
		g.sites[name] = pick(g.dice, "east", "east", "west")
	}

	if seed%teamEvery == teamEvery-1 {
		return decode(g.team())
	}
	if seed%scalingEvery == scalingAt {
		return decode(g.scaling())
	}
	trouble := pick(g.dice, g.storm, g.storm, g.storm, g.storm, g.storm, g.rush, g.rush, g.situation, g.situation, g.situation)()
	maps.DeleteFunc(g.request, func(_ string, v any) bool { o, ok := v.(object); return v == nil || (ok && len(o) == 0) })
	// The checks time a pool only while Crossplane keeps to its TTL.
	maxIdle := g.oneOf("2m", "10m", "10m", "10m")
	if g.timed && g.chance(60) {
		maxIdle = "1m"
	}
	history := object{
		"name": fmt.Sprint("history-", seed), "seed": seed, "classes": g.catalogue, "pool": g.request,
		// Under v1 each pass takes several calls.
		"crossplane": with(object{"maxIdle": maxIdle}, with(g.some(12, object{"version": scenario.V1}), g.some(25, object{"latency": g.oneOf("3s", "8s")}))),
		"cloud":      object{"offeringTTL": g.oneOf("15m", "3h", "3h", "3h", "24h", "24h"), "latency": g.latency()},
		"steps":      slices.Concat(list{object{"drainer": true}}, trouble, g.calm()),
	}
	if g.chance(8) {
		history["input"] = object{"limits": g.one(g.limits())}
	} else if g.chance(5) {
		history["input"] = object{"prices": g.prices()}
	}
	return decode(history)
}

func (g *generator) anyClass() string { return pick(g.dice, g.classes...) }

// latency makes some clouds quicker than a cache, so that a whole step of a
// machine's life can pass unseen.
func (g *generator) latency() object {
	latency := object{}
	quick := g.chance(35)
	for _, name := range []string{"launch", "failure", "join", "startup", "release", "reboot", "drain", "silence"} {
		if quick {
			latency[name] = g.oneOf("1s", "5s", "15s")
		} else if g.chance(10) {
			latency[name] = g.oneOf("1s", "100s", "3m")
		}
	}
	return latency
}

// storm draws from a few kinds of event, which then meet each other far more
// often than they would among all kinds.
func (g *generator) storm() list {
	g.drawClasses()
	g.colocated = g.chance(20)
	if g.request = g.pool(); g.chance(8) {
		g.request = g.everything()
	}
	var steps list
	if g.chance(35) {
		steps = append(steps, lag(g))
	}
	if g.chance(80) {
		steps = append(steps, object{"after": g.oneOf("1m", "4m", "7m")})
	}
	var kinds []event
	for range g.between(1, 5) {
		kinds = append(kinds, pick(g.dice, changes...))
	}
	glitchy := pick(g.dice, 0, 30, 60)
	for range g.between(2, 12) {
		step := pick(g.dice, kinds...)(g)
		step["after"] = g.oneOf("0s", "1s", "2s", "3s", "10s", "31s", "65s", "100s", "3m", "6m", "12m")
		if g.chance(glitchy) {
			glitch := pick(g.dice, glitches...)(g)
			glitch["after"], step["after"] = step["after"], g.oneOf("0s", "0s", "2s", "20s")
			steps = append(steps, glitch)
		}
		steps = append(steps, step)
	}
	steps = append(steps, g.episode()...)
	if g.chance(8) {
		// With its faults still in place, the pool owes a reason.
		return append(steps, g.rest())
	}
	return append(steps, object{"after": g.oneOf("5s", "2m", "6m", "15m", "15m", "30m", "65m")})
}

// episode has its own dice, so that a change to the episodes leaves the
// histories without one as they were.
func (g *generator) episode() list {
	defer func(main dice) { g.dice = main }(g.dice)
	if g.dice = newDice(g.seed, 2); !g.chance(30) {
		return nil
	}
	return append(list{object{"after": g.oneOf("1s", "5m")}}, pick(g.dice, episodes...)(g)...)
}

// calm ends the faults. It mostly lifts the limits too, and mostly brings back
// what was sold out.
func (g *generator) calm() list {
	steps := list{object{"heal": true}, object{"drainer": true}, object{"priceNoise": object{"percent": 0}}}
	restocks := g.chance(70)
	for _, name := range g.classes {
		steps = append(steps,
			object{"class": with(object{"name": name, "defect": nil, "state": nil, "fail": nil}, when(restocks, object{"quota": nil}))},
			object{"credentials": object{"site": g.sites[name], "count": 1}})
	}
	steps = append(steps, object{"offerings": object{"set": with(object{"fail": nil, "evictAfter": nil}, when(restocks, object{"stock": nil, "unavailable": nil}))}})

	edit := object{"disruption": object{"maxAge": nil}}
	if g.chance(75) {
		for _, o := range g.operations {
			g.retry(o)
		}
		edit = with(g.entries(), object{
			"disruption": object{"maxAge": nil, "paused": nil, "windows": nil, "rollout": g.oneOf(nil, object{}), "maxSurge": g.between(1, 2)}, "placement": object{"maxHourlyCost": nil},
			"lifetime": nil,
		})
		for _, kind := range []string{scenario.Allocation, scenario.Node} {
			for _, name := range []string{"do-not-disrupt", "do-not-repair"} {
				steps = append(steps, object{"annotate": object{"with": name, "object": kind, "remove": true}})
			}
		}
	}
	steps = append(steps, object{"editInput": object{"defaults": nil}}, object{"edit": edit}, object{"settle": patience})

	if g.chance(50) {
		steps = append(steps, object{"break": object{"phase": "Held", "fault": cloud.RemovedByHand}})
	}
	steps = append(steps, object{"annotate": object{"phase": "Held", "with": "abandon"}}, approve(g))
	if g.chance(25) {
		steps = append(steps, object{"scale": 0})
	}
	return append(steps, object{"settle": patience})
}
