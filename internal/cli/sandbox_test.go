package cli

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A background is a command that runs until it is interrupted.
type background struct {
	interrupt func()
	done      chan struct{}
	code      int

	mu      sync.Mutex
	printed strings.Builder
}

func inBackground(t *testing.T, stdin string, args ...string) *background {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	b := &background{interrupt: cancel, done: make(chan struct{})}
	go func() {
		defer close(b.done)
		b.code = run(ctx, args, &streams{In: strings.NewReader(stdin), Out: b, Err: b})
	}()
	t.Cleanup(func() { <-b.done })
	return b
}

func (b *background) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.printed.Write(p)
}

func (b *background) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.printed.String()
}

func (b *background) wait() int {
	<-b.done
	return b.code
}

// awaitText returns the first match in a text that keeps changing.
func awaitText(t *testing.T, pattern string, text func() string) string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := text()
		if match := re.FindString(got); match != "" {
			return match
		}
		if time.Now().After(deadline) {
			t.Fatalf("never saw %q in:\n%s", pattern, got)
		}
	}
}

// startSandbox points the test's later commands at a sandbox of its own.
func startSandbox(t *testing.T, stdin string, args ...string) *background {
	t.Helper()
	b := inBackground(t, stdin, append([]string{"sandbox", "serve", "--address", "127.0.0.1:0", "--speed", "600"}, args...)...)
	greeting := awaitText(t, `.*\n`, b.String)
	address := regexp.MustCompile(`^Serving COSI State on (127\.0\.0\.1:\d+)`).FindStringSubmatch(greeting)
	if address == nil {
		t.Fatal(greeting)
	}
	t.Setenv("MACHINES_SANDBOX", address[1])
	return b
}

func sandboxArgs(line string) []string { return strings.Fields("sandbox " + line) }

func wantOutput(t *testing.T, stdin, line, want string) {
	t.Helper()
	if diff := cmp.Diff(result{Out: want}, machines(t, stdin, sandboxArgs(line)...)); diff != "" {
		t.Errorf("%s: -want, +got:\n%s", line, diff)
	}
}

func TestSandboxLifeOfAPool(t *testing.T) {
	server, pool := startSandbox(t, ""), exampleText(t, "xr.yaml")
	watch := inBackground(t, "", sandboxArgs("get pools -w")...)
	awaitText(t, "EVENT +NAME +DESIRED", watch.String)

	wantOutput(t, pool, "apply -", "MachinePool batch created\n")
	wantOutput(t, pool, "apply -", "MachinePool batch unchanged\n")
	awaitText(t, `Updated +batch +5 +5 +5 +5 +1.92 +True`, watch.String)
	wantOutput(t, "", "get pool batch", "NAME   DESIRED  CURRENT  AVAILABLE  UP-TO-DATE  COST/H  READY\nbatch  5        5        5          5           1.92    True\n")
	if got := machines(t, "", sandboxArgs("delete pool batch")...); got.Code != exitFailed || !strings.Contains(got.Err, "replicas: 0") {
		t.Errorf("A pool with machines is kept, and the way out given: got %+v", got)
	}

	first := regexp.MustCompile(`batch-\w+-0`).FindString(succeeds(t, "", sandboxArgs("get allocations")...))
	wantOutput(t, "", "delete allocation "+first, "MachineAllocation "+first+" is tearing down, and waits for unbounded-cloud.io/machineallocation\n")
	awaitText(t, `-5 ready`, server.String)

	wantOutput(t, strings.Replace(pool, "replicas: 5", "replicas: 0", 1), "apply -", "MachinePool batch configured\n")
	awaitText(t, "No MachineAllocation found", func() string { return machines(t, "", sandboxArgs("get allocations")...).Err })
	wantOutput(t, "", "delete pool batch", "MachinePool batch deleted\n")
	awaitText(t, `Destroyed +batch`, watch.String)

	watch.interrupt()
	if code := watch.wait(); code != exitOK {
		t.Errorf("An interrupt is how a watch ends: got exit code %d\n%s", code, watch)
	}
	server.interrupt()
	if code := server.wait(); code != exitOK || strings.Contains(server.String(), "BROKEN") {
		t.Errorf("got exit code %d\n%s", code, server)
	}
}

