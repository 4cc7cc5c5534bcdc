package disrupt_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type details = map[int]reason.Detail

// A repair is what a pass does about failing machines, by their numbers.
type repair struct {
	Planned plans
	Leaving causes
	// Why is the detail of each that is planned to leave, or leaves.
	Why                     details
	Kept, Suspect, Pardoned []int
	// Rebooting are the records of open reboots. Make and Keep name MachineOperations.
	Rebooting  map[int]stored.Reboot
	Make, Keep []string
	Brake      *stored.Brake
	Outages    []disrupt.Outage
}

type repairCases map[string]struct {
	reason string
	pool   sketch
	want   repair
}

func (cases repairCases) run(t *testing.T) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r, _, fleet := pass{pool: tc.pool}.run(t)
			got := repair{Planned: plans{}, Leaving: causes{}, Why: details{}, Rebooting: map[int]stored.Reboot{}, Brake: r.Brake, Outages: r.Outages}
			for _, m := range fleet {
				v := m.Verdict
				if v.Proposed != "" {
					got.Planned[m.Seq] = v.Plan
				}
				if v.Leaving != "" && m.Object.Meta.Annotations[v1beta1.AnnotationLeaving] == "" {
					got.Leaving[m.Seq] = v.Leaving
				}
				if v.Detail.Kind != reason.NoDetail {
					got.Why[m.Seq] = v.Detail
				}
				if v.Reboot.Open && !v.Taken {
					got.Rebooting[m.Seq] = v.Reboot
				}
				for list, is := range map[*[]int]bool{&got.Kept: v.Preserved, &got.Suspect: v.Suspect, &got.Pardoned: v.Pardoned != 0} {
					if is {
						*list = append(*list, m.Seq)
					}
				}
			}
			for _, o := range r.Reboots {
				got.Make = append(got.Make, o.Spec.OperationKind+" of "+o.Spec.MachineRef+" as "+o.Meta.Name)
			}
			for _, meta := range r.Keep {
				got.Keep = append(got.Keep, meta.Name)
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

const overdue = 10 * time.Minute

var (
	notReady = reason.Detail{Kind: reason.NodeCondition, Subject: kube.ConditionReady, Value: unbounded.False}
	unheard  = reason.Detail{Kind: reason.NodeCondition, Subject: kube.ConditionReady, Value: unbounded.Unknown}
)

func replaced(why reason.Detail) repair {
	return repair{Planned: plans{0: "Repair"}, Why: details{0: why}}
}

func TestRepair(t *testing.T) {
	late := all(joining, func(a *unbounded.Allocation, _ *kube.Node) { a.Meta.CreationTimestamp = now.Add(-20 * time.Minute) })
	unregistered := func(a *unbounded.Allocation, _ *kube.Node) { a.Status.ProviderID, a.Status.NodeRef.Name = "", "" }
	kept := record(func(r *stored.Record) { r.Kept = true })
	flapping := record(func(r *stored.Record) {
		r.Relapses = map[string]stored.Relapse{kube.ConditionReady: {Seconds: 600, Status: unbounded.False, Recovered: ago(time.Minute)}}
	})
	repairCases{
		"WithinTolerance": {reason: "A Node is given time to recover.", pool: poolOf(1, broken(overdue-time.Second))},
		"Overdue": {
			reason: "Repair needs no budget and no window, and do-not-disrupt does not stop it.",
			pool:   poolOf(1, all(broken(overdue), protected)).with(paused),
			want:   replaced(notReady),
		},
		"Confirmed": {
			reason: "The machine leaves once the plan has been read back.",
			pool:   poolOf(1, all(broken(overdue), confirmed(reason.Repair))),
			want:   repair{Leaving: causes{0: reason.Repair}, Why: details{0: notReady}},
		},
		"StillJoining": {reason: "A new machine has until readyTimeout.", pool: poolOf(1, joining)},
		"ReadyTimeout": {
			reason: "Then it is given up; its Node may have pods, so that is written first.",
			pool:   poolOf(1, late),
			want:   repair{Planned: plans{0: "ReadyTimeout"}, Why: details{0: reason.Quote("NodeNotReady")}},
		},
		"NeverRegistered": {
			reason: "With no Node to take down, there is nothing to read back.",
			pool:   poolOf(1, all(late, unregistered)),
			want:   repair{Leaving: causes{0: reason.ReadyTimeout}, Why: details{0: reason.Quote("NotRegistered")}},
		},
		"DoNotRepair": {
			reason: "A broken machine, and one that never joined, is kept as it is for a look.",
			pool:   poolOf(2, all(broken(overdue), doNotRepair), all(late, doNotRepair)),
			want:   repair{Kept: []int{0, 1}},
		},
		"KeptWhileItFlaps": {
			reason: "A good moment does not bring it back, or its replacement would come and go.",
			pool:   poolOf(1, all(doNotRepair, kept, flapping), plain),
			want:   repair{Kept: []int{0}},
		},
		"KeptAndRecovered": {reason: "One that has recovered for good serves again.", pool: poolOf(1, all(doNotRepair, kept))},
		"AnnotationRemoved": {
			reason: "Without the annotation it is repaired as any other.",
			pool:   poolOf(1, all(broken(overdue), kept)),
			want:   replaced(notReady),
		},
	}.run(t)
}

func TestReboot(t *testing.T) {
	const first = pooltest.ID + "-0-repair-1"
	sick := broken(time.Hour)
	rebooting := func(machine ...trait) sketch {
		return poolOf(1, all(machine...)).with(func(v *view.View) { v.Spec.RebootFirst = true })
	}
	rebooted := func(r stored.Reboot) trait { return record(func(into *stored.Record) { into.Reboot = r }) }
	open := func(d time.Duration) stored.Reboot { return stored.Reboot{Try: 1, At: ago(d), Open: true} }
	operation := func(age time.Duration, phase string) change {
		return func(v *view.View) {
			o := &unbounded.Operation{Meta: stored.RebootMeta(v.ID, 0, 1), Status: unbounded.OperationStatus{Phase: phase}}
			if o.Meta.CreationTimestamp = now.Add(-age); o.Finished() {
				o.Status.CompletedAt = now
			}
			v.Operations = append(v.Operations, view.Seen[unbounded.Operation]{Object: o, Listed: true})
		}
	}
	type reboots = map[int]stored.Reboot
	asked := []string{"HostHardReboot of host-0 as " + first}
	repairCases{
		"PlannedFirst": {reason: "A reboot is written before it is asked for.", pool: rebooting(sick), want: repair{Planned: plans{0: stored.PlanReboot}}},
		"Starts": {
			reason: "It is asked for once that has been read back.",
			pool:   rebooting(sick, confirmed(stored.PlanReboot)),
			want:   repair{Rebooting: reboots{0: open(0)}, Make: asked},
		},
		"NotInAnyCacheYet": {
			reason: "One that is not in view is asked for again under the same name.",
			pool:   rebooting(sick, rebooted(open(time.Minute))),
			want:   repair{Rebooting: reboots{0: open(time.Minute)}, Make: asked},
		},
		"RecordWrittenOver": {
			reason: "An operation in view brings back the record that a stale pass erased, so there is no second reboot.",
			pool:   rebooting(sick, confirmed(stored.PlanReboot)).with(operation(time.Minute, unbounded.PhaseInProgress)),
			want:   repair{Rebooting: reboots{0: open(time.Minute)}, Keep: []string{first}},
		},
		"Finished": {
			reason: "A finished operation stays until the record of that has been read back.",
			pool:   rebooting(sick, rebooted(open(time.Minute))).with(operation(time.Minute, unbounded.PhaseComplete)),
			want:   repair{Rebooting: reboots{0: {Try: 1, At: ago(time.Minute), Done: ago(0), Open: true}}, Keep: []string{first}},
		},
		"Recovered": {
			reason: "A reboot that nothing has picked up is called off when the Node recovers.",
			pool:   rebooting(rebooted(open(time.Minute))).with(operation(time.Minute, "")),
		},
		"Ignored": {
			reason: "After five minutes with no agent, the machine is replaced.",
			pool:   rebooting(sick, rebooted(open(5*time.Minute))),
			want:   replaced(reason.Because(reason.RebootIgnored)),
		},
		"Unfinished": {
			reason: "So it is when the reboot runs for ten.",
			pool:   rebooting(sick, rebooted(open(10*time.Minute))).with(operation(10*time.Minute, unbounded.PhaseInProgress)),
			want:   repair{Planned: plans{0: "Repair"}, Why: details{0: reason.Because(reason.RebootUnfinished)}, Keep: []string{first}},
		},
		"Failed": {
			reason: "A failed reboot is not waited on.",
			pool:   rebooting(sick, rebooted(stored.Reboot{Try: 1, At: ago(time.Minute), Done: ago(0), Failed: true, Open: true})),
			want:   replaced(reason.Because(reason.RebootFailed)),
		},
		"Useless": {
			reason: "One that worked has ten minutes to help.",
			pool:   rebooting(sick, rebooted(stored.Reboot{Try: 1, At: ago(11 * time.Minute), Done: ago(10 * time.Minute), Open: true})),
			want:   replaced(reason.Because(reason.RebootUseless)),
		},
		"AgainWithinTheHour": {
			reason: "A machine gets no second reboot in an hour.",
			pool:   rebooting(sick, rebooted(stored.Reboot{Try: 1, At: ago(59 * time.Minute)})),
			want:   replaced(reason.Detail{Kind: reason.NodeCondition, Subject: kube.ConditionReady, Value: unbounded.False, Again: true}),
		},
		"ThirdInADay": {
			reason: "It gets a third in a day, and the earlier two are remembered.",
			pool:   rebooting(sick, confirmed(stored.PlanReboot), rebooted(stored.Reboot{Try: 2, At: ago(2 * time.Hour), Earlier: [2]stored.Stamp{ago(4 * time.Hour)}})),
			want: repair{
				Rebooting: reboots{0: {Try: 3, At: ago(0), Open: true, Earlier: [2]stored.Stamp{ago(2 * time.Hour), ago(4 * time.Hour)}}},
				Make:      []string{"HostHardReboot of host-0 as " + pooltest.ID + "-0-repair-3"},
			},
		},
		"FourthInADay": {
			reason: "A host that needs a fourth is replaced.",
			pool:   rebooting(sick, rebooted(stored.Reboot{Try: 3, At: ago(2 * time.Hour), Earlier: [2]stored.Stamp{ago(4 * time.Hour), ago(23 * time.Hour)}})),
			want:   replaced(reason.Because(reason.RebootsSpent)),
		},
		"FourthOnAnotherDay": {
			reason: "Reboots of more than a day ago do not count.",
			pool:   rebooting(sick, rebooted(stored.Reboot{Try: 3, At: ago(2 * time.Hour), Earlier: [2]stored.Stamp{ago(4 * time.Hour), ago(24 * time.Hour)}})),
			want:   repair{Planned: plans{0: stored.PlanReboot}},
		},
	}.run(t)
}

func atMostOneSick(v *view.View) { v.Spec.MaxUnhealthy = view.Budget{Value: 1} }

func TestBrake(t *testing.T) {
	sick := broken(overdue)
	braked := func(until stored.Stamp) change {
		return remembers(func(m *stored.Memory) { m.Brake = &stored.Brake{Until: until} })
	}
	one := func(until stored.Stamp) repair {
		return repair{Planned: plans{0: "Repair"}, Why: details{0: notReady}, Brake: &stored.Brake{Until: until}}
	}
	repairCases{
		"WithinMaxUnhealthy": {
			reason: "34% of three machines rounds up to two, which are repaired together.",
			pool:   poolOf(3, sick, sick, plain).with(func(v *view.View) { v.Spec.MaxUnhealthy.Value = 34 }),
			want:   repair{Planned: plans{0: "Repair", 1: "Repair"}, Why: details{0: notReady, 1: notReady}},
		},
		"TooMany": {reason: "More are repaired one at a time.", pool: poolOf(3, sick, sick, plain).with(atMostOneSick), want: one(1)},
		"OneIsLeaving": {
			reason: "The next waits for the last to go.",
			pool:   poolOf(2, sick, draining(reason.Repair, time.Minute)).with(braked(1)),
			want:   repair{Brake: &stored.Brake{}},
		},
		"Pause": {
			reason: "Then repair pauses for five minutes, even if few machines are still sick.",
			pool:   poolOf(2, sick, plain).with(braked(0)),
			want:   repair{Brake: &stored.Brake{Until: in(5 * time.Minute)}},
		},
		"StuckMachine": {
			reason: "One that cannot leave holds the others up for half an hour at most.",
			pool:   poolOf(2, sick, draining(reason.Repair, 30*time.Minute)).with(braked(ago(0))),
			want:   one(ago(0)),
		},
		"StaleMemory": {
			reason: "A reboot in a record keeps the pause that memory is too old to know of.",
			pool:   poolOf(2, sick, record(func(r *stored.Record) { r.Reboot = stored.Reboot{Try: 1, At: ago(time.Minute)} })).with(braked(1)),
			want:   repair{Brake: &stored.Brake{Until: 1}},
		},
		"WithdrawnPlan": {
			reason: "Another pass may have begun on the machine whose plan was withdrawn.",
			pool: poolOf(2, all(sick, confirmed(reason.Repair)), all(pooltest.Planned(reason.Repair), record(func(r *stored.Record) { r.Withdrawn = ago(time.Second) }))).
				with(braked(1)),
			want: one(1),
		},
		"Released": {reason: "The brake comes off when no machine is sick.", pool: poolOf(1, plain).with(braked(1))},
	}.run(t)
}

func TestOutages(t *testing.T) {
	inB, spot := bought("b-large 1"), bought("a-large-spot 0.3")
	suspect := record(func(r *stored.Record) { r.Suspect = true })
	quiet, lost := silent(overdue), all(silent(time.Hour), suspect)
	zoneA := []disrupt.Outage{{Zone: disrupt.Zone{Name: "a", Site: "west"}, Until: now.Add(50 * time.Minute)}}
	zoneLost := reason.Detail{Kind: reason.ZoneLost, Subject: "a"}
	both := repair{Planned: plans{0: "Repair", 1: "Repair"}, Why: details{0: unheard, 1: unheard}}
	repairCases{
		"SilentZone": {
			reason: "When all the on-demand machines of a zone go silent, they and the spot beside them are left alone for an hour.",
			pool:   poolOf(4, quiet, quiet, all(spot, quiet), inB).with(allSpot),
			want:   repair{Suspect: []int{0, 1, 2}, Outages: zoneA},
		},
		"SilentPool": {
			reason: "So are those of a pool with one machine in each zone.",
			pool:   poolOf(2, quiet, all(inB, quiet)),
			want:   repair{Suspect: []int{0, 1}, Outages: []disrupt.Outage{{Until: now.Add(50 * time.Minute)}}},
		},
		"OneMachine": {reason: "One silent machine is no outage.", pool: poolOf(2, quiet, inB), want: replaced(unheard)},
		"OneAnswers": {reason: "A zone in which a machine answers has its network.", pool: poolOf(3, quiet, quiet, plain), want: both},
		"OneAfterAnother": {
			reason: "The hour runs from when the last fell silent, however far apart they did.",
			pool:   poolOf(2, quiet, silent(overdue+6*time.Minute)),
			want:   repair{Suspect: []int{0, 1}, Outages: []disrupt.Outage{{Zone: disrupt.Zone{Name: "a", Site: "west"}, Until: pooltest.Ago(overdue).Add(time.Hour)}}},
		},
		"SpotAlone": {
			reason: "Spot hosts that fall silent alone were evicted, and no brake slows their replacement.",
			pool:   poolOf(2, all(spot, quiet), all(spot, quiet)).with(allSpot, atMostOneSick),
			want:   repair{Planned: plans{0: "Evicted", 1: "Evicted"}, Why: details{0: unheard, 1: unheard}},
		},
		"ZoneStaysLost": {
			reason: "A zone that stays lost while another answers is replaced at full speed.",
			pool:   poolOf(3, lost, lost, inB).with(atMostOneSick),
			want:   repair{Planned: plans{0: "Repair", 1: "Repair"}, Why: details{0: zoneLost, 1: zoneLost}},
		},
		"PoolStaysLost": {
			reason: "A whole pool that stays silent keeps the brake, for its spot too.",
			pool:   poolOf(3, lost, lost, all(spot, lost)).with(allSpot, atMostOneSick),
			want:   repair{Planned: plans{0: "Repair"}, Why: details{0: unheard}, Brake: &stored.Brake{Until: 1}},
		},
		"NetworkReturns": {
			reason: "A straggler gets its tolerance anew.",
			pool:   poolOf(2, all(silent(30*time.Minute), suspect), suspect),
			want:   repair{Pardoned: []int{0}},
		},
	}.run(t)
}
