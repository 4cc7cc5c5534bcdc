package report

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/terminal"
	"github.com/function-machines/function-machines/internal/tree"
)

// A Trace holds the passes that wrote something.
type Trace struct {
	numbers []int
	passes  []*crossplane.Pass
}

// Add keeps a pass, if it wrote.
func (t *Trace) Add(number int, p *crossplane.Pass) {
	if len(p.Writes) > 0 {
		t.numbers, t.passes = append(t.numbers, number), append(t.passes, p)
	}
}

// Timeline writes a run's timeline with the passes in their places.
func (t *Trace) Timeline(w io.Writer, r *world.Result) {
	rest := r.Timeline
	for i, p := range t.passes {
		at, n := world.Elapsed(p.At.Sub(r.Start)), 0
		for n < len(rest) && rest[n].At < at {
			n++
		}
		timeline(w, rest[:n])
		tracePass(w, t.numbers[i], at, p)
		rest = rest[n:]
	}
	timeline(w, rest)
}

// tracePass writes what a pass saw late, and each field that it wrote.
func tracePass(w io.Writer, number int, at world.Elapsed, p *crossplane.Pass) {
	line := func(format string, args ...any) {
		fmt.Fprintf(w, "%21s%s\n", "", terminal.Line(fmt.Sprintf(format, args...)))
	}
	fmt.Fprintln(w, Line(world.Entry{At: at, Kind: "pass", Text: fmt.Sprintf("%d, TTL %s", number, p.Response.GetMeta().GetTtl().AsDuration())}))
	for _, kind := range slices.Sorted(maps.Keys(p.Behind)) {
		line("its cache of %s lacks the last %s", kind, p.Behind[kind].Round(time.Second))
	}
	for _, write := range p.Writes {
		switch {
		case write.Err != nil:
			line("%s %s: refused: %v", write.Verb, write.Key, write.Err)
		case write.Old == nil:
			line("create %s", write.Key)
		case write.Verb == crossplane.VerbDelete || write.Verb == crossplane.VerbReference:
			line("%s %s", write.Verb, write.Key)
		case write.Verb == crossplane.VerbApply || write.Verb == crossplane.VerbStatus:
			line("%s %s", write.Verb, write.Key)
			for _, change := range changes("", write.Old.Body, write.New.Body) {
				line("  %s", change)
			}
		}
	}
	if p.Err != nil {
		line("ended early: %v", p.Err)
	}
}

// changes lists the new value of each field that differs.
func changes(path string, old, current *structpb.Struct) []string {
	var all []string
	names := slices.Concat(slices.Collect(maps.Keys(old.GetFields())), slices.Collect(maps.Keys(current.GetFields())))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, is := tree.Get(old, name), tree.Get(current, name)
		full := strings.TrimPrefix(path+"."+strings.TrimPrefix(name, v1beta1.Group+"/"), ".")
		switch {
		case tree.Same(was, is) || name == "resourceVersion" || name == "generation":
		case is.GetStructValue() != nil:
			all = append(all, changes(full, was.GetStructValue(), is.GetStructValue())...)
		case is.GetStringValue() != "":
			all = append(all, full+": "+is.GetStringValue())
		default:
			all = append(all, full+": "+scenario.Flow(is.AsInterface()))
		}
	}
	return all
}

// Dump writes a pass's last request and response into a folder, as JSON.
func Dump(dir string, number int, p *crossplane.Pass) error {
	if p.Response == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot dump the passes: %w", err)
	}
	for name, message := range map[string]proto.Message{"request": p.Request, "response": p.Response} {
		data, err := protojson.MarshalOptions{Multiline: true}.Marshal(message)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%05d-%s.json", number, name)), data, 0o644)
		}
		if err != nil {
			return fmt.Errorf("cannot dump pass %d: %w", number, err)
		}
	}
	return nil
}
