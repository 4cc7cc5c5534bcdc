package cloud

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// The keys of a class's provider configuration, and of its credential's Secret.
const (
	ConfigRevision = "revision"
	SecretKey      = "apiKey"
)

// Provider registers the cloud under a name. It may have several.
func (c *Cloud) Provider(name string) (*provider.Provider, error) {
	return provider.NewProvider(name,
		provider.WithCapacity(c.resolveClass, planAllocation),
		provider.WithLongRunningOperation(api.HostAllocate, c.beginAllocate, c.pollAllocate),
		provider.WithLongRunningOperation(api.HostRelease, c.beginRelease, c.pollRelease),
		provider.WithLongRunningOperation(api.HostHardReboot, c.beginReboot, c.pollReboot),
	)
}

func authorize(auth *provider.OperationAuth) error {
	if auth != nil && auth.Mode == api.AuthWorkloadIdentity {
		return nil
	}
	if _, err := auth.RequiredSecretValue(SecretKey); err != nil {
		return &provider.PermanentError{Reason: api.AuthFailed, Err: err}
	}
	return nil
}

func (c *Cloud) resolveClass(_ context.Context, r provider.ClassRequest) (provider.ClassResolution, error) {
	var resolution provider.ClassResolution
	class := c.classes[r.ClassName]
	switch err := authorize(r.Auth); {
	case err != nil:
		return resolution, err
	case class == nil:
		return resolution, errors.New("the simulated cloud has no catalogue for this class")
	case class.State == ClassInvalid:
		return resolution, provider.Permanent("InvalidProviderConfig", "the cloud does not know this machine type")
	case class.State == ClassStale:
		return resolution, errors.New("the cloud's catalogue does not answer")
	}
	now := c.loop.Now()
	observed, until := api.Time(now), api.Time(now.Add(c.options.OfferingTTL))
	for i := range class.Offerings {
		o := class.Offerings[i].listing()
		o.ObservedAt, o.ValidUntil = observed, until
		resolution.Offerings = append(resolution.Offerings, o)
	}
	return resolution, nil
}

func hostID(name string) string { return "simulated:///hosts/" + name }

func planAllocation(_ context.Context, r provider.AllocationPlanRequest) (provider.AllocationPlan, error) {
	revision := r.ProviderConfig.Data[ConfigRevision]
	if revision == "" {
		return provider.AllocationPlan{}, provider.Permanent(api.InvalidRequest, "the provider configuration has no %s", ConfigRevision)
	}
	return provider.AllocationPlan{ProviderID: hostID(r.HostName), HostImage: revision}, nil
}

// owned lists what the cloud holds for a host.
func (h *Host) owned() []api.OwnedResource {
	owned := []api.OwnedResource{{ID: "simulated:///interfaces/" + h.Name, NativeID: "interface-" + h.AllocationUID}}
	if !h.Debris {
		owned = append(owned, api.OwnedResource{ID: hostID(h.Name), NativeID: "host-" + h.AllocationUID})
	}
	return owned
}

// begun returns a handle on a host. A wait of zero would mean the default.
func (c *Cloud) begun(h *Host, ends time.Time) provider.BeginResult {
	return provider.BeginResult{Operation: provider.ProviderOperation{OperationID: h.Name}, RequeueAfter: max(ends.Sub(c.loop.Now()), 1)}
}

func (c *Cloud) inProgress(ends time.Time) provider.PollResult {
	return provider.PollResult{State: provider.ProviderOperationStateInProgress, RequeueAfter: ends.Sub(c.loop.Now())}
}

func failed(reason, message string) provider.PollResult {
	return provider.PollResult{State: provider.ProviderOperationStateFailed, Reason: reason, Message: message}
}

var succeeded = provider.PollResult{State: provider.ProviderOperationStateSucceeded}

func (c *Cloud) beginAllocate(_ context.Context, r provider.OperationRequest) (provider.BeginResult, error) {
	// A host's name comes from its allocation's UID, so a repeat finds it.
	h := c.ledger.Host(r.Allocation.HostName)
	if h == nil {
		if err := authorize(r.Auth); err != nil {
			return provider.BeginResult{}, err
		}
		fate := c.launchFate(r.Allocation)
		if fate == api.AuthFailed || fate == api.InvalidRequest {
			return provider.BeginResult{}, provider.Permanent(fate, "%s", failureMessages[fate])
		}
		h = c.create(r, fate)
	}
	if h.Fail == api.BeginOutcomeUnknown {
		return provider.BeginResult{}, errors.New("the request to the cloud timed out")
	}
	return c.begun(h, h.LaunchAt), nil
}

var failureMessages = map[string]string{
	api.InsufficientCapacity: "the cloud has no such host to spare",
	api.QuotaExceeded:        "the account's quota is used up",
	api.InvalidRequest:       "the cloud refused the request",
	api.AuthFailed:           "the cloud refused the credential",
	api.ProviderConflict:     "a resource of that name belongs to someone else",
	api.ProviderFailed:       "the cloud had an internal error",
}

// launchFate returns the launch fault that a launch meets now, or "".
func (c *Cloud) launchFate(r *provider.AllocationRequest) string {
	offering := c.offering(r.ClassName, r.Offering.Name)
	if offering == nil || offering.Unavailable || c.ledger.Outages[offering.Zone] {
		return api.InsufficientCapacity
	}
	var ofClass, ofOffering int
	for _, h := range c.ledger.Live() {
		if h.running() && h.Class == r.ClassName {
			ofClass++
			if h.Offering == offering.Name {
				ofOffering++
			}
		}
	}
	switch quota := c.classes[r.ClassName].Quota; {
	case quota != nil && ofClass >= *quota:
		return api.QuotaExceeded
	case offering.Stock != nil && ofOffering >= *offering.Stock:
		return api.InsufficientCapacity
	}
	return c.Fate(r.ClassName, offering.Name)
}

