package explore

import (
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

// The situations in which a rollout has gates.

// rollout draws steps and an order. A few steps do not rise.
func (g *generator) rollout() object {
	var steps list
	for _, n := range pick(g.dice, list{1}, list{1}, list{1, "50%"}, list{1, 2}, list{"25%", "100%"}, list{2, 9}, list{1, 3, "80%"}) {
		steps = append(steps, with(object{"machines": n}, g.some(60, object{"soak": g.oneOf("2m", "10m", "30m"), "approval": true})))
	}
	if g.chance(4) {
		steps = append(steps, object{"machines": 1})
	}
	return with(with(object{}, when(g.chance(85), object{"steps": steps})), g.some(25, object{"by": api.LabelZone, "approved": "3f9a1c-1"}))
}

func approve(*generator) object { return object{"approve": true} }

// pacedPool has a rollout of that kind ahead of it.
func (g *generator) pacedPool(rollout any) (size int) {
	g.spot, g.classes = g.chance(15), classNames[:pick(g.dice, 1, 1, 1, 2)]
	g.sell(1, pick(g.dice, 1, 1, 2), nil)
	size, surge := g.between(3, 7), pick(g.dice, 0, 1, 1, 2, 3)
	placement := with(g.spread(50), when(g.spot, object{"spot": object{"percent": 50, "fallback": true}}))
	g.ask(size, object{"capacity": nil, "placement": placement, "disruption": object{"rollout": rollout, "maxSurge": surge, "maxUnavailable": max(g.IntN(3)-1, 1-surge, 0)}})
	if g.byCapacity = g.chance(15); g.byCapacity {
		with(g.request, g.size())
	}
	return size
}

// canaries tries every way past a gate: another size, another revision, an old token, a stale
// view, a stop and a death.
func canaries(g *generator) list {
	size := g.pacedPool(g.rollout())
	steps := list{settled(), g.outdate()}
	if g.chance(35) {
		steps = slices.Insert(steps, 1, any(g.steadyLag(g.between(5, 60))))
	}
	for range g.between(2, 6) {
		burst := pick(g.dice,
			list{approve(g)}, list{approve(g)}, list{approve(g)}, list{resize(g)}, list{newRevision(g)}, list{g.relabel()}, list{stop(g)}, list{outage(g)}, list{annotate(g)},
			list{object{"edit": object{"replicas": size + g.between(1, 4), "capacity": nil}}, after(g.oneOf("20s", "6m"), object{"edit": object{"replicas": size, "capacity": nil}})},
			list{g.strike(object{"any": size + g.IntN(2)}, pick(g.dice, cloud.Dead, cloud.Hung, cloud.BadCondition))},
		)
		steps = slices.Concat(steps, list{object{"after": g.oneOf("20s", "3m", "6m", "12m", "35m")}}, burst)
	}
	return append(steps, object{"after": "15m"})
}

// dyingImage has new machines that come to work and then die, or a zone that is lost meanwhile.
func dyingImage(g *generator) list {
	size := g.pacedPool(g.oneOf(nil, object{"steps": list{object{"machines": 1, "soak": "30m"}}}))
	steps := list{settled(), g.outdate()}
	for i := range g.between(1, 3) {
		death := g.lasting(pick(g.dice, cloud.Dead, cloud.Dead, cloud.Hung), object{"machines": list{size + i}, "any": 0})
		if g.chance(10) {
			death = breakCluster(g)
		}
		steps = append(steps, after(g.oneOf("5m", "8m"), death))
	}
	return append(steps, after("40m", pick(g.dice, approve, approve, newRevision, resize)(g)), object{"after": "20m"})
}
