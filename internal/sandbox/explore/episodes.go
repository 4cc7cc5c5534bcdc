package explore

import (
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// episodes are runs of steps that chance alone would seldom put together.
var episodes = []func(*generator) list{stuckDrain, vanishedNode, failedRepair, failedOperation, brokenLaunch}

// removal is some cause for a drain.
func (g *generator) removal() object {
	return pick(g.dice, resize, editOperations, func(g *generator) object {
		return object{"annotate": object{"with": "replace", "first": g.between(1, 3)}}
	})(g)
}

func (g *generator) longWait() object { return object{"after": g.oneOf("4m", "11m", "22m")} }

func stuckDrain(g *generator) list {
	steps := list{g.strike(object{}, pick(g.dice, cloud.DrainBlocked, cloud.DrainFails, cloud.UnmanagedPod, cloud.DiskAttached, cloud.NoSystemNode))}
	if g.chance(25) {
		steps = list{object{"drainer": false}, object{"edit": object{"disruption": object{"drain": object{"mode": "External"}}}}}
	}
	return append(steps, g.removal(), g.longWait(), pick(g.dice, editOperations, editDisruption, breakHost, resize)(g))
}

func vanishedNode(g *generator) list {
	which := g.IntN(6)
	return list{
		g.strike(object{"any": which}, pick(g.dice, cloud.Hung, cloud.Dead, cloud.Evicted)),
		object{"after": g.oneOf("0s", "1m", "11m"), "delete": object{"any": which, "object": scenario.Node}},
		g.longWait(),
	}
}

func failedRepair(g *generator) list {
	return list{
		g.strike(object{}, pick(g.dice, cloud.IgnoresOperations, cloud.FailsOperations, cloud.DiesOnReboot)),
		g.strike(object{"first": g.between(1, 3)}, pick(g.dice, cloud.Hung, cloud.BadCondition)),
		g.longWait(),
	}
}

func failedOperation(g *generator) list {
	operation := g.operation()
	g.operations = append(g.operations, operation)
	steps := list{
		g.strike(object{"any": g.IntN(6)}, pick(g.dice, cloud.IgnoresOperations, cloud.FailsOperations, cloud.DiesOnReboot)),
		object{"edit": g.entries()}, g.longWait(), pick(g.dice, glitches...)(g),
	}
	if g.chance(50) {
		steps = append(steps, object{"mend": object{"fault": g.oneOf(cloud.IgnoresOperations, cloud.FailsOperations)}})
	}
	g.retry(operation)
	return append(steps, object{"edit": g.entries()})
}

// brokenLaunch changes what a launch rests on while it is half written or unseen.
func brokenLaunch(g *generator) list {
	change := pick(g.dice, resize, resize, editPlacement, editInput, editTemplate, reprice, spoilOfferings)(g)
	change["after"] = g.oneOf("2s", "10s", "45s")
	return list{lag(g), stop(g), pick(g.dice, resize, newRevision)(g), change}
}
