package explore

import (
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

// One history in scalingEvery has pods, and scalingAt is the seed of the first.
const scalingEvery, scalingAt = 10, 3

func (g *generator) autoscaling() object {
	a := object{"minReplicas": g.oneOf(nil, 0, 1, 2), "maxReplicas": g.between(2, 8), "schedules": nil, "pods": nil}
	if g.chance(45) {
		a["schedules"] = list{object{
			"schedule": g.oneOf("20 * * * *", "*/30 * * * *", "0 2 * * *"), "duration": g.oneOf("5m", "15m"), "timeZone": g.oneOf("UTC", "Europe/Berlin"), "minReplicas": g.between(1, 6),
		}}
	}
	if g.chance(75) {
		a["pods"] = object{"headroom": pick(g.dice, 0, 0, 1), "scaleDownAfter": g.oneOf("1m", "5m", nil), "priority": g.between(0, 1)}
	}
	return object{"autoscaling": a, "replicas": nil}
}

func (g *generator) pods() object {
	pods := object{"name": g.oneOf("web", "batch"), "count": pick(g.dice, 0, 0, 1, 3, 6, 12), "cpu": pick(g.dice, 1, 2, 3, 4)}
	return object{"pods": with(pods, pick(g.dice, nil, nil, nil, object{"zone": "a"}, object{"protected": true}, object{"unbindable": true}))}
}

// scaling has pods and schedules come and go, amid a controller that stops, stale views and faults.
func (g *generator) scaling() object {
	g.spot, g.gpus, g.byCapacity, g.classes = false, false, false, classNames[:1]
	g.sell(g.zones, 1, nil)
	fixed := func() object { return object{"autoscaling": nil, "replicas": g.between(0, 5)} }
	pool := with(pick(g.dice, g.autoscaling(), g.autoscaling(), fixed()), object{"classes": list{object{"name": g.classes[0]}}})
	if g.chance(30) {
		pool["placement"] = object{"spread": list{object{"topologyKey": "topology.kubernetes.io/zone"}}}
	}
	steps := list{object{"drainer": true}, object{"workloadController": g.chance(85)}, g.pods()}
	if g.zones > 1 && g.chance(30) {
		steps = append(steps, object{"offerings": object{"zone": g.oneOf("a", "b"), "set": object{"stock": 0}}})
	}
	if g.chance(40) {
		steps = append(steps, lag(g))
	}
	for range g.between(4, 10) {
		step := pick(g.dice, g.pods(), g.pods(), g.pods(), g.pods(), object{"edit": g.autoscaling()}, object{"workloadController": g.chance(60)},
			pick(g.dice, object{"edit": fixed()}, newRevision(g), annotate(g), g.strike(g.machine(), pick(g.dice, cloud.Evicted, cloud.UnmanagedPod)), failLaunches(g)), pick(g.dice, glitches...)(g))
		steps = append(steps, after(g.oneOf("1s", "20s", "65s", "3m", "6m", "12m", "20m"), step))
	}
	calm := list{
		after("5m", object{"heal": true}), object{"workloadController": true}, object{"class": object{"name": g.classes[0], "defect": nil, "fail": nil}},
		object{"offerings": object{"set": object{"fail": nil}}}, object{"edit": object{"autoscaling": nil, "replicas": 2}}, object{"settle": "4h"},
	}
	if g.chance(70) {
		// However it came to be, a pool that follows pods is empty once they are gone.
		calm = append(calm[:4], object{"edit": object{"replicas": nil, "autoscaling": object{"minReplicas": 0, "maxReplicas": 8, "schedules": nil, "pods": object{"headroom": 0}}}},
			object{"pods": object{"name": "web", "count": 0}}, object{"pods": object{"name": "batch", "count": 0}},
			object{"annotate": object{"with": "do-not-disrupt", "remove": true}}, object{"annotate": object{"with": "do-not-disrupt", "object": "Node", "remove": true}},
			object{"until": object{"status": object{"desiredReplicas": 0}}, "within": "4h"}, object{"settle": "4h"})
	}
	return object{
		"name": fmt.Sprint("history-", g.seed), "seed": g.seed, "classes": g.catalogue, "pool": pool,
		"crossplane": object{"maxIdle": "1m", "latency": g.oneOf("1s", "3s")}, "cloud": object{"offeringTTL": "24h", "latency": g.latency()},
		"steps": slices.Concat(steps, calm),
	}
}
