package controllers

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

const (
	inProgress = provider.ProviderOperationStateInProgress
	succeeded  = provider.ProviderOperationStateSucceeded
	failed     = provider.ProviderOperationStateFailed
	canceled   = provider.ProviderOperationStateCanceled
)

func TestOperations(t *testing.T) {
	polls := func(results ...provider.PollResult) func(*rig) { return func(r *rig) { r.answerPolls(results...) } }
	executes := func(err error) func(*rig) {
		return func(r *rig) {
			r.execute = func(provider.OperationRequest) (provider.OperationResult, error) {
				return provider.OperationResult{}, err
			}
		}
	}
	machine := func(change func(*api.MachineSpec)) func(*rig) {
		return func(r *rig) { edit(r, "own", func(m *api.Machine) { change(&m.Spec) }) }
	}
	refersTo := func(kind string) func(*rig) {
		return machine(func(s *api.MachineSpec) {
			s.Host.External.MachineRef = &api.ProviderMachine{APIGroup: "example.org", Kind: kind, Name: "vm"}
		})
	}
	cases := map[string]struct {
		reason         string
		kind           api.OperationKind
		arrange        func(*rig)
		outcome, calls string
	}{
		"Immediate": {
			"One call does it, and cleanup follows.", once, nil,
			"Complete", "execute 0s, cleanup 0s",
		},
		"ImmediateError": {
			"Any error ends it, with no cleanup.", once, executes(errTransient),
			"Failed ExecutionFailed", "execute 0s",
		},
		"ImmediatePermanentError": {
			"The reason is the engine's.", replaySafe, executes(errPermanent),
			"Failed ExecutionFailed", "execute 0s",
		},
		"ImmediateCleanupError": {
			"To try the cleanup again would execute it again.", once, func(r *rig) { r.failCleanup(errTransient) },
			"Failed ExecutionFailed", "execute 0s, cleanup 0s",
		},
		"LongRunning": {
			"It is polled every 15 s, or when the provider asks.", longRunning,
			polls(provider.PollResult{State: inProgress}, provider.PollResult{State: inProgress, RequeueAfter: time.Minute}),
			"Complete", "begin 0s, poll 15s, poll 30s, poll 1m30s, cleanup 1m30s",
		},
		"BeginIsRetried": {
			"Begin repeats until it gives a handle.", longRunning, func(r *rig) { r.failBegin(errTransient, errTransient) },
			"Complete", "begin 0s, begin 15s, begin 30s, poll 45s, cleanup 45s",
		},
		"BeginGivesUp": {
			"A permanent error ends it, even a wrapped one.", longRunning, func(r *rig) { r.failBegin(fmt.Errorf("calling: %w", errPermanent)) },
			"Failed Broken", "begin 0s",
		},
		"HandleWithoutID": {
			"Nothing can be polled with it.", longRunning,
			func(r *rig) {
				sound := r.begin
				r.begin = func(provider.OperationRequest) (provider.BeginResult, error) {
					r.begin = sound
					return provider.BeginResult{}, nil
				}
			},
			"Complete", "begin 0s, begin 15s, poll 30s, cleanup 30s",
		},
		"PollIsRetried": {
			"It is not begun again.", longRunning, func(r *rig) { r.failPoll(errTransient) },
			"Complete", "begin 0s, poll 15s, poll 30s, cleanup 30s",
		},
		"PollGivesUp": {
			"A permanent error ends it, with no cleanup.", longRunning, func(r *rig) { r.failPoll(errPermanent) },
			"Failed Broken", "begin 0s, poll 15s",
		},
		"Failed": {
			"The provider gives the reason.", longRunning, polls(provider.PollResult{State: failed, Reason: "NoPower"}),
			"Failed NoPower", "begin 0s, poll 15s",
		},
		"Canceled": {
			"That is a failure too.", longRunning, polls(provider.PollResult{State: canceled}),
			"Failed ProviderOperationCanceled", "begin 0s, poll 15s",
		},
		"ReasonIsASentence": {
			"An API server would refuse the status for ever.", longRunning, polls(provider.PollResult{State: failed, Reason: "it broke"}),
			"Failed ExecutionFailed", "begin 0s, poll 15s",
		},
		"UnknownState": {
			"It is taken for neither success nor failure.", longRunning, polls(provider.PollResult{State: "Done"}),
			"Complete", "begin 0s, poll 15s, poll 30s, cleanup 30s",
		},
		"CleanupIsRetried": {
			"It is Complete only after its cleanup.", longRunning, func(r *rig) { r.failCleanup(errTransient) },
			"Complete", "begin 0s, poll 15s, cleanup 15s, poll 30s, cleanup 30s",
		},
		"CleanupGivesUp": {
			"A permanent error ends it.", longRunning, func(r *rig) { r.failCleanup(errPermanent) },
			"Failed Broken", "begin 0s, poll 15s, cleanup 15s",
		},
		"Unregistered": {
			"The provider is not asked.", api.HostHardReboot, nil,
			"Failed UnsupportedOperation", "",
		},
		"AgentsKind": {
			"It is for the host to pick up.", api.NodeReboot, nil,
			"", "",
		},
		"OtherProvider": {
			"It is for another controller to pick up.", once, machine(func(s *api.MachineSpec) { s.Host.External.Provider = "Other" }),
			"", "",
		},
		"Fenced": {
			"Nothing starts on a fenced Machine.", once, machine(func(s *api.MachineSpec) { s.Fenced = true }),
			"Failed MachineFenced", "",
		},
		"Allocated": {
			"Power and replacement are not for allocated hosts.", once, machine(func(s *api.MachineSpec) { s.AllocationRef = &api.Ref{Name: "m", UID: "u"} }),
			"Failed UnsupportedOperation", "",
		},
		"OwnMachineKind": {
			"The provider registered that kind.", once, refersTo("VM"),
			"Complete", "execute 0s, cleanup 0s",
		},
		"ForeignMachineKind": {
			"It did not register this one.", once, refersTo("Rack"),
			"Failed InvalidRequest", "",
		},
		"NoCredential": {
			"Exactly one must match.", once, func(r *rig) { r.must(r.Delete(api.KindCredential, "only")) },
			"Failed AuthFailed", "",
		},
		"TwoCredentials": {
			"Exactly one must match.", once, func(r *rig) { r.wrote(r.Create(credential("second"))) },
			"Failed AuthFailed", "",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if tc.arrange != nil {
				tc.arrange(r)
			}
			r.operate("op", tc.kind)
			r.pass(time.Hour)
			r.expect(tc.reason, []string{tc.outcome, tc.calls}, []string{r.outcome("op"), strings.Join(r.transcript(), ", ")})
		})
	}
}

