//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/team"
)

var machineRequests = schema.GroupVersionResource{Group: v1beta1.Group, Version: "v1alpha1", Resource: "machinerequests"}

// A crew is a team: an account with the role edit in one namespace, and no other right.
type crew struct {
	*env
	namespace, kubeconfig string
}

// newCrew also makes a class of the same name.
func (e *env) newCrew(name string) *crew {
	e.Helper()
	e.kubectl("create", "namespace", name)
	e.kubectl("create", "serviceaccount", name, "--namespace="+name)
	e.kubectl("create", "rolebinding", "edit", "--clusterrole=edit", "--serviceaccount="+name+":"+name, "--namespace="+name)
	e.setClass(class(name, "0.40"))
	kubeconfig, err := e.cp.KubeconfigOf(name, name)
	e.must(err)
	c := &crew{env: e, namespace: name, kubeconfig: kubeconfig}
	e.await("the team's rights", func() error { _, err := c.try("", "kubectl get machinerequests"); return err })
	e.Cleanup(func() {
		if e.Failed() {
			out, _ := e.cp.Kubectl("get", "machinetenants/"+name, "--output=yaml")
			requests, _ := e.cp.Kubectl("get", "machinerequests", "--namespace="+name, "--output=yaml")
			e.Log(out, requests)
		}
	})
	return c
}

// serve has the platform write the team's tenant.
func (c *crew) serve(fields string) {
	c.Helper()
	c.must(c.cp.Apply(fmt.Sprintf("apiVersion: %s\nkind: MachineTenant\nmetadata: {name: %s}\nspec: {classes: [{name: %[2]s}], %s}", machinePools.GroupVersion(), c.namespace, fields)))
}

func (c *crew) try(stdin, line string) (string, error) {
	return c.shell(stdin, line+" --kubeconfig="+c.kubeconfig+" --namespace="+c.namespace)
}

func (c *crew) runs(line string) string {
	c.Helper()
	out, err := c.try("", line)
	c.must(err)
	return out
}

func (c *crew) ask(name, fields string) {
	c.Helper()
	_, err := c.try(fmt.Sprintf("apiVersion: %s\nkind: MachineRequest\nmetadata: {name: %s}\nspec: {%s}", machinePools.GroupVersion(), name, fields), "kubectl apply --filename=-")
	c.must(err)
}

func (c *crew) status(name string) status {
	c.Helper()
	o, err := c.cp.Dynamic.Resource(machineRequests).Namespace(c.namespace).Get(c.Context(), name, metav1.GetOptions{})
	c.must(err)
	s, err := statusOf(o.Object, "status")
	c.must(err)
	if s.ObservedGeneration != o.GetGeneration() {
		return status{}
	}
	return s
}

// awaitSaying returns once a request's condition has that reason, and a message with the words.
func (c *crew) awaitSaying(name, conditionType, reason, words string) {
	c.Helper()
	c.await(name+" to say "+reason, func() error {
		if got := c.status(name).conditions.Get(conditionType); got.Reason != reason || !strings.Contains(got.Message, words) {
			return fmt.Errorf("it says %s: %s; want the words %q", got.Reason, got.Message, words)
		}
		return nil
	})
}

// poolOf waits until a request's pool has so many machines.
func (c *crew) poolOf(name string, replicas int) *pool {
	c.Helper()
	c.await("the pool of "+name, func() error { return equal(int32(replicas), c.status(name).ReadyReplicas) })
	p := c.track(machinePools, c.namespace+"."+name, "status")
	p.awaitSettled(replicas)
	return p
}

// leave deletes the namespace, and then the tenant.
func (c *crew) leave(pools ...*pool) {
	c.Helper()
	c.kubectl("delete", "namespace", c.namespace, "--wait=false")
	for _, p := range pools {
		p.awaitGone()
	}
	c.await("the guard to let the tenant go", func() error { _, err := c.cp.Kubectl("delete", "machinetenants/"+c.namespace); return err })
	c.expect("the tenant's pools", "", c.kubectl("get", "machinepools", "--output=name", "--selector", v1beta1.LabelTenant+"="+c.namespace))
}

