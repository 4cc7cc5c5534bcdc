//go:build e2e

package apiserver

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/sandbox/kubelet/kubectl"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

const (
	allocationYAML = `{apiVersion: unbounded-cloud.io/v1alpha3, kind: MachineAllocation, metadata: {name: m},
  spec: {classRef: {name: general, uid: "%s"}, consumerRef: {apiGroup: example.org, kind: Pool, name: pool, uid: pool}}}`
	operationYAML = `{apiVersion: unbounded-cloud.io/v1alpha3, kind: MachineOperation, metadata: {name: %s}, spec: {machineRef: %s, operationKind: %s}}`
	podYAML       = `{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: work},
  spec: {nodeName: %s, serviceAccountName: drainer, containers: [{name: main, image: example.org/work}]}}`
	jobYAML = `{apiVersion: batch/v1, kind: Job, metadata: {namespace: default, name: %s},
  spec: {backoffLimit: 0, template: {spec: {serviceAccountName: drainer, restartPolicy: Never,
    containers: [{name: main, image: example.org/kubectl, args: [drain, %s, --force]}]}}}}`
)

// testStandIns takes one machine through its life with the controllers that
// otherwise run on the COSI store, and drains it with the real kubectl.
func testStandIns(t *testing.T, cp *controlplane.ControlPlane, config *rest.Config, c *Cluster) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(line string) string {
		t.Helper()
		out, err := cp.Kubectl(strings.Fields(line)...)
		must(err)
		return out
	}
	await := func(what string, holds func() bool) {
		t.Helper()
		if wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
			t.Fatalf("never saw %s:\n%s", what, run("get machineallocations,machineoperations,nodes,jobs,pods --all-namespaces --output=yaml"))
		}
	}

	runner, err := kubectl.NewRunner("kubectl", config)
	must(err)
	served := make(chan error)
	go runner.KeepPods(t.Context(), c, false)
	go func() {
		served <- infra.Serve(t.Context(), c, infra.Options{
			Provider: cloud.DefaultProvider, Latency: cloud.Uniform(100 * time.Millisecond), Runner: runner, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		})
	}()
	t.Cleanup(func() { must(<-served) })

	must(infra.SetClass(c, cloud.Class{Name: "general", Offerings: []cloud.Offering{{Zone: "a", Price: "0.38", GPU: 1}}}))
	must(cp.Apply(fmt.Sprintf(allocationYAML, c.Get(api.KindClass, "general").Meta().UID)))
	allocation := func() *api.MachineAllocation { return cluster.Get[*api.MachineAllocation](c, "m") }
	await("it registered", func() bool {
		return allocation() != nil && allocation().Status.Conditions.IsTrue(api.ConditionRegistered)
	})
	host := allocation().HostName()

	for _, kind := range []api.OperationKind{api.HostSoftReboot, api.HostHardReboot} {
		name := strings.ToLower(string(kind))
		must(cp.Apply(fmt.Sprintf(operationYAML, name, host, kind)))
		await(name+" complete", func() bool {
			o := cluster.Get[*api.MachineOperation](c, name)
			return o != nil && o.Status.Phase == api.PhaseComplete && cluster.Get[*api.Node](c, host).Ready()
		})
	}

	run("create serviceaccount drainer --namespace=default")
	must(cp.Apply(fmt.Sprintf(podYAML, host)))
	await("the pod running", func() bool {
		return run("get pod work --namespace=default --output=jsonpath={.status.phase}") == "Running"
	})
	drain := func(name string) *api.Job {
		must(cp.Apply(fmt.Sprintf(jobYAML, name, host)))
		var job *api.Job
		await("Job "+name+" end", func() bool {
			job = cluster.Get[*api.Job](c, "default/"+name)
			return job != nil && (job.Complete() || job.Failed())
		})
		return job
	}
	if job := drain("no-rights"); !strings.Contains(job.Status.Conditions[0].Message, `User "system:serviceaccount:default:drainer" cannot get`) {
		t.Errorf("a Job whose account has no rights ended with %+v", job.Status.Conditions)
	}
	run("create clusterrolebinding drainer --clusterrole=cluster-admin --serviceaccount=default:drainer")
	await("its rights", func() bool {
		_, err := cp.Kubectl("auth", "can-i", "get", "nodes", "--as=system:serviceaccount:default:drainer")
		return err == nil
	})
	if job, pods := drain("rights"), run("get pods --namespace=default --output=name"); !job.Complete() || pods != "" {
		t.Errorf("the drain ended with %+v, and left the pods %q", job.Status.Conditions, pods)
	}

	run("delete machineallocation m --wait=false")
	run(`patch machineallocation m --type=merge --patch={"spec":{"lifecycle":"Released"}}`)
	await("a drained host released", func() bool {
		ledger, err := infra.ReadLedger(c)
		must(err)
		h := ledger.Host(host)
		return allocation() == nil && h != nil && h.Drained && len(h.Runs) == 2 && !h.Ended.IsZero()
	})
}
