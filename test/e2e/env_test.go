//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/cluster/apiserver"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

const (
	checkout     = "../.."
	firstRelease = controlplane.Registry + "/function-machines:v0.1.0"
	// patience is how long any one wait may take, on a busy machine.
	patience = 15 * time.Minute
)

// An env is one test's handle on a cluster in which the function is installed.
// Its methods fail the test on any error.
type env struct {
	*testing.T
	cp      *controlplane.ControlPlane
	runtime *controlplane.Runtime
	// objects is a cache of Unbounded's kinds, Nodes and Jobs.
	objects cluster.Cluster
}

// start brings a cluster up, and installs the function by the manual.
func start(t *testing.T, crossplaneFlags ...string) *env {
	e := &env{T: t}
	dir, err := os.MkdirTemp("", "function-machines-e2e-")
	e.must(err)
	e.Logf("The components log to %s.", dir)
	e.cp = controlplane.New(dir)
	e.cp.Workloads = true
	t.Cleanup(func() {
		e.cp.Stop()
		if !t.Failed() && !*keep {
			e.must(os.RemoveAll(dir))
		}
	})

	e.must(e.cp.StartKubernetes())
	e.startUnbounded()
	e.must(e.cp.StartCrossplane(filepath.Join(os.Getenv("TOOLS"), "crossplane"), crossplaneFlags...))
	e.runtime, err = e.cp.StartRuntime(t.Context())
	e.must(err)

	e.prepareManual()
	e.follow("Publish the package", "PACKAGE="+firstRelease, "ARCH="+runtime.GOARCH)
	e.follow("Install the function", "PACKAGE="+firstRelease)
	e.await("the function's process", func() error {
		function, _ := e.runtime.Function()
		return equal(true, function != nil)
	})
	return e
}

func (e *env) startUnbounded() {
	if upstream := os.Getenv("UNBOUNDED_CRDS"); upstream != "" {
		e.Logf("Unbounded's CRDs are those of %s.", upstream)
		e.kubectl("create", "--filename", upstream)
	}
	e.must(e.cp.StartProvider(filepath.Join(checkout, "bin/machines"), "--latency", "1s"))

	config, err := clientcmd.BuildConfigFromFlags("", e.cp.Kubeconfig)
	e.must(err)
	e.objects, err = apiserver.Connect(e.Context(), config)
	e.must(err)
	// Made here, since tests that raced to make it could leave two.
	e.must(infra.SetCredentials(e.objects, "", "", 1))
}

// in returns a handle on the same cluster for a subtest.
func (e *env) in(t *testing.T) *env {
	sub := *e
	sub.T = t
	return &sub
}

func (e *env) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *env) expect(what string, want, got any) {
	e.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		e.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// await returns once check does not fail.
func (e *env) await(what string, check func() error) {
	e.Helper()
	e.awaitWithin(patience, what, check)
}

func (e *env) awaitWithin(limit time.Duration, what string, check func() error) {
	e.Helper()
	began := time.Now()
	for {
		err := check()
		if err == nil {
			e.Logf("%s: after %s", what, time.Since(began).Round(time.Second))
			return
		}
		if time.Since(began) > limit {
			e.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(time.Second)
	}
}

// equal is cmp.Diff as a check for await.
func equal(want, got any) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}
	return nil
}

func (e *env) kubectl(args ...string) string {
	e.Helper()
	out, err := e.cp.Kubectl(args...)
	e.must(err)
	return out
}

// refusal returns nil if kubectl fails and says why. It only asks what the API
// server would do, so that a guard which fails costs no other test its pool.
func (e *env) refusal(why string, args ...string) error {
	_, err := e.cp.Kubectl(append(args, "--dry-run=server")...)
	switch {
	case err == nil:
		return fmt.Errorf("kubectl %s was allowed", strings.Join(args, " "))
	case !strings.Contains(err.Error(), why):
		return fmt.Errorf("the refusal does not say %q: %w", why, err)
	}
	return nil
}

func (e *env) ledger() *cloud.Ledger {
	e.Helper()
	ledger, err := infra.ReadLedger(e.objects)
	e.must(err)
	return ledger
}

func (e *env) disturb(fault cloud.Fault, a *api.MachineAllocation) {
	e.Helper()
	e.must(infra.Send(e.Context(), e.objects, infra.Disturbance{Fault: fault, Host: a.HostName()}))
}

func (e *env) expectNoHostLeft() {
	e.Helper()
	ledger := e.ledger()
	e.Logf("The cloud ran %d hosts.", len(ledger.Hosts))
	for _, h := range ledger.Live() {
		e.Errorf("the host of %s still runs", h.Allocation)
	}
}

// expectNoPodLeft wants the pods of drain Jobs gone with their Jobs.
func (e *env) expectNoPodLeft() {
	e.Helper()
	e.awaitWithin(3*time.Minute, "the last pod of a drain", func() error {
		return equal("", e.kubectl("get", "pods", "--namespace=function-machines", "--output=name"))
	})
}

// expectNothingRejected goes by the API server's audit log.
func (e *env) expectNothingRejected() {
	e.Helper()
	applies, crashes := 0, e.cp.Crossplane.Crashes()
	rejected, err := e.cp.Requests(func(r *controlplane.Request) bool {
		if r.IsApply() {
			applies++
			// A busy API server asks for a retry, which is no verdict on the write. Nor is there
			// one when Crossplane hangs up, as it does to restart a controller whose XRD has changed.
			hungUp := r.Response.Code == http.StatusGatewayTimeout && strings.HasSuffix(r.Response.Message, "context canceled")
			// One test deletes this request's XRD from under Crossplane, which loses the kind and its right to it.
			undefined := (r.Response.Code == http.StatusForbidden || r.Response.Code == http.StatusNotFound) && strings.Contains(r.String(), "/namespaces/survivor/machinerequests/db")
			return r.Response.Code >= http.StatusBadRequest && r.Response.Code != http.StatusTooManyRequests && !hungUp && !undefined &&
				!r.CutOffBy(crashes) && !strings.Contains(r.Response.Message, interruption)
		}
		return r.User.Name == drainUser && r.Response.Code == http.StatusForbidden
	})
	e.must(err)
	e.Logf("Crossplane applied %d times.", applies)
	if applies == 0 {
		e.Error("the audit log shows no apply, so it cannot show a rejected one")
	}
	for _, r := range rejected {
		e.Errorf("rejected: %s", r)
	}
}