func testTeams(e *env) {
	e.Run("Together", func(t *testing.T) {
		for name, test := range map[string]func(*env){
			"DayTwo": testTeamDayTwo, "Quota": testTeamQuota, "Rules": testTeamRules, "Autoscaler": testTeamAutoscaler, "MadeAgain": testTeamMadeAgain,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(e.in(t)) })
		}
	})
	// This takes every request with it.
	e.Run("DefinitionDeleted", func(t *testing.T) { testTeamDefinitionDeleted(e.in(t)) })
}

func testTeamDayTwo(e *env) {
	c := e.newCrew("web")
	c.ask("front", "replicas: 2, disruption: {rollout: {steps: [{machines: 1, approval: true}]}}")
	c.awaitSaying("front", v1beta1.ConditionGranted, team.ReasonNoTenant, "web")
	c.serve("quota: {machines: 5}")
	p := c.poolOf("front", 2)
	c.runs("kubectl wait machinerequests/front --for=condition=Ready --timeout=5m")
	for _, n := range own[*api.Node](p) {
		e.expect("the tenant of "+n.Name, "web", n.Labels[v1beta1.LabelTenant])
	}
	e.await("cost and events", func() error {
		return equal([]bool{true, true}, []bool{strings.Contains(c.runs("kubectl get machinerequests"), "0.80"), strings.Contains(c.runs("kubectl get events"), "MachineReady")})
	})

	c.runs("machines pause front")
	c.runs(`kubectl patch machinerequests/front --type=merge --patch '{"spec":{"template":{"node":{"labels":{"release":"two"}}}}}'`)
	c.awaitSaying("front", v1beta1.ConditionMachinesUpToDate, "Paused", "")
	c.runs("machines resume front")
	c.awaitSaying("front", v1beta1.ConditionMachinesUpToDate, "AwaitingApproval", "")
	if said := c.runs("machines status front"); !strings.Contains(said, "machines approve front") {
		e.Errorf("status does not say how to go on:\n%s", said)
	}
	c.runs("machines approve front")
	c.awaitSaying("front", v1beta1.ConditionMachinesUpToDate, "UpToDate", "")
	c.runs(`kubectl patch machinerequests/front --type=merge --patch '{"spec":{"operations":[{"id":"kubelet","kind":"NodeReboot","drain":false,"maxConcurrent":2}]}}'`)
	e.await("the operation", func() error {
		return equal([]v1beta1.OperationStatus{{ID: "kubelet", Phase: "Complete", Completed: 2}}, c.status("front").Operations)
	})
	c.runs("machines retry front")
	e.await("the retry to reach the pool", func() error { return equal(true, p.object().GetAnnotations()[v1beta1.AnnotationRetry] != "") })
	for line, why := range map[string]string{"machines replace front": "platform team's rights", "kubectl get machinepools": "forbidden", "kubectl get machinetenants": "forbidden"} {
		if _, err := c.try("", line); err == nil || !strings.Contains(err.Error(), why) {
			e.Errorf("%s: want a refusal with %q, got %v", line, why, err)
		}
	}
	c.runs("kubectl scale machinerequests/front --replicas=3")
	p.awaitSettled(3)

	e.await("the guard", func() error {
		return errors.Join(e.refusal("still has pools", "delete", "machinetenants/web"),
			e.refusal("still has the pool", "delete", "xrd/machinerequests."+v1beta1.Group), e.refusal("still has the pool", "delete", "crd/machinerequests."+v1beta1.Group),
			e.refusal("still has the pool", "delete", "xrd/machinetenants."+v1beta1.Group), e.refusal("still has the pool", "delete", "crd/machinetenants."+v1beta1.Group))
	})
	c.leave(p)
	p.expectDrainedBeforeRelease(5)
}

