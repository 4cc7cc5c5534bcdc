package explore

import (
	"fmt"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

// teamEvery is how many histories there are for each that has a tenant.
const teamEvery = 10

var requestNames = []string{"p", "q", "r", "s"}

// team has several requests contend for a quota, amid stale views and stops.
func (g *generator) team() object {
	g.spot, g.gpus, g.zones, g.classes = false, false, 1, classNames[:2]
	g.sell(1, 1, nil)
	priced := g.chance(30)
	quota := func() object {
		return with(with(object{"machines": g.between(3, 9)}, g.some(20, object{"requests": g.between(2, 3)})), when(priced, object{"hourlyCost": usd(40 * g.between(4, 12))}))
	}
	sound := func() object {
		r := object{"replicas": g.between(0, 6), "capacity": nil, "limits": nil, "operations": nil, "classes": nil}
		if g.chance(12) {
			with(r, object{"replicas": nil, "capacity": object{"cpu": fmt.Sprint(g.between(4, 30))}, "limits": object{"maxReplicas": g.between(1, 4)}})
		}
		return with(r, when(priced, object{"placement": object{"maxHourlyCost": usd(40 * g.between(1, 7))}}))
	}
	overstep := func() object {
		return with(sound(), pick(g.dice, object{"classes": list{object{"name": g.classes[1]}}},
			object{"operations": list{object{"id": "x", "kind": "AgentUpgrade", "parameters": object{"downloadURL": "https://example.org/agent.tar.gz"}}}}))
	}
	edit := func(spec any) object { return object{"editRequests": object{pick(g.dice, requestNames...): spec}} }

	tenant := object{"classes": list{object{"name": g.classes[0]}}, "quota": quota()}
	requests := object{}
	for _, name := range requestNames[:g.between(1, 3)] {
		requests[name] = sound()
	}
	steps := list{object{"after": g.oneOf("1s", "8m", "8m")}}
	if g.chance(65) {
		lags, length := object{}, pick(g.dice, 5, 20, 45, 60, 60)
		for _, kind := range []string{"MachineTenant", "MachineRequest", "MachinePool", "MachineAllocation"} {
			lags[kind] = seconds(pick(g.dice, length, length, length, 0, g.between(1, 60)))
		}
		steps = append(steps, object{"lag": lags})
	}
	for range g.between(4, 10) {
		step := pick(g.dice, edit(sound()), edit(sound()), edit(sound()), edit(sound()), edit(sound()), edit(overstep()), edit(nil), stop(g),
			object{"editTenant": pick(g.dice, object{"quota": quota()}, object{"enforced": object{"disruption": object{"paused": g.chance(50)}}})},
			pick(g.dice, object{"class": object{"name": g.classes[0], "revision": g.oneOf("v2", "v3")}}, g.strike(object{"first": 3, "any": 0}, cloud.DrainBlocked),
				object{"unanswered": list{g.oneOf("MachineRequest", "MachineClass")}, "for": "3m"}, object{"dropEvents": true, "for": "3m"}))
		steps = append(steps, after(g.oneOf("0s", "1s", "3s", "10s", "30s", "58s", "65s", "75s", "130s", "4m"), step))
	}
	history := object{
		"name": fmt.Sprint("history-", g.seed), "seed": g.seed, "classes": g.catalogue, "tenant": tenant, "requests": requests,
		"crossplane": object{"maxIdle": g.oneOf("20s", "2m"), "latency": g.oneOf("1s", "3s", "3s")}, "cloud": object{"offeringTTL": "24h", "latency": g.latency()},
		"steps": append(steps, after(g.oneOf("1m", "6m"), object{"heal": true}), object{"settle": "3h"}),
	}
	if g.chance(20) {
		tenant["enforced"] = object{"disruption": object{"maxSurge": pick[any](g.dice, 3, "50%")}}
	}
	return history
}
