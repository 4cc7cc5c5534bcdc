package explore

import (
	"fmt"
	"maps"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

var (
	classNames = []string{"one", "two", "three"}
	zones      = []string{"a", "b", "c"}
)

func (g *generator) drawClasses() {
	for _, name := range g.classes {
		g.catalogue = append(g.catalogue, g.class(name))
	}
}

// class draws a class with one or two shapes in some of the zones.
func (g *generator) class(name string) object {
	var offerings list
	unpriced, currency := g.chance(8), g.oneOf("USD", "USD", "USD", "USD", "USD", "USD", "USD", "EUR")
	for _, cpu := range pick(g.dice, []int{8}, []int{8}, []int{4}, []int{4, 16}) {
		for _, zone := range zones[:g.zones] {
			if len(offerings) > 0 && g.chance(15) {
				continue
			}
			cents := cpu*5 + g.IntN(3)*cpu
			o := object{"zone": zone, "cpu": cpu}
			if g.gpus {
				o["gpu"] = cpu / 4
			}
			if !unpriced {
				o["price"], o["currency"] = money(cents), currency
			}
			offerings = append(offerings, o)
			if g.spot && !unpriced && g.chance(85) {
				g.sellsSpot = true
				offerings = append(offerings, with(maps.Clone(o), object{"spot": true, "price": money(cents / 3)}))
			}
		}
	}
	return g.classOf(name, offerings)
}

func (g *generator) classOf(name string, offerings list) object {
	return object{"name": name, "site": g.sites[name], "labels": object{"tier": "general", "generation": "5"}, "offerings": offerings}
}

func money(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func (g *generator) costCap() object {
	return usd(pick(g.dice, 50, 100, 150, 250, 400, 2000))
}

// size is a merge patch, so it removes the field that it does not use.
func (g *generator) size() object {
	if !g.byCapacity {
		return object{"replicas": g.oneOf(0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6), "capacity": nil}
	}
	cpu := g.between(1, 6) * 4
	capacity := object{"cpu": fmt.Sprint(cpu), "memory": nil, cloud.GPU: nil}
	if g.chance(25) {
		capacity["memory"] = fmt.Sprint(cpu*g.between(2, 5), "Gi")
	}
	if g.gpus && g.chance(50) {
		capacity[cloud.GPU] = fmt.Sprint(g.between(1, 5))
	}
	return object{"replicas": nil, "capacity": capacity}
}

func (g *generator) selection() list {
	var named list
	for _, i := range g.Perm(len(g.classes)) {
		if len(named) == 0 || g.chance(80) {
			named = append(named, object{"name": g.classes[i]})
		}
	}
	return pick(g.dice, named, named, list{object{"matchLabels": object{"tier": "general"}}}, list{named[0], object{"query": "generation >= 5"}})
}

func (g *generator) template() object {
	resources := object{"cpu": g.oneOf("2", "6"), "memory": g.oneOf("8Gi", "16384Mi")}
	if g.gpus {
		resources[cloud.GPU] = "1"
	}
	return object{
		"resources": resources,
		"requirements": list{g.oneOf(
			object{"key": "kubernetes.io/arch", "operator": "In", "values": list{"amd64", "arm64"}},
			object{"key": api.LabelZone, "operator": "NotIn", "values": list{pick(g.dice, zones[1:]...)}},
			object{"key": api.LabelCapacityType, "operator": "Exists"},
		)},
		"node": g.some(60, object{
			"labels":        object{"team": g.oneOf("red", "blue")},
			"taints":        list{object{"key": "dedicated", "value": g.oneOf("x", "y"), "effect": "NoSchedule"}},
			"startupTaints": list{object{"key": "starting", "effect": "NoSchedule"}},
		}),
	}
}

func (g *generator) placement() object {
	rule := func(key any) object {
		return with(object{"topologyKey": key}, g.some(30, object{"maxSkew": 2, "whenUnsatisfiable": "Wait"}))
	}
	p := object{
		"strategy":      g.oneOf("LowestPrice", "Prioritized"),
		"spread":        list{rule(api.LabelZone)},
		"maxHourlyCost": g.costCap(),
		"consolidation": with(object{"minSavingsPercent": g.oneOf(5, 15, 40)}, g.some(30, object{"minAge": g.oneOf("10m", "1h")})),
	}
	if g.chance(30) {
		p["allOrNothing"] = object{"within": g.oneOf("4m", "6m", "10m", "30m")}
	}
	if g.chance(20) {
		p["spread"] = list{rule(api.LabelZone), rule(g.oneOf(v1beta1.TopologySite, v1beta1.TopologyClass))}
	}
	if g.colocated {
		p["colocate"], p["spread"] = pick(g.dice, list{api.LabelZone}, list{api.LabelZone}, list{api.LabelZone, v1beta1.TopologySite}), list{rule(v1beta1.TopologyClass)}
	}
	if g.spot {
		p["spot"] = g.spotShare()
	}
	return p
}

func (g *generator) spotShare() object {
	share := object{"percent": g.oneOf(0, 50, 70, 100, 100), "onDemandBase": g.oneOf(0, 0, 1, 2), "fallback": g.chance(60)}
	return with(share, g.some(30, object{"maxPercentPerType": g.oneOf(1, 34, 50)}))
}

func (g *generator) lifetime() any { return g.oneOf("3m", "12m", "40m", "8h") }

// prices are the platform's own.
func (g *generator) prices() (entries list) {
	for range g.between(1, 2) {
		match := g.some(50, object{"class": g.anyClass(), "capacityType": g.oneOf(api.OnDemand, api.Spot), "instanceType": "c5.2xlarge"})
		entries = append(entries, with(match, object{"price": usd(g.between(5, 120))}))
	}
	return entries
}

func (g *generator) disruption() object {
	window := object{"schedule": g.oneOf("*/20 * * * *", "15 * * * *", "0 1 * * SUN", "not cron"), "duration": g.oneOf("2m", "10m")}
	return object{
		"maxSurge":       g.oneOf(0, 1, 2, 3, "50%"),
		"maxUnavailable": g.oneOf(0, 1, 1, 2, "50%"),
		"minReady":       g.oneOf("10s", "30s", "3m"),
		"maxAge":         g.oneOf("1h", "2h", "720h"),
		"paused":         g.chance(40),
		"rollout":        g.rollout(),
		"windows":        list{with(window, g.some(30, object{"timeZone": g.oneOf("America/Chicago", "Asia/Kolkata")}))},
		"drain":          g.some(50, object{"mode": g.oneOf("Job", "External", "None"), "forceAfter": g.oneOf("0s", "2m", "20m"), "maxConcurrent": g.oneOf(1, 2, 50)}),
	}
}

func (g *generator) repair() object {
	rule := func(conditionType, status string) object {
		return object{"type": conditionType, "status": status, "for": g.oneOf("0s", "30s", "2m", "5m")}
	}
	return object{
		"readyTimeout": g.oneOf("8m", "12m"),
		"rebootFirst":  g.chance(40),
		"maxUnhealthy": g.oneOf(0, 1, 2, "50%", "100%"),
		"conditions": g.oneOf(list{}, list{rule("Ready", "Unknown")}, list{rule("Ready", "Unknown"), rule("Ready", "False")},
			list{rule("Ready", "Unknown"), rule("Ready", "False"), rule("DiskPressure", "True")}),
	}
}

// operation draws an entry with an id that the history has not used.
func (g *generator) operation() object {
	g.ids++
	o := object{"id": fmt.Sprint("op", g.ids), "kind": g.oneOf("NodeReboot", "HostSoftReboot", "HostHardReboot", "AgentUpgrade")}
	if o["kind"] == "AgentUpgrade" {
		o["parameters"] = object{"downloadURL": "https://example.org/agent.tar.gz"}
	}
	if g.chance(4) {
		o["kind"] = "HostPowerOff"
	}
	return with(o, g.some(30, object{
		"pause": g.oneOf("1m", "10m"), "drain": false, "maxConcurrent": g.between(2, 3), "timeout": g.oneOf("1m", "8m"), "query": g.oneOf(api.LabelZone+" = a", "patched != yes"),
	}))
}

// entries returns the operations as they stand now.
func (g *generator) entries() object {
	entries := list{}
	for _, o := range g.operations {
		entries = append(entries, maps.Clone(o))
	}
	return object{"operations": entries}
}

func (g *generator) limits() object {
	return object{"maxReplicas": g.between(1, 7), "maxHourlyCost": g.costCap()}
}

// pool draws a request. Most are plain, so that one failure hides few others.
func (g *generator) pool() object {
	richness := pick(g.dice, 0, 15, 15, 30, 50)
	placement := g.some(richness+10, g.placement())
	if g.spot {
		placement["spot"] = g.spotShare()
	}
	p := with(g.size(), object{
		"classes": g.selection(), "template": g.some(richness+20, g.template()), "placement": placement,
		"disruption": g.some(richness, g.disruption()), "repair": g.some(richness+20, g.repair()),
	})
	if g.chance(4) {
		p["lifetime"] = g.lifetime()
	}
	if g.chance(8) {
		p["limits"] = g.some(70, object{"maxReplicas": g.between(1, 7), "classes": g.selection()})
	}
	if g.chance(5) {
		p["deletionPolicy"] = "ReleaseWithoutDrain"
	}
	return p
}

// plainPool has a few machines, and no feature but perhaps a spread and spot.
func (g *generator) plainPool() object {
	placement := with(g.spread(30), when(g.spot, object{"spot": object{"percent": 50, "fallback": true}}))
	size := object{"replicas": pick(g.dice, 2, 3, 4, 4, 5)}
	if g.byCapacity {
		size = object{"capacity": object{"cpu": fmt.Sprint(g.between(16, 40))}}
	}
	return with(size, object{"classes": g.selection(), "placement": placement})
}

// everything turns every feature on, each loosely enough to let the others act.
func (g *generator) everything() object {
	p := with(g.plainPool(), object{"template": g.template(), "placement": g.placement(), "disruption": g.disruption(), "repair": g.repair()})
	return merge(p, object{
		"template":  object{"resources": object{"cpu": "2"}},
		"placement": object{"maxHourlyCost": usd(pick(g.dice, 400, 2000))},
		"disruption": object{
			"paused": false, "maxUnavailable": g.between(1, 2), "maxAge": g.oneOf("2h", "720h"),
			"windows": list{object{"schedule": "*/10 * * * *", "duration": "8m"}},
		},
	})
}