const threeClasses = `classes:
- {name: a, labels: {generation: "4"}, offerings: [{zone: z, price: "0.10"}]}
- {name: b, labels: {generation: "10"}, offerings: [{zone: z, price: "0.20"}]}
- {name: ab, offerings: [{zone: z, price: "0.30"}]}
`

func TestSandboxGet(t *testing.T) {
	startSandbox(t, threeClasses, "-")
	for line, want := range map[string]string{
		"get classes":                                   "a ab b",
		"get MachineClasses.unbounded-cloud.io":         "a ab b",
		"get mc a":                                      "a",
		"get mc -l generation>=5":                       "b",
		"get mc -l generation,generation!=10":           "a",
		"get mc -l generation<5 -l !generation":         "a ab",
		"get ns":                                        "default meta",
		"get rd machinepools.machines.fn.crossplane.io": "machinepools.machines.fn.crossplane.io",
	} {
		names := regexp.MustCompile(`(?m)^[a-z]\S*`).FindAllString(succeeds(t, "", sandboxArgs(line)...), -1)
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: want %q, got %q", line, want, got)
		}
	}
	for _, format := range []string{"yaml", "json"} {
		wantOutput(t, succeeds(t, "", sandboxArgs("get class a -o "+format)...), "apply -", "MachineClass a unchanged\n")
	}
	if out := succeeds(t, "", sandboxArgs("get secrets -o yaml --show-sensitive")...); !strings.Contains(out, "kind: Secret") {
		t.Errorf("got %q", out)
	}
}

func TestSandboxWatchFollowsItsQuery(t *testing.T) {
	server := startSandbox(t, "")
	labelled := func(name, value string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: n, name: " + name + ", labels: {k: " + value + "}}}"
	}
	wantOutput(t, labelled("a", "in"), "apply -", "ConfigMap n/a created\n")
	table, asJSON := inBackground(t, "", sandboxArgs("get cm -w -l k=in")...), inBackground(t, "", sandboxArgs("get cm n/a -w -o json")...)
	awaitText(t, "n/a", table.String)
	awaitText(t, `"event": "Created"`, asJSON.String)
	wantOutput(t, labelled("b", "out"), "apply -", "ConfigMap n/b created\n")
	wantOutput(t, labelled("a", "out"), "apply -", "ConfigMap n/a configured\n")
	awaitText(t, "Destroyed", table.String)
	awaitText(t, `(?s)"event": "Updated".*"k": "out"`, asJSON.String)

	server.interrupt()
	want := result{Code: exitFailed, Out: "EVENT      NAME\nCreated    n/a\nDestroyed  n/a\nmachines: the sandbox has stopped\n"}
	if diff := cmp.Diff(want, result{Code: table.wait(), Out: table.String()}); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestSandboxPlaysItsScenario(t *testing.T) {
	server := startSandbox(t, threeClasses+"pool: {replicas: 1, classes: [{name: a}]}\nsteps: [{at: 5m, scale: 2}]\n", "-")
	awaitText(t, `(?s)00:05:00  ==>.*-1 ready`, server.String)
}

// An export of a world that really ran is the input that plan is for.
func TestPlanOfASandboxExport(t *testing.T) {
	server, pool := startSandbox(t, ""), exampleText(t, "xr.yaml")
	succeeds(t, pool, sandboxArgs("apply -")...)
	awaitText(t, "Ready True", server.String)
	var export string
	for _, kind := range []string{"pools", "classes", "credentials", "allocations", "operations", "nodes", "jobs"} {
		export += succeeds(t, "", sandboxArgs("get -o yaml "+kind)...)
	}
	// The sandbox's clock is ahead of the real one.
	listed := regexp.MustCompile(`validUntil: "(.*)"`).FindStringSubmatch(export)
	expires, err := time.Parse(time.RFC3339, listed[1])
	if err != nil {
		t.Fatal(err)
	}
	now := expires.Add(-time.Minute).Format(time.RFC3339)

	for edit, want := range map[string]string{
		`cpu: "7"`:  `(?s)^MachinePool batch: no change\n.*1.92 USD +1.92 USD\n  Launched 0, released 0, replaced 0.\n$`,
		`cpu: "12"`: `(?s)^MachinePool batch: launch 5 machines, release 5 machines\n.*Outdated: .*cpu.*1.92 USD +3.88 USD\n  Launched 5, released 5, replaced 5.\n$`,
	} {
		edited := saved(t, "pool.yaml", strings.Replace(pool, `cpu: "6"`, edit, 1))
		if out := succeeds(t, export, "plan", "--now", now, "-", edited); !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("%s: want %s, got:\n%s", edit, want, out)
		}
	}
}

