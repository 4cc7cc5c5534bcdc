package report_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"

	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// declared counts the constants of a type of package reason, so that a new one
// cannot be left out of a table.
func declared(t *testing.T, typeName string) int {
	t.Helper()
	f, err := parser.ParseFile(token.NewFileSet(), "../reason/reason.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, decl := range f.Decls {
		if d, ok := decl.(*ast.GenDecl); ok && d.Tok == token.CONST {
			if first, ok := d.Specs[0].(*ast.ValueSpec); ok && fmt.Sprint(first.Type) == typeName {
				return len(d.Specs)
			}
		}
	}
	t.Fatalf("package reason has no constants of type %s", typeName)
	return 0
}

func telling(events ...reason.Event) func(*report.Decisions) {
	return func(d *report.Decisions) { d.Notes.Events = events }
}

func TestEveryDetailHasWords(t *testing.T) {
	said := map[string]reason.DetailKind{}
	for kind := reason.NoDetail + 1; int(kind) < declared(t, "DetailKind"); kind++ {
		event := reason.Event{Kind: reason.MachineGone, Machine: "m", Detail: reason.Detail{Kind: kind, Subject: "S", Value: "V"}}
		words, ok := strings.CutPrefix(poolOf(0).report(t, telling(event)).Events[0].Message, "m: ")
		if other, twice := said[words]; !ok || strings.Contains(words, "%") {
			t.Errorf("kind %d reads %q", kind, words)
		} else if twice {
			t.Errorf("kinds %d and %d both read %q", other, kind, words)
		}
		said[words] = kind
	}
}

func TestEvents(t *testing.T) {
	leaving := func(name string, cause reason.Cause, d reason.Detail) reason.Event {
		return reason.Event{Kind: reason.MachineLeaving, Machine: name, Cause: cause, Detail: d}
	}
	none, notReady := reason.Detail{}, reason.Detail{Kind: reason.NodeCondition, Subject: "Ready", Value: "False", Again: true}
	var many []reason.Event
	var first []report.Event
	for i := range 40 {
		many = append(many, reason.Event{Kind: reason.OperationStarted, Machine: "m", Detail: reason.Quote(strconv.Itoa(i))})
		first = append(first, report.Event{Reason: "OperationStarted", Message: "m: " + strconv.Itoa(i)})
	}
	cases := map[string]struct {
		reason string
		pool   sketch
		events []reason.Event
		want   []report.Event
	}{
		"Settled": {reason: "A settled pool has none.", pool: poolOf(1, plain)},
		"Grouped": {
			reason: "Machines to which the same thing happened share an event.",
			events: []reason.Event{leaving("m1", reason.ScaleDown, none), leaving("m2", reason.Expired, reason.Because(reason.Aged)), leaving("m3", reason.ScaleDown, none)},
			want: []report.Event{
				{Reason: "MachineLeaving", Message: "m1, m3: ScaleDown"},
				{Reason: "MachineLeaving", Message: "m2: Expired: it has reached disruption.maxAge"},
			},
		},
		"Warnings": {
			reason: "What went wrong is a warning.",
			events: []reason.Event{
				leaving("m1", reason.Repair, notReady),
				{Kind: reason.MachineRebooting, Machine: "m2"},
				{Kind: reason.OperationFailed, Machine: "m3", Detail: reason.Detail{Kind: reason.Quoted, Subject: "kernel", Value: "no agent"}},
			},
			want: []report.Event{
				{Reason: "MachineLeaving", Message: "m1: Repair: Ready is False again after a reboot", Warning: true},
				{Reason: "MachineRebooting", Message: "m2", Warning: true},
				{Reason: "OperationFailed", Message: "m3: kernel: no agent", Warning: true},
			},
		},
		"Launch": {
			reason: "A launch names what was bought.",
			events: []reason.Event{{Kind: reason.MachineLaunching, Machine: "m", Detail: reason.Detail{Kind: reason.ClassOffering, Subject: "general", Value: "cheap"}}},
			want:   []report.Event{{Reason: "MachineLaunching", Message: "m: offering cheap of class general"}},
		},
		"MemoryRebuilt": {
			reason: "Damaged memory is told.",
			pool:   poolOf(1, plain).with(func(v *view.View) { v.Status.Memory = "{" }),
			want:   []report.Event{{Reason: "MemoryRebuilt", Message: "status.memory: it was lost or damaged, and is rebuilt from the allocations", Warning: true}},
		},
		"Flood": {reason: "One pass has thirty at most.", events: many, want: first[:30]},
		"LongQuote": {
			reason: "Someone else's text is cut to one line of bounded length.",
			events: []reason.Event{{Kind: reason.MachineGone, Machine: "m", Detail: reason.Quote("\n" + strings.Repeat("x", 3000))}},
			want:   []report.Event{{Reason: "MachineGone", Message: "m:  " + strings.Repeat("x", 1993) + "..."}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pooltest.Check(t, tc.reason, tc.want, tc.pool.report(t, telling(tc.events...)).Events)
		})
	}
}
