package disrupt_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

func TestScaleDown(t *testing.T) {
	pausedAt := func(n int64) change {
		return remembers(func(m *stored.Memory) { m.Paused = placement.Resources{placement.Machines: n} })
	}
	sure := confirmed(reason.ScaleDown)
	grantCases{
		"Settled": {
			reason: "A pool at its size gives nothing up.",
			args:   pass{pool: poolOf(2, plain, plain)},
		},
		"OutdatedPastTheSurge": {
			reason: "No rollout takes a pool past its size plus maxSurge, so that outdated machine is a scale-down's.",
			args:   pass{pool: poolOf(1, pooltest.Old, pooltest.Old, pooltest.Old)},
			want:   outcome{Planned: plans{1: "Outdated", 2: "ScaleDown"}},
		},
		"DearestGoes": {
			reason: "Of ready machines, the dearest goes.",
			args:   pass{pool: poolOf(1, pooltest.Costly, plain)},
			want:   outcome{Planned: plans{0: "ScaleDown"}},
		},
		"NeverReadyGoesBeforeUnready": {
			reason: "A machine that has never worked has no pods to lose.",
			args:   pass{pool: poolOf(2, joining, broken(time.Minute), plain)},
			want:   outcome{Planned: plans{0: "ScaleDown"}},
		},
		"CordonedGoesBeforeReady": {
			reason: "A Node that someone has cordoned is down already.",
			args:   pass{pool: poolOf(1, cordoned, pooltest.Costly)},
			want:   outcome{Planned: plans{0: "ScaleDown"}},
		},
		"RemoveFirst": {
			reason: "The annotation wins over price.",
			args:   pass{pool: poolOf(1, removeFirst, pooltest.Costly)},
			want:   outcome{Planned: plans{0: "ScaleDown"}},
		},
		"AwaitsReady": {
			reason: "A ready machine stays while too few others are ready.",
			args:   pass{pool: poolOf(1, removeFirst, joining)},
			want:   outcome{Refused: refusals{0: reason.AwaitingReady}},
		},
		"ProtectedGoesLast": {
			reason: "do-not-disrupt keeps a machine for as long as another can go.",
			args:   pass{pool: poolOf(1, plain, all(protected, pooltest.Costly))},
			want:   outcome{Planned: plans{0: "ScaleDown"}},
		},
		"ProtectedWaitsForOthers": {
			reason: "A protected machine does not overtake one whose plan has yet to be read back.",
			args:   pass{pool: poolOf(0, plain, all(protected, sure))},
			want:   outcome{Planned: plans{0: "ScaleDown", 1: "ScaleDown"}},
		},
		"NeedsNoWindow": {
			reason: "Neither a pause nor a shut window holds up a scale-down.",
			args:   pass{pool: poolOf(1, plain, sure).with(paused, atNight)},
			want:   outcome{Leaving: causes{1: reason.ScaleDown}},
		},
		"OperationKeepsItsMachine": {
			reason: "A machine that an operation is at work on is not given up.",
			args:   pass{pool: poolOf(0, plain), operations: operated(0, false)},
		},
		"WinsOverBlockedDrain": {
			reason: "An operation whose drain is blocked does not keep a pool from shrinking.",
			args:   pass{pool: poolOf(0, plain), operations: operated(0, true)},
			want:   outcome{Planned: plans{0: "ScaleDown"}},
		},
		"BrokenAndWantedForALook": {
			reason: "A sick machine that is annotated do-not-repair is not the one to go.",
			args:   pass{pool: poolOf(0, all(doNotRepair, broken(time.Minute)), plain)},
			want:   outcome{Planned: plans{1: "ScaleDown"}},
		},
		"OutdatedGoesFirst": {
			reason: "A scale-down takes what would be replaced anyway.",
			args:   pass{pool: poolOf(1, old, pooltest.Costly)},
			want:   outcome{Planned: plans{0: "Outdated"}},
		},
		"RemoveFirstBeforeOutdated": {
			reason: "When the size is lowered during a rollout, the marked machine goes, and no outdated one for it.",
			args:   pass{pool: poolOf(2, old, old, removeFirst).with(remembers(func(m *stored.Memory) { m.Replicas = 3 }))},
			want:   outcome{Planned: plans{2: "ScaleDown"}},
		},
		"SurgeIsNoScaleDown": {
			reason: "The room that a rollout's new machine makes is for an outdated one.",
			args:   pass{pool: poolOf(2, old, removeFirst, plain)},
			want:   outcome{Planned: plans{0: "Outdated"}},
		},
		"PauseNotesWhatIsHeld": {
			reason: "What a paused rollout holds is remembered, so that growth can be told from it.",
			args:   pass{pool: poolOf(4, old, old).with(paused)},
			want:   outcome{Paused: placement.Resources{placement.Machines: 2}},
		},
		"PausedTakesBackGrowth": {
			reason: "Growing and shrinking does not advance a paused rollout.",
			args:   pass{pool: poolOf(2, old, old, plain, plain).with(paused, pausedAt(2))},
			want:   outcome{Planned: plans{2: "ScaleDown", 3: "ScaleDown"}, Paused: placement.Resources{placement.Machines: 2}},
		},
		"PausedThenTakesOutdated": {
			reason: "Below what it held at the pause, the pool gives up outdated machines and keeps those it had rolled.",
			args:   pass{pool: poolOf(2, old, old, plain, plain).with(paused, pausedAt(3))},
			want:   outcome{Planned: plans{1: "Outdated", 3: "ScaleDown"}, Paused: placement.Resources{placement.Machines: 3}},
		},
	}.run(t)
}

func TestLeavesOnlyWhenItsDrainCanStart(t *testing.T) {
	// drains gives each of the first twenty machines a Job of that age.
	drains := func(age time.Duration) change {
		return func(v *view.View) {
			for seq := range 20 {
				job := &kube.Job{Meta: stored.JobMeta(v.ID, seq, stored.TaskLeave, "", 1, "", &kube.JobSpec{})}
				job.Meta.CreationTimestamp = now.Add(-age)
				v.Jobs = append(v.Jobs, view.Seen[kube.Job]{Object: job, Listed: true})
			}
		}
	}
	sure := confirmed(reason.ScaleDown)
	behind := func(n int, more ...trait) sketch {
		return poolOf(0, append(times(n, pooltest.Leaving(reason.ScaleDown)), more...)...)
	}
	grantCases{
		"LastPlace": {
			reason: "With one place to drain, one machine leaves, and the other can still be kept.",
			args:   pass{pool: behind(19, sure, sure)},
			want:   outcome{Leaving: causes{20: reason.ScaleDown}, Planned: plans{19: "ScaleDown"}, Refused: refusals{19: reason.DrainsBusy}},
		},
		"DrainsHaveTheirTurn": {
			reason: "Twenty young drains take every place.",
			args:   pass{pool: behind(20, sure).with(drains(179 * time.Second))},
			want:   outcome{Planned: plans{20: "ScaleDown"}, Refused: refusals{20: reason.DrainsBusy}},
		},
		"BlockedDrainsMakeWay": {
			reason: "A drain that has run for three minutes holds up no other.",
			args:   pass{pool: behind(20, sure).with(drains(3 * time.Minute))},
			want:   outcome{Leaving: causes{20: reason.ScaleDown}},
		},
		"NoJobNoQueue": {
			reason: "A pool that runs no drain Jobs waits for no place.",
			args:   pass{pool: behind(20, sure).with(func(v *view.View) { v.Spec.DrainMode = v1beta1.DrainModeNone })},
			want:   outcome{Leaving: causes{20: reason.ScaleDown}},
		},
	}.run(t)
}
