package controllers

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
	"github.com/function-machines/function-machines/internal/state"
)

const apiKey = `key-"of"-the<site>`

var (
	start = time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC)
	owned = []api.OwnedResource{{ID: "disk", NativeID: "disk-1"}, {ID: "vm", NativeID: "vm-1"}}

	errTransient = errors.New("try again")
	errPermanent = provider.Permanent("Broken", "give up")
	errStopped   = errors.New("the controller was stopped")
)

// A script is a provider whose every answer a test can replace. As it comes, all
// succeeds at the first poll.
type script struct {
	resolve func(provider.ClassRequest) ([]api.Offering, error)
	plan    func(provider.AllocationPlanRequest) (provider.AllocationPlan, error)
	execute func(provider.OperationRequest) (provider.OperationResult, error)
	begin   func(provider.OperationRequest) (provider.BeginResult, error)
	poll    func(provider.OperationRequest, provider.ProviderOperation) (provider.PollResult, error)
	cleanup func(provider.OperationRequest, provider.OperationResult) error
}

// A call is one that an operation's callback got.
type call struct {
	name    string
	at      time.Duration
	request provider.OperationRequest
	handle  provider.ProviderOperation
}

// A rig is the controllers on a store, with a scripted provider and a clock. It
// starts with a credential, a class named general and a Machine named own.
type rig struct {
	cluster.Cluster
	script
	t     *testing.T
	now   time.Time
	loop  *loop.Loop
	calls []call
	log   bytes.Buffer
	// writesLeft, unless it is negative, is how many more writes get through.
	writesLeft int
}

func offering(name string, until time.Time) api.Offering {
	return api.Offering{Name: name, InstanceType: "c8", CapacityType: api.OnDemand, Availability: api.Available, ValidUntil: api.Time(until)}
}

func ended(s provider.ProviderOperationState, r provider.OperationRequest) provider.PollResult {
	result := provider.PollResult{State: s}
	if r.Operation == api.HostAllocate {
		result.Result.Allocation = &provider.AllocationResult{ProviderResourceID: "vm-1", OwnedResources: owned}
	}
	return result
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func inSandbox(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: api.Namespace, Name: name}
}

func credential(name string) *api.MachineOperationCredential {
	return &api.MachineOperationCredential{ObjectMeta: named(name), Spec: api.CredentialSpec{
		SiteName: "site", Provider: "Test",
		Auth: api.CredentialAuth{Mode: api.AuthExternalPlugin, SecretRef: &api.SecretRef{Namespace: api.Namespace, Name: "key"}},
	}}
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: start}
	clock := func() time.Time { return r.now }
	r.Cluster = cluster.NewStore(state.New(state.Options{Now: clock}), clock, 1)
	r.script = script{
		resolve: func(provider.ClassRequest) ([]api.Offering, error) {
			return []api.Offering{offering("c8", r.now.Add(15*time.Minute))}, nil
		},
		plan: func(q provider.AllocationPlanRequest) (provider.AllocationPlan, error) {
			return provider.AllocationPlan{ProviderID: "planned:" + q.HostName, HostImage: q.ProviderConfig.Data["image"]}, nil
		},
		execute: func(provider.OperationRequest) (provider.OperationResult, error) {
			return provider.OperationResult{}, nil
		},
		begin: func(q provider.OperationRequest) (provider.BeginResult, error) {
			return provider.BeginResult{Operation: provider.ProviderOperation{OperationID: q.OperationName, ResumeToken: "resume"}}, nil
		},
		poll: func(q provider.OperationRequest, _ provider.ProviderOperation) (provider.PollResult, error) {
			return ended(provider.ProviderOperationStateSucceeded, q), nil
		},
		cleanup: func(provider.OperationRequest, provider.OperationResult) error { return nil },
	}
	r.restart()
	for _, o := range []api.Object{
		&api.Secret{ObjectMeta: inSandbox("key"), Data: map[string][]byte{"apiKey": []byte(apiKey + "\n"), "version": []byte("8")}},
		credential("only"),
		&api.ConfigMap{ObjectMeta: inSandbox("config"), Data: map[string]string{"image": "v1"}},
		&api.MachineClass{ObjectMeta: named("general"), Spec: api.ClassSpec{
			SiteRef: api.SiteRef{Name: "site"}, Provider: "Test", ConfigurationRef: api.ConfigurationRef{Name: "workers", Version: 1},
			ProviderConfigRef: api.ProviderConfigRef{Kind: "ConfigMap", Namespace: api.Namespace, Name: "config"},
		}},
		&api.Machine{ObjectMeta: named("own"), Spec: api.MachineSpec{
			SiteName: "site", Host: api.Host{Image: "v0", External: api.ExternalHost{Provider: "Test", ProviderID: "old"}},
		}},
	} {
		r.wrote(r.Create(o))
	}
	return r
}

