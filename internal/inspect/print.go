package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/terminal"
	"github.com/function-machines/function-machines/internal/text"
)

const (
	// briefMessage is how much of a message a line of a table has room for.
	briefMessage = 80
	// fewWaits of one reason are printed, and the rest counted.
	fewWaits = 10
)

// A Format is how text is laid out. Wide adds columns, and cuts nothing short.
type Format struct {
	Now  time.Time
	Wide bool
}

func (f Format) age(since time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(f.Now.Sub(since), 0))
}

func (f Format) brief(reason, message string) string {
	if !f.Wide {
		message = text.Clip(message, briefMessage)
	}
	if strings.HasPrefix(message, reason+" on ") {
		return message
	}
	return strings.TrimSuffix(reason+": "+message, ": ")
}

// wide keeps a cell for the wide format. A column of empty cells is left out.
func (f Format) wide(cell string) string {
	if f.Wide {
		return cell
	}
	return ""
}

func number(n int32) string { return strconv.Itoa(int(n)) }

func cost(c *v1beta1.HourlyCost) string {
	if c == nil {
		return "0"
	}
	var parts []string
	for _, m := range append([]v1beta1.Money{{Amount: c.Amount, Currency: c.Currency}}, c.OtherCurrencies...) {
		if m.Amount != "" {
			parts = append(parts, m.Amount+" "+m.Currency)
		}
	}
	if c.UnpricedMachines > 0 {
		parts = append(parts, number(c.UnpricedMachines)+" unpriced")
	}
	return strings.Join(parts, " + ")
}

// List is a table of pools.
func (f Format) List(pools []Summary) string {
	rows := [][]string{{"NAME", "KIND", "CLAIM", "TENANT", "SIZE", "READY", "UP-TO-DATE", "SPOT", "LEAVING", "COST/H", "AGE", "PROBLEM"}}
	mixed := slices.ContainsFunc(pools, func(s Summary) bool { return s.Kind != pools[0].Kind })
	for i := range pools {
		s, problem, kind := &pools[i], "-", ""
		if s.Problem != nil {
			problem = f.brief(s.Problem.Reason, s.Problem.Message)
		}
		if mixed || f.Wide {
			kind = s.Kind
		}
		rows = append(rows, []string{
			s.Name, kind, s.Claim, f.wide(s.Tenant), s.Size, number(s.ReadyReplicas) + "/" + number(s.Replicas), number(s.UpdatedReplicas),
			f.wide(number(s.SpotReplicas)), number(s.TerminatingReplicas), cost(s.HourlyCost), f.age(s.Created), problem,
		})
	}
	return terminal.Columns("", terminal.WithoutEmptyColumns(rows))
}

// Status is a pool in full. The waits come last, where a terminal leaves them in view.
func (f Format) Status(s *Status) string {
	head := fmt.Sprintf("%s %s: size %s, %d of %d ready, %d leaving, %s an hour", s.Kind, s.Name, s.Size, s.ReadyReplicas, s.Replicas, s.TerminatingReplicas, cost(s.HourlyCost))
	parts := []string{terminal.Line(head) + "\n", f.machines(s), f.progress(s), f.failures(s)}
	parts = append(parts, f.waits(s)...)
	for _, note := range s.Notes {
		parts = append(parts, "Note: "+terminal.Line(note)+"\n")
	}
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "\n")
}

func (f Format) machines(s *Status) string {
	if len(s.Machines) == 0 {
		return ""
	}
	rows := [][]string{{"MACHINE", "PHASE", "NODE", "OFFERING", "TYPE", "ZONE", "CAPACITY", "REVISION", "PER HOUR", "AGE", "WHY"}}
	for i := range s.Machines {
		m := &s.Machines[i]
		why := f.brief(m.Reason, m.Message)
		if m.Need != "" && m.Need != m.Reason {
			why = strings.TrimSuffix(m.Need+", "+why, ", ")
		}
		if m.Canary {
			why = strings.TrimSuffix("canary, "+why, ", ")
		}
		if m.Protected {
			why = strings.TrimSuffix("protected, "+why, ", ")
		}
		if s.Kind == kubeapi.Requests.Kind {
			rows = append(rows, []string{0: m.Name, 1: m.Phase, 10: why})
			continue
		}
		rows = append(rows, []string{
			m.Name, m.Phase, cmp.Or(m.Node, "-"), m.Class + "/" + m.Offering, f.wide(m.InstanceType), f.wide(m.Zone), f.wide(m.CapacityType),
			f.wide(m.Revision[:min(len(m.Revision), 12)]), cmp.Or(m.Price, "unpriced"), f.age(m.Created), why,
		})
	}
	return terminal.Columns("", terminal.WithoutEmptyColumns(rows))
}

