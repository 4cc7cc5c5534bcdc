package cli

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/sandbox/world"
)

var redraw = flag.Bool("redraw", false, "write docs/tour.svg anew")

const growing = `name: growing
classes: [{name: one, offerings: [{zone: a, price: "0.60"}]}]
pool: {replicas: 1, classes: [{name: one}]}
steps:
- {at: 10m, scale: 2}
- {at: 20m, expect: {ready: 2}}
`

func TestSimulatePrintsTimelineAndSummary(t *testing.T) {
	got := succeeds(t, growing, "simulate", "-")
	for _, want := range []string{
		"00:10:00  ==>        scale: 2\n", "00:12:31  machine    1 ready\n",
		"Time to ready        2m32s\n", "Lowest availability  1 machine ready\n", "Peak machines        2, of 2 launched\n",
		"Money spent          0.30 USD\n", "Hosts leaked         0\n", "PASS growing (seed 0): every promise kept, 1 expectation met\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
	if quiet := succeeds(t, growing, "simulate", "--quiet", "-"); !strings.HasPrefix(quiet, "Simulated") || !strings.HasSuffix(got, quiet) {
		t.Errorf("want only the summary, got:\n%s", quiet)
	}
	if traced := succeeds(t, growing, "simulate", "--trace", "-"); !strings.Contains(traced, "create MachineAllocation pool-") {
		t.Errorf("want the writes, got:\n%s", traced)
	}
}

func TestSimulateFailsWithAnExpectation(t *testing.T) {
	path := saved(t, "wrong.yaml", strings.Replace(growing, "ready: 2", "ready: 3", 1))
	for _, flags := range [][]string{nil, {"--runs", "2"}, {"-o", "json"}} {
		got := machines(t, "", append([]string{"simulate", path}, flags...)...)
		if got.Code != exitFailed || !strings.Contains(got.Out, "wrong.yaml:6") || !strings.Contains(got.Out, "ready: want 3, got 2") {
			t.Errorf("with %q: want exit code 1 and the step's line and cause, got %+v", flags, got)
		}
	}
}

func TestSimulateSeedsAndRuns(t *testing.T) {
	results := func(args ...string) (all []world.Result) {
		t.Helper()
		if err := json.Unmarshal([]byte(succeeds(t, growing, append([]string{"simulate", "-o", "json", "-"}, args...)...)), &all); err != nil {
			t.Fatal(err)
		}
		return all
	}
	runs, alone := results("--seed", "7", "--runs", "3"), results("--seed", "8")
	if len(runs) != 3 || len(alone) != 1 || len(alone[0].Timeline) == 0 {
		t.Fatalf("want three results, and one with a timeline, got %+v and %+v", runs, alone)
	}
	alone[0].Timeline = nil
	if diff := cmp.Diff(alone[0], runs[1]); diff != "" {
		t.Errorf("the second run is not that of seed 8:\n%s", diff)
	}
	if got := succeeds(t, growing, "simulate", "--seed", "7", "--runs", "3", "-"); !strings.HasPrefix(got, "PASS growing: 3 of 3 runs passed, seeds 7 to 9\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestSimulateCallsAFunctionOverGRPC(t *testing.T) {
	address, stop, err := serveFunction(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	remote := machines(t, growing, "simulate", "--function", address, "-")
	stop()
	if diff := cmp.Diff(machines(t, growing, "simulate", "-"), remote); diff != "" {
		t.Errorf("-built-in +over gRPC:\n%s", diff)
	}
	if got := machines(t, growing, "simulate", "--function", address, "-"); got.Code != exitFailed || !strings.Contains(got.Err, "nothing answers") {
		t.Errorf("once the function has stopped, got %+v", got)
	}
}

func TestSimulateDumpsPasses(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "passes")
	succeeds(t, growing, "simulate", "--dump", dir, "-")
	for name, want := range map[string]string{"00001-request.json": "observed", "00001-response.json": "MachineAllocation"} {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !json.Valid(data) || !strings.Contains(string(data), want) {
			t.Errorf("%s: want JSON with %q; the error is %v", name, want, err)
		}
	}
}

func TestTheToursPictureIsCurrent(t *testing.T) {
	const picture = "../../docs/tour.svg"
	path := filepath.Join(t.TempDir(), "tour.svg")
	if *redraw {
		path = picture
	}
	succeeds(t, "", "simulate", examples+"scenarios/tour.yaml", "--plot", path)
	want, err := os.ReadFile(picture)
	if err != nil {
		t.Fatal(err)
	}
	// Git may have given it the platform's line ends.
	if got, err := os.ReadFile(path); err != nil || string(got) != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("docs/tour.svg is out of date; run go test ./internal/cli -run Picture -redraw (%v)", err)
	}
}

func TestSimulateRefusals(t *testing.T) {
	simulate := func(flags ...string) []string { return append([]string{"simulate", "-"}, flags...) }
	absent := filepath.Join(t.TempDir(), "absent", "file")
	checkRefusals(t, map[string]refusal{
		"WrongFile": {
			reason: "A wrong scenario gets its file, line and cause.", stdin: growing + "- scael: 1\n",
			args: simulate(), code: exitFailed, want: `stdin:7: steps[2].scael`,
		},
		"NoScenario": {reason: "Nothing to play is no pass.", args: simulate(), code: exitFailed, want: "there is no scenario here"},
		"NoRuns":     {reason: "No run is no pass.", args: simulate("--runs", "0"), code: exitUsage, want: "--runs"},
		"SeedsRunOut": {
			reason: "Seeds do not wrap round.", stdin: growing,
			args: simulate("--seed", "4294967295", "--runs", "2"), code: exitFailed, want: "the last seed",
		},
		"PlotOfManyRuns": {reason: "A picture shows one run.", args: simulate("--runs", "2", "--plot", absent), code: exitUsage, want: "one run"},
		"PlotOfManyScenarios": {
			reason: "A picture shows one scenario.", stdin: growing + "---\n" + growing,
			args: simulate("--plot", absent), code: exitFailed, want: "2 were given",
		},
		"PlotCannotBeSaved": {reason: "The flag is named.", stdin: growing, args: simulate("--plot", absent), code: exitFailed, want: "--plot: "},
		"DumpCannotBeSaved": {
			reason: "The cause is given.", stdin: growing,
			args: simulate("--dump", saved(t, "file", "")), code: exitFailed, want: "cannot dump",
		},
	})
}
