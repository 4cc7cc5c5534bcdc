package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/manifest"
)

// head is three lines, and steps follow it from line 5.
const (
	head  = "classes:\n- {name: general, offerings: [{zone: a, price: \"0.45\"}]}\npool: {replicas: 3, classes: [{name: general}]}\n"
	steps = head + "steps:\n- settle: 1h\n"
)

func TestFaultsHaveFileLineAndCause(t *testing.T) {
	for name, tc := range map[string]struct{ text, at, cause string }{
		"Empty":              {"", "s.yaml: ", "found 0 documents"},
		"NotYAML":            {steps + "- {scale: 3\n", "s.yaml:", "expected"},
		"AManifest":          {"apiVersion: v1\nkind: MachinePool\n", "s.yaml:1: ", "this is a MachinePool, not a scenario"},
		"NoPool":             {"steps:\n- settle: 1h\n", "s.yaml:1: ", "pool: Required"},
		"MisspeltTop":        {head + "stpes: []\n", "s.yaml:4: ", `did you mean "steps"`},
		"MisspeltStep":       {steps + "- scael: 3\n", "s.yaml:6: ", `did you mean "scale"`},
		"MisspeltEvent":      {steps + "- expect: {events: [{reason: OperationFaild, count: 0}]}\n", "s.yaml:6: ", `did you mean "OperationFailed"`},
		"MisspeltResource":   {steps + "- expect: {capacity: {cpus: \"<=1\"}}\n", "s.yaml:6: ", `did you mean "cpu"`},
		"UnknownSkewKey":     {steps + "- expect: {skew: {zone: \"<=1\"}}\n", "s.yaml:6: ", "topology.kubernetes.io/zone"},
		"MisspeltInPool":     {strings.Replace(head, "replicas", "replica", 1), "s.yaml:3: ", `did you mean "replicas"`},
		"MisspeltInEdit":     {steps + "- edit:\n    disruption:\n      maxSurg: 2\n", "s.yaml:8: ", `did you mean "maxSurge"`},
		"MisspeltInInput":    {head + "input: {limit: {}}\n", "s.yaml:4: ", `did you mean "limits"`},
		"MisspeltInStatus":   {steps + "- expect: {status: {readyReplica: 3}}\n", "s.yaml:6: ", `did you mean "readyReplicas"`},
		"MisspeltFault":      {steps + "- break: {fault: Hang}\n", "s.yaml:6: ", `did you mean "Hung"`},
		"MisspeltClass":      {steps + "- class: {name: genral, revision: v2}\n", "s.yaml:6: ", `did you mean "general"`},
		"MisspeltCondition":  {steps + "- expect: {conditions: {Redy: {status: True}}}\n", "s.yaml:6: ", `did you mean "Ready"`},
		"MisspeltKind":       {steps + "- lag: {Nodes: 5s}\n", "s.yaml:6: ", `did you mean "Node"`},
		"UnknownZone":        {steps + "- break: {fault: Hung, zone: west}\n", "s.yaml:6: ", "must be one of a"},
		"BadPrice":           {strings.Replace(head, "0.45", "$0.45", 1), "s.yaml:2: ", "not a decimal number"},
		"TwoClassesOneName":  {"classes:\n- {name: a, offerings: []}\n- {name: a, offerings: []}\n", "s.yaml:3: ", "Duplicate"},
		"TimeWithoutUnit":    {steps + "- after: 90\n", "s.yaml:6: ", "write a time such as 90s"},
		"TimeRunsBackwards":  {steps + "- at: 1h\n- at: 30m\n", "s.yaml:7: ", "already last 1h"},
		"BadRange":           {steps + "- expect: {ready: 4..2}\n", "s.yaml:6: ", "write a number or a range"},
		"FractionalCount":    {steps + "- scale: 2.5\n", "s.yaml:6: ", "steps[1].scale"},
		"MissingDash":        {steps + "  scale: 3\n", "s.yaml:5: ", "this one has scale and settle"},
		"EmptyStep":          {steps + "- {}\n", "s.yaml:6: ", "does nothing"},
		"EmptyExpectation":   {steps + "- expect: {}\n", "s.yaml:6: ", "expects nothing"},
		"CountMissing":       {steps + "- expect: {machines: [{zone: a}]}\n", "s.yaml:6: ", "needs a count"},
		"LagPastThePromises": {steps + "- lag: {all: 61s}\n", "s.yaml:6: ", "at most 60s"},
		"ForOnAnEdit":        {steps + "- {scale: 1, for: 1m}\n", "s.yaml:6: ", "goes only with break"},
		"FinalFaultUndone":   {steps + "- mend: {fault: Evicted}\n", "s.yaml:6: ", "cannot be undone"},
		"NoOfferingMatches":  {steps + "- offerings: {spot: true, set: {stock: 0}}\n", "s.yaml:6: ", "no offering matches"},
		"NegativeStock":      {steps + "- offerings: {set: {stock: -1}}\n", "s.yaml:6: ", "must not be negative"},
		"NegativeLife":       {steps + "- offerings: {set: {evictAfter: -1m}}\n", "s.yaml:6: ", "evictAfter: must not be negative"},
		"UnknownType":        {steps + "- offerings: {instanceType: m5.large, set: {stock: 0}}\n", "s.yaml:6: ", "must be one of c8"},
		"NoCondition":        {steps + "- break: {fault: RestlessCondition}\n", "s.yaml:6: ", "is required for RestlessCondition"},
		"NamesakeForAWhile":  {steps + "- {break: {fault: Namesake}, for: 1m}\n", "s.yaml:6: ", "cannot be undone"},
		"ClassMovesItsSite":  {steps + "- class: {name: general, site: other}\n", "s.yaml:6: ", "cannot change"},
		"UnknownAnnotation":  {steps + "- annotate: {with: keep}\n", "s.yaml:6: ", "do-not-disrupt"},
		"EveryFaultIsListed": {steps + "- scale: -1\n- within: 1h\n", "s.yaml:6: ", "s.yaml:7: "},
		"UnknownVersion":     {head + "crossplane: {version: v3}\n", "s.yaml:4: ", "crossplane.version"},
		"AbsurdlyLargeScale": {steps + "- scale: 99999999999\n", "s.yaml:6: ", "steps[1].scale"},
		"MisspeltPhase":      {steps + "- expect: {machines: [{phase: Redy, count: 1}]}\n", "s.yaml:6: ", `did you mean "Ready"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("s.yaml", []byte(tc.text))
			if err == nil || !strings.HasPrefix(err.Error(), tc.at) || !strings.Contains(err.Error(), tc.cause) {
				t.Errorf("want an error at %q with %q, got %v", tc.at, tc.cause, err)
			}
		})
	}
}

func canonical(t *testing.T, data []byte) string {
	t.Helper()
	s, err := Parse("s.yaml", data)
	if err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	text, err := s.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := steps + "- edit: {placement: {maxHourlyCost: {amount: \"2.5\", currency: USD}}}\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":            "\ufeff" + clean,
		"UTF16":          string(wide),
		"EmptyDocuments": "---\n# nothing\n---\n" + clean + "---\n",
		"UnquotedPrice":  strings.Replace(clean, `"0.45"`, "0.45", 1),
		"UnquotedCap":    strings.Replace(clean, `"2.5"`, "2.5", 1),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(canonical(t, []byte(clean)), canonical(t, []byte(text))); diff != "" {
				t.Errorf("-clean +saved:\n%s", diff)
			}
		})
	}
}

func TestReadTakesSeveralDocuments(t *testing.T) {
	all, err := Read(strings.NewReader("name: one\n"+head+"---\nname: two\n"+steps), manifest.Stdin)
	if err != nil || len(all) != 2 {
		t.Fatalf("got %d scenarios and the error %v", len(all), err)
	}
	if name, at := all[1].Name, all[1].Steps[0].Position.String(); name != "two" || at != "stdin:11" {
		t.Errorf("the second scenario is %q, and its step is at %s", name, at)
	}
}

// FuzzParse wants each input refused with its file, or written back unchanged in meaning.
func FuzzParse(f *testing.F) {
	files, err := filepath.Glob("../../../example/scenarios/*.yaml")
	if err != nil || len(files) == 0 {
		f.Fatalf("there are no examples: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(steps))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Parse("s.yaml", data); err != nil {
			if placed, ok := errors.AsType[*manifest.Error](err); !ok || placed.Position.File != "s.yaml" {
				t.Errorf("the error has no file: %v", err)
			}
			return
		}
		once := canonical(t, data)
		if diff := cmp.Diff(once, canonical(t, []byte(once))); diff != "" {
			t.Errorf("-written +written again:\n%s", diff)
		}
	})
}
