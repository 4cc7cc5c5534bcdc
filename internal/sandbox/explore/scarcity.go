package explore

import (
	"fmt"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

// The situations in which the cloud does not sell what the pool would like.

// soldOut leaves the cheap part of a catalogue listed and not to be had, while
// the rest is in stock.
func soldOut(g *generator) list {
	families, sizes := pick(g.dice, 1, 2, 2, 3, 8), pick(g.dice, 1, 1, 2)
	g.timed = true
	var gone func(ware) bool
	switch g.IntN(7) {
	case 0, 1, 2:
		g.spot, gone = true, func(w ware) bool { return w.spot }
	case 3:
		g.zones, gone = g.between(2, 3), func(w ware) bool { return w.zone == 0 }
	case 4:
		families, gone = max(families, 2), func(w ware) bool { return w.family == 0 }
	case 5:
		g.classes, gone = classNames[:2], func(w ware) bool { return w.class == 0 }
	default:
		families = max(families, 2)
		gone = func(w ware) bool { return w.family < families-1 && g.chance(70) }
	}
	if families > 3 {
		sizes = 1
	}
	lack := pick(g.dice, object{"stock": 0}, object{"stock": 0}, object{"stock": 0}, object{"stock": 1}, object{"fail": api.QuotaExceeded}, object{"fail": api.QuotaExceeded})
	g.sell(families, sizes, func(w ware) object { return when(gone(w), lack) })

	placement := with(g.spread(20), g.some(15, object{"strategy": "Prioritized", "consolidation": object{"minSavingsPercent": 10}}))
	if g.spot {
		placement["spot"] = with(allSpot(), g.some(20, object{"percent": 50, "onDemandBase": 1}))
	}
	size := g.between(1, 4)
	g.ask(size, object{"placement": placement})
	steps := list{object{"after": g.oneOf("25m", "45m")}}
	if g.chance(30) {
		steps = append(steps, object{"scale": size + g.between(1, 2)}, object{"after": "25m"})
	}
	return steps
}

// badImage has hosts that never come to work, and ever dearer shapes of them.
func badImage(g *generator) list {
	g.zones, g.classes = g.between(1, 2), classNames[:pick(g.dice, 1, 1, 2)]
	g.sell(1, g.between(3, 4), nil)
	size := g.between(2, 5)
	g.ask(size, object{"repair": object{"readyTimeout": "8m"}})
	steps := list{object{"class": object{"name": g.classes[0], "defect": g.oneOf(cloud.NeverJoins, cloud.NeverJoins, cloud.NeverReady)}}}
	if g.chance(30) {
		steps = append(list{settled()}, steps[0], object{"scale": size + 2})
	}
	return append(steps, object{"after": g.oneOf("30m", "50m")})
}

// noRoomToRoll outdates a pool that fills its quota, stock, cap or limit, or nearly.
func noRoomToRoll(g *generator) list {
	g.zones = pick(g.dice, 1, 2, 3, 3)
	each := g.between(1, 3)
	size, cost := each*g.zones, 0
	placement := object{"spread": byZone()}
	// The first zone is the cheapest by far, so that a tight cap tempts the pool there.
	price := func(w ware) int { return 30 + 10*min(w.zone, 1) }
	g.sell(1, 1, func(w ware) object {
		cost += each * price(w)
		return object{"price": money(price(w))}
	})
	var tighten object
	maxUnavailable := pick(g.dice, 0, 1, 1, 1, 2)
	switch g.IntN(6) {
	case 0, 1:
		tighten = object{"class": object{"name": g.classes[0], "quota": size}}
	case 2:
		tighten = object{"offerings": object{"set": object{"stock": each}}}
	case 3:
		tighten = object{"editInput": object{"limits": object{"maxReplicas": size}}}
	default:
		headroom := pick(g.dice, 0, 30, 60, 60, 70)
		if headroom >= 60 {
			maxUnavailable = g.IntN(2)
		}
		tighten = object{"edit": object{"placement": object{"maxHourlyCost": usd(cost + headroom)}}}
	}
	g.ask(size, object{"placement": placement, "disruption": object{"maxUnavailable": maxUnavailable}})
	return list{tighten, settled(), g.outdate(), object{"after": "30m"}}
}

// outdate starts a rollout of the first class, or of all.
func (g *generator) outdate() object {
	if g.chance(40) {
		return g.relabel()
	}
	return object{"class": object{"name": g.classes[0], "revision": "v2"}}
}

// dearSpot leaves only spot shapes that cost more than the on-demand machine that would do.
func dearSpot(g *generator) list {
	g.spot, g.zones = true, 1
	lack, sizes := pick(g.dice, object{"unavailable": true}, object{"stock": 0}), g.between(3, 4)
	g.sell(1, sizes, func(w ware) object { return when(w.spot && w.size < sizes-1, lack) })
	g.ask(g.between(1, 4), object{"placement": with(object{"spot": allSpot()}, g.some(50, object{"consolidation": object{"minSavingsPercent": 10}}))})
	return list{object{"after": "25m"}}
}

// preferredClass has too few hosts for the pool, at any price.
func preferredClass(g *generator) list {
	g.zones, g.classes = 1, classNames[:2]
	stock, price := g.between(1, 3), g.oneOf("0.30", "0.45", "0.60")
	g.sell(1, 1, func(w ware) object { return when(w.class == 0, object{"stock": stock, "price": price}) })
	size := stock + g.between(1, 2)
	g.ask(size, object{"placement": with(object{"strategy": "Prioritized"}, g.some(70, object{"consolidation": object{"minSavingsPercent": 10}}))})
	change := pick(g.dice, g.relabel(), object{"scale": g.between(1, size-1)}, object{"offerings": object{"class": g.classes[0], "set": object{"stock": nil}}})
	return list{settled(), change, object{"after": g.oneOf("30m", "5h")}}
}

// spotReturns puts a pool on fallback machines, and then sells spot again to a
// pool that has no surge, is at its cap, or keeps losing hosts.
func spotReturns(g *generator) list {
	g.spot, g.timed, g.zones = true, true, g.between(1, 2)
	g.sell(1, 1, nil)
	size := g.between(2, 5)
	g.ask(size, object{"placement": object{"spot": allSpot()}})
	var evictions list
	switch g.IntN(4) {
	case 0:
		merge(g.request, object{"disruption": object{"maxSurge": 0, "maxUnavailable": 1}})
	case 1:
		merge(g.request, object{"disruption": object{"maxUnavailable": g.between(1, 2)}, "placement": object{"maxHourlyCost": usd(36 * g.between(1, size))}})
	case 2:
		for range g.between(4, 7) {
			evictions = append(evictions, after(g.oneOf("6m", "12m"), g.strike(object{"spot": true, "phase": "Ready", "any": 0}, cloud.Evicted)))
		}
	}
	sale := func(set object) object { return object{"offerings": object{"spot": true, "set": set}} }
	loss := pick(g.dice, g.strike(object{"spot": true}, cloud.Evicted), object{"scale": size + g.between(1, 3)})
	back := with(object{"unavailable": false}, g.some(20, object{"stock": g.IntN(2)}))
	steps := list{settled(), sale(object{"unavailable": true}), loss, after("16m", sale(back))}
	return append(append(steps, evictions...), object{"after": "30m"})
}

// shortLivedSpot evicts every host of the cheapest offering after a while.
func shortLivedSpot(g *generator) list {
	g.spot, g.zones = true, 2
	life := pick(g.dice, 15, 40, 70)
	g.sell(1, 1, func(w ware) object { return when(w.spot && w.zone == 0, object{"evictAfter": fmt.Sprint(life, "m")}) })
	g.ask(g.between(1, 3), object{"placement": object{"spot": with(allSpot(), object{"fallback": g.chance(50)})}})
	return list{object{"after": fmt.Sprint(g.between(2, 4)*(life+12), "m")}}
}

// training asks for GPU machines together, of which some zones have only a few.
func training(g *generator) list {
	g.gpus, g.colocated, g.byCapacity = true, true, g.chance(20)
	size := g.between(3, 6)
	g.sell(pick(g.dice, 1, 1, 2), 1, func(ware) object { return when(g.chance(70), object{"stock": g.IntN(size)}) })
	placement := with(g.some(75, object{"colocate": list{api.LabelZone}}), g.some(80, object{"allOrNothing": object{"within": g.oneOf("6m", "10m")}}))
	first := pick(g.dice, size, size, 2)
	g.ask(first, object{"placement": placement})
	ask := func(n int) object { return object{"replicas": n} }
	if g.byCapacity {
		ask = func(n int) object { return object{"replicas": nil, "capacity": object{cloud.GPU: fmt.Sprint(2 * n)}} }
	}
	with(g.request, ask(first))
	change := pick(g.dice, object{"offerings": object{"set": object{"stock": nil}}}, g.strike(object{"any": 0}, cloud.Dead), g.outdate(), object{"retry": true})
	return list{after("15m", object{"edit": ask(size)}), after(g.oneOf("5m", "12m", "40m"), change), object{"after": "30m"}}
}

// fewTypes limits each type of spot, and then loses the cheapest.
func fewTypes(g *generator) list {
	g.spot, g.zones = true, g.between(1, 2)
	g.sell(g.between(1, 4), 1, nil)
	share := object{"percent": g.oneOf(70, 100), "fallback": g.chance(60), "maxPercentPerType": g.oneOf(20, 34, 50)}
	g.ask(g.between(3, 6), object{"placement": with(g.spread(20), object{"spot": share})})
	change := pick(g.dice, object{"offerings": object{"instanceType": "c5.2xlarge", "spot": true, "set": object{"unavailable": true}}},
		object{"edit": object{"placement": object{"spot": object{"maxPercentPerType": g.oneOf(1, 100)}}}})
	return list{settled(), change, g.strike(object{"spot": true, "any": 0}, cloud.Evicted), object{"after": "30m"}}
}
