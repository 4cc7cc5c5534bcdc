package cli

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// frozen returns the export of a pool named pool, at some moment of its life.
func frozen(t *testing.T, moment string) string {
	t.Helper()
	text, err := os.ReadFile("../compose/testdata/upgrade/format-1/" + moment + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// In the moment rollout, the machine draining has the Node drainingNode.
const (
	draining     = "pool-cc4c19-1"
	drainingNode = "ub-12391c9d3b85cc5c5dff34b7b41208a2"
	rolloutTime  = "--now=2030-01-07T00:18:05Z"
)

func podOn(node, name, owner, phase, ready string) string {
	owners := ""
	if owner != "" {
		owners = "{kind: " + owner + ", controller: true}"
	}
	return fmt.Sprintf(`
--- {apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop, labels: {app: %s}, ownerReferences: [%s]},
  spec: {nodeName: %s}, status: {phase: %s, conditions: [{type: Ready, status: %q}]}}
`, name, strings.Split(name, "-")[0], owners, node, phase, ready)
}

func budgetFor(namespace, name, app string, allowed, healthy int) string {
	return fmt.Sprintf(`
--- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: %s}, spec: {selector: {matchLabels: {app: %s}}},
  status: {disruptionsAllowed: %d, currentHealthy: %d, desiredHealthy: 2}}
`, name, namespace, app, allowed, healthy)
}

var blockedByBudget = podOn(drainingNode, "web-1", "ReplicaSet", "Running", "True") + budgetFor("shop", "web", "web", 0, 2)

const blockedStatus = `MachinePool pool: size 3, 3 of 3 ready, 1 leaving, 1.52 USD an hour

MACHINE        PHASE     NODE                                 OFFERING      PER HOUR  AGE    WHY
pool-cc4c19-0  Ready     ub-4b31d47a6e9382fbde1beda709e69bc2  general/c8-a  0.38 USD  18m    Outdated: class general is at revision 8a0aa1a3a013a078eac6ec8b2e57014e62b20898769bb1c5...
pool-cc4c19-1  Draining  ub-12391c9d3b85cc5c5dff34b7b41208a2  general/c8-a  0.38 USD  18m    Outdated
pool-cc4c19-3  Ready     ub-dca0af200cba692125a8fc36f06bd99d  general/c8-a  0.38 USD  13m
pool-cc4c19-4  Ready     ub-7ceb5dc10978e1962e63cacc7e1ad7bd  general/c8-a  0.38 USD  8m59s

Rollout: 2 up to date, 1 to replace (RollingOut)

DrainBlocked on pool-cc4c19-1: Node ub-12391c9d3b85cc5c5dff34b7b41208a2 has pods that cannot be evicted now
  pod shop/web-1: PodDisruptionBudget web allows no eviction, with 2 healthy and 2 needed
  # give the app more healthy pods, or loosen its budget
  kubectl edit poddisruptionbudget web --namespace shop
  # delete the pod in spite of its budget
  kubectl delete pod web-1 --namespace shop
  # release the host with the pods on it
  machines force-release pool-cc4c19-1

RollingOut: 1 machine to replace (pool-cc4c19-0: class general is at revision 8a0aa1a3a013a078eac6ec8b2e57014e62b20898769bb1c59c60aa5301ace4da)
  This needs nothing from you.
  # stop after the machines that have started
  machines pause pool
`

func TestStatusIsTheSameFromAClusterAndFromAnyExport(t *testing.T) {
	text := frozen(t, "rollout") + blockedByBudget
	for _, name := range []string{"pool", "machinepool.machines.fn.crossplane.io/pool", draining, drainingNode, "node/" + drainingNode} {
		if diff := cmp.Diff(result{Out: blockedStatus}, serveAPI(t, text).machines("", "status", name, rolloutTime)); diff != "" {
			t.Fatalf("%s: -want, +got:\n%s", name, diff)
		}
	}

	list, err := yaml.Marshal(listOf(objectsIn(t, text)))
	if err != nil {
		t.Fatal(err)
	}
	var jsonList strings.Builder
	if err := printObjects(&jsonList, "json", objectsIn(t, text)); err != nil {
		t.Fatal(err)
	}
	windows := "\ufeff" + strings.ReplaceAll(string(list), "\n", "\r\n")
	var powerShell []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		powerShell = binary.LittleEndian.AppendUint16(powerShell, unit)
	}
	for name, export := range map[string]string{
		"Documents": text, "List": string(list), "JSON": jsonList.String(), "Notepad": windows, "PowerShell": string(powerShell), "Twice": text + text,
	} {
		if diff := cmp.Diff(result{Out: blockedStatus}, machines(t, export, "status", "pool", "-f", "-", rolloutTime)); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", name, diff)
		}
	}
}

