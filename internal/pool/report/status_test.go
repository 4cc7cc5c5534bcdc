package report_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestStatus(t *testing.T) {
	type status = v1beta1.MachinePoolStatus
	usd := func(amount string) *v1beta1.HourlyCost { return &v1beta1.HourlyCost{Amount: amount, Currency: "USD"} }
	cpus := func(n string) map[string]string { return map[string]string{"cpu": n} }
	priced := func(p *unbounded.Price) trait {
		return all(bought("a-other 1"), func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.Offering.Price = p })
	}
	labelled := func(a *unbounded.Allocation, _ *kube.Node) {
		a.Meta.Labels = map[string]string{v1beta1.LabelDeletionPolicy: "Delete"}
	}
	deletes := func(v *view.View) { v.Spec.DeletionPolicy = "Delete" }
	one := func(edit func(*status)) status {
		s := status{Replicas: 1, ReadyReplicas: 1, UpdatedReplicas: 1, Capacity: cpus("8"), HourlyCost: usd("1.00")}
		edit(&s)
		return s
	}
	cases := map[string]struct {
		reason string
		pool   sketch
		decide func(*report.Decisions)
		// want leaves out the selector, the memory and the machines, and the policy if that is Protect.
		want status
	}{
		"Empty": {reason: "A pool of none has no cost to give.", pool: poolOf(0)},
		"Counts": {
			reason: "Capacity is of ready machines, and cost of all that are billed.",
			pool:   poolOf(4, plain, old, joining, bought("a-large-spot 0.25"), pooltest.Leaving(reason.ScaleDown)).with(allSpot),
			want:   status{Replicas: 4, ReadyReplicas: 3, UpdatedReplicas: 3, SpotReplicas: 1, TerminatingReplicas: 1, Capacity: cpus("24"), HourlyCost: usd("4.25")},
		},
		"Currencies": {
			reason: "Currencies are not added up; that of the most machines comes first.",
			pool:   poolOf(4, plain, plain, priced(&unbounded.Price{PerHour: "7", Currency: "EUR"}), priced(nil)),
			want: status{Replicas: 4, ReadyReplicas: 4, UpdatedReplicas: 4, Capacity: cpus("32"), HourlyCost: &v1beta1.HourlyCost{
				Amount: "2.00", Currency: "USD", OtherCurrencies: []v1beta1.Money{{Amount: "7.00", Currency: "EUR"}}, UnpricedMachines: 1,
			}},
		},
		"LaunchMayYetAppear": {
			reason: "The deletion guard must not take the pool for empty while an unwanted launch may come into view.",
			decide: func(d *report.Decisions) { d.Order.Launches = []stored.Launch{{Choice: "c", Idle: ago(0)}} },
			want:   status{TerminatingReplicas: 1},
		},
		"PolicyNotYetOnAll": {
			reason: "The pool reads as protected until every allocation carries the new policy.",
			pool:   poolOf(1, plain).with(deletes), want: one(func(*status) {}),
		},
		"PolicyOnAll": {
			reason: "Then the policy is reported.",
			pool:   poolOf(1, labelled).with(deletes), want: one(func(s *status) { s.DeletionPolicy = "Delete" }),
		},
		"WindowAwaited": {
			reason: "The next window is given while something waits for it.",
			pool:   poolOf(1, old), decide: shut,
			want: one(func(s *status) { s.UpdatedReplicas, s.NextWindow = 0, tonight }),
		},
		"WindowUnused": {
			reason: "Otherwise it would keep a settled pool writing.",
			pool:   poolOf(1, plain), decide: shut, want: one(func(*status) {}),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, want := tc.pool.report(t, tc.decide).Status, tc.want
			got.Memory, got.Machines, want.Selector = "", nil, stored.Selector(pooltest.ID)
			if want.DeletionPolicy == "" {
				want.DeletionPolicy = v1beta1.DeletionProtect
			}
			pooltest.Check(t, tc.reason, want, got)
		})
	}
}

func shut(d *report.Decisions) {
	d.Repairs.Gate = disrupt.Gate{Refusal: reason.OutsideWindow, Next: now.Add(13 * time.Hour)}
}