func (c *Cloud) create(r provider.OperationRequest, fate string) *Host {
	a, now := r.Allocation, c.loop.Now()
	h := &Host{
		Name: a.HostName, Allocation: a.Name, AllocationUID: string(a.UID), Class: a.ClassName, Revision: r.HostImage,
		Offering: a.Offering.Name, Zone: a.Offering.Zone, Spot: a.Offering.CapacityType == api.Spot,
		Fail: fate, Debris: failureMessages[fate] != "", Created: now,
	}
	if p := a.Offering.Price; p != nil {
		if price, err := decimal.NewFromString(p.PerHour); err == nil {
			h.Price, h.Currency = price, p.Currency
		}
	}
	latency := c.Latency(h)
	h.LaunchAt = now.Add(latency.Failure.Duration)
	if !h.Debris {
		h.Defect, h.Allocatable = c.classes[h.Class].Defect, allocatable(&a.Offering)
		h.LaunchAt = now.Add(latency.Launch.Duration)
		h.JoinAt = h.LaunchAt.Add(latency.Join.Duration)
		if life := c.offering(h.Class, h.Offering).EvictAfter.Duration; life > 0 {
			h.EvictAt = now.Add(life)
		}
	}
	// Such a launch never got as far as the host's first boot.
	if fate == api.BeginOutcomeUnknown || fate == api.OwnershipUnknown {
		h.Defect = NeverJoins
	}
	c.ledger.Hosts = append(c.ledger.Hosts, h)
	c.touch(h)
	return h
}

func (c *Cloud) pollAllocate(_ context.Context, r provider.OperationRequest, handle provider.ProviderOperation) (provider.PollResult, error) {
	h := c.ledger.Host(handle.OperationID)
	switch {
	case h == nil:
		return provider.PollResult{}, provider.Permanent(api.ProviderFailed, "the cloud has no record of the launch")
	case h.LaunchAt.After(c.loop.Now()):
		return c.inProgress(h.LaunchAt), nil
	case h.Fail == api.OwnershipUnknown:
		return failed(api.ProviderFailed, "the cloud lost track of the launch"), nil
	}
	result, report := succeeded, &provider.AllocationResult{OwnedResources: h.owned()}
	if h.Debris {
		result = failed(h.Fail, failureMessages[h.Fail])
	} else {
		report.ProviderResourceID, report.InstanceType, report.Zone, report.Image = hostID(h.Name), r.Allocation.Offering.InstanceType, h.Zone, h.Revision
	}
	result.Result.Allocation = report
	return result, nil
}

func (c *Cloud) beginRelease(_ context.Context, r provider.OperationRequest) (provider.BeginResult, error) {
	if err := authorize(r.Auth); err != nil {
		return provider.BeginResult{}, err
	}
	h := c.ledger.Host(r.Allocation.HostName)
	switch {
	case h == nil:
		return c.begun(&Host{Name: r.Allocation.HostName}, c.loop.Now()), nil
	case !h.Ended.IsZero():
	case h.Fail == ReleaseConflict || !slices.Equal(h.owned(), r.Allocation.OwnedResources):
		return provider.BeginResult{}, provider.Permanent(api.ProviderConflict, "the host is not the one that the allocation owns")
	case h.Fail == api.ReleaseFailed:
		return provider.BeginResult{}, provider.Permanent(api.ProviderFailed, "the host is locked against deletion")
	case h.ReleaseAt.IsZero():
		h.ReleaseAt = c.loop.Now().Add(c.Latency(h).Release.Duration)
		c.touch(h)
	}
	return c.begun(h, h.ReleaseAt), nil
}

func (c *Cloud) pollRelease(_ context.Context, _ provider.OperationRequest, handle provider.ProviderOperation) (provider.PollResult, error) {
	if h := c.ledger.Host(handle.OperationID); h != nil {
		if c.settle(h); h.Ended.IsZero() {
			return c.inProgress(h.ReleaseAt), nil
		}
	}
	return succeeded, nil
}

func (c *Cloud) beginReboot(_ context.Context, r provider.OperationRequest) (provider.BeginResult, error) {
	if err := authorize(r.Auth); err != nil {
		return provider.BeginResult{}, err
	}
	h := c.ledger.Host(r.MachineName)
	if h == nil || !h.running() {
		return provider.BeginResult{}, provider.Permanent("HostNotFound", "the cloud has no host %s", r.MachineName)
	}
	run := h.run(string(r.OperationUID))
	if run == nil {
		run = c.startRun(h, Run{Kind: r.Operation, Operation: r.OperationName, UID: string(r.OperationUID)})
	}
	return c.begun(h, run.Ends), nil
}

func (c *Cloud) pollReboot(_ context.Context, r provider.OperationRequest, handle provider.ProviderOperation) (provider.PollResult, error) {
	h := c.ledger.Host(handle.OperationID)
	if h == nil || h.run(string(r.OperationUID)) == nil {
		return provider.PollResult{}, provider.Permanent("HostNotFound", "the cloud has no record of the reboot")
	}
	run := h.run(string(r.OperationUID))
	if run.Ends.After(c.loop.Now()) {
		return c.inProgress(run.Ends), nil
	}
	if c.finishRun(h, run); run.Failed {
		return failed(api.ProviderFailed, "the host did not restart"), nil
	}
	return succeeded, nil
}
