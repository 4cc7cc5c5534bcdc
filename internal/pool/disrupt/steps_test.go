package disrupt_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// underWay is a rollout that began with the pool's first four machines.
func underWay(edit func(*stored.Rollout), steps ...view.Step) change {
	return func(v *view.View) {
		v.Spec.Rollout.Steps = steps
		r := &stored.Rollout{Template: stored.TemplateOf(v.Spec), Old: stored.SeqSet{0, 1, 2, 3}, From: 4, Size: 4, Tried: true}
		if edit != nil {
			edit(r)
		}
		remembers(func(m *stored.Memory) { m.Rollout = r })(v)
	}
}

func TestPace(t *testing.T) {
	type standing struct {
		Step, Allowed int
		Until         time.Time
		Gate, Halted  bool
		// Due and Reserve count machines.
		Due, Reserve int
	}
	var (
		soak     = view.Step{Machines: view.Budget{Value: 1}, Soak: time.Hour}
		half     = view.Step{Machines: view.Budget{Value: 50, Percent: true}, Approval: true}
		four     = times(4, old)
		soaking  = func(d time.Duration) func(*stored.Rollout) { return func(r *stored.Rollout) { r.Soaking = ago(d) } }
		readyFor = func(d time.Duration) trait {
			return func(_ *unbounded.Allocation, n *kube.Node) { n.Status.Conditions[0].LastTransitionTime = now.Add(-d) }
		}
		young = func(a *unbounded.Allocation, _ *kube.Node) { a.Meta.CreationTimestamp = now.Add(-30 * time.Minute) }
		left  = pooltest.Leaving("Outdated")
	)
	for name, tc := range map[string]struct {
		reason string
		pool   sketch
		want   standing
	}{
		"FirstStep": {"One machine is due, whatever the surge.", poolOf(4, four...).with(surge(4), underWay(nil, soak)), standing{Step: 1, Allowed: 1, Due: 1, Reserve: 1}},
		"Soaking": {
			"The machine that is replaced stays.", poolOf(4, append(four, plain)...).with(underWay(soaking(time.Minute), soak)),
			standing{Step: 1, Allowed: 1, Until: now.Add(59 * time.Minute), Due: 1, Reserve: 1},
		},
		"NoSurge": {"With no room for it, none stays.", poolOf(4, four...).with(surge(0), underWay(nil, soak)), standing{Step: 1, Allowed: 1, Due: 1}},
		"CameBack": {
			"A Node that was not Ready meanwhile starts again.", poolOf(4, append(four, readyFor(time.Minute))...).with(underWay(soaking(2*time.Hour), soak)),
			standing{Step: 1, Allowed: 1, Until: now.Add(time.Hour), Due: 1, Reserve: 1},
		},
		"Soaked": {"The next step counts the canary.", poolOf(4, append(four, plain)...).with(underWay(soaking(time.Hour), soak, half)), standing{Step: 2, Allowed: 2, Due: 2}},
		"Grown": {
			"A percentage is of the size at the start, and growth replaces nothing.", poolOf(8, left, left, old, old, plain, plain, plain, plain, plain, plain).with(underWay(nil, half)),
			standing{Step: 1, Allowed: 2, Gate: true},
		},
		"AfterTheLast": {"The rest follow.", poolOf(4, append(four, plain)...).with(underWay(soaking(time.Hour), soak)), standing{Due: 4}},
		"DeathInSoak": {
			"One is enough, and no tolerance is waited for.", poolOf(4, append(four, broken(time.Second))...).with(underWay(soaking(time.Minute), soak)),
			standing{Step: 1, Allowed: 1, Gate: true, Halted: true, Due: 1, Reserve: 1},
		},
		"OneYoungDeath": {"Outside a soak, one is chance.", poolOf(4, append(four, all(young, broken(11*time.Minute)))...).with(underWay(nil)), standing{Due: 4}},
		"TwoYoungDeaths": {
			"Two halt it, with no steps.", poolOf(4, left, old, old, old, all(young, broken(11*time.Minute)), all(young, broken(11*time.Minute))).with(underWay(nil)),
			standing{Allowed: 2, Gate: true, Halted: true, Due: 1, Reserve: 1},
		},
		"TwoLateDeaths": {"After their first hour they say nothing.", poolOf(4, left, old, old, old, all(broken(11*time.Minute), readyFor(11*time.Minute)), all(broken(11*time.Minute), readyFor(11*time.Minute))).with(underWay(nil)), standing{Due: 3}},
	} {
		t.Run(name, func(t *testing.T) {
			_, g, fleet := pass{pool: tc.pool}.run(t)
			pooltest.Check(t, tc.reason, tc.want, standing{
				g.Pace.Step, g.Pace.Allowed, g.Pace.Until, g.Pace.Gate() != "", g.Pace.Halted(),
				fleet.Count(func(m *machine.Machine) bool { return m.Verdict.Due }), fleet.Count(func(m *machine.Machine) bool { return m.Verdict.Reserve }),
			})
		})
	}
}