// Canaries is a table of the new machines of a rollout that is at a step or halted.
func (f Format) Canaries(s *Status) string {
	if s.Kind == kubeapi.Requests.Kind {
		return fmt.Sprintf("Up to date: %d. Ready: %d of %d.\n", s.UpdatedReplicas, s.ReadyReplicas, s.Replicas) + f.machines(s)
	}
	rows := [][]string{{"NEW MACHINE", "PHASE", "NODE", "ZONE", "REVISION", "AGE", "READY FOR", "WHY"}}
	for i := range s.Machines {
		if m := &s.Machines[i]; m.Canary {
			rows = append(rows, []string{m.Name, m.Phase, cmp.Or(m.Node, "-"), m.Zone, m.Revision[:min(len(m.Revision), 12)], f.age(m.Created), f.age(m.ReadySince), f.brief(m.Reason, m.Message)})
		}
	}
	if len(rows) == 1 {
		return "No new machine is left.\n"
	}
	return terminal.Columns("", terminal.WithoutEmptyColumns(rows))
}

func (f Format) progress(s *Status) string {
	lines := slices.Clone(s.Choices)
	if r := s.Rollout; r != nil {
		lines = append(lines, fmt.Sprintf("Rollout: %d up to date, %d to replace (%s)", r.Updated, r.Outdated, r.Reason)+strings.TrimSuffix("; "+report.Pace(r.RolloutStatus), "; "))
	}
	for _, o := range s.Operations {
		lines = append(lines, fmt.Sprintf("Operation %s: %d done, %d running, %d to go (%s)", o.ID, o.Completed, o.Running, o.Pending, o.Phase))
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(terminal.Line(line) + "\n")
	}
	return out.String()
}

func (f Format) failures(s *Status) string {
	rows, cooling := [][]string{{"FAILED LAUNCH", "REASON", "NEXT TRY", "THE PROVIDER SAID"}}, 0
	for _, c := range s.Failures {
		next := "when needed"
		if c.Until.After(f.Now) {
			next = c.Until.Format(time.RFC3339)
		} else if !f.Wide && s.Problem == nil {
			continue
		}
		if cooling++; cooling <= fewWaits || f.Wide {
			rows = append(rows, []string{strings.TrimSuffix(c.Class+"/"+c.Offering, "/"), c.Reason, next, c.Message})
		}
	}
	if cooling == 0 {
		return ""
	}
	return terminal.Columns("", terminal.WithoutEmptyColumns(rows)) + more(cooling-len(rows)+1, "failed offerings")
}

func more(n int, what string) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("-o wide shows %d more %s.\n", n, what)
}

func (f Format) waits(s *Status) (paragraphs []string) {
	if len(s.Waits) == 0 {
		return []string{"The pool waits for nothing.\n"}
	}
	seen, hidden := map[string]int{}, 0
	for i := range s.Waits {
		w := &s.Waits[i]
		if seen[w.Reason]++; seen[w.Reason] > fewWaits && !f.Wide {
			hidden++
			continue
		}
		paragraphs = append(paragraphs, f.wait(w))
	}
	return append(paragraphs, more(hidden, "waits"))
}

func (f Format) wait(w *Wait) string {
	head, named := w.Reason, 3
	if f.Wide {
		named = len(w.Machines)
	}
	if len(w.Machines) > 0 {
		head += " on " + text.List(w.Machines, named, ", ")
	}
	lines := []string{strings.TrimSuffix(head+": "+w.Message, ": ")}
	for _, p := range w.Pods {
		lines = append(lines, "  pod "+p.String())
	}
	if w.Passing {
		lines = append(lines, "  This needs nothing from you.")
	}
	for _, r := range w.Remedies {
		lines = append(lines, "  # "+r.Purpose, "  "+r.Command)
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(terminal.Line(line) + "\n")
	}
	return out.String()
}
