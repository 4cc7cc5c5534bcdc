package report_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type (
	trait  = pooltest.Trait
	change = func(*view.View)
)

var (
	now   = pooltest.Now
	plain = pooltest.Plain
	all   = pooltest.All
)

var ago = pooltest.StampAgo

func in(d time.Duration) stored.Stamp { return stored.StampOf(now.Add(d)) }

// A sketch adds this stage's ways to run it.
type sketch struct{ pooltest.Sketch }

func poolOf(n int64, machines ...trait) sketch { return sketch{pooltest.Sketched(n, machines...)} }
func (s sketch) with(changes ...change) sketch { return sketch{s.With(changes...)} }

var (
	times     = pooltest.Times
	remembers = pooltest.Remembers
	record    = pooltest.Records
	sells     = pooltest.Sells
	bought    = pooltest.Bought
	surge     = pooltest.Surge
	limit     = pooltest.Limit
	capped    = pooltest.Capped
	allSpot   = pooltest.AllSpot
	unchanged = pooltest.Watch
)

var (
	old       = trait(pooltest.Old)
	cordoned  = trait(pooltest.Cordoned)
	joining   = trait(pooltest.Joining)
	protected = pooltest.Flagged(v1beta1.AnnotationDoNotDisrupt)
	kept      = all(broken(time.Hour), pooltest.Flagged(v1beta1.AnnotationDoNotRepair))
)

func unavailable(n int) change {
	return func(v *view.View) { v.Spec.MaxUnavailable = view.Budget{Value: n} }
}
func paused(v *view.View) { v.Spec.Paused = true }

func window(schedule string) change {
	return func(v *view.View) { v.Spec.Windows = []view.Window{{Schedule: schedule, Duration: time.Hour}} }
}

// atNight is a window that next opens at tonight.
var atNight = window("0 1 * * *")

const tonight = "2030-01-08T01:00:00Z"

// pruned is a composite that does not keep its memory.
func pruned(v *view.View) { v.Status.Memory, v.Reported = "", true }

func unhealthy(status string, d time.Duration) trait {
	return all(
		func(_ *unbounded.Allocation, n *kube.Node) { n.Status.Conditions[0].Status = status },
		record(func(r *stored.Record) { r.Unhealthy = map[string]stored.Stamp{kube.ConditionReady: ago(d)} }),
	)
}

func broken(d time.Duration) trait { return unhealthy(unbounded.False, d) }

func held(a *unbounded.Allocation, _ *kube.Node) {
	hold := unbounded.Condition{Type: unbounded.ConditionReleased, Status: unbounded.False, Reason: "ReleaseFailed", Message: "the host is locked"}
	a.Status.Conditions = append(a.Status.Conditions, hold)
}

// spell writes out the name of each machine that the text gives as #0, #1 and so on.
func spell(text string) string { return strings.ReplaceAll(text, "#", pooltest.ID+"-") }

// plan returns the report on all that the planner decides.
func (s sketch) plan(t *testing.T) report.Report {
	t.Helper()
	v := s.View()
	defer unchanged(t, v)()
	return pool.Plan(v).Report
}

// report returns that on a pass which decides only what it is told to. It checks that
// reporting changes neither the view nor the decisions.
func (s sketch) report(t *testing.T, decide func(*report.Decisions)) report.Report {
	t.Helper()
	v := s.View().Surveyed()
	memory := stored.Recall(v)
	fleet, _ := machine.Join(v)
	d := &report.Decisions{Fleet: fleet, Size: size.Of(v, memory, fleet)}
	if decide != nil {
		decide(d)
	}
	defer unchanged(t, v, memory, d.Fleet, d.Size, d.Repairs, d.Grants, d.Operated, d.Order.Ledger, d.Order.Swaps, &d.Memory, d.Notes)()
	return report.Of(v, memory, d)
}

// condition gives the report's condition of one type as "Status Reason: message".
func condition(r report.Report, conditionType string) string {
	c := r.Conditions[slices.IndexFunc(r.Conditions, func(c report.Condition) bool { return c.Type == conditionType })]
	return strings.TrimSuffix(c.Status+" "+c.Reason+": "+c.Message, ": ")
}
