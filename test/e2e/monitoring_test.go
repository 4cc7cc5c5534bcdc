//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/test/argocd"
)

// awaitHealth waits until Argo CD would show the status.
func (p *pool) awaitHealth(status string) {
	p.Helper()
	p.await(p.name+" "+status, func() error {
		health, err := argocd.Assess(filepath.Join(checkout, "deploy/argocd/argocd-cm.yaml"), p.object().Object)
		if err == nil && health.Status != status {
			return fmt.Errorf("it is %v", health)
		}
		return err
	})
}

// testMonitoring runs the real kube-state-metrics, with only the shipped rights.
func testMonitoring(e *env) {
	const port = "38080"
	rbac := filepath.Join(checkout, "deploy/monitoring/rbac.yaml")
	e.kubectl("create", "serviceaccount", "kube-state-metrics", "--namespace=kube-system")
	e.kubectl("apply", "--filename", rbac)
	kubeconfig, err := e.cp.KubeconfigOf("kube-system", "kube-state-metrics")
	e.must(err)
	exporter, err := e.cp.Start("kube-state-metrics", nil, "kube-state-metrics", "--kubeconfig="+kubeconfig,
		"--host=127.0.0.1", "--port="+port, "--telemetry-host=127.0.0.1", "--telemetry-port=38081", "--custom-resource-state-only",
		"--custom-resource-state-config-file="+filepath.Join(checkout, "deploy/monitoring/kube-state-metrics.yaml"))
	e.must(err)
	defer exporter.Stop(syscall.SIGKILL)

	expectSeries := func(want map[string]float64, labels ...string) {
		e.Helper()
		e.await(fmt.Sprint("series with ", labels), func() error {
			got, err := scrape("127.0.0.1:"+port, append(labels, `pool="watched"`)...)
			if err != nil {
				return err
			}
			if len(labels) == 0 {
				delete(got, "machinepool_condition")
			}
			return equal(want, got)
		})
	}
	expectCondition := func(conditionType, label string) {
		e.Helper()
		expectSeries(map[string]float64{"machinepool_condition": 1}, `type="`+conditionType+`"`, label)
	}

	p := e.readyPool("watched", 2)
	expectSeries(map[string]float64{
		"machinepool_spec_replicas": 2, "machinepool_replicas": 2, "machinepool_ready_replicas": 2, "machinepool_updated_replicas": 2,
		"machinepool_spot_replicas": 0, "machinepool_terminating_replicas": 0, "machinepool_hourly_cost": 0.8,
	})
	p.awaitHealth("Healthy")

	euros, unpriced := class("watched-eur", "0.25"), class("watched-unpriced", "")
	euros.Offerings[0].Currency = "EUR"
	e.setClass(euros)
	e.setClass(unpriced)
	e.setClass(class("watched-usd", "0.40"))
	mixed := e.newPool("mixed", "replicas: 3, classes: [{name: watched-usd}, {name: watched-eur}, {name: watched-unpriced}]",
		"placement: {spread: [{topologyKey: "+v1beta1.TopologyClass+"}]}")
	e.kubectl("label", mixed.ref(), v1beta1.LabelTenant+"=ml")
	e.await("the series of the cost rules", func() error {
		got, err := scrape("127.0.0.1:"+port, `pool="mixed"`, `tenant="ml"`)
		dollars, _ := scrape("127.0.0.1:"+port, `pool="mixed"`, `currency="USD"`)
		return errors.Join(err, equal(map[string]float64{"machinepool_other_hourly_cost": 0.4}, dollars),
			equal(map[string]float64{"machinepool_hourly_cost": 0.25, "machinepool_other_hourly_cost": 0.4, "machinepool_unpriced_machines": 1}, got))
	})
	mixed.remove()

	// From here on, the pool gets into each state that an alert selects.
	p.edit("repair: {readyTimeout: 1m}")
	broken := class("watched", "0.40")
	broken.Revision, broken.Defect = "v2", cloud.NeverJoins
	e.setClass(broken)
	expectCondition("MachinesUpToDate", `reason="RolloutHalted"`)
	p.awaitHealth("Degraded")

	p.edit("classes: [{name: missing}], disruption: {windows: [{schedule: never, duration: 1h}]}")
	expectCondition("CapacityAvailable", `status="False"`)
	expectCondition("NeedsOperator", `status="True"`)

	p.edit("template: {node: {labels: {node-role.kubernetes.io/worker: x}}}")
	expectCondition("Synced", `status="False"`)
	e.expect("hosts of a pool whose request cannot be read", 2, running(p.hosts()[:2]))

	p.edit("template: null")
	p.remove()
}
