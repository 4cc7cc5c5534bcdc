//go:build e2e

package apiserver

import (
	"context"
	"log"
	"os"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/cluster/clustertest"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

func TestMain(m *testing.M) {
	if err := controlplane.Isolate(); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

func TestOnARealAPIServer(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cp := controlplane.New(t.TempDir())
	t.Cleanup(cp.Stop)
	must(cp.StartKubernetes())
	kubectl := func(args ...string) string {
		t.Helper()
		out, err := cp.Kubectl(args...)
		must(err)
		return out
	}
	if upstream := os.Getenv("UNBOUNDED_CRDS"); upstream != "" {
		kubectl("create", "--filename", upstream)
	}
	config, err := clientcmd.BuildConfigFromFlags("", cp.Kubeconfig)
	must(err)
	must(Install(t.Context(), config))
	must(Install(t.Context(), config))
	c, err := Connect(t.Context(), config)
	must(err)

	clustertest.Run(t, c)

	// Another writer's changes arrive, and a field that api.Node lacks survives ours.
	await := func(present bool) {
		t.Helper()
		must(wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			return (c.Get(api.KindNode, "theirs") != nil) == present, nil
		}))
	}
	must(cp.Apply("{apiVersion: v1, kind: Node, metadata: {name: theirs}, spec: {podCIDR: 10.1.0.0/24}}"))
	await(true)
	node := api.Copy(cluster.Get[*api.Node](c, "theirs"))
	node.Spec.Unschedulable = true
	_, err = c.Update(node)
	must(err)
	if got, want := kubectl("get", "node", "theirs", "--output=jsonpath={.spec.podCIDR} {.spec.unschedulable}"), "10.1.0.0/24 true"; got != want {
		t.Errorf("the Node's spec has %q, want %q", got, want)
	}
	kubectl("delete", "node", "theirs")
	await(false)

	t.Run("StandIns", func(t *testing.T) { testStandIns(t, cp, config, c) })
}