func testTeamQuota(e *env) {
	c := e.newCrew("ml")
	c.serve(`quota: {machines: 4, hourlyCost: {amount: "10", currency: USD}}`)
	const capped = `, placement: {maxHourlyCost: {amount: "3", currency: USD}}`
	c.ask("older", "replicas: 3"+capped)
	older := c.poolOf("older", 3)
	c.ask("newer", "replicas: 3"+capped)
	c.awaitSaying("newer", v1beta1.ConditionGranted, team.ReasonQuotaExceeded, "quota.machines is 4, with 4 used; this request asks for 3, has 1, and 1 would fit")
	newer := c.poolOf("newer", 1)
	e.expect("the tenant's columns", []string{"2", "4", "4", "6.00", "10"}, strings.Fields(e.kubectl("get", "machinetenants/ml", "--no-headers"))[1:6])

	c.serve(`quota: {machines: 1, hourlyCost: {amount: "10", currency: USD}}`)
	c.awaitSaying("newer", v1beta1.ConditionGranted, team.ReasonQuotaExceeded, "quota.machines is 1")
	older.awaitPasses(3)
	older.expectUntouched(3)
	newer.expectUntouched(1)

	c.serve(`quota: {machines: 4, hourlyCost: {amount: "10", currency: USD}}`)
	c.runs("kubectl delete machinerequests/older")
	newer.awaitSettled(3)
	e.expect("the most hosts at one time", 4, peak(slices.Concat(older.hosts(), newer.hosts())))
	c.leave(older, newer)
	older.expectDrainedBeforeRelease(3)
}

// Nobody answers the External drain, so the pool stops with one machine leaving and two yet to.
func testTeamMadeAgain(e *env) {
	c := e.newCrew("batch")
	c.serve("quota: {machines: 3}, enforced: {disruption: {drain: {mode: External, maxConcurrent: 1}}}")
	c.ask("job", "replicas: 3")
	p := c.poolOf("job", 3)
	uid := p.object().GetUID()
	c.runs("kubectl delete machinerequests/job")
	e.await("the pool to begin to empty", func() error { return equal(int32(1), p.status().TerminatingReplicas) })

	c.ask("job", `capacity: {cpu: "16"}, limits: {maxReplicas: 2}`)
	c.awaitSaying("job", v1beta1.ConditionGranted, team.ReasonGranted, "")
	c.serve("quota: {machines: 3}")
	p.awaitSettled(2)
	e.expect("the pool's UID, and the hosts ever bought", []any{uid, 3}, []any{p.object().GetUID(), len(p.hosts())})

	c.ask("job", `capacity: {cpu: "16"}, limits: {maxReplicas: 1}`)
	e.await("the pool to keep no more than its grant", func() error { return equal(1, len(p.allocations())) })
	c.leave(p)
	p.expectDrainedBeforeRelease(3)
}

func testTeamRules(e *env) {
	c := e.newCrew("lab")
	e.setClass(class("not-for-lab", "9.00"))
	c.serve("enforced: {disruption: {paused: true}, template: {node: {taints: [{key: team, value: lab, effect: NoSchedule}]}}}")
	const sound = "replicas: 1, disruption: {paused: false}"
	c.ask("bench", sound)
	p := c.poolOf("bench", 1)
	e.expect("the Node's taints", []api.Taint{{Key: "team", Value: "lab", Effect: "NoSchedule"}}, own[*api.Node](p)[0].Spec.Taints)
	for field, fields := range map[string]string{
		"spec.classes[0]":                  "classes: [{name: not-for-lab}]",
		"spec.limits.classes":              "limits: {classes: [{name: not-for-lab}]}",
		"spec.operations[0].kind":          `operations: [{id: x, kind: AgentUpgrade, parameters: {downloadURL: "https://example.org/agent"}}]`,
		"spec.disruption.drain.mode":       "disruption: {drain: {mode: None}}",
		"spec.deletionPolicy":              "deletionPolicy: ReleaseWithoutDrain",
		"spec.template.node.labels":        "template: {node: {labels: {" + v1beta1.LabelTenant + ": web}}}",
		"spec.template.node.taints[0].key": "template: {node: {taints: [{key: " + v1beta1.LabelPool + ", effect: NoSchedule}]}}",
	} {
		c.ask("bench", "replicas: 0, "+fields)
		c.awaitSaying("bench", v1beta1.ConditionGranted, "InvalidRequest", field)
	}
	c.ask("other", "replicas: 1")
	other := c.poolOf("other", 1)

	c.runs("kubectl delete machinerequests/bench")
	c.ask("bench", sound+", template: {node: {labels: {release: two}}}")
	c.awaitSaying("bench", v1beta1.ConditionMachinesUpToDate, "Paused", "the tenant enforces")
	p.expectUntouched(1)

	versions := func() string {
		return e.kubectl("get", "machinetenants/lab", p.ref(), other.ref(), "--output=jsonpath={.items[*].metadata.resourceVersion}")
	}
	e.await("a settled tenant to write nothing for four of its TTLs", func() error {
		before := versions()
		time.Sleep(20 * time.Second)
		return equal(before, versions())
	})
	c.leave(p, other)
}

