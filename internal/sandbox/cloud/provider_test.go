package cloud

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
	"github.com/function-machines/function-machines/internal/state"
)

var key = &provider.OperationAuth{Mode: api.AuthExternalPlugin, SecretData: map[string]provider.Secret{SecretKey: "key"}}

// A customer calls the cloud as the controllers would, about one host.
type customer struct {
	*Cloud
	t        *testing.T
	provider *provider.Provider
	host     provider.AllocationRequest
	auth     *provider.OperationAuth
}

func newCustomer(t *testing.T, class string) *customer {
	l := loop.New(cluster.NewStore(state.New(state.Options{Now: time.Now}), time.Now, 1), time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC))
	c := &customer{Cloud: New(l, Options{}), t: t, auth: key}
	offered := classOf(t, class).WithDefaults()
	c.Offer(offered)
	c.host = provider.AllocationRequest{Name: "m", UID: "uid", ClassName: "general", HostName: "host", Offering: offered.Offerings[0].listing()}
	var err error
	if c.provider, err = c.Provider(DefaultProvider); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *customer) expect(what string, want, got any) {
	c.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.t.Errorf("%s: -want, +got:\n%s", what, diff)
	}
}

func reasonOf(err error) string {
	if p, ok := errors.AsType[*provider.PermanentError](err); ok {
		return "permanent " + p.Reason
	}
	return "passing " + err.Error()
}

// run begins an operation twice, ten seconds apart, and polls it to its end. It
// returns that end, and how long it took.
func (c *customer) run(kind api.OperationKind, uid types.UID) string {
	c.t.Helper()
	o, _ := c.provider.Operation(kind)
	r := provider.OperationRequest{MachineName: "host", Operation: kind, OperationUID: uid, Auth: c.auth, Allocation: &c.host}
	began := c.loop.Now()
	first, err := o.Begin(c.t.Context(), r)
	if err != nil {
		return reasonOf(err)
	}
	for wait := 10 * time.Second; ; {
		if err := c.loop.Run(c.loop.Now().Add(wait), 100); err != nil {
			c.t.Fatal(err)
		}
		if c.loop.Now().Sub(began) == 10*time.Second {
			second, err := o.Begin(c.t.Context(), r)
			c.expect("the handle and error of a repeated Begin", []any{first.Operation, nil}, []any{second.Operation, err})
		}
		polled, err := o.Poll(c.t.Context(), r, first.Operation)
		if err != nil {
			return reasonOf(err)
		}
		if report := polled.Result.Allocation; report != nil {
			c.host.OwnedResources = report.OwnedResources
		}
		if wait = polled.RequeueAfter; polled.State != provider.ProviderOperationStateInProgress {
			return string(polled.State) + " after " + c.loop.Now().Sub(began).String()
		}
	}
}

func TestEveryBeginIsIdempotent(t *testing.T) {
	c := newCustomer(t, "offerings: [{stock: 1}]")
	c.expect("launch", "Succeeded after 1m0s", c.run(api.HostAllocate, "1"))
	c.expect("another operation for the same allocation", "Succeeded after 10s", c.run(api.HostAllocate, "2"))
	c.expect("hosts", 1, len(c.Ledger().Hosts))

	c.expect("reboot", "Succeeded after 2m0s", c.run(api.HostHardReboot, "3"))
	c.expect("another reboot", "Succeeded after 2m0s", c.run(api.HostHardReboot, "4"))
	c.expect("runs", 2, len(c.Ledger().Host("host").Runs))

	c.expect("release", "Succeeded after 1m0s", c.run(api.HostRelease, "5"))
	c.expect("another release", "Succeeded after 10s", c.run(api.HostRelease, "6"))
	c.expect("live hosts", 0, len(c.Ledger().Live()))
}

func TestAFailedLaunchAccountsForWhatItMade(t *testing.T) {
	for _, reason := range api.FailureReasons() {
		t.Run(reason, func(t *testing.T) {
			c := newCustomer(t, "{fail: "+reason+", offerings: [{price: '1'}]}")
			want, left := "Failed after 30s", 1
			if reason == api.AuthFailed || reason == api.InvalidRequest {
				want, left = "permanent "+reason, 0
			}
			c.expect("launch", want, c.run(api.HostAllocate, "1"))
			c.expect("resources reported, and in the ledger", []int{left, left}, []int{len(c.host.OwnedResources), len(c.Ledger().Live())})
			c.run(api.HostRelease, "2")
			c.expect("live hosts and bills", []int{0, 0}, []int{len(c.Ledger().Live()), len(c.Ledger().Spent(c.loop.Now()))})
		})
	}
}

func TestReleaseTouchesOnlyOwnedResources(t *testing.T) {
	c := newCustomer(t, "offerings: [{}]")
	c.run(api.HostAllocate, "1")
	c.host.OwnedResources[1].NativeID = "an earlier host of that name"
	c.expect("release", "permanent ProviderConflict", c.run(api.HostRelease, "2"))
	c.expect("live hosts", 1, len(c.Ledger().Live()))
}

func TestEveryCallNeedsACredential(t *testing.T) {
	c := newCustomer(t, "offerings: [{}]")
	keyless := &provider.OperationAuth{Mode: api.AuthExternalPlugin}
	capacity, _ := c.provider.Capacity()
	_, err := capacity.ResolveClass(t.Context(), provider.ClassRequest{ClassName: "general", Auth: keyless})
	c.expect("resolving", "permanent AuthFailed", reasonOf(err))
	for _, kind := range []api.OperationKind{api.HostAllocate, api.HostHardReboot, api.HostRelease} {
		c.auth = keyless
		c.expect(string(kind), "permanent AuthFailed", c.run(kind, "1"))
		c.auth = &provider.OperationAuth{Mode: api.AuthWorkloadIdentity}
		c.expect(string(kind)+" with a workload identity", "Succeeded", c.run(kind, "2")[:len("Succeeded")])
	}
}

func TestResolvingAndPlanningMakeNothing(t *testing.T) {
	c := newCustomer(t, "offerings: [{}]")
	capacity, _ := c.provider.Capacity()
	resolved, err := capacity.ResolveClass(t.Context(), provider.ClassRequest{ClassName: "general", Auth: key})
	if err != nil {
		t.Fatal(err)
	}
	r := provider.AllocationPlanRequest{HostName: "host", Offering: resolved.Offerings[0]}
	_, err = capacity.PlanAllocation(t.Context(), r)
	c.expect("a plan with no image", "permanent InvalidRequest", reasonOf(err))
	r.ProviderConfig.Data = map[string]string{ConfigRevision: "v1"}
	for range 2 {
		plan, err := capacity.PlanAllocation(t.Context(), r)
		c.expect("plan and error", []any{provider.AllocationPlan{ProviderID: "simulated:///hosts/host", HostImage: "v1"}, nil}, []any{plan, err})
	}
	c.expect("hosts", 0, len(c.Ledger().Hosts))
}
