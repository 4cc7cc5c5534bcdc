package cli

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/function-machines/function-machines/internal/doctor"
)

// installed returns a cluster with deploy/ applied, and one pool.
func installed(t *testing.T) *apiServer {
	t.Helper()
	s := serveAPI(t, frozen(t, "operation"), `
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: crossplane}, subjects: [{kind: ServiceAccount, namespace: crossplane-system, name: crossplane}]}
--- {apiVersion: apps/v1, kind: Deployment, metadata: {name: crossplane, labels: {app: crossplane, app.kubernetes.io/version: 2.4.3}}, status: {availableReplicas: 1}}
--- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: compositeresourcedefinitions.apiextensions.crossplane.io},
  spec: {versions: [{schema: {openAPIV3Schema: {properties: {spec: {properties: {versions: {items: {properties: {subresources: {}}}}}}}}}}]}}`)
	top, _ := filepath.Glob("../../deploy/*.yaml")
	guard, _ := filepath.Glob("../../deploy/guard/*.yaml")
	for _, file := range append(top, guard...) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		s.add(string(text))
	}
	s.edit("Function", "", `status: {conditions: [{type: Healthy, status: "True"}]}`)
	s.edit("CompositeResourceDefinition", "", `status: {conditions: [{type: Established, status: "True"}]}`)
	return s
}

