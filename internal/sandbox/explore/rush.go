package explore

import (
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// rush holds a steady lag for tens of minutes, and edits the pool more quickly
// than the caches can follow.
func (g *generator) rush() list {
	g.zones, g.spot, g.byCapacity = pick(g.dice, 1, 2, 3, 3), g.chance(50), g.chance(25)
	g.classes = g.classes[:pick(g.dice, 1, 1, min(len(g.classes), 2))]
	g.drawClasses()
	g.request = pick(g.dice, g.plainPool, g.plainPool, g.pool, g.everything, g.everything)()
	if g.chance(50) {
		merge(g.request, object{"disruption": object{"maxSurge": g.between(1, 3)}})
	}

	lag := pick(g.dice, 5, 10, 20, 20, 35, 55, 60)
	bursts := []func(*generator, int) list{seesaw, seesaw, pileUp, pileUp, pileUp, flurry}
	steps := slices.Concat(list{object{"after": "5m"}, g.steadyLag(lag)}, pick(g.dice, bursts...)(g, lag))
	if g.chance(20) {
		steps = slices.Concat(steps, list{object{"after": seconds(g.between(30, 300))}}, pick(g.dice, bursts...)(g, lag))
	}
	return append(steps, object{"after": g.oneOf("10m", "15m", "25m")})
}

func seconds(n int) string { return fmt.Sprint(n, "s") }

// steadyLag lasts until the calm. It is of all kinds, or of some.
func (g *generator) steadyLag(length int) object {
	lags := object{}
	if g.chance(30) {
		for _, kind := range scenario.Kinds() {
			lags[kind] = seconds(pick(g.dice, length, length, g.between(5, 60)))
		}
		lags = g.some(50, lags)
	}
	if len(lags) == 0 {
		lags[scenario.All] = seconds(length)
	}
	return object{"lag": lags}
}

// after gives a step its wait.
func after(wait any, step object) object { return with(step, object{"after": wait}) }

// seesaw moves the size up and down, at times twice within one lag.
func seesaw(g *generator, lag int) list {
	// Where machines differ, two views of a pool disagree on which of them should go.
	if g.chance(70) {
		merge(g.request, object{"placement": object{"spread": byZone()}})
	}
	var steps list
	for range g.between(4, 7) {
		if g.chance(10) {
			g.byCapacity = !g.byCapacity
		}
		size := object{"replicas": g.between(1, 9), "capacity": nil}
		if g.byCapacity {
			size = object{"replicas": nil, "capacity": object{"cpu": fmt.Sprint(g.between(8, 48))}}
		}
		steps = append(steps, after(seconds(g.between(1, max(2*lag, 60))), object{"edit": size}))
	}
	return steps
}

// pileUp starts a rollout and an operation together, and changes the size or
// takes a machine at any second of the first machine's turn.
func pileUp(g *generator, lag int) list {
	rollout := object{"class": object{"name": g.classes[0], "revision": g.oneOf("v2", "v3")}}
	if g.chance(25) {
		rollout = g.relabel()
	}
	steps := list{rollout, after(seconds(pick(g.dice, 0, 0, g.IntN(3*lag))), g.reboot(g.between(1, 2)))}
	for range pick(g.dice, 0, 1, 1, 2) {
		steps = append(steps, after(seconds(g.between(1, 360)), pick(g.dice, resize, resize, annotate)(g)))
	}
	return steps
}

// flurry is edits and faults of any kind, all within a few lags.
func flurry(g *generator, lag int) list {
	var steps list
	for range g.between(3, 7) {
		steps = append(steps, after(seconds(g.IntN(lag+1)), pick(g.dice, slices.Concat(changes, []event{stop, resize, resize})...)(g)))
	}
	return steps
}

// relabel outdates the machines of every class.
func (g *generator) relabel() object {
	g.ids++
	return object{"edit": object{"template": object{"node": object{"labels": object{"release": fmt.Sprint("r", g.ids)}}}}}
}

// reboot adds an operation that drains every machine.
func (g *generator) reboot(maxConcurrent int) object {
	g.ids++
	g.operations = append(g.operations, object{"id": fmt.Sprint("op", g.ids), "kind": "HostSoftReboot", "maxConcurrent": maxConcurrent})
	return object{"edit": g.entries()}
}