func TestMachines(t *testing.T) {
	verdict := func(v machine.Verdict) func(*report.Decisions) {
		return func(d *report.Decisions) { d.Fleet[0].Verdict = v }
	}
	step := func(s machine.Step) func(*report.Decisions) {
		return func(d *report.Decisions) {
			d.Fleet[0].Operation = machine.Operation{Assignment: stored.Assignment{Entry: "kernel"}, Entry: "kernel", Step: s}
		}
	}
	failed := func(a *unbounded.Allocation, _ *kube.Node) {
		a.Status.FailureReason, a.Status.FailureMessage = "InsufficientCapacity", "try later"
	}
	cases := map[string]struct {
		reason  string
		machine trait
		decide  func(*report.Decisions)
		// want is the phase, the reason and the message.
		want []string
	}{
		"Settled":  {"A settled machine is not listed.", plain, nil, nil},
		"Dropped":  {"Nor is one that has gone.", pooltest.Leaving(reason.ScaleDown), func(d *report.Decisions) { d.Fleet[0].Exit.Dropped = true }, nil},
		"Joining":  {"A new machine says what it lacks.", joining, nil, []string{"Joining", "NodeNotReady", ""}},
		"Outdated": {"An outdated one says why it is.", old, nil, []string{"Ready", "Outdated", "class general is at revision r1"}},
		"Leaving":  {"A leaving one gives its cause.", pooltest.Leaving(reason.ScaleDown), nil, []string{"Draining", "ScaleDown", ""}},
		"Failed":   {"A failed launch quotes the provider.", failed, nil, []string{"Draining", "LaunchFailed", "InsufficientCapacity: try later"}},
		"Held":     {"A hold quotes Unbounded.", held, nil, []string{"Held", "ReleaseFailed", "the host is locked"}},
		"Kept": {
			"A machine that is kept for a look is held, and says what is wrong with it.",
			kept, verdict(machine.Verdict{Preserved: true}), []string{"Held", "KeptForInspection", "annotated " + v1beta1.AnnotationDoNotRepair + ": Ready is False"},
		},
		"Planned": {
			"A plan is told before it is acted on.",
			plain, verdict(machine.Verdict{Proposed: "Expired", Detail: reason.Because(reason.Aged), Taken: true}),
			[]string{"Ready", "Expired", "about to leave: it has reached disruption.maxAge"},
		},
		"Withdrawn": {"A withdrawn plan holds others up, so it is shown.", plain, verdict(machine.Verdict{Withdrawn: ago(0)}), []string{"Ready", "PlanWithdrawn", ""}},
		"AwaitingReady": {
			"A surplus machine says what it waits for.",
			plain, verdict(machine.Verdict{Refusal: reason.AwaitingReady}), []string{"Ready", "AwaitingReady", "it leaves once enough other machines are ready"},
		},
		"DrainsBusy": {
			"So does one whose drain would have to queue.",
			plain, verdict(machine.Verdict{Proposed: "ScaleDown", Refusal: reason.DrainsBusy}),
			[]string{"Ready", "ScaleDown", "it leaves once an earlier drain ends or has had its turn"},
		},
		"Swapped": {
			"A machine whose swap was launched gives the gain.",
			plain, func(d *report.Decisions) {
				d.Order.Swaps = []disrupt.Swap{{Of: stored.Swap{Cause: reason.Consolidation}, Detail: reason.Quote("it is cheaper")}}
			},
			[]string{"Ready", "Consolidation", "it is cheaper"},
		},
		"Suspect":   {"Silence that is the network's is not blamed on the Node.", pooltest.Silent, verdict(machine.Verdict{Suspect: true}), []string{"Unready", "ZoneSilent", ""}},
		"Rebooting": {"A reboot gives its cause.", broken(time.Hour), verdict(machine.Verdict{Reboot: stored.Reboot{Open: true}}), []string{"Operating", "Rebooting", "Ready is False"}},
		"Operated":  {"A Node that an operation has taken down names the entry.", broken(0), step(machine.StepRunning), []string{"Operating", "Running", "for operation kernel"}},
		"Returned":  {"So does one that it gives back.", plain, step(machine.StepUncordoning), []string{"Operating", "Uncordoning", "after operation kernel"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, m := range poolOf(1, tc.machine).report(t, tc.decide).Status.Machines {
				got = append(got, m.Phase, m.Reason, m.Message)
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestLongListHidesNothingThatMatters(t *testing.T) {
	want := []string{spell("#31"), spell("#30")}
	for seq := range 18 {
		want = append(want, stored.MachineName(pooltest.ID, seq))
	}
	var got []string
	for _, m := range poolOf(31, append(times(30, old), joining, held)...).report(t, nil).Status.Machines {
		got = append(got, m.Name)
	}
	pooltest.Check(t, "Of twenty, held machines come first, and those that only wait for a rollout last.", want, got)
}
