package explore

import (
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// An event draws one step.
type event func(*generator) object

// changes are what users and clouds do to a pool. One that is listed twice is
// drawn twice as often.
var changes = []event{
	resize, resize, resize, newRevision, newRevision, editTemplate, editSelection, editPlacement, editDisruption, editRepair, editInput,
	editLifetime, editPrices, approve,
	editOperations, editOperations, editOperations, annotate, annotate, labelNode, meddle, drainer, overrule,
	spoilClass, spoilClass, failLaunches, spoilOfferings, spoilOfferings, reprice, replaceClass, credentials,
	breakHost, breakHost, breakHost, breakHosts, breakCluster,
}

// glitches are what goes wrong with Crossplane.
var glitches = []event{lag, lag, lag, stop, stop, outage}

func resize(g *generator) object {
	if g.chance(5) {
		g.byCapacity = !g.byCapacity
	}
	return object{"edit": g.size()}
}

func newRevision(g *generator) object {
	class := object{"name": g.anyClass(), "revision": g.oneOf("v1", "v2", "v2", "v3"), "defect": nil}
	if g.chance(25) {
		class["defect"] = g.oneOf(cloud.NeverJoins, cloud.NeverReady, cloud.NoGPU, cloud.KeepsStartupTaints)
	}
	return object{"class": class}
}

// edit sets or removes one field of a part of the request.
func (g *generator) edit(part string, fields object) object {
	patch := g.one(fields)
	if g.chance(20) {
		for name := range patch {
			patch[name] = nil
		}
	}
	return object{part: patch}
}

func editTemplate(g *generator) object { return object{"edit": g.edit("template", g.template())} }

func editPlacement(g *generator) object { return object{"edit": g.edit("placement", g.placement())} }

func editDisruption(g *generator) object { return object{"edit": g.edit("disruption", g.disruption())} }

func editRepair(g *generator) object { return object{"edit": g.edit("repair", g.repair())} }

func editLifetime(g *generator) object {
	return object{"edit": object{"lifetime": g.oneOf(g.lifetime(), g.lifetime(), nil)}}
}

func editPrices(g *generator) object {
	return object{"editInput": object{"prices": g.oneOf(g.prices(), g.prices(), nil)}}
}

func editSelection(g *generator) object {
	if g.chance(30) {
		return object{"class": object{"name": g.anyClass(), "labels": object{"tier": g.oneOf("general", "special"), "generation": g.oneOf("4", "6")}}}
	}
	return object{"edit": object{"classes": g.selection()}}
}

func editInput(g *generator) object {
	return object{"editInput": g.oneOf(
		g.edit("limits", g.limits()),
		object{"defaults": g.edit("disruption", g.disruption())},
		object{"drainJob": object{"extraArgs": list{fmt.Sprint("--grace-period=", g.between(10, 60))}}},
	)}
}

func editOperations(g *generator) object {
	n := len(g.operations)
	if n == 0 {
		n = 1
	}
	switch i, roll := g.IntN(n), g.IntN(100); {
	case len(g.removed) > 0 && roll < 15:
		g.operations, g.removed = append(g.operations, g.removed[0]), g.removed[1:]
	case len(g.operations) == 0 || (roll < 35 && n < 3):
		g.operations = append(g.operations, g.operation())
	case roll < 65:
		g.removed = append(g.removed, g.operations[i])
		g.operations = slices.Delete(g.operations, i, i+1)
	case roll < 90:
		g.retry(g.operations[i])
	default:
		with(g.operations[i], g.one(object{"kind": "NodeReboot", "maxConcurrent": g.between(1, 3), "drain": g.chance(50)}))
	}
	return object{"edit": g.entries()}
}

func (g *generator) retry(operation object) {
	g.attempts++
	operation["attempt"] = g.attempts
}

// machine selects one machine, whichever exist by then.
func (g *generator) machine() object {
	selector := object{"any": g.IntN(6)}
	if g.chance(20) {
		selector["phase"] = g.oneOf("Launching", "Joining", "Operating", "Draining", "Releasing")
	}
	return selector
}

func annotate(g *generator) object {
	return object{"annotate": with(g.machine(), object{
		"with":   g.oneOf("do-not-disrupt", "do-not-repair", "replace", "replace", "remove-first"),
		"object": g.oneOf(scenario.Allocation, scenario.Node), "remove": g.chance(15),
	})}
}

func labelNode(g *generator) object {
	return object{"label": with(g.machine(), object{"set": object{"patched": g.oneOf("yes", "")}})}
}

func meddle(g *generator) object {
	return pick(g.dice,
		object{"delete": with(g.machine(), object{"object": g.oneOf(scenario.Allocation, scenario.Node, scenario.Machine)})},
		object{"delete": with(g.machine(), object{"object": scenario.Allocation})},
		object{"release": g.machine()},
		object{"annotate": object{"any": g.IntN(3), "phase": "Held", "with": "abandon"}},
	)
}

// overrule has an operator end a wait.
func overrule(g *generator) object {
	return pick(g.dice, object{"retry": true}, object{"annotate": with(g.machine(), object{"with": "force-release"})})
}

func drainer(g *generator) object { return object{"drainer": g.chance(50)} }

// failLaunches has so many faults to draw from that spoilClass alone would leave some out.
func failLaunches(g *generator) object {
	return object{"class": object{"name": g.anyClass(), "fail": pick(g.dice, cloud.LaunchFaults()...)}}
}

func spoilClass(g *generator) object {
	return object{"class": with(object{"name": g.anyClass()}, g.one(object{
		"state": g.oneOf(cloud.ClassInvalid, cloud.ClassStale, nil), "quota": g.oneOf(0, 2, nil), "fail": pick(g.dice, cloud.LaunchFaults()...),
	}))}
}

// offerings selects some that exist: every class sells on demand in zone a.
func (g *generator) offerings(set object) object {
	selector := with(object{"class": g.anyClass(), "spot": false}, when(!g.zoneless, object{"zone": zones[0]}))
	return object{"offerings": with(object{"set": set}, g.some(55, selector))}
}

func spoilOfferings(g *generator) object {
	set := g.one(object{"stock": g.oneOf(0, 0, 1, nil), "unavailable": g.chance(70), "fail": pick(g.dice, cloud.LaunchFaults()...)})
	if g.sellsSpot && g.chance(50) {
		return object{"offerings": object{"spot": true, "set": set}}
	}
	return g.offerings(set)
}

func reprice(g *generator) object {
	if g.chance(25) {
		return object{"priceNoise": object{"percent": g.oneOf(5, 30), "every": "5m"}}
	}
	return g.offerings(object{"price": money(g.between(5, 120))})
}

// replaceClass deletes a class. The next step that edits it makes it anew.
func replaceClass(g *generator) object { return object{"deleteClass": g.anyClass()} }

func credentials(g *generator) object {
	return object{"credentials": object{"site": g.sites[g.anyClass()], "count": g.IntN(3)}}
}

func breakHost(g *generator) object {
	faults := slices.DeleteFunc(cloud.Faults(), func(f cloud.Fault) bool { return !f.OfHost() || f == cloud.RemovedByHand })
	return g.strike(g.machine(), pick(g.dice, append(faults, cloud.Hung, cloud.Dead)...))
}

func breakHosts(g *generator) object {
	if g.sellsSpot && g.chance(60) {
		return g.strike(object{"spot": true}, cloud.Evicted)
	}
	return g.strike(object{"first": g.between(2, 6)}, pick(g.dice, cloud.Hung, cloud.Dead, cloud.BadCondition, cloud.DrainBlocked, cloud.FailsOperations, cloud.RollsBack))
}

func breakCluster(g *generator) object {
	if g.zoneless || g.chance(30) {
		return g.strike(object{}, cloud.NoSystemNode)
	}
	return g.strike(object{"zone": zones[0]}, cloud.ZoneOutage)
}

// lasting is a fault that only the calm ends.
func (g *generator) lasting(fault cloud.Fault, selector object) object {
	g.blocksDrains = g.blocksDrains || fault == cloud.DrainBlocked || fault == cloud.DrainFails || fault == cloud.UnmanagedPod || fault == cloud.NoSystemNode
	return object{"break": with(selector, object{"fault": fault})}
}

// strike is a fault that may end by itself.
func (g *generator) strike(selector object, fault cloud.Fault) object {
	step := g.lasting(fault, selector)
	if fault.OfCondition() {
		selector["condition"] = g.oneOf("DiskPressure=True", "Ready=False")
	}
	// A pool is never still while a restless condition lasts.
	if fault == cloud.RestlessCondition || (!fault.Final() && g.chance(40)) {
		step["for"] = g.oneOf("50s", "3m", "11m", "16m")
	}
	return step
}

func lag(g *generator) object {
	length := func() any { return g.oneOf("2s", "10s", "35s", "60s", "60s") }
	lags := object{}
	if g.chance(25) {
		lags[scenario.All] = length()
	}
	// The pool and its allocations hold all that the function remembers.
	for range g.between(1, 3) {
		lags[pick(g.dice, append(scenario.Kinds(), "MachinePool", "MachineAllocation")...)] = length()
	}
	return with(object{"lag": lags}, g.some(50, object{"for": g.oneOf("30s", "3m", "10m")}))
}

func stop(g *generator) object {
	return object{"stop": object{"afterWrites": g.oneOf(0, 1, 1, 1, 2, 2, 3, 4), "down": g.oneOf("1s", "20s", "3m", "12m")}}
}

func outage(g *generator) object {
	return with(g.one(object{
		"dropEvents": true, "functionDown": true, "unanswered": list{pick(g.dice, scenario.Kinds()[1:]...)},
	}), object{"for": g.oneOf("20s", "2m", "12m")})
}
