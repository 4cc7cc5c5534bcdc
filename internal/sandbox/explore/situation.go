package explore

import (
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// A situation is a kind of trouble that needs classes, a request and steps that
// suit each other. It sets the first two on the generator, and returns the steps.
type situation func(*generator) list

// One that is listed twice is drawn twice as often.
var situations = []situation{
	soldOut, soldOut, soldOut, soldOut, soldOut, soldOut, badImage, noRoomToRoll, noRoomToRoll, dearSpot, preferredClass, spotReturns, spotReturns, shortLivedSpot,
	training, training, fewTypes, canaries, canaries, canaries, canaries, dyingImage, dyingImage,
	blockedDrains, blockedOperation, blip, blip, cordons, relapses, oddHost, oddHost, silence, silence,
}

// situation draws one, with chance events among its steps. The pool must then
// come to rest while the trouble lasts.
func (g *generator) situation() list {
	g.spot, g.gpus, g.byCapacity, g.classes = false, false, false, g.classes[:1]
	steps := pick(g.dice, situations...)(g)
	if g.chance(15) {
		g.request = merge(g.pool(), g.request)
	}
	if g.chance(20) {
		at := g.IntN(len(steps) + 1)
		steps = slices.Insert(steps, at, any(pick(g.dice, pick(g.dice, changes, glitches)...)(g)))
	}
	if g.chance(10) {
		steps = slices.Insert(steps, 0, any(with(g.steadyLag(g.between(20, 60)), object{"for": "30m"})))
	}
	return append(steps, g.rest())
}

// settled waits for a new pool, or for the outcome of a step.
func settled() object { return object{"settle": "2h"} }

// ask sets the request to so many machines of any class, with more fields.
func (g *generator) ask(replicas int, more object) {
	var named list
	for _, name := range g.classes {
		named = append(named, object{"name": name})
	}
	g.request = merge(object{"replicas": replicas, "classes": named}, more)
}

func byZone() list { return list{object{"topologyKey": api.LabelZone}} }

func allSpot() object { return object{"percent": 100, "fallback": true} }

func usd(cents int) object { return object{"amount": money(cents), "currency": "USD"} }

// A ware is an offering of a catalogue that is being drawn.
type ware struct {
	// Each counts from 0, and a higher one is dearer.
	class, family, size, zone int
	spot                      bool
}

func (w ware) cpu() int { return 8 << w.size }

func (w ware) cents() int {
	cents := (36 + 9*w.class + 3*w.family + 3*w.zone) << w.size
	if w.spot {
		return cents / 3
	}
	return cents
}

// sell gives each class so many families and sizes in each zone, on demand and,
// if the pool is of that kind, as spot. Alter, if set, returns more fields.
func (g *generator) sell(families, sizes int, alter func(ware) object) {
	g.catalogue, g.sellsSpot = nil, g.spot
	for class, name := range g.classes {
		var offerings list
		for i := range families * sizes * g.zones * 2 {
			w := ware{class: class, spot: i%2 == 1, zone: i / 2 % g.zones, size: i / 2 / g.zones % sizes, family: i / 2 / g.zones / sizes}
			if w.spot && !g.spot {
				continue
			}
			o := object{
				"instanceType": fmt.Sprintf("%c5.%dxlarge", 'c'+w.family, w.cpu()/4),
				"zone":         zones[w.zone], "cpu": w.cpu(), "spot": w.spot, "price": money(w.cents()),
			}
			if g.gpus {
				o["gpu"] = w.cpu() / 4
			}
			if alter != nil {
				with(o, alter(w))
			}
			offerings = append(offerings, o)
		}
		g.catalogue = append(g.catalogue, g.classOf(name, offerings))
	}
}

// when returns the fields if the condition holds.
func when(condition bool, fields object) object {
	if condition {
		return fields
	}
	return nil
}

// spread is a spread over zones or classes, or nothing.
func (g *generator) spread(percent int) object {
	key := api.LabelZone
	if len(g.classes) > 1 && g.chance(20) {
		key = v1beta1.TopologyClass
	}
	return with(object{}, when(g.chance(percent), object{"spread": list{object{"topologyKey": key}}}))
}
