package explore

import (
	"fmt"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// The situations in which the trouble is with drains, hosts or people.

// crowd is the size of a pool. A few are past the number of drains that run at
// once; more of those would take most of a soak's time.
func (g *generator) crowd() int {
	if g.chance(12) {
		return g.between(22, 26)
	}
	return g.between(3, 6)
}

func (g *generator) forceAfter(percent int) object {
	return object{"disruption": object{"drain": g.some(percent, object{"forceAfter": g.oneOf("8m", "20m")})}}
}

// blockedDrains shrinks a pool whose drains are blocked, and grows it again.
func blockedDrains(g *generator) list {
	g.sell(1, 1, nil)
	size := g.crowd()
	g.ask(size, g.forceAfter(30))
	if size > 20 {
		return list{settled(), g.lasting(cloud.DrainBlocked, object{"first": g.between(20, size)}), object{"scale": 0}, after("25m", object{"heal": true})}
	}
	steps := list{settled()}
	for range pick(g.dice, 1, 1, 2, 3) {
		steps = append(steps, g.lasting(cloud.DrainBlocked, object{}), object{"scale": g.IntN(size - 1)},
			after(g.oneOf("2m", "7m"), object{"scale": size}), object{"after": "10m"})
	}
	if g.chance(30) {
		steps = append(steps, object{"annotate": object{"phase": "Draining", "any": 0, "with": "force-release"}})
	}
	return append(steps, object{"after": "15m"})
}

// blockedOperation wants a machine gone on which an operation's drain is blocked.
func blockedOperation(g *generator) list {
	g.sell(1, 1, nil)
	size := g.between(2, 4)
	g.ask(size, g.forceAfter(85))
	stuck := object{"phase": "Operating", "any": 0}
	steps := list{settled(), g.lasting(cloud.DrainBlocked, object{"first": 1}), g.reboot(1), object{"after": g.oneOf("2m", "12m")}}
	if g.chance(50) {
		return append(steps, object{"annotate": with(stuck, object{"with": "replace"})}, object{"after": "40m"})
	}
	return append(steps, object{"annotate": with(stuck, object{"with": "remove-first"})}, object{"scale": g.IntN(size)}, object{"after": "40m"})
}

// blip changes the size and takes that back, at times while a rollout is paused.
func blip(g *generator) list {
	g.sell(1, 1, nil)
	size := g.crowd()
	g.ask(size, nil)
	steps := list{settled()}
	if size > 20 {
		return append(steps, object{"scale": 0}, after(seconds(g.between(5, 25)), object{"scale": size}))
	}
	if g.chance(70) {
		steps = append(steps, object{"edit": object{"disruption": object{"paused": true}}}, g.outdate())
	}
	return append(steps, after("2m", object{"scale": pick(g.dice, 0, size-1, size+1, size+3, size+3)}),
		after(g.oneOf("2s", "20s", "20s", "70s", "6m"), object{"scale": size}))
}

// cordons has people drain and uncordon Nodes while the pool disrupts its own.
func cordons(g *generator) list {
	g.sell(1, 1, nil)
	size := g.between(3, 5)
	g.ask(size, object{"disruption": object{"maxSurge": g.IntN(2), "maxUnavailable": g.between(1, 2)}})
	steps := list{settled()}
	for range g.between(1, 2) {
		steps = append(steps, g.lasting(cloud.DrainedByHand, object{"any": g.IntN(size)}))
	}
	if g.chance(60) {
		steps = append(steps, after("2m", g.reboot(g.between(1, 3))))
	} else {
		steps = append(steps, after("2m", g.outdate()))
	}
	if g.chance(40) {
		steps = append(steps, after(seconds(g.between(5, 300)), g.lasting(cloud.UncordonedByHand, g.some(60, object{"phase": "Draining"}))))
	}
	return append(steps, object{"after": "15m"})
}

// relapses has one host that fails again and again, each time for less than its
// tolerance or until a reboot.
func relapses(g *generator) list {
	g.sell(1, 1, nil)
	tolerance := pick(g.dice, 3, 5, 10)
	rule := func(status string) object {
		return object{"type": "Ready", "status": status, "for": fmt.Sprint(tolerance, "m")}
	}
	g.ask(g.between(1, 3), object{"repair": object{"conditions": list{rule("False"), rule("Unknown")}}})
	steps, flaps := list{settled()}, g.chance(60)
	g.timed = flaps
	for range g.between(4, 7) {
		host := object{"machines": list{0}, "any": 0}
		if flaps {
			flap := g.lasting(cloud.StuckCondition, with(host, object{"condition": "Ready=False"}))
			steps = append(steps, with(flap, object{"for": fmt.Sprint(tolerance-1, "m")}), object{"after": fmt.Sprint(tolerance, "m")})
		} else {
			steps = append(steps, g.lasting(cloud.Hung, host), object{"after": "80m"})
		}
	}
	return steps
}

// oddHost is broken in a way that its Ready condition does not show, or is kept
// for a look, or has lost its Node's name to another.
func oddHost(g *generator) list {
	g.gpus = true
	g.sell(1, 1, nil)
	size := g.between(2, 3)
	g.ask(size, object{
		"template": object{"resources": object{cloud.GPU: "2"}},
		"repair":   object{"conditions": list{object{"type": "Ready", "status": "Unknown", "for": "5m"}, object{"type": "GPUHealthy", "status": "False", "for": "5m"}}},
	})
	first := func() object { return object{"any": 0} }
	steps := list{settled()}
	switch g.IntN(4) {
	case 0:
		steps = append(steps, g.strike(first(), pick(g.dice, cloud.LostGPUs, cloud.DeadGPUs)))
	case 1:
		steps = append(steps, with(g.lasting(cloud.RestlessCondition, with(first(), object{"condition": "GPUHealthy=False"})), object{"for": "30m"}))
	case 2:
		steps = append(steps, object{"annotate": with(first(), object{"with": "do-not-repair", "object": g.oneOf(scenario.Allocation, scenario.Node)})},
			g.strike(first(), pick(g.dice, cloud.Dead, cloud.Hung, cloud.DeadGPUs)))
	default:
		steps = append(steps, g.lasting(cloud.Namesake, first()), after(g.oneOf("0s", "90s"), object{"scale": g.IntN(size + 1)}))
	}
	return append(steps, object{"after": "30m"})
}

// silence takes in a zone or the whole pool, for a while or for good.
func silence(g *generator) list {
	g.spot = g.chance(30)
	g.sell(1, 1, nil)
	placement := object{"spread": byZone()}
	if g.spot {
		placement["spot"] = object{"percent": 34, "fallback": true}
	}
	// Repair of one machine at a time is slow only in a zone that has many.
	g.ask(g.zones*pick(g.dice, 2, 2, 2, 3, 6), object{"placement": placement})
	fault := g.lasting(cloud.ZoneOutage, object{"zone": zones[0]})
	if g.chance(40) {
		fault = g.lasting(cloud.Dead, object{})
		if g.zones == 1 && !g.spot {
			g.catalogue = list{g.classOf(g.classes[0], list{object{"price": "0.36"}})}
			g.zoneless = true
			delete(g.request, "placement")
		}
	}
	if g.chance(50) {
		return list{settled(), with(fault, object{"for": g.oneOf("15m", "45m")}), object{"after": "50m"}}
	}
	g.timed = true
	return list{settled(), fault, object{"after": "2h"}}
}