// The kinds that the script serves, one for each way of running.
const (
	once        = api.HostPowerOff
	replaySafe  = api.HostPowerOn
	longRunning = api.HostReplace
)

func (r *rig) provider() *provider.Provider {
	note := func(name string, q provider.OperationRequest, handle provider.ProviderOperation) {
		r.calls = append(r.calls, call{name, r.now.Sub(start), q, handle})
	}
	execute := func(_ context.Context, q provider.OperationRequest) (provider.OperationResult, error) {
		note("execute", q, provider.ProviderOperation{})
		return r.execute(q)
	}
	begin := func(_ context.Context, q provider.OperationRequest) (provider.BeginResult, error) {
		note("begin", q, provider.ProviderOperation{})
		return r.begin(q)
	}
	poll := func(_ context.Context, q provider.OperationRequest, handle provider.ProviderOperation) (provider.PollResult, error) {
		note("poll", q, handle)
		return r.poll(q, handle)
	}
	cleanup := provider.WithCleanup(func(_ context.Context, q provider.OperationRequest, result provider.OperationResult) error {
		note("cleanup", q, provider.ProviderOperation{})
		return r.cleanup(q, result)
	})
	p, err := provider.NewProvider("Test",
		provider.WithCapacity(func(_ context.Context, q provider.ClassRequest) (provider.ClassResolution, error) {
			offerings, err := r.resolve(q)
			return provider.ClassResolution{Offerings: offerings}, err
		}, func(_ context.Context, q provider.AllocationPlanRequest) (provider.AllocationPlan, error) {
			return r.plan(q)
		}),
		provider.WithProviderMachineKind(schema.GroupKind{Group: "example.org", Kind: "VM"}),
		provider.WithLongRunningOperation(api.HostAllocate, begin, poll),
		provider.WithLongRunningOperation(api.HostRelease, begin, poll),
		provider.WithLongRunningOperation(longRunning, begin, poll, provider.RequiresReplaceUserData(), cleanup),
		provider.WithImmediateOperation(once, execute, cleanup),
		provider.WithImmediateOperation(replaySafe, execute, provider.ReplaySafe()),
	)
	if err != nil {
		r.t.Fatal(err)
	}
	return p
}