// serveMetric is a stand-in for a metrics adapter, behind the real aggregation layer.
func (e *env) serveMetric(name string, value *atomic.Int64) {
	const api = "external.metrics.k8s.io/v1beta1"
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/apis/"+api:
			fmt.Fprintf(w, `{"kind":"APIResourceList","apiVersion":"v1","groupVersion":%q,"resources":[{"name":%q,"namespaced":true,"kind":"ExternalMetricValueList","verbs":["get"]}]}`, api, name)
		case strings.HasSuffix(r.URL.Path, "/"+name):
			fmt.Fprintf(w, `{"kind":"ExternalMetricValueList","apiVersion":%q,"items":[{"metricName":%q,"timestamp":%q,"value":"%d"}]}`, api, name, time.Now().UTC().Format(time.RFC3339), value.Load())
		default:
			http.NotFound(w, r)
		}
	}))
	e.kubectl("create", "service", "externalname", "metrics", "--external-name=localhost", "--namespace=kube-system")
	e.must(e.cp.Apply(fmt.Sprintf(`apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec: {group: external.metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true,
  service: {name: metrics, namespace: kube-system, port: %d}}`, server.Listener.Addr().(*net.TCPAddr).Port)))
	e.Cleanup(func() {
		_, _ = e.cp.Kubectl("delete", "apiservice/v1beta1.external.metrics.k8s.io") // The test has its verdict.
		server.Close()
	})
}

func testTeamAutoscaler(e *env) {
	var queued atomic.Int64
	queued.Store(25)
	e.serveMetric("queue_length", &queued)
	c := e.newCrew("ci")
	c.serve("")
	c.ask("runners", "replicas: 1")
	p := c.poolOf("runners", 1)
	page, err := os.ReadFile(filepath.Join(checkout, "docs/how-to/ask-for-machines.md"))
	e.must(err)
	_, autoscaler, _ := strings.Cut(string(page), "```yaml\napiVersion: autoscaling/v2")
	autoscaler, _, _ = strings.Cut(autoscaler, "```")
	_, err = c.try("apiVersion: autoscaling/v2"+autoscaler, "kubectl apply --filename=-")
	e.must(err)
	p.awaitSettled(3)
	c.runs(`kubectl patch hpa/runners --type=merge --patch '{"spec":{"behavior":{"scaleDown":{"stabilizationWindowSeconds":0}}}}'`)
	queued.Store(5)
	p.awaitSettled(1)
	c.leave(p)
}

// A new XRD that comes back before its requests is what a tenant sees after a restore, too.
func testTeamDefinitionDeleted(e *env) {
	c := e.newCrew("survivor")
	c.serve("")
	c.ask("db", "replicas: 1")
	p := c.poolOf("db", 1)
	need := func(reason string) {
		e.await("the tenant to say "+reason, func() error {
			return equal(reason, e.kubectl("get", "machinetenants/survivor", `--output=jsonpath={.status.conditions[?(@.type=="NeedsOperator")].reason}`))
		})
	}
	e.kubectl("delete", "validatingadmissionpolicybinding/machine-tenant-definitions")
	const xrd = "xrd/machinerequests." + v1beta1.Group
	e.await("the XRD's deletion to begin", func() error {
		_, err := e.cp.Kubectl("delete", xrd, "--cascade=foreground", "--wait=false")
		return err
	})
	e.await("the XRD to go", func() error {
		// Crossplane's right to the kind goes with the XRD, and may do so before it has let go of the request.
		_, _ = e.cp.Kubectl("patch", "machinerequests/db", "--namespace=survivor", "--type=merge", `--patch={"metadata":{"finalizers":null}}`) // It may have gone.
		return equal("", e.kubectl("get", xrd, "--ignore-not-found", "--output=name"))
	})
	e.follow("Install the kinds for teams")
	need(team.ReasonAwaitingRequest)
	time.Sleep(2 * time.Minute)
	p.expectUntouched(1)

	c.ask("db", "replicas: 1")
	c.awaitSaying("db", v1beta1.ConditionGranted, team.ReasonGranted, "")
	need("NothingToDo")
	p.expectUntouched(1)
	c.leave(p)
}
