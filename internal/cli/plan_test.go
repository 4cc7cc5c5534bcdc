package cli

import (
	"encoding/binary"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/manifest"
)

const examplePlan = `MachinePool batch: launch 5 machines

   MACHINE         CLASS          TYPE              ZONE       CAPACITY  PER HOUR
+  batch-b37bdc-0  d8a-westus3-3  Standard_D8as_v5  westus3-3  OnDemand  0.344 USD
+  batch-b37bdc-1  d8-westus3-1   Standard_D8s_v5   westus3-1  OnDemand  0.384 USD
+  batch-b37bdc-2  d8-westus3-2   Standard_D8s_v5   westus3-2  OnDemand  0.384 USD
+  batch-b37bdc-3  d8a-westus3-3  Standard_D8as_v5  westus3-3  OnDemand  0.344 USD
+  batch-b37bdc-4  d8-westus3-1   Standard_D8s_v5   westus3-1  OnDemand  0.384 USD

                 BEFORE  AFTER
  Machines       0       5
  Cost per hour  0       1.84 USD
  Launched 5, released 0, replaced 0.
`

// objectsIn reads YAML or JSON, with lists unpacked.
func objectsIn(t *testing.T, text string) []any {
	t.Helper()
	documents, err := manifest.Parse("output", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	objects := make([]any, len(documents))
	for i, d := range documents {
		objects[i] = d.Object.AsMap()
	}
	return objects
}

func TestPlanReadsTheExampleHoweverItIsGiven(t *testing.T) {
	text := exampleText(t, "xr.yaml") + "---\n" + exampleText(t, "classes.yaml")
	list, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objectsIn(t, text)})
	if err != nil {
		t.Fatal(err)
	}
	var jsonList strings.Builder
	if err := printObjects(&jsonList, "json", objectsIn(t, text)); err != nil {
		t.Fatal(err)
	}
	windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	var powerShell []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		powerShell = binary.LittleEndian.AppendUint16(powerShell, unit)
	}

	cases := map[string]struct {
		reason, stdin string
		paths         []string
	}{
		"Folder":         {"The other examples, in its sub-folders, are not read.", "", []string{examples}},
		"Files":          {"A Composition is optional.", "", []string{examples + "classes.yaml", examples + "xr.yaml"}},
		"FileAndStdin":   {"They can be mixed.", exampleText(t, "xr.yaml"), []string{"-", examples + "classes.yaml"}},
		"List":           {"This is what kubectl get prints.", string(list), []string{"-"}},
		"JSON":           {"Or this.", jsonList.String(), []string{"-"}},
		"Notepad":        {"It adds a BOM and carriage returns.", windows, []string{"-"}},
		"PowerShell":     {"Its redirection writes UTF-16.", string(powerShell), []string{"-"}},
		"EmptyDocuments": {"Templates leave them behind.", "---\n---\n# none\n---\n" + text + "---\n", []string{"-"}},
		"Unquoted":       {"People leave the quotes off numbers.", regexp.MustCompile(`"([0-9.]+)"`).ReplaceAllString(text, "$1"), []string{"-"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(result{Out: examplePlan}, machines(t, tc.stdin, append([]string{"plan"}, tc.paths...)...)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestPlanOfEveryExample(t *testing.T) {
	pools, err := filepath.Glob(examples + "*/xr.yaml")
	if err != nil || len(pools) == 0 {
		t.Fatalf("found %d examples: %v", len(pools), err)
	}
	for _, pool := range pools {
		folder := filepath.Dir(pool)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			if out := succeeds(t, "", "plan", folder); !strings.Contains(out, ": launch ") || strings.Contains(out, " is False") {
				t.Errorf("want the whole pool launched, got:\n%s", out)
			}
		})
	}
}

func TestPlanExplains(t *testing.T) {
	out := succeeds(t, "", "plan", "--explain", examples)
	verdicts, ok := strings.CutPrefix(out, examplePlan)
	if !ok || strings.Count(verdicts, "-on-demand") != 4 || !strings.Contains(verdicts, "memory: needs 24Gi, has 13.9Gi after overhead") {
		t.Errorf("want the plan and a verdict on each of four offerings, got:\n%s", out)
	}
}

func TestPlanPrintsResources(t *testing.T) {
	asYAML, asJSON := machines(t, "", "plan", "-o", "yaml", "--explain", examples), succeeds(t, "", "plan", "-o", "json", examples)
	if n := strings.Count(asYAML.Out, "\nkind: MachineAllocation\n"); n != 5 || !strings.Contains(asYAML.Err, "CHOSEN") {
		t.Errorf("want five allocations, and the verdicts on standard error, got %+v", asYAML)
	}
	if diff := cmp.Diff(objectsIn(t, asYAML.Out), objectsIn(t, asJSON)); diff != "" {
		t.Errorf("-yaml, +json:\n%s", diff)
	}
}

func TestPlanAtAnotherTime(t *testing.T) {
	out := succeeds(t, "", "plan", "--now", "2099-06-01T00:00:00Z", examples)
	if !strings.Contains(out, ": no change") || !strings.Contains(out, "had expired by 2099-01-01T00:00:00Z") {
		t.Errorf("want the offerings expired, got:\n%s", out)
	}
}

func TestPlanCallsAnotherFunction(t *testing.T) {
	address, stop, err := serveFunction(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	if diff := cmp.Diff(examplePlan, succeeds(t, "", "plan", "--function", address, examples)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

// hangsUp returns the address of a listener that answers nobody.
func hangsUp(t *testing.T) string {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestPlanRefusals(t *testing.T) {
	misspelt := saved(t, "pool.yaml", "apiVersion: machines.fn.crossplane.io/v1alpha1\nkind: MachinePool\nmetadata: {name: p}\nspec:\n  replcas: 1\n")
	checkRefusals(t, map[string]refusal{
		"NoPath":      {reason: "Reading a terminal unasked would look like a hang.", args: []string{"plan"}, code: exitUsage, want: "<path>"},
		"Time":        {reason: "The flag is named.", args: []string{"plan", "--now", "tomorrow", examples}, code: exitUsage, want: "--now"},
		"NoFile":      {reason: "The file is named.", args: []string{"plan", "absent.yaml"}, code: exitFailed, want: "absent.yaml: "},
		"EmptyFolder": {reason: "What a folder means is explained.", args: []string{"plan", t.TempDir()}, code: exitFailed, want: "sub-folders are not read"},
		"EmptyInput":  {reason: "A kubectl that failed prints nothing.", args: []string{"plan", "-"}, code: exitFailed, want: "found no pool"},
		"Field":       {reason: "It gets its file, line and a suggestion.", args: []string{"plan", misspelt}, code: exitFailed, want: `pool.yaml:5: spec.replcas: Forbidden: unknown field; did you mean "replicas"?`},
		"Context":     {reason: "The key is named.", args: []string{"plan", "--context-values", "k=v", examples}, code: exitFailed, want: `"k" is not JSON`},
		"Address":     {reason: "It needs a port.", args: []string{"plan", "--function", "9443", examples}, code: exitFailed, want: "not a host and port"},
		"NoFunction":  {reason: "The way to start one is given.", args: []string{"plan", "--function", hangsUp(t), examples}, code: exitFailed, want: "function-machines --insecure"},
	})
}

func TestOneBadPoolHidesNoOther(t *testing.T) {
	bad := strings.NewReplacer("name: batch", "name: other", "replicas: 5", "replicas: -1").Replace(exampleText(t, "xr.yaml"))
	got := machines(t, bad, "plan", "-", examples)
	if got.Code != exitFailed || got.Out != examplePlan || !strings.Contains(got.Err, "stdin:7: spec.replicas") {
		t.Errorf("got %+v", got)
	}
}

// Without its MachineOperations, an export would show a running one as deleted.
func TestPlanRefusesAnExportWithoutItsOperations(t *testing.T) {
	export, err := os.ReadFile("../../internal/compose/testdata/upgrade/format-1/operation.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var half strings.Builder
	for line := range strings.Lines(string(export)) {
		if !strings.Contains(line, `"kind":"MachineOperation","metadata"`) {
			half.WriteString(line)
		}
	}
	succeeds(t, string(export), "plan", "-")
	if got := machines(t, half.String(), "plan", "-"); got.Code == exitOK || !strings.Contains(got.Err, "has MachineOperations, but none") {
		t.Errorf("want the export refused, got %+v", got)
	}
}
