package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/terminal"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// String is the whole report, for a terminal.
func (r *Report) String() string {
	return paragraphs(r.headline(), r.changes(), r.operations(), r.totals(), r.Remarks())
}

// Brief is the report without its machines.
func (r *Report) Brief() string { return paragraphs(r.headline(), r.totals(), r.Remarks()) }

func (r *Report) totals() string {
	s := r.Summary()
	return terminal.Columns("  ", [][]string{
		{"", "BEFORE", "AFTER"},
		{"Machines", strconv.Itoa(r.Before.Machines), strconv.Itoa(r.After.Machines)},
		{"Cost per hour", r.Before.cost(), r.After.cost()},
	}) + fmt.Sprintf("  Launched %d, released %d, replaced %d.\n", s.Launched, s.Released, s.Replaced)
}

// Remarks is what the resources alone do not show: the verdicts, the conditions
// that call for attention, and the notes.
func (r *Report) Remarks() string {
	var lines strings.Builder
	for i := range r.Rollout {
		lines.WriteString(terminal.Line("Rollout: "+report.Pace(&r.Rollout[i])) + "\n")
	}
	for _, c := range r.Conditions {
		if noteworthy(c) {
			lines.WriteString(terminal.Line(fmt.Sprintf("%s is %s (%s)%s", c.Type, c.Status, c.Reason, prefixed(": ", c.Message))) + "\n")
		}
	}
	for _, choice := range r.Choices {
		lines.WriteString(terminal.Line(choice) + "\n")
	}
	for _, warning := range r.Warnings {
		lines.WriteString("Warning: " + terminal.Line(warning) + "\n")
	}
	for _, note := range r.Notes {
		lines.WriteString("Note: " + terminal.Line(note) + "\n")
	}
	return paragraphs(r.verdicts(), lines.String())
}

// noteworthy includes a condition that is well but has something to say, such
// as that spot capacity was bought on demand.
func noteworthy(c crossplane.Condition) bool {
	well := unbounded.True
	if c.Type == v1beta1.ConditionNeedsOperator {
		well = unbounded.False
	}
	return c.Status != well || c.Message != ""
}

func (r *Report) headline() string {
	var parts []string
	if n := len(r.Launched); n > 0 {
		parts = append(parts, "launch "+machines(n))
	}
	if n := len(r.Released); n > 0 {
		parts = append(parts, "release "+machines(n))
	}
	if n := r.OperationsRun; n > 0 {
		parts = append(parts, "run "+count(n, "operation"))
	}
	return terminal.Line(r.Pool+": "+cmp.Or(strings.Join(parts, ", "), "no change")) + "\n"
}

func (r *Report) changes() string {
	if len(r.Launched)+len(r.Released) == 0 {
		return ""
	}
	rows := [][]string{{" ", "MACHINE", "CLASS", "TYPE", "ZONE", "CAPACITY", "PER HOUR", "FROM", "WHY"}}
	for _, m := range r.Launched {
		rows = append(rows, m.row("+", ""))
	}
	for _, m := range r.Released {
		rows = append(rows, m.row("-", m.Cause+prefixed(": ", m.Detail)))
	}
	return terminal.Columns("", terminal.WithoutEmptyColumns(rows))
}

func (m Machine) row(sign, why string) []string {
	price, from := "unpriced", ""
	if m.Price != nil {
		price = m.Price.String()
	}
	if !m.Window.IsZero() {
		from = m.Window.UTC().Format(time.RFC3339)
	}
	return []string{sign, m.Name, m.Class, m.InstanceType, m.Zone, m.CapacityType, price, from, why}
}

func (r *Report) operations() string {
	if len(r.Operations) == 0 {
		return ""
	}
	rows := [][]string{{"OPERATION", "ENDS AS", "DONE", "LEFT", "WHY"}}
	for _, o := range r.Operations {
		rows = append(rows, []string{o.ID, o.Phase, strconv.Itoa(int(o.Completed)), strconv.Itoa(int(o.Running + o.Pending)), o.Message})
	}
	return terminal.Columns("  ", terminal.WithoutEmptyColumns(rows))
}

func (t Total) cost() string {
	var parts []string
	for _, sum := range t.HourlyCost {
		parts = append(parts, sum.String())
	}
	if t.Unpriced > 0 {
		parts = append(parts, strconv.Itoa(t.Unpriced)+" unpriced")
	}
	return cmp.Or(strings.Join(parts, " + "), "0")
}

// paragraphs puts a blank line between those texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n")
}

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

func machines(n int) string { return count(n, "machine") }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
