package infra

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/state"
)

// A shared cluster is a Store that several goroutines may use.
type shared struct {
	mu    sync.Mutex
	store *cluster.Store
}

func (s *shared) lock() func() {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *shared) Get(kind api.Kind, key string) api.Object {
	defer s.lock()()
	return s.store.Get(kind, key)
}

func (s *shared) List(kind api.Kind) []api.Object {
	defer s.lock()()
	return s.store.List(kind)
}

func (s *shared) Create(o api.Object) (api.Object, error) {
	defer s.lock()()
	return s.store.Create(o)
}

func (s *shared) Update(o api.Object) (api.Object, error) {
	defer s.lock()()
	return s.store.Update(o)
}

func (s *shared) UpdateStatus(o api.Object) (api.Object, error) {
	defer s.lock()()
	return s.store.UpdateStatus(o)
}

func (s *shared) Delete(kind api.Kind, key string) error {
	defer s.lock()()
	return s.store.Delete(kind, key)
}

func (s *shared) Watch() *cluster.Feed {
	defer s.lock()()
	return s.store.Watch()
}

func TestServeCarriesOnFromItsLedger(t *testing.T) {
	// More than one page of the ledger.
	const hosts = pageSize + 1
	c := &shared{store: cluster.NewStore(state.New(state.Options{Now: time.Now}), time.Now, 1)}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	serve := func() (stop func() error) {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() { done <- Serve(ctx, c, Options{Latency: cloud.Uniform(time.Millisecond)}) }()
		return func() error { cancel(); return <-done }
	}
	await := func(what string, want int, got func() int) {
		t.Helper()
		if wait.PollUntilContextTimeout(t.Context(), tick, 3*time.Minute, true, func(context.Context) (bool, error) { return got() == want, nil }) != nil {
			t.Fatalf("%s: got %d, want %d", what, got(), want)
		}
	}
	ready := func() (n int) {
		for _, node := range cluster.List[*api.Node](c) {
			if node.Ready() && node.Name != SystemNode {
				n++
			}
		}
		return n
	}
	ledger := func() *cloud.Ledger {
		l, err := ReadLedger(c)
		must(err)
		return l
	}

	stop := serve()
	must(SetClass(c, class()))
	for i := range hosts {
		_, err := c.Create(allocationOf(c, "m"+strconv.Itoa(i)))
		must(err)
	}
	await("ready Nodes", hosts, ready)
	must(Send(t.Context(), c, Disturbance{Fault: cloud.Hung, Host: "m7"}))
	if got, want := fmt.Sprint(Send(t.Context(), c, Disturbance{Fault: cloud.Hung, Host: "other"})), `the cloud has no such host: "other"`; got != want {
		t.Errorf("got the error %q, want %q", got, want)
	}
	await("ready Nodes", hosts-1, ready)
	must(stop())

	stop = serve()
	must(Send(t.Context(), c, Disturbance{Fault: cloud.Hung, Host: "m7", Undo: true}))
	await("ready Nodes after a restart", hosts, ready)
	for _, a := range cluster.List[*api.MachineAllocation](c) {
		a = api.Copy(a)
		a.Spec.Lifecycle, a.ResourceVersion = api.LifecycleReleased, ""
		_, err := c.Update(a)
		must(err)
	}
	await("live hosts", 0, func() int { return len(ledger().Live()) })
	must(stop())
	if got := len(ledger().Hosts); got != hosts {
		t.Errorf("the ledger has %d hosts, want %d", got, hosts)
	}
}

func TestADamagedLedgerIsRefused(t *testing.T) {
	for _, text := range []string{"", "{", `{"hosts": [null]}`, `{"hosts": [{"name": "a"}, {"name": "a"}]}`} {
		w := newWorld(t)
		w.wrote(w.Create(&api.ConfigMap{ObjectMeta: inSandbox(ledgerName), Data: map[string]string{ledgerKey: text}}))
		if _, err := ReadLedger(w); err == nil {
			t.Errorf("the ledger %q was read without an error", text)
		}
	}
}

func TestADisturbanceWrittenByHand(t *testing.T) {
	for want, data := range map[string]map[string]string{
		"node: is not one of fault, host, zone, condition, undo": {"fault": "Hung", "node": "m"},
		`undo: "yes" is not true or false`:                       {"fault": "Hung", "undo": "yes"},
	} {
		if _, err := disturbanceOf(data); fmt.Sprint(err) != want {
			t.Errorf("got the error %v, want %s", err, want)
		}
	}
}
