package controllers

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// releases returns what each Begin of a HostRelease was told to remove.
func (r *rig) releases() [][]api.OwnedResource {
	var all [][]api.OwnedResource
	for _, c := range r.calls {
		if c.name == "begin" && c.request.Operation == api.HostRelease {
			all = append(all, c.request.Allocation.OwnedResources)
		}
	}
	return all
}

func TestLaunchAndRelease(t *testing.T) {
	type outcome struct {
		Allocated, Released string
		Removed             [][]api.OwnedResource
	}
	reports := func(s provider.ProviderOperationState, reason string, resources ...api.OwnedResource) func(*rig) {
		return func(r *rig) {
			r.answerPolls(provider.PollResult{State: s, Reason: reason, Result: provider.OperationResult{Allocation: &provider.AllocationResult{OwnedResources: resources}}})
		}
	}
	silent := func(s provider.ProviderOperationState) func(*rig) {
		return func(r *rig) { r.answerPolls(provider.PollResult{State: s}) }
	}
	plans := func(p provider.AllocationPlan, err error) func(*rig) {
		return func(r *rig) {
			r.plan = func(provider.AllocationPlanRequest) (provider.AllocationPlan, error) { return p, err }
		}
	}
	all, disk := [][]api.OwnedResource{owned}, [][]api.OwnedResource{owned[:1]}
	unknown := outcome{api.ProviderFailed, api.OwnershipUnknown, nil}

	cases := map[string]struct {
		reason  string
		arrange func(*rig)
		want    outcome
	}{
		"Succeeds": {
			"The release is given what the launch reported.", func(*rig) {},
			outcome{"Allocated", "Released", all},
		},
		"FailsHalfway": {
			"What a failed launch made is released too.", reports(failed, api.QuotaExceeded, owned[0]),
			outcome{api.QuotaExceeded, "Released", disk},
		},
		"CanceledHalfway": {
			"A reason that the API does not list becomes ProviderFailed.", reports(canceled, "", owned[0]),
			outcome{api.ProviderFailed, "Released", disk},
		},
		"FailsWithNothing": {
			"An empty report means that nothing exists.", reports(failed, api.InsufficientCapacity),
			outcome{api.InsufficientCapacity, "Released", nil},
		},
		"BeginGivesUp": {
			"Begin may do so only when it made nothing.", func(r *rig) { r.failBegin(provider.Permanent(api.AuthFailed, "no")) },
			outcome{api.AuthFailed, "Released", nil},
		},
		"SucceedsWithoutReport": {"Nobody knows what to release.", silent(succeeded), unknown},
		"FailsWithoutReport":    {"Nobody knows what to release.", silent(failed), unknown},
		"CanceledWithoutReport": {"Nobody knows what to release.", silent(canceled), unknown},
		"PollGivesUp":           {"Nobody knows what to release.", func(r *rig) { r.failPoll(errPermanent) }, unknown},
		"ResourceWithoutID":     {"An API server would refuse the report.", reports(succeeded, "", api.OwnedResource{ID: "vm"}), unknown},
		"ResourceTwice":         {"An API server would refuse the report.", reports(succeeded, "", owned[0], owned[0]), unknown},
		"BeginNeverAnswers": {
			"The launch may have begun all the same.", func(r *rig) { r.failBegin(slices.Repeat([]error{errTransient}, 1000)...) },
			outcome{api.ProviderFailed, api.BeginOutcomeUnknown, nil},
		},
		"ReleaseIsRetried": {
			"An ordinary error is no hold.", func(r *rig) { r.failBegin(nil, errTransient) },
			outcome{"Allocated", "Released", [][]api.OwnedResource{owned, owned}},
		},
		"ReleaseGivesUp": {
			"The host may still be there.", func(r *rig) { r.failPoll(nil, errPermanent) },
			outcome{"Allocated", api.ReleaseFailed, all},
		},
		"ReleaseMeetsAConflict": {
			"It is someone else's host.", func(r *rig) { r.failBegin(nil, provider.Permanent(api.ProviderConflict, "no")) },
			outcome{"Allocated", api.ProviderConflict, all},
		},
		"CannotBePlanned": {
			"One that fails before its snapshot is released too.", plans(provider.AllocationPlan{}, &provider.PermanentError{}),
			outcome{api.InvalidRequest, "Released", nil},
		},
		"PlanWithoutID": {
			"The Machine needs one.", plans(provider.AllocationPlan{}, nil),
			outcome{api.ProviderFailed, "Released", nil},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			tc.arrange(r)
			r.allocate()
			r.pass(10 * time.Minute)
			r.release()
			r.pass(2 * time.Hour)
			r.expect(tc.reason, tc.want, outcome{r.reason(api.ConditionAllocated), r.reason(api.ConditionReleased), r.releases()})

			r.must(r.Delete(api.KindAllocation, "m"))
			r.expect("a finalizer holds it", tc.want.Released != "Released", r.allocation() != nil)
		})
	}
}