func TestAStopAfterTheCall(t *testing.T) {
	for kind, want := range map[api.OperationKind][]string{
		once:        {"InProgress", "execute 0s", "cleanup 0s"},
		replaySafe:  {"Complete", "execute 0s", "execute 0s"},
		longRunning: {"Complete", "begin 0s", "begin 0s", "poll 15s", "cleanup 15s"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			r := newRig(t)
			// Only InProgress is stored, and before it the token for any user data.
			if r.writesLeft = 1; kind == longRunning {
				r.writesLeft++
			}
			r.operate("op", kind)
			r.pass(2 * time.Hour)
			r.expect("outcome and calls", want, append([]string{r.outcome("op")}, r.transcript()...))
			for _, c := range r.calls {
				r.expect("the UID by which a repeat is known", r.operation("op").UID, c.request.OperationUID)
			}
		})
	}
}

func TestPollResumesFromTheStoredHandle(t *testing.T) {
	r := newRig(t)
	r.answerPolls(provider.PollResult{State: inProgress, Message: "halfway"})
	r.operate("op", longRunning)
	r.pass(20 * time.Second)
	r.expect("message", "halfway", r.operation("op").Status.Message)

	// What has begun is followed to its end, fence or not.
	r.restart()
	edit(r, "own", func(m *api.Machine) { m.Spec.Fenced = true })
	r.expect("calls", []string{"begin 0s", "poll 15s", "poll 20s", "cleanup 20s"}, r.transcript())
	r.expect("handle", provider.ProviderOperation{OperationID: "op", ResumeToken: "resume"}, r.calls[2].handle)
	r.expect("outcome", "Complete", r.outcome("op"))
}

func TestALostCredentialDelaysWhatHasBegun(t *testing.T) {
	r := newRig(t)
	r.operate("op", longRunning)
	r.must(r.Delete(api.KindCredential, "only"))
	r.pass(10 * time.Minute)
	r.expect("calls", []string{"begin 0s"}, r.transcript())
	r.wrote(r.Create(credential("new")))
	r.pass(15 * time.Second)
	r.expect("outcome", "Complete", r.outcome("op"))
}

