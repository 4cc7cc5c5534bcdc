package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// An operation never times out. After stallAfter it is marked, and looked at
// less often.
const (
	stallAfter   = 75 * time.Minute
	stalledEvery = 5 * time.Minute
)

// An operation is the controller's own copy of one, for the length of a
// reconcile.
type operation struct {
	*api.MachineOperation
	c        *Controllers
	machine  *api.Machine
	provider *provider.Provider
	strategy *provider.Operation
	request  provider.OperationRequest
}

func (o *operation) handle() *api.ProviderOperation {
	if len(o.Status.Targets) == 0 {
		return nil
	}
	return o.Status.Targets[0].ProviderOperation
}

func (o *operation) execute(resumed bool) (time.Time, error) {
	if resumed && !o.strategy.ReplaySafe() {
		// Nobody knows whether the first call got through.
		return loop.Never, nil
	}
	result, err := o.strategy.Execute(o.c.ctx, o.request)
	if err != nil {
		return o.fail(ReasonExecutionFailed, err.Error())
	}
	return o.succeed(result, "")
}

func (o *operation) begin() (time.Time, error) {
	begun, err := o.strategy.Begin(o.c.ctx, o.request)
	handle := begun.Operation
	switch reason, final := permanent(err, ReasonExecutionFailed); {
	case final:
		return o.fail(reason, err.Error())
	case err != nil:
		return o.retry(err)
	case handle.OperationID == "":
		return o.retry(errors.New("the provider returned a handle with no ID"))
	case o.reveals(handle):
		return o.retry(errors.New("the provider returned a handle that holds a secret"))
	}
	o.Status.Targets = []api.OperationTarget{{
		MachineRef:        o.machine.Name,
		ProviderOperation: &api.ProviderOperation{Provider: o.provider.Name(), OperationID: handle.OperationID, ResumeToken: handle.ResumeToken},
	}}
	return o.wait(begun.RequeueAfter, begun.Message)
}

func (o *operation) poll() (time.Time, error) {
	handle := o.handle()
	polled, err := o.strategy.Poll(o.c.ctx, o.request, provider.ProviderOperation{OperationID: handle.OperationID, ResumeToken: handle.ResumeToken})
	launching := o.Spec.OperationKind == api.HostAllocate
	switch reason, final := permanent(err, ReasonExecutionFailed); {
	case final && launching:
		return o.fail(api.OwnershipUnknown, err.Error())
	case final:
		return o.fail(reason, err.Error())
	case err != nil:
		return o.retry(err)
	}

	switch polled.State {
	case provider.ProviderOperationStateInProgress:
		return o.wait(polled.RequeueAfter, polled.Message)
	case provider.ProviderOperationStateSucceeded, provider.ProviderOperationStateFailed, provider.ProviderOperationStateCanceled:
	default:
		return o.retry(fmt.Errorf("the provider reported the unknown state %q", polled.State))
	}
	if launching {
		if !complete(polled.Result.Allocation) {
			return o.fail(api.OwnershipUnknown, "the provider ended the launch without saying what it had created")
		}
		if o.reveals(polled.Result.Allocation) {
			return o.fail(api.OwnershipUnknown, "the provider's report of what it had created holds a secret")
		}
		// The first report is final: an API server refuses to change it.
		o.Status.Allocation = cmp.Or(o.Status.Allocation, polled.Result.Allocation)
	}
	if polled.State != provider.ProviderOperationStateSucceeded {
		return o.fail(cmp.Or(polled.Reason, "ProviderOperation"+string(polled.State)), polled.Message)
	}
	return o.succeed(polled.Result, polled.Message)
}

// complete reports whether a release could go by this report.
func complete(r *provider.AllocationResult) bool {
	if r == nil {
		return false
	}
	seen := make(map[string]bool, len(r.OwnedResources))
	for _, owned := range r.OwnedResources {
		if owned.ID == "" || owned.NativeID == "" || seen[owned.ID] {
			return false
		}
		seen[owned.ID] = true
	}
	return true
}

