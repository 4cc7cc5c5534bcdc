//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/doctor"
	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

// shell runs a line as someone would who has the programs on their PATH.
func (e *env) shell(stdin, line string) (string, error) {
	bin, err := filepath.Abs(filepath.Join(checkout, "bin"))
	e.must(err)
	cmd := e.cp.Command("bash", "-c", line)
	cmd.Env, cmd.Stdin = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH")), strings.NewReader(stdin)
	return controlplane.Run(cmd)
}

func (e *env) types(stdin, line string) string {
	e.Helper()
	out, err := e.shell(stdin, line)
	e.must(err)
	return out
}

// advice waits until status prints a wait with all the words, and returns its command that starts so.
func (p *pool) advice(command string, words ...string) (line string) {
	p.Helper()
	p.await(fmt.Sprint("status to say ", words), func() error {
		out := p.types("", "kubectl machines status "+p.name)
		for wait := range strings.SplitSeq(out, "\n\n") {
			if _, rest, ok := strings.Cut(wait, "\n  "+command); ok && !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(wait, w) }) {
				line, _, _ = strings.Cut(command+rest, "\n")
				return nil
			}
		}
		time.Sleep(3 * time.Second)
		return fmt.Errorf("it says:\n%s", out)
	})
	return line
}

// Each of two blocked drains is ended by another of the commands that status prints.
func testBlockedDrain(e *env) {
	p := e.readyPool("stuck", 2)
	machines, apps := p.allocations(), []string{"ledger", "cache"}
	var pods []string
	for i, app := range apps {
		e.must(e.cp.Apply(p.workload("Deployment", app, "replicas: 1", idleContainer+
			", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: "+
			"[{key: metadata.name, operator: In, values: ["+machines[i].HostName()+"]}]}]}}}") + "---" + budget(app, 1)))
		e.awaitRolledOut("deployment/" + app)
		pods = append(pods, podNames(e.pods("default", "app="+app))...)
	}
	p.scale(0)
	blocked := func(i int) []string {
		return []string{"DrainBlocked on " + machines[i].Name, "pod default/" + pods[i] + ": PodDisruptionBudget " + apps[i] + " allows no eviction"}
	}
	deletion, release := p.advice("kubectl delete pod", blocked(0)...), p.advice("kubectl machines force-release", blocked(1)...)
	e.await("both drains to have begun", func() error { return equal(0, p.tally().Available) })

	e.types("", release+" --dry-run")
	if _, err := e.shell("n\n", release); err == nil {
		e.Error("force-release went on after a no")
	}
	p.awaitPasses(3)
	e.expect("hosts after a dry run and a no", 2, running(p.hosts()))

	e.types("", deletion)
	e.await("the first host to go", func() error { return equal(false, p.host(machines[0]).Ended.IsZero()) })
	e.expect("hosts with one drain still blocked", 1, running(p.hosts()))
	e.types("y\n", release)
	p.awaitSettled(0)
	e.kubectl("delete", "deployment/ledger", "deployment/cache", "pdb/ledger", "pdb/cache")
	p.remove()
}

func testSteering(e *env) {
	soldOut := class("steered", "0.40")
	soldOut.Quota = new(0)
	e.setClass(soldOut)
	p := e.newPool("steered", "replicas: 1, classes: [{name: steered}]")
	retry := p.advice("kubectl machines retry", "CoolingDown", "the provider said")
	e.setClass(class("steered", "0.40"))
	e.types("", retry)
	p.awaitSettled(1)
	if !strings.Contains(p.status().Memory, `"retried"`) {
		e.Error("the function has not seen the retry")
	}
	if got := e.kubectl("get", p.ref()); !strings.Contains(got, "NEEDS-OPERATOR") || !strings.Contains(got, "NothingToDo") {
		e.Errorf("kubectl get lacks the condition:\n%s", got)
	}

	edit := `{apiVersion: unbounded-cloud.io/v1alpha3, kind: MachineClass, metadata: {name: steered}, spec: {configurationRef: {version: 2}}}`
	if plan := e.types(edit, "machines plan --live - --pool steered --summary"); !strings.Contains(plan, "Launched 1, released 1, replaced 1.") {
		e.Errorf("the plan for a new revision is:\n%s", plan)
	}
	first := p.allocations()[0]
	e.types("", "machines pause steered && machines protect "+first.HostName())
	p.awaitPasses(2)
	next := class("steered", "0.40")
	next.Revision, next.Fail = "v2", api.ReleaseFailed
	e.setClass(next)
	e.types("", p.advice("kubectl machines resume", "Paused"))
	e.types("", p.advice("kubectl machines unprotect", "DoNotDisrupt"))
	e.await("the rollout", func() error { return equal(false, p.host(first).Ended.IsZero()) })
	p.awaitSettled(1)

	// The host that was launched meanwhile cannot be released.
	second := p.allocations()[0]
	next.Fail = ""
	e.setClass(next)
	e.types("", "machines replace "+second.Name)
	e.types("yes\n", p.advice("kubectl machines abandon", "ReleaseFailed on "+second.Name))
	e.await("its Node to go", func() error { return equal(true, cluster.Get[*api.Node](e.objects, second.HostName()) == nil) })
	e.await("the pool to forget it", func() error { return equal(true, p.status().conditions.IsTrue(v1beta1.ConditionSettled)) })
	e.disturb(cloud.RemovedByHand, second)

	var list struct{ Pools []inspect.Summary }
	e.must(json.Unmarshal([]byte(e.types("", "machines list -o json")), &list))
	if !slices.ContainsFunc(list.Pools, func(s inspect.Summary) bool { return s.Name == p.name && s.ReadyReplicas == 1 && s.Problem == nil }) {
		e.Errorf("the list lacks the pool: %+v", list)
	}
	if _, err := e.shell("", "machines status steered --as nobody"); err == nil || !strings.Contains(err.Error(), "no permission to list machinepools") {
		e.Errorf("a user with no rights got: %v", err)
	}
	p.remove()
}

