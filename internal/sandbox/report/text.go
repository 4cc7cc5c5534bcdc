// Package report shows people what happened in a scenario: as a timeline, a
// summary, a trace of passes and a picture.
package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/terminal"
)

// Clock returns a time since the start as 01:02:03, or 2d 01:02:03.
func Clock(at world.Elapsed) string {
	s := int(at.D() / time.Second)
	clock := fmt.Sprintf("%02d:%02d:%02d", s/3600%24, s/60%60, s%60)
	if days := s / 86400; days > 0 {
		return fmt.Sprintf("%dd %s", days, clock)
	}
	return clock
}

// Line returns an entry as one line.
func Line(e world.Entry) string {
	label, text := string(e.Kind), e.Text
	switch e.Kind {
	case world.KindStep:
		label = "==>"
	case world.KindFailed, world.KindBroken:
		label = strings.ToUpper(label)
	default:
	}
	switch {
	case e.Kind == world.KindMachine || e.Kind == world.KindCondition:
		text = e.Subject + " " + text
	case e.Subject != "":
		text = e.Subject + ": " + text
	}
	return fmt.Sprintf("%s  %-10s %s", Clock(e.At), label, terminal.Line(text))
}

// Timeline writes a run's entries. Machines that do the same at the same time
// share a line, and go by their numbers.
func Timeline(w io.Writer, r *world.Result) { timeline(w, r.Timeline) }

func timeline(w io.Writer, entries []world.Entry) {
	for i := 0; i < len(entries); {
		e := entries[i]
		if e.Kind != world.KindMachine {
			fmt.Fprintln(w, Line(e))
			i++
			continue
		}
		var texts []string
		numbers := map[string][]string{}
		for ; i < len(entries) && entries[i].Kind == e.Kind && entries[i].At == e.At; i++ {
			next := entries[i]
			if numbers[next.Text] == nil {
				texts = append(texts, next.Text)
			}
			numbers[next.Text] = append(numbers[next.Text], next.Subject[strings.LastIndexByte(next.Subject, '-')+1:])
		}
		for _, text := range texts {
			fmt.Fprintln(w, Line(world.Entry{At: e.At, Kind: e.Kind, Subject: strings.Join(numbers[text], ", "), Text: text}))
		}
	}
}

// Summary writes a run's figures.
func Summary(w io.Writer, r *world.Result) error {
	s := r.Summary
	ready, lowest := "never", "-"
	if s.TimeToReady != nil {
		ready, lowest = s.TimeToReady.String(), Count(s.LowestReady, "machine")+" ready"
	}
	rows := [][]string{
		{"Simulated", fmt.Sprintf("%s, in %s", s.Duration, Count(s.Passes, "reconcile"))},
		{"Time to ready", ready},
		{"Lowest availability", lowest},
		{"Peak machines", fmt.Sprintf("%d, of %d launched", s.PeakMachines, s.Launched)},
		{"Money spent", Money(s.Spent)},
		{"Hosts leaked", fmt.Sprint(s.Leaked)},
	}
	if s.ExcusedWrites > 0 {
		rows = append(rows, []string{"Stale writes refused", fmt.Sprint(s.ExcusedWrites)})
	}
	if s.Wedged {
		rows = append(rows, []string{"Wedged", "Crossplane stopped while it adopted a Node, and fails until that Node is deleted"})
	}
	return terminal.Table(w, "", rows)
}

// Verdict writes whether a run passed, and each way in which it did not.
func Verdict(w io.Writer, r *world.Result) {
	name := fmt.Sprintf("%s (seed %d)", terminal.Line(r.Name), r.Seed)
	if r.Passed {
		fmt.Fprintf(w, "PASS %s: every promise kept, %s met\n", name, Count(r.Summary.Expectations, "expectation"))
		return
	}
	fmt.Fprintf(w, "FAIL %s\n", name)
	for _, f := range r.Failures {
		fmt.Fprintf(w, "  %s: at %s, %s\n", terminal.Line(f.Step), Clock(f.At), terminal.Line(f.Message))
	}
	for _, v := range r.Violations {
		fmt.Fprintf(w, "  at %s, the promise %q was broken: %s\n", Clock(v.At), v.Promise, terminal.Line(v.Message))
	}
}

// maxListed is how many failed runs of one scenario are described.
const maxListed = 5

// Runs writes how one scenario fared over its seeds.
func Runs(w io.Writer, runs []*world.Result) error {
	if len(runs) == 1 {
		Verdict(w, runs[0])
		return nil
	}
	var ready []world.Elapsed
	var lowest, peak []int
	failed, leaked := 0, 0
	for _, r := range runs {
		if s := r.Summary; s.TimeToReady != nil {
			ready, lowest = append(ready, *s.TimeToReady), append(lowest, s.LowestReady)
		}
		peak, leaked = append(peak, r.Summary.PeakMachines), leaked+r.Summary.Leaked
		if r.Passed {
			continue
		}
		if failed++; failed <= maxListed {
			Verdict(w, r)
		}
	}
	verdict := "PASS"
	if failed > 0 {
		verdict = "FAIL"
	}
	fmt.Fprintf(w, "%s %s: %d of %d runs passed, seeds %d to %d\n", verdict, terminal.Line(runs[0].Name), len(runs)-failed, len(runs), runs[0].Seed, runs[len(runs)-1].Seed)
	return terminal.Table(w, "  ", [][]string{
		{"Time to ready", span(ready)},
		{"Lowest availability", span(lowest)},
		{"Peak machines", span(peak)},
		{"Hosts leaked", fmt.Sprint(leaked)},
	})
}

func span[T cmp.Ordered](all []T) string {
	if len(all) == 0 {
		return "-"
	}
	if low, high := slices.Min(all), slices.Max(all); low != high {
		return fmt.Sprint(low, " to ", high)
	}
	return fmt.Sprint(all[0])
}

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Money lists amounts by currency.
func Money(amounts map[string]string) string {
	var all []string
	for _, currency := range slices.Sorted(maps.Keys(amounts)) {
		all = append(all, amounts[currency]+" "+currency)
	}
	if len(all) == 0 {
		return "nothing that has a price"
	}
	return strings.Join(all, ", ")
}