func TestCleanupComesBetweenTheNewIDAndComplete(t *testing.T) {
	r := newRig(t)
	r.answerPolls(provider.PollResult{State: succeeded, Result: provider.OperationResult{ProviderID: "new", CleanupProviderID: "old"}})
	var seen []string
	r.cleanup = func(_ provider.OperationRequest, result provider.OperationResult) error {
		seen = []string{result.CleanupProviderID, cluster.Get[*api.Machine](r, "own").Spec.Host.External.ProviderID, r.outcome("op")}
		return nil
	}
	r.operate("op", longRunning)
	r.pass(time.Minute)
	r.expect("what is cleaned up, the Machine's ID and the phase", []string{"old", "new", "InProgress"}, seen)
}

func TestWhatAnOperationIsGiven(t *testing.T) {
	r := newRig(t)
	ref := &api.ProviderMachine{APIGroup: "example.org", Kind: "VM", Name: "vm", UID: "vm-uid", Generation: 3}
	edit(r, "own", func(m *api.Machine) { m.Spec.Host.External.MachineRef = ref })
	parameters := map[string]string{"speed": "fast"}
	r.wrote(r.Create(&api.MachineOperation{ObjectMeta: named("op"), Spec: api.OperationSpec{MachineRef: "own", OperationKind: longRunning, Parameters: parameters}}))
	r.pass(time.Minute)

	want := provider.OperationRequest{
		MachineName: "own", MachineUID: r.Get(api.KindMachine, "own").Meta().UID, MachineGeneration: 2,
		OperationName: "op", OperationUID: r.operation("op").UID, Operation: longRunning, Parameters: parameters,
		ProviderRef: ref, ProviderID: "old", HostImage: "v0",
		Auth: &provider.OperationAuth{Mode: api.AuthExternalPlugin, SecretData: map[string]provider.Secret{"apiKey": apiKey + "\n", "version": "8"}},
	}
	r.expect("Poll's request", want, r.calls[1].request)
	want.ReplaceUserData = userData("own", provider.Secret(r.token("own")))
	r.expect("Begin's request", want, r.calls[0].request)

	edit(r, "only", func(c *api.MachineOperationCredential) {
		c.Spec.Auth = api.CredentialAuth{Mode: api.AuthWorkloadIdentity}
	})
	r.operate("second", once)
	last := r.calls[len(r.calls)-1].request
	r.expect("a workload identity", &provider.OperationAuth{Mode: api.AuthWorkloadIdentity}, last.Auth)
	r.expect("user data that was not asked for", "", string(last.ReplaceUserData))
}

func TestAnOperationStallsButNeverTimesOut(t *testing.T) {
	r := newRig(t)
	finish := r.poll
	r.poll = func(provider.OperationRequest, provider.ProviderOperation) (provider.PollResult, error) {
		return provider.PollResult{State: inProgress}, nil
	}
	r.operate("op", longRunning)
	stalled := func() bool { return r.operation("op").Status.Conditions.IsTrue(api.ConditionStalled) }
	r.pass(75*time.Minute - time.Second)
	r.expect("stalled", false, stalled())
	r.pass(time.Second)
	r.expect("stalled", true, stalled())

	r.calls = nil
	r.pass(24 * time.Hour)
	r.expect("polls in a day", 24*12, len(r.calls))
	r.poll = finish
	r.pass(5 * time.Minute)
	r.expect("outcome", "Complete", r.outcome("op"))
	r.expect("stalled", false, stalled())
}

func TestOperationsRunInOrderOfCreation(t *testing.T) {
	r := newRig(t)
	r.operate("c", longRunning)
	r.pass(time.Second)
	r.operate("b", longRunning)
	r.pass(time.Second)
	r.operate("a", replaySafe)
	r.expect("outcomes", []string{"InProgress", "Pending", "Pending"}, []string{r.outcome("c"), r.outcome("b"), r.outcome("a")})
	r.restart()
	r.pass(time.Minute)
	var order []string
	for _, c := range r.calls {
		order = append(order, c.name+" "+c.request.OperationName)
	}
	r.expect("calls", []string{"begin c", "poll c", "cleanup c", "begin b", "poll b", "cleanup b", "execute a"}, order)
}

func TestAFinishedOperationExpires(t *testing.T) {
	r := newRig(t)
	r.wrote(r.Create(&api.MachineOperation{ObjectMeta: named("op"), Spec: api.OperationSpec{MachineRef: "own", OperationKind: longRunning, TTLSecondsAfterFinished: new(int32(60))}}))
	r.pass(74 * time.Second)
	r.expect("outcome", "Complete", r.outcome("op"))
	r.pass(time.Second)
	r.expect("operations", 0, len(r.List(api.KindOperation)))
}