// testDoctor spoils each part of the install that can be spoilt and mended here.
// It runs before any other test, and alone.
func testDoctor(e *env) {
	p := e.readyPool("patient", 1)
	expect := func(check, words string) {
		e.Helper()
		e.awaitWithin(3*time.Minute, "doctor to say "+words, func() error {
			out, err := e.shell("", "machines doctor -o json")
			var report struct{ Findings []doctor.Finding }
			e.must(json.Unmarshal([]byte(out), &report))
			found := slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool {
				return f.Check == check && f.Result == doctor.Failed && strings.Contains(f.Message, words)
			})
			if (check == "" && err != nil) || (check != "" && (!found || err == nil)) {
				return fmt.Errorf("it says %s", out)
			}
			return nil
		})
	}
	well := func() { e.Helper(); expect("", "that all is well") }
	well()

	deploy := filepath.Join(checkout, "deploy")
	e.kubectl("delete", "validatingadmissionpolicybinding/machine-pools", "clusterrolebinding/function-machines:drain", "priorityclass/function-machines-drain")
	e.kubectl("patch", "clusterrole/function-machines:aggregate-to-crossplane", "--type=json", "--patch", `[{"op":"replace","path":"/rules/2/verbs","value":["get","list","watch"]}]`)
	e.kubectl("delete", "rolebinding/compose-jobs", "--namespace=function-machines")
	expect("guard", "no policy machine-pools")
	expect("rbac", "may not create, update, patch, delete nodes")
	for _, words := range []string{"create pods/eviction", "PriorityClass", "jobs in the namespace function-machines"} {
		expect("drain", words)
	}
	e.kubectl("apply", "--kustomize", filepath.Join(deploy, "guard"))
	e.kubectl("apply", "--filename", filepath.Join(deploy, "drain.yaml"), "--filename", filepath.Join(deploy, "rbac.yaml"))

	step := strings.Replace(ourStep("serviceAccountName: absent"), "name: function-machines}", "name: absent}", 1)
	e.must(e.cp.Apply(composition("absent", machinePools.GroupVersion().String(), "MachinePool", step)))
	expect("function", "the Function absent")
	expect("drain", "function-machines/absent does not exist")
	e.kubectl("delete", "composition/absent")

	spare := class("spare", "0.40")
	spare.Site, spare.State = "spare", cloud.ClassInvalid
	e.setClass(spare)
	expect("classes", "the class spare is not ready")
	for count, words := range map[int]string{0: "no credential serves", 2: "all serve"} {
		e.must(infra.SetCredentials(e.objects, "spare", "", count))
		expect("credentials", words)
	}
	e.must(infra.DeleteClass(e.objects, "spare"))
	well()

	orphan := p.allocations()[0]
	e.kubectl("label", p.ref(), v1beta1.Group+"/guard=off")
	e.kubectl("delete", p.ref())
	expect("hosts", orphan.Name+" (Node "+orphan.HostName()+", 0.40 USD an hour) is billed")
	_, release, _ := strings.Cut(e.types("", "machines doctor || true"), "drain the Node, then: ")
	release, _, _ = strings.Cut(release, "\n")
	e.types("", release)
	e.await("the release", func() error { return equal(0, running(p.hosts())+len(p.allocations())) })
	e.kubectl("delete", "node", orphan.HostName(), "--ignore-not-found")
	well()
}