func TestSandboxRefusals(t *testing.T) {
	server, pool := startSandbox(t, ""), exampleText(t, "xr.yaml")
	inUse := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(server.String())
	const serve = "serve --address 127.0.0.1:0 "
	checkRefusals(t, map[string]refusal{
		"Speed":        {"The clock must move.", "", sandboxArgs(serve + "--speed 0"), exitUsage, "--speed"},
		"PortInUse":    {"The flag is named.", "", sandboxArgs("serve --address " + inUse), exitFailed, "choose another with --address"},
		"Scenario":     {"It gets its line.", "\nclases: []", sandboxArgs(serve + "-"), exitFailed, "stdin:2: clases"},
		"TwoScenarios": {"There is one world.", threeClasses + "---\n" + threeClasses, sandboxArgs(serve + "-"), exitFailed, "one scenario"},
		"NoSandbox":    {"The way to start one is given.", "", sandboxArgs("get pools --address " + hangsUp(t)), exitFailed, "machines sandbox serve"},
		"Type":         {"It gets a suggestion.", "", sandboxArgs("get alocations"), exitFailed, `did you mean "allocations"`},
		"Query":        {"It gets its position.", "", sandboxArgs("get nodes -l a=>1"), exitUsage, "position 3"},
		"NoNumber":     {"It would silently match nothing.", "", sandboxArgs("get nodes -l a>1.5G"), exitUsage, "never matches"},
		"LongQuery":    {"Its length is bounded.", "", sandboxArgs("get nodes -l " + strings.Repeat("a", 2000)), exitUsage, "at most 1024"},
		"GetAbsent":    {"A script can tell.", "", sandboxArgs("get pool p"), exitFailed, `there is no MachinePool "p"`},
		"DeleteAbsent": {"Here too.", "", sandboxArgs("delete pool p"), exitFailed, `there is no MachinePool "p"`},
		"Sensitive":    {"Secrets are not printed unasked.", "", sandboxArgs("get secrets -o json"), exitFailed, "--show-sensitive"},
		"Nothing":      {"An empty input is a mistake upstream.", "", sandboxArgs("apply -"), exitFailed, "no object"},
		"NoName":       {"It would have no ID.", "kind: Node", sandboxArgs("apply -"), exitFailed, "stdin:1: metadata.name: Required"},
		"Kind":         {"Nothing is applied if one kind is unknown.", pool + "---\n{kind: Pod, metadata: {name: p}}", sandboxArgs("apply -"), exitFailed, `no type "Pod"`},
		"Field":        {"The server's refusal gets its line.", strings.Replace(pool, "replicas", "replcas", 1), sandboxArgs("apply -"), exitFailed, "stdin:7: "},
	})
}

func TestLoopback(t *testing.T) {
	// An empty value is a refusal. No address here is listened on.
	for address, want := range map[string]string{
		"127.0.0.1:1": "127.0.0.1:1", "[::1]:0": "[::1]:0", "localhost:1": "127.0.0.1:1",
		":1": "", "0.0.0.0:1": "", "[::]:1": "", "192.0.2.1:1": "", "localhost.invalid:1": "", "127.0.0.1": "",
	} {
		c := serveCmd{Address: address, Speed: 1}
		if err := c.Validate(); c.Address != want || (err != nil) != (want == "") {
			t.Errorf("%s: want %q, got %q, %v", address, want, c.Address, err)
		}
	}
}