func TestDoctorCatchesEachFault(t *testing.T) {
	edit := func(kind, name, patch string) func(*apiServer) {
		return func(s *apiServer) { s.edit(kind, name, patch) }
	}
	deny := func(right string) func(*apiServer) { return func(s *apiServer) { s.denied = []string{right} } }
	refuse := func(plural string, code int) func(*apiServer) {
		return func(s *apiServer) { s.refusals[plural] = code }
	}
	drainJob := func(fields string) func(*apiServer) {
		return edit("Composition", "", "spec: {pipeline: [{functionRef: {name: function-machines}, input: {drainJob: {"+fields+"}}}]}")
	}
	const binding = "ValidatingAdmissionPolicyBinding"
	for name, tc := range map[string]struct {
		spoil func(*apiServer)
		// want is the start of a finding's result, check and message.
		want string
	}{
		"None":              {func(*apiServer) {}, ""},
		"OldKubernetes":     {func(s *apiServer) { s.version = "v1.29.8-eks-a737599" }, "failed kubernetes Kubernetes is v1.29.8"},
		"NoCrossplane":      {edit("CustomResourceDefinition", "", ""), "failed crossplane Crossplane is not installed"},
		"OldCrossplane":     {edit("CustomResourceDefinition", "", "spec: {versions: [{name: v1}]}"), "failed crossplane Crossplane is older than 2.3"},
		"CrossplaneDown":    {edit("Deployment", "", "status: null"), "failed crossplane Crossplane has no pod"},
		"NoUnbounded":       {refuse("machineoperations", http.StatusNotFound), "failed unbounded the cluster does not serve machineoperations"},
		"NoFunction":        {edit("Function", "", ""), "failed function the Function function-machines, which"},
		"UnhealthyFunction": {edit("Function", "", "status: null"), "failed function the Function function-machines is not healthy"},
		"NoComposition":     {edit("Composition", "", ""), "failed function no Composition"},
		"StepRemoved":       {edit("MachinePool", "", "spec: {crossplane: {compositionRef: {name: other}}}"), "failed function the Composition other of the pool pool"},
		"BadInput":          {drainJob("imag: x"), "failed function the Composition machinepools.machines.fn.crossplane.io cannot be read"},
		"NoXRD":             {edit("CompositeResourceDefinition", "", ""), "failed function no XRD"},
		"XRDNotEstablished": {edit("CompositeResourceDefinition", "", "status: null"), "failed function the XRD machinepools.machines.fn.crossplane.io is not established"},
		"MemoryPruned":      {edit("CompositeResourceDefinition", "", "spec: {versions: [{name: v1alpha1}]}"), "failed function the XRD machinepools.machines.fn.crossplane.io does not keep status.memory"},
		"NoRight":           {deny("delete nodes"), "failed rbac Crossplane's account crossplane-system/crossplane may not delete nodes"},
		"NoAccountKnown":    {edit("ClusterRoleBinding", "crossplane", ""), "unknown rbac cannot tell Crossplane's account"},
		"MayNotAsk":         {refuse("subjectaccessreviews", http.StatusForbidden), "unknown rbac no permission"},
		"PoolsUnguarded":    {edit(binding, "machine-pools", ""), "failed guard no policy machine-pools"},
		"GuardOnlyWarns":    {edit(binding, "machine-pool-allocations", "spec: {validationActions: [Warn]}"), "failed guard the policy machine-pool-allocations is not in force"},
		"XRDUnguarded":      {edit("ValidatingAdmissionPolicy", "machine-pool-definitions", ""), "failed guard no policy machine-pool-definitions"},
		"ParentsUnguarded":  {edit(binding, "machine-pool-parents", ""), "failed guard no policy machine-pool-parents"},
		"GuardMissesCrossplane": {
			edit("ClusterRoleBinding", "crossplane", "subjects: [{kind: ServiceAccount, namespace: x, name: core}]"), "failed guard the policy machine-pool-allocations does not know x/core",
		},
		"OwnKindUnguarded": {
			func(s *apiServer) {
				s.add(exampleText(s.T, "own-xrd/xrd.yaml"), exampleText(s.T, "own-xrd/composition.yaml"))
			},
			"failed guard no policy machine-pools is in force for buildfarms",
		},
		"GuardOff":        {edit("MachinePool", "", `metadata: {labels: {machines.fn.crossplane.io/guard: "off"}}`), "warning guard the pool pool"},
		"NoDrainAccount":  {edit("ServiceAccount", "drain", ""), "failed drain the drain's account function-machines/drain does not exist"},
		"NoEviction":      {deny("create pods/eviction"), "failed drain the drain's account function-machines/drain may not create pods/eviction"},
		"NoJobs":          {deny("create jobs"), "failed drain Crossplane's account crossplane-system/crossplane may not create jobs"},
		"NoPriorityClass": {edit("PriorityClass", "", ""), "failed drain no drain pod can be made"},
		"ConnectionFlag":  {drainJob("extraArgs: [--request-timeout=5s]"), "failed drain no drain starts"},
		"OldKubectl":      {drainJob(`image: "kubectl:v1.31.0"`), "warning drain drainJob.image kubectl:v1.31.0"},
		"NoClass":         {edit("MachineClass", "", ""), "failed classes there is no MachineClass"},
		"Unresolved":      {edit("MachineClass", "", "metadata: {generation: 9}"), "failed classes Unbounded has not resolved"},
		"ClassNotReady": {
			edit("MachineClass", "", `{metadata: {generation: 1}, status: {conditions: [{type: Ready, status: "False", observedGeneration: 1, message: no image}]}}`),
			"failed classes the class general is not ready: no image",
		},
		"NoOffering":       {edit("MachineClass", "", "status: {offerings: null}"), "failed classes the class general lists no offering"},
		"Expired":          {edit("MachineClass", "", `status: {offerings: [{name: o, validUntil: "2030-01-01T00:00:00Z"}]}`), "failed classes the offerings"},
		"NoCredential":     {edit("MachineOperationCredential", "", "spec: {siteName: other}"), "failed credentials no credential serves"},
		"CredentialRemade": {edit("MachineOperationCredential", "", "metadata: {uid: new}"), "failed credentials hosts of the pool pool cannot be released"},
		"TwoCredentials": {
			func(s *apiServer) {
				s.add("{apiVersion: unbounded-cloud.io/v1alpha3, kind: MachineOperationCredential, metadata: {name: a}, spec: {siteName: sandbox, provider: Simulated}}")
			},
			"failed credentials the credentials a, ",
		},
		"PoolGone":       {edit("MachinePool", "", ""), "failed hosts pool-cc4c19-0 (Node ub-787f6d471467bd457823453b804e61e6, 0.38 USD an hour) is billed, and its pool pool is gone"},
		"PoolMadeAgain":  {edit("MachinePool", "", "{metadata: {uid: new}, status: null}"), "failed hosts pool-cc4c19-0"},
		"AllocationGone": {edit("MachineAllocation", "pool-cc4c19-0", ""), "failed hosts the Node ub-787f6d471467bd457823453b804e61e6 is Ready"},
		"Abandoned":      {edit("MachineAllocation", "pool-cc4c19-0", `metadata: {annotations: {machines.fn.crossplane.io/abandon: "true"}}`), "warning hosts pool-cc4c19-0"},
		"PoolsUnseen":    {refuse("machinepools", http.StatusForbidden), "unknown hosts no permission"},
	} {
		t.Run(name, func(t *testing.T) {
			s := installed(t)
			tc.spoil(s)
			got := s.machines("", "doctor", "-o", "json", "--now=2030-01-07T00:26:00Z")
			var report struct{ Findings []doctor.Finding }
			if err := json.Unmarshal([]byte(got.Out), &report); err != nil {
				t.Fatalf("%v: %+v", err, got)
			}
			faults := ""
			for _, f := range report.Findings {
				if f.Result != doctor.OK {
					faults += "\n" + string(f.Result) + " " + f.Check + " " + f.Message
				}
			}
			code := exitFailed
			if tc.want == "" || strings.HasPrefix(tc.want, "warning") {
				code = exitOK
			}
			if got.Code != code || !strings.Contains(faults+"\n", "\n"+tc.want) || (tc.want == "" && faults != "") || len(s.writes) > 0 {
				t.Errorf("want exit code %d and %q, got %d and:%s", code, tc.want, got.Code, faults)
			}
		})
	}
}

func TestDoctorReleasesNothingForWantOfAFile(t *testing.T) {
	export := strings.Replace(frozen(t, "operation"), `"kind":"MachinePool","metadata"`, `"kind":"Other","metadata"`, 1) + "\n---\n" + exampleText(t, "xr.yaml")
	if got := machines(t, export, "doctor", "-f", "-"); !strings.Contains(got.Out, "MachinePool pool is not among the files") || strings.Contains(got.Out, "Released") {
		t.Errorf("got %+v", got)
	}
}