// succeed applies a result. The Machine names its new host before the cleanup
// removes the old one, and only then is the operation Complete.
func (o *operation) succeed(result provider.OperationResult, message string) (time.Time, error) {
	if id := result.ProviderID; id != "" && id != o.machine.Spec.Host.External.ProviderID {
		if o.reveals(id) {
			return o.fail(ReasonExecutionFailed, "the provider returned a host ID that holds a secret")
		}
		machine := api.Copy(o.machine)
		machine.Spec.Host.External.ProviderID = id
		if _, err := o.c.Update(machine); err != nil {
			return loop.Never, err
		}
	}
	err := o.strategy.Cleanup(o.c.ctx, o.request, result)
	switch reason, final := permanent(err, ReasonExecutionFailed); {
	case err == nil:
		return o.end(api.PhaseComplete, "Succeeded", message)
	case o.strategy.Mode() == provider.OperationModeImmediate:
		return o.fail(ReasonExecutionFailed, err.Error())
	case final:
		return o.fail(reason, err.Error())
	}
	return o.retry(err)
}

func (o *operation) fail(reason, message string) (time.Time, error) {
	return o.end(api.PhaseFailed, validReason(o.redact(reason), ReasonExecutionFailed), message)
}

func (o *operation) end(phase, reason, message string) (time.Time, error) {
	message = o.redact(message)
	if o.Status.Conditions.IsTrue(api.ConditionStalled) {
		o.Status.Conditions = o.c.set(o.Status.Conditions, o.MachineOperation, api.ConditionStalled, false, "Ended", "the operation has ended")
	}
	o.MachineOperation = o.Ended(phase, reason, message, o.c.Now())
	if _, err := o.c.UpdateStatus(o.MachineOperation); err != nil {
		return loop.Never, err
	}
	o.c.Log.Info("Operation ended", "kind", o.Spec.OperationKind, "machine", o.machine.Name, "reason", reason, "message", message)
	return loop.Never, nil
}

func (o *operation) retry(err error) (time.Time, error) {
	o.c.Log.Debug("Operation will be retried", "operation", o.Name, "error", o.redact(err.Error()))
	return o.wait(requeue, err.Error())
}

// wait records a message, and returns when to look again.
func (o *operation) wait(after time.Duration, message string) (time.Time, error) {
	if after <= 0 {
		after = requeue
	}
	now := o.c.Now()
	stalls := cmp.Or(o.Status.StartedAt, &o.CreationTimestamp).Add(stallAfter)
	next := loop.Earliest(now.Add(after), stalls)
	if !now.Before(stalls) {
		next = now.Add(stalledEvery)
		o.Status.Conditions = o.c.set(o.Status.Conditions, o.MachineOperation, api.ConditionStalled, true, "Stalled", "the operation has run for over 75 minutes")
	}
	o.Status.Phase = cmp.Or(o.Status.Phase, api.PhasePending)
	return next, o.report(message)
}

// report stores the status, with this message.
func (o *operation) report(message string) error {
	o.Status.Message = o.redact(message)
	stored, err := cluster.UpdateStatus(o.c, o.MachineOperation)
	if err == nil {
		o.MachineOperation = api.Copy(stored)
	}
	return err
}

func (o *operation) redact(text string) string {
	if text == "" {
		return ""
	}
	token := o.c.token(o.machine.Name)
	return redact(text, o.request.Auth, token, userData(o.machine.Name, token))
}

func (o *operation) reveals(returned any) bool {
	return reveals(returned, o.request.Auth, o.c.token(o.machine.Name))
}

var reasonPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,255}$`)

// validReason replaces a reason that an API server would refuse.
func validReason(reason, fallback string) string {
	if reasonPattern.MatchString(reason) {
		return reason
	}
	return fallback
}