func TestPlanningStartsNothing(t *testing.T) {
	r := newRig(t)
	var asked []provider.AllocationPlanRequest
	sound := r.plan
	r.plan = func(q provider.AllocationPlanRequest) (provider.AllocationPlan, error) {
		if asked = append(asked, q); len(asked) < 3 {
			return provider.AllocationPlan{}, errTransient
		}
		return sound(q)
	}
	r.allocate()
	r.pass(29 * time.Second)
	a := r.allocation()
	r.expect("finalizers, calls and operations before the plan", 0, len(a.Finalizers)+len(r.calls)+len(r.List(api.KindOperation)))

	r.pass(time.Hour)
	want := provider.AllocationPlanRequest{
		AllocationName: "m", AllocationUID: a.UID, HostName: a.HostName(),
		ProviderConfig: provider.ProviderConfig{Data: map[string]string{"image": "v1"}}, Offering: offering("c8", start.Add(15*time.Minute)),
	}
	r.expect("requests", []provider.AllocationPlanRequest{want, want, want}, asked)
	r.expect("the Machine's host",
		api.Host{Image: "v1", External: api.ExternalHost{Provider: "Test", ProviderID: "planned:" + a.HostName()}},
		cluster.Get[*api.Machine](r, a.HostName()).Spec.Host)
}

func TestLaunchInputsGoOnlyToBegin(t *testing.T) {
	r := newRig(t)
	r.allocate()
	a := r.allocation()
	later := provider.AllocationRequest{
		Name: "m", UID: a.UID, ClassName: "general", ClassUID: r.class().UID, HostName: a.HostName(), Offering: a.Status.Snapshot.Offering,
	}
	launch, release := later, later
	launch.ProviderConfig.Data, launch.UserData = map[string]string{"image": "v1"}, userData(a.HostName(), provider.Secret(r.token(a.HostName())))
	release.OwnedResources = owned

	r.pass(time.Minute)
	r.release()
	r.pass(time.Minute)
	var got []provider.AllocationRequest
	for _, c := range r.calls {
		got = append(got, *c.request.Allocation)
	}
	r.expect("Begin and Poll of the launch, then of the release", []provider.AllocationRequest{launch, later, release, release}, got)
	r.expect("the token outlives the host", false, r.Get(api.KindSecret, tokenKey(a.HostName())) != nil)
}

func TestLaunchOrder(t *testing.T) {
	r := newRig(t)
	feed := r.Watch()
	feed.Drain()
	r.allocate()
	var got []string
	for _, c := range feed.Drain() {
		step := c.New.KindOf().String()
		if a, ok := c.New.(*api.MachineAllocation); ok && len(a.Finalizers) > 0 {
			step = "finalizer"
		} else if ok && a.Status.Snapshot != nil && a.Status.ProviderID != "" {
			step = "snapshot"
		}
		if !slices.Contains(got, step) {
			got = append(got, step)
		}
	}
	r.expect("order", []string{"MachineAllocation", "snapshot", "finalizer", "Secret", "Machine", "MachineOperation"}, got)
}

// The controllers are stopped at each write of a machine's life in turn.
func TestAStopBetweenAnyTwoWrites(t *testing.T) {
	for writes, stopped := 0, true; stopped; writes++ {
		t.Run(strconv.Itoa(writes), func(t *testing.T) {
			r := newRig(t)
			first := r.loop
			r.writesLeft = writes
			r.allocate()
			r.pass(time.Minute)
			r.expect("Allocated", "Allocated", r.reason(api.ConditionAllocated))
			r.must(r.Delete(api.KindAllocation, "m"))
			r.release()
			r.pass(time.Minute)
			stopped = r.loop != first

			begun := map[string]bool{}
			for _, c := range r.calls {
				begun[string(c.request.Operation)+" "+string(c.request.OperationUID)] = true
			}
			r.expect("distinct operations", 2, len(begun))
			r.expect("released", owned, r.releases()[0])
			r.expect("allocations, operations, Machines and Secrets", []int{0, 0, 1, 1},
				[]int{len(r.List(api.KindAllocation)), len(r.List(api.KindOperation)), len(r.List(api.KindMachine)), len(r.List(api.KindSecret))})
		})
	}
}