// restart replaces the controllers with new ones, which know only the cluster.
func (r *rig) restart() {
	r.writesLeft, r.loop = -1, loop.New(mortal{r.Cluster, r}, r.now)
	providers := map[string]*provider.Provider{"Test": r.provider()}
	New(r.t.Context(), r.loop, Options{
		Providers: func(name string) *provider.Provider { return providers[name] },
		Log:       slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
}

// A mortal cluster takes no more writes once the rig has none left.
type mortal struct {
	cluster.Cluster
	r *rig
}

func (m mortal) write(do func(api.Object) (api.Object, error), o api.Object) (api.Object, error) {
	if m.r.writesLeft == 0 {
		return nil, errStopped
	}
	m.r.writesLeft--
	return do(o)
}

func (m mortal) Create(o api.Object) (api.Object, error) { return m.write(m.Cluster.Create, o) }
func (m mortal) Update(o api.Object) (api.Object, error) { return m.write(m.Cluster.Update, o) }
func (m mortal) UpdateStatus(o api.Object) (api.Object, error) {
	return m.write(m.Cluster.UpdateStatus, o)
}

func (m mortal) Delete(kind api.Kind, key string) error {
	_, err := m.write(func(api.Object) (api.Object, error) { return nil, m.Cluster.Delete(kind, key) }, nil)
	return err
}

// must checks a write, and lets the controllers react. They are restarted at the
// first write that does not get through.
func (r *rig) must(err error) {
	r.t.Helper()
	for err == nil {
		if err = r.loop.Run(r.now, 1); errors.Is(err, errStopped) {
			r.restart()
			err = nil
		} else if err == nil && !r.loop.Busy() {
			return
		}
	}
	r.t.Fatal(err)
}

func (r *rig) wrote(_ api.Object, err error) {
	r.t.Helper()
	r.must(err)
}

// pass moves the clock from timer to timer.
func (r *rig) pass(d time.Duration) {
	r.t.Helper()
	end := r.now.Add(d)
	for r.must(nil); r.now.Before(end); r.must(nil) {
		r.now = loop.Earliest(r.loop.Next(), end)
	}
}

func (r *rig) expect(what string, want, got any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("at %s, %s: -want, +got:\n%s", r.now.Sub(start), what, diff)
	}
}

// edit changes a copy of an object, and stores it.
func edit[T any, P interface {
	*T
	api.Object
}](r *rig, key string, change func(P)) {
	r.t.Helper()
	o := P(api.Copy(cluster.Get[P](r, key)))
	change(o)
	r.wrote(r.Update(o))
}

// transcript gives each call with its time.
func (r *rig) transcript() []string {
	var lines []string
	for _, c := range r.calls {
		lines = append(lines, c.name+" "+c.at.String())
	}
	return lines
}

func (r *rig) operate(name string, kind api.OperationKind) {
	r.t.Helper()
	r.wrote(r.Create(&api.MachineOperation{ObjectMeta: named(name), Spec: api.OperationSpec{MachineRef: "own", OperationKind: kind}}))
}

func (r *rig) operation(name string) *api.MachineOperation {
	return cluster.Get[*api.MachineOperation](r, name)
}

// outcome returns an operation's phase, and its reason if it failed.
func (r *rig) outcome(name string) string {
	s := r.operation(name).Status
	if s.Phase == api.PhaseFailed {
		return s.Phase + " " + s.Conditions.Get(api.ConditionCompleted).Reason
	}
	return s.Phase
}

func (r *rig) class() *api.MachineClass { return cluster.Get[*api.MachineClass](r, "general") }

func (r *rig) allocation() *api.MachineAllocation { return cluster.Get[*api.MachineAllocation](r, "m") }

func (r *rig) reason(conditionType string) string {
	return r.allocation().Status.Conditions.Get(conditionType).Reason
}

func (r *rig) allocate() {
	r.t.Helper()
	r.wrote(r.Create(&api.MachineAllocation{ObjectMeta: named("m"), Spec: api.AllocationSpec{
		ConsumerRef: api.ConsumerRef{Kind: "Pool", Name: "pool", UID: "pool-uid"}, ClassRef: *api.RefTo(r.class()),
	}}))
}

func (r *rig) release() {
	r.t.Helper()
	edit(r, "m", func(a *api.MachineAllocation) { a.Spec.Lifecycle = api.LifecycleReleased })
}

// failBegin, failPoll and failCleanup make a callback return these errors, one a
// call, before it answers as it did.
func (r *rig) failBegin(errs ...error) {
	then := r.begin
	r.begin = func(q provider.OperationRequest) (provider.BeginResult, error) {
		if err := pop(&errs); err != nil {
			return provider.BeginResult{}, err
		}
		return then(q)
	}
}

func (r *rig) failPoll(errs ...error) {
	then := r.poll
	r.poll = func(q provider.OperationRequest, handle provider.ProviderOperation) (provider.PollResult, error) {
		if err := pop(&errs); err != nil {
			return provider.PollResult{}, err
		}
		return then(q, handle)
	}
}

func (r *rig) failCleanup(errs ...error) {
	r.cleanup = func(provider.OperationRequest, provider.OperationResult) error { return pop(&errs) }
}

func pop(errs *[]error) (first error) {
	if len(*errs) > 0 {
		first, *errs = (*errs)[0], (*errs)[1:]
	}
	return first
}

// answerPolls makes the next polls return these.
func (r *rig) answerPolls(results ...provider.PollResult) {
	then := r.poll
	r.poll = func(q provider.OperationRequest, handle provider.ProviderOperation) (provider.PollResult, error) {
		if len(results) == 0 {
			return then(q, handle)
		}
		first := results[0]
		results = results[1:]
		return first, nil
	}
}
