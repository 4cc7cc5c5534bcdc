package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// refusingCluster returns the kubeconfig of a server that forbids everything, and
// the count of its requests.
func refusingCluster(t *testing.T) (kubeconfig string, requests *atomic.Int32) {
	t.Helper()
	requests = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, "you may not", http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return saved(t, "kubeconfig", `
apiVersion: v1
kind: Config
current-context: scratch
contexts: [{name: scratch, context: {cluster: scratch}}]
clusters: [{name: scratch, cluster: {server: "`+server.URL+`"}}]
`), requests
}

func TestProviderTouchesNoClusterOnBadInput(t *testing.T) {
	kubeconfig, requests := refusingCluster(t)
	t.Setenv("KUBECONFIG", kubeconfig)
	with := func(args ...string) []string { return append([]string{"sandbox", "provider"}, args...) }
	classes := with("--kubeconfig", kubeconfig, "--classes", "-")
	checkRefusals(t, map[string]refusal{
		"NoFlag": {
			reason: "KUBECONFIG may name a cluster that matters.",
			args:   with(), code: exitUsage, want: "--kubeconfig",
		},
		"EmptyFlag": {
			reason: "An unset shell variable must not mean the default cluster.",
			args:   with("--kubeconfig", ""), code: exitFailed, want: `cannot use --kubeconfig ""`,
		},
		"EmptyFile": {
			reason: "Nor must an empty file.",
			args:   with("--kubeconfig", saved(t, "empty", "")), code: exitFailed, want: "no current context",
		},
		"BlankName": {
			reason: "The stand-ins take an empty name for every provider.",
			args:   with("--kubeconfig", kubeconfig, "--name", ""), code: exitUsage, want: "--name must not be blank",
		},
		"NoLatency": {
			reason: "Zero would silently mean the defaults.",
			args:   with("--kubeconfig", kubeconfig, "--latency", "0s"), code: exitUsage, want: "--latency",
		},
		"NoKubectl": {
			reason: "No drain could run.",
			args:   with("--kubeconfig", kubeconfig, "--kubectl", t.TempDir()+"/kubectl"), code: exitFailed, want: "cannot find kubectl",
		},
		"MisspeltClass": {
			reason: "The file's line is named.",
			stdin:  "name: general\noferings: []", args: classes, code: exitFailed, want: ":2: oferings",
		},
		"WrongPrice": {
			reason: "The field is named.",
			stdin:  "{name: general, offerings: [{price: cheap}]}", args: classes, code: exitFailed, want: "offerings[0].price",
		},
		"OtherProvidersClass": {
			reason: "A real provider might launch from it.",
			stdin:  "{name: general, provider: AzureVM, offerings: [{}]}", args: classes, code: exitFailed, want: `"AzureVM" would not be served`,
		},
	})
	if n := requests.Load(); n > 0 {
		t.Errorf("the cluster got %d requests", n)
	}
}

func TestProviderWithoutRights(t *testing.T) {
	kubeconfig, _ := refusingCluster(t)
	// Any program will do for kubectl, since no Job gets to run.
	got := machines(t, "", "sandbox", "provider", "--kubeconfig", kubeconfig, "--kubectl", os.Args[0])
	if want := "cannot create Namespace machines-sandbox: you may not"; got.Code != exitFailed || !strings.Contains(got.Err, want) {
		t.Errorf("want exit code %d and %q, got %+v", exitFailed, want, got)
	}
}
