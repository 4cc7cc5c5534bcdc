//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

func testPackage(e *env) {
	revision := "functionrevision/" + e.kubectl("get", "function/function-machines", "--output=jsonpath={.status.currentRevision}")
	e.expect("the revision's health", "True True", e.kubectl("get", revision, "--output",
		`jsonpath={.status.conditions[?(@.type=="RevisionHealthy")].status} {.status.conditions[?(@.type=="RuntimeHealthy")].status}`))
	e.expect("its capabilities", "composition operation", e.kubectl("get", revision, "--output=jsonpath={.status.capabilities[*]}"))

	deployments, err := e.cp.Client.AppsV1().Deployments(controlplane.Namespace).List(e.Context(), metav1.ListOptions{})
	e.must(err)
	d := deployments.Items[0].Spec
	e.expect("replicas", int32(2), *d.Replicas)
	e.expect("containers", 1, len(d.Template.Spec.Containers))
	e.expectRestricted(&d.Template)
}

// expectRestricted asks whether the API server would admit a pod under the
// restricted Pod Security Standard, which the namespace of drain Jobs enforces.
func (e *env) expectRestricted(template *corev1.PodTemplateSpec) {
	e.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: *template.Spec.DeepCopy()}
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "drain", ""
	_, err := e.cp.Client.CoreV1().Pods("function-machines").Create(e.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	e.must(err)
}

// testRender runs the real crossplane render on every example, against the
// binary from the package, and offers the allocations to the API server.
func testRender(e *env) {
	_, binary := e.runtime.Function()
	folders, err := filepath.Glob(example("*", "xr.yaml"))
	e.must(err)
	for _, xr := range append(folders, example("xr.yaml")) {
		render := exec.Command(filepath.Join(checkout, "hack/render.sh"), binary, filepath.Dir(xr))
		render.Env = append(os.Environ(), "PORT=19443")
		rendered, err := controlplane.Run(render)
		e.must(err)

		var allocations []string
		for document := range strings.SplitSeq(rendered, "\n---\n") {
			// A tenant composes pools.
			if strings.Contains(document, "\nkind: MachineAllocation\n") || strings.Contains(document, v1beta1.AnnotationGrant) {
				allocations = append(allocations, document)
			}
		}
		if len(allocations) == 0 {
			e.Fatalf("%s gives no allocation:\n%s", xr, rendered)
		}
		if xr == example("xr.yaml") {
			e.expect("allocations of the first example", 5, len(allocations))
		}
		e.must(e.cp.Apply(strings.Join(allocations, "\n---\n"), "--server-side", "--dry-run=server", "--validate=strict"))
	}
}

// testRights checks that the shipped roles stop where they should. The other
// tests show that they are enough.
func testRights(e *env) {
	for _, denied := range []string{
		"create jobs --namespace=kube-system --as=" + controlplane.CrossplaneUser,
		"patch machineclasses.unbounded-cloud.io --as=" + controlplane.CrossplaneUser,
		"patch machineoperationcredentials.unbounded-cloud.io --as=" + controlplane.CrossplaneUser,
		"delete nodes --as=" + drainUser,
		"delete pods --as=" + drainUser,
		"get secrets --namespace=function-machines --as=" + drainUser,
	} {
		// kubectl fails when it answers no.
		answer, _ := e.cp.Kubectl(append([]string{"auth", "can-i"}, strings.Fields(denied)...)...)
		e.expect(denied, "no\n", answer)
	}
}

// testSchema checks that the API server enforces the XRD's rules.
func testSchema(e *env) {
	for spec, why := range map[string]string{
		"classes: [{name: a}]":                                            "one of replicas and capacity is required",
		"replicas: 1001, classes: [{name: a}]":                            "spec.replicas",
		"replicas: 1, capacity: {cpu: 8}, classes: [{name: a}]":           "with capacity, replicas may only be 0",
		"replicas: 1, classes: [{}]":                                      "give name, matchLabels or query",
		"replicas: 1, placement: {spot: {percent: 50}}":                   "spec.placement.spot.fallback",
		"replicas: 1, disruption: {minReady: 1d}":                         "spec.disruption.minReady",
		"replicas: 1, template: {requirements: [{key: a, operator: In}]}": "In and NotIn need values",
	} {
		if err := e.cp.Apply(poolManifest("invalid", spec), "--dry-run=server"); err == nil || !strings.Contains(err.Error(), why) {
			e.Errorf("{%s}: want a refusal that says %q, got %v", spec, why, err)
		}
	}
}

func testUpgrade(e *env) {
	p := e.readyPool("upgraded", 3)
	p.edit("operations: [{id: once, kind: NodeReboot, drain: false, maxConcurrent: 3}]")
	e.await("the operation", func() error {
		s := p.status()
		return equal(true, len(s.Operations) == 1 && s.Operations[0].Phase == "Complete")
	})
	p.awaitSettled(3)
	snapshot := func() string {
		state, err := json.Marshal([]any{p.allocations(), p.hosts()})
		e.must(err)
		return string(state)
	}
	p.awaitPasses(3)
	before := snapshot()
	old, _ := e.runtime.Function()

	const next = controlplane.Registry + "/function-machines:v0.2.0"
	e.must(controlplane.Republish(firstRelease, next))
	overlay, err := os.OpenFile(e.cp.Path("checkout/site/kustomization.yaml"), os.O_APPEND|os.O_WRONLY, 0)
	e.must(err)
	_, err = overlay.WriteString("    - {op: add, path: /spec/pipeline/0/input/limits/maxReplicas, value: 500}\n")
	e.must(errors.Join(err, overlay.Close()))
	e.follow("Upgrade", "PACKAGE="+next)
	e.expect("the platform's own limit", "500", e.kubectl("get", "composition/machinepools."+v1beta1.Group,
		"--output=jsonpath={.spec.pipeline[0].input.limits.maxReplicas}"))
	e.await("the new release to run", func() error {
		now, _ := e.runtime.Function()
		return equal(true, now != nil && now != old)
	})
	p.awaitPasses(3)
	p.awaitSettled(3)
	e.expect("allocations and hosts", before, snapshot())
	// The pool is left for Uninstall.
}

func testUninstall(e *env) {
	p := e.readyPool("uninstalled", 2)
	e.follow("Uninstall")
	p.awaitGone()
	e.expectNoHostLeft()
	e.await("everything to go", func() error {
		var left []string
		for name := range strings.FieldsSeq(e.kubectl("get", "--output=name", "--all-namespaces",
			"crd,xrd,compositions,functions,functionrevisions,deploymentruntimeconfigs,cronoperations,deployments,namespaces,"+
				"priorityclasses,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings")) {
			// The examples' copies of the guard are their own to remove.
			ours := strings.Contains(name, "function-machines") || strings.Contains(name, "machines.fn") || strings.Contains(name, "/machine-tenant") ||
				(strings.Contains(name, "/machine-pool") && !strings.HasSuffix(name, "-buildfarms") && !strings.HasSuffix(name, "-nodegroups"))
			if ours {
				left = append(left, name)
			}
		}
		return equal([]string{}, left)
	})
}