func statusOf(t *testing.T, r result) (s inspect.Status) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(r.Out), &s); err != nil || r.Code != exitOK {
		t.Fatalf("%v: %+v", err, r)
	}
	return s
}

func TestStatusNamesThePodsThatHoldUpADrain(t *testing.T) {
	pod := func(name, owner string) string { return podOn(drainingNode, name, owner, "Running", "True") }
	spent := budgetFor("shop", "web", "web", 0, 2)
	for name, tc := range map[string]struct{ reason, objects, want string }{
		"Allowed":        {"A budget with room holds nothing up.", pod("web-1", "ReplicaSet") + budgetFor("shop", "web", "web", 1, 3), "Draining"},
		"OtherNamespace": {"A budget covers only its own.", pod("web-1", "ReplicaSet") + budgetFor("blog", "web", "web", 0, 2), "Draining"},
		"OtherNode":      {"Only the draining Node counts.", podOn("other", "web-1", "ReplicaSet", "Running", "True") + spent, "Draining"},
		"DaemonSet":      {"kubectl leaves its pods.", pod("web-1", "DaemonSet") + spent, "Draining"},
		"Finished":       {"Such a pod is just deleted.", podOn(drainingNode, "web-1", "", "Succeeded", "False") + spent, "Draining"},
		"UnreadySpare":   {"It may go while enough others are healthy.", podOn(drainingNode, "web-1", "ReplicaSet", "Running", "False") + spent, "Draining"},
		"UnreadyNeeded": {
			"It may not while too few are.", podOn(drainingNode, "web-1", "ReplicaSet", "Running", "False") + budgetFor("shop", "web", "web", 0, 1),
			"DrainBlocked shop/web-1: PodDisruptionBudget web allows no eviction, with 1 healthy and 2 needed",
		},
		"TwoBudgets": {
			"The API server refuses, whatever they allow.", pod("web-1", "ReplicaSet") + budgetFor("shop", "b", "web", 5, 7) + budgetFor("shop", "a", "web", 5, 7),
			"DrainBlocked shop/web-1: the PodDisruptionBudgets a and b all cover it, and Kubernetes evicts no pod that has several",
		},
		"Bare": {"That is another cause than a budget.", pod("debug", "") + spent, "UnmanagedPod shop/debug: it has no controller"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, w := range statusOf(t, serveAPI(t, frozen(t, "rollout"), tc.objects).machines("", "status", "pool", "-o", "yaml", rolloutTime)).Waits {
				if slices.Contains(w.Machines, draining) {
					got = append(got, w.Reason)
					for _, p := range w.Pods {
						got = append(got, p.String())
					}
				}
			}
			if diff := cmp.Diff(tc.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestListAndStatusOfEachMoment(t *testing.T) {
	for moment, want := range map[string][]string{
		"settled":          {"50/50", "14.05 USD", "general/c8-a-spot", "The pool waits for nothing."},
		"operation":        {"Operation kernel: 2 done, 1 running, 1 to go"},
		"operation-failed": {"OperationFailed: kubelet", "machines retry pool --operation kubelet\n"},
		"external-drain":   {"AwaitingExternalDrain on pool-cc4c19-1", "drained=true\n", "export pods and poddisruptionbudgets"},
		"repair":           {"RepairSlowed", "machines replace pool-cc4c19-1\n"},
		"shortage":         {"the provider ended the launch without saying what it had created", "machines retry pool\n", "machines abandon pool-cc4c19-0\n"},
	} {
		got := succeeds(t, frozen(t, moment), "list", "-f", "-") + succeeds(t, frozen(t, moment), "status", "pool", "-f", "-")
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Errorf("%s: want %q in:\n%s", moment, part, got)
			}
		}
	}
}

func TestListGivesTheWorstProblem(t *testing.T) {
	const short, need = `{type: CapacityAvailable, status: "False", reason: NoClass}`, `{type: NeedsOperator, status: "True", reason: ReleaseSlow}`
	for want, patch := range map[string]string{
		"NoClass":         "status: {conditions: [" + short + "]}",
		"ReleaseSlow":     "status: {conditions: [" + short + ", " + need + "]}",
		"NotSynced":       "status: {conditions: [" + need + `, {type: Synced, status: "False"}]}`,
		"ReconcilePaused": `metadata: {annotations: {crossplane.io/paused: "true"}}`,
		"NotReconciled":   "status: null",
		"":                `status: {conditions: [{type: MachinesUpToDate, status: "False", reason: RollingOut}]}`,
	} {
		s := serveAPI(t, frozen(t, "operation"))
		s.edit("MachinePool", "pool", patch)
		var list struct {
			Pools []struct{ Problem inspect.Problem }
		}
		if err := json.Unmarshal([]byte(s.machines("", "list", "-o", "json").Out), &list); err != nil || len(list.Pools) != 1 || list.Pools[0].Problem.Reason != want {
			t.Errorf("want %q, got %+v, %v", want, list, err)
		}
	}
}

func TestStatusOfAPoolThatCannotBeRead(t *testing.T) {
	s := serveAPI(t, frozen(t, "operation"))
	s.edit("MachinePool", "pool", "spec: {replicas: -1, template: {node: {labels: {a: b}}}}")
	got := statusOf(t, s.machines("", "status", "pool", "-o", "json", "--now=2030-01-07T00:26:00Z"))
	if len(got.Machines) != 4 || len(got.Notes) != 1 || got.Machines[0].Phase != "Ready" || got.Machines[0].Reason != "" {
		t.Errorf("want its machines as they are, and a note, got %+v", got)
	}
}

func TestCommandsStayText(t *testing.T) {
	hostile := strings.ReplaceAll(blockedByBudget, "name: web-1", `name: "web-$(id)\e[2J'"`)
	got := succeeds(t, frozen(t, "rollout")+hostile, "status", "pool", "-f", "-")
	if want := `kubectl delete pod 'web-$(id)\x1b[2J'\''' --namespace shop`; !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
		t.Errorf("want %s in:\n%s", want, got)
	}
}

// Both pools are being emptied, so that pods and budgets are read too.
func TestStatusMakesNoMoreRequestsForALargePool(t *testing.T) {
	t.Parallel()
	var requests []int
	for _, size := range []int{30, 1000} {
		pool, err := fixture.Settled(fixture.Options{Function: compose.Function{}, Machines: size})
		if err != nil {
			t.Fatal(err)
		}
		pool.Edit(fixture.Object{"replicas": 0})
		if err := pool.Until(func() bool { return len(pool.List(kube.KindJob)) > 0 }); err != nil {
			t.Fatal(err)
		}
		s := serveAPI(t)
		for _, kind := range []string{"MachinePool", unbounded.KindClass, unbounded.KindCredential, unbounded.KindAllocation, kube.KindNode, kube.KindJob} {
			for _, o := range pool.List(kind) {
				s.objects = append(s.objects, manifest.Document{Object: o.Body})
			}
		}
		got := statusOf(t, s.machines("", "status", "batch", "-o", "json", "--now", pool.Now.Format(time.RFC3339)))
		if len(got.Machines) != size || !slices.ContainsFunc(got.Waits, func(w inspect.Wait) bool { return w.Reason == "Draining" && len(w.Machines) >= 20 }) {
			t.Fatalf("want %d machines, and 20 or more of them draining; got %d", size, len(got.Machines))
		}
		requests = append(requests, s.requests)
	}
	if diff := cmp.Diff([]int{13, 13}, requests); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestStatusWatches(t *testing.T) {
	defer func(was time.Duration) { watchInterval = was }(watchInterval)
	watchInterval = time.Millisecond
	s := serveAPI(t, frozen(t, "rollout"), blockedByBudget)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out, in := io.Pipe()
	var errOut strings.Builder
	code := make(chan int, 1)
	go func() {
		defer in.Close()
		code <- run(ctx, []string{"status", draining, "--watch", "-o", "json", rolloutTime, "--kubeconfig", s.kubeconfig}, &streams{Out: in, Err: &errOut})
	}()

	var reasons []string
	for decoder := json.NewDecoder(out); decoder.More(); {
		var status inspect.Status
		if err := decoder.Decode(&status); err != nil {
			t.Fatal(err)
		}
		if reasons = append(reasons, status.Waits[0].Reason); len(reasons) == 1 {
			s.edit("Pod", "web-1", "")
		} else {
			s.edit("MachinePool", "pool", "")
		}
	}
	if diff := cmp.Diff([]any{[]string{"DrainBlocked", "RollingOut"}, exitOK, "The pool pool is gone.\n"}, []any{reasons, <-code, errOut.String()}); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestSeeingRefusals(t *testing.T) {
	t.Setenv("KUBECONFIG", saved(t, "empty", ""))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	at := func(refusals map[string]int, args ...string) []string {
		s := serveAPI(t, frozen(t, "rollout"), "{apiVersion: v1, kind: Node, metadata: {name: system}}")
		s.refusals = refusals
		return append(args, "--kubeconfig", s.kubeconfig)
	}
	onlyPool, _, _ := strings.Cut(frozen(t, "rollout"), "\n--- {\"apiVersion\":\"unbounded")
	cases := map[string]refusal{
		"NoCluster":    {reason: "Nothing is guessed.", args: []string{"list"}, want: "no cluster is configured"},
		"NoClusterAct": {reason: "Nor for a write.", args: []string{"pause", "pool"}, want: "no cluster is configured"},
		"NoKubeconfig": {reason: "The file is named.", args: []string{"doctor", "--kubeconfig", "absent"}, want: "absent"},
		"NoContext":    {reason: "The context is named.", args: at(nil, "list", "--context", "prod"), want: `"prod"`},
		"Unreachable":  {reason: "The address is named.", args: []string{"list", "--kubeconfig", kubeconfigFor(t, "https://"+hangsUp(t))}, want: "cannot reach the cluster at https://127.0.0.1:"},
		"LoggedOut":    {reason: "That is not a lack of rights.", args: at(map[string]int{"machinepools": http.StatusUnauthorized}, "list"), want: "log in again"},
		"NoPools":      {reason: "The right is named.", args: at(map[string]int{"machinepools": http.StatusForbidden}, "list"), want: "no permission to list machinepools.machines.fn.crossplane.io"},
		"NoNodes":      {reason: "Machines would look dead.", args: at(map[string]int{"nodes": http.StatusForbidden}, "status", "pool"), want: "no permission to list nodes"},
		"NoInput":      {reason: "A plan would miss the defaults.", args: at(map[string]int{"compositions": http.StatusForbidden}, "plan", "--live"), want: "no permission to list compositions"},
		"NotInstalled": {reason: "It may be the wrong cluster.", args: at(map[string]int{"machinepools": http.StatusNotFound}, "list"), want: "machines doctor"},
		"Misspelt":     {reason: "It gets a suggestion.", args: at(nil, "status", "poll"), want: `named "poll"; did you mean "pool"?`},
		"Unknown":      {reason: "The pools are listed.", args: at(nil, "replace", "gpu"), want: `named "gpu"; the pools are pool`},
		"GoneMachine":  {reason: "Its pool is named.", args: at(nil, "replace", "pool-cc4c19-2"), want: "machines status pool"},
		"OtherNode":    {reason: "It exists, and is not ours.", args: at(nil, "replace", "system"), want: "not that of any pool's machine"},
		"EmptyExport":  {reason: "A kubectl that failed prints nothing.", args: []string{"list", "-f", "-"}, want: "hold no object"},
		"BadTime":      {reason: "Its age would be lost.", stdin: strings.Replace(onlyPool, `"creationTimestamp":"2030-01-07T`, `"creationTimestamp":"2030/01/07 `, 1), args: []string{"list", "-f", "-"}, want: "stdin:2: metadata.creationTimestamp"},
		"BadKind":      {reason: "The pool would be passed over.", stdin: strings.Replace(onlyPool, `"MachinePool"`, `"machinepool"`, 1), args: []string{"list", "-f", "-"}, want: `did you mean "MachinePool"?`},
		"HalfExport":   {reason: "The pool would look empty.", stdin: onlyPool, args: []string{"status", "pool", "-f", "-"}, want: "export the pool together with"},
	}
	for name, tc := range cases {
		tc.code = exitFailed
		cases[name] = tc
	}
	checkRefusals(t, cases)
}

func TestStatusDoesWithoutPods(t *testing.T) {
	s := serveAPI(t, frozen(t, "rollout"))
	s.refusals["pods"] = http.StatusForbidden
	got := statusOf(t, s.machines("", "status", "pool", "-o", "json", rolloutTime))
	if w := got.Waits[0]; w.Reason != "Draining" || w.Passing || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "no permission to list pods") {
		t.Errorf("want a drain that is not said to be well, and a note, got %+v and %q", w, got.Notes)
	}
}

func TestStatusSaysWhatAnOperationWaitsFor(t *testing.T) {
	protect := func(s *apiServer, name string) {
		s.edit("MachineAllocation", name, `metadata: {annotations: {machines.fn.crossplane.io/do-not-disrupt: "true"}}`)
	}
	for want, arrange := range map[string]func(*apiServer){
		"machines unprotect pool-cc4c19-1": func(s *apiServer) { protect(s, "pool-") },
		"machines resume pool":             func(s *apiServer) { s.edit("MachinePool", "pool", "spec: {disruption: {paused: true}}") },
		"kubectl uncordon ub-4b31d47a6e9382fbde1beda709e69bc2": func(s *apiServer) {
			protect(s, "pool-cc4c19-0")
			s.edit("Node", "ub-4b31", "spec: {unschedulable: true}")
		},
	} {
		s := serveAPI(t, frozen(t, "operation-failed"))
		s.edit("MachineOperation", "pool-", "")
		s.edit("MachinePool", "pool", `{spec: {operations: [{id: kubelet, kind: NodeReboot, attempt: 1}]}, status: {operations: [{id: kubelet, phase: Waiting, pending: 2}]}}`)
		arrange(s)
		waits := statusOf(t, s.machines("", "status", "pool", "-o", "json", "--now=2030-01-07T00:40:00Z")).Waits
		if len(waits) != 1 || waits[0].Passing || waits[0].Remedies[0].Command != want {
			t.Errorf("want %q, got %+v", want, waits)
		}
	}
}

func TestStatusSaysHowEachChoiceStands(t *testing.T) {
	s := serveAPI(t, frozen(t, "shortage"))
	s.edit("MachinePool", "pool", `spec: {lifetime: 2h, placement: {colocate: [topology.kubernetes.io/zone], allOrNothing: {within: 10m}}}`)
	got := strings.Join(statusOf(t, s.machines("", "status", "pool", "-o", "json", "--now=2030-01-07T00:04:00Z")).Choices, "\n")
	for _, want := range []string{"colocate: the pool has yet to choose", "allOrNothing: growth is given back unless", "lifetime: the pool empties at 2030-01-07T02:04:00Z"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}
