package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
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

func ago(d time.Duration) stored.Stamp { return stored.StampOf(now.Add(-d)) }
func in(d time.Duration) stored.Stamp  { return stored.StampOf(now.Add(d)) }

func times(n int, t trait) []trait { return slices.Repeat([]trait{t}, n) }

// A sketch is a pool in few words. Each view that it makes is a new one.
type sketch struct {
	size     int64
	machines []trait
	changes  []change
}

func poolOf(n int64, machines ...trait) sketch { return sketch{size: n, machines: machines} }

func (s sketch) with(changes ...change) sketch {
	s.changes = slices.Concat(s.changes, changes)
	return s
}

func (s sketch) view() *view.View {
	v := pooltest.Of(s.size, s.machines...).View
	v.Spec.MaxUnhealthy = view.Budget{Value: 100, Percent: true}
	v.Spec.Unhealthy = []view.Unhealthy{
		{Type: kube.ConditionReady, Status: unbounded.False, For: 10 * time.Minute},
		{Type: kube.ConditionReady, Status: unbounded.Unknown, For: 10 * time.Minute},
	}
	remembers(func(m *stored.Memory) { m.Inherited = stored.Edited })(v)
	for _, c := range s.changes {
		c(v)
	}
	return v
}

// rewrite edits a value that is stored as JSON.
func rewrite[T any](text string, edit func(*T)) string {
	var value T
	if text != "" {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			panic(err)
		}
	}
	edit(&value)
	return pooltest.JSON(value)
}

func remembers(edit func(*stored.Memory)) change {
	return func(v *view.View) { v.Status.Memory = rewrite(v.Status.Memory, edit) }
}

func record(edit func(*stored.Record)) trait {
	return func(a *unbounded.Allocation, _ *kube.Node) {
		a.Meta.Annotations[v1beta1.AnnotationRecord] = rewrite(a.Meta.Annotations[v1beta1.AnnotationRecord], edit)
	}
}

// offering reads "zone-type price" or "zone-type-spot price". It has 8 CPUs, unless a
// third word says otherwise.
func offering(text string) unbounded.Offering {
	words := strings.Fields(text)
	o, parts := pooltest.Offering(words[0], words[1]), strings.Split(words[0], "-")
	if o.Zone, o.InstanceType = parts[0], parts[1]; len(parts) > 2 {
		o.CapacityType = unbounded.Spot
	}
	if len(words) > 2 {
		o.Capacity["cpu"] = intstr.FromString(words[2])
	}
	return o
}

func sells(offerings ...string) change {
	return func(v *view.View) {
		status := &v.Classes[0].Status
		status.Offerings = nil
		for _, text := range offerings {
			status.Offerings = append(status.Offerings, offering(text))
		}
	}
}

func bought(text string) trait {
	return func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.Offering = offering(text) }
}

func surge(n int) change { return func(v *view.View) { v.Spec.MaxSurge = view.Budget{Value: n} } }
func limit(n int) change { return func(v *view.View) { v.Spec.MaxReplicas = &n } }

func capped(amount string) change {
	return func(v *view.View) {
		m, err := placement.ParseMoney(amount, "USD")
		if err != nil {
			panic(err)
		}
		v.Spec.Policy.Caps = []placement.Money{m}
	}
}

func allSpot(v *view.View) { v.Spec.Policy.Spot = &placement.Spot{Percent: 100, Fallback: true} }

// snapshot spells out all that can be reached from the values.
func snapshot(t *testing.T, values ...any) string {
	t.Helper()
	data, err := json.Marshal(values)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// unchanged returns a function that fails the test if the values have changed since.
func unchanged(t *testing.T, values ...any) func() {
	t.Helper()
	before := snapshot(t, values...)
	return func() {
		t.Helper()
		if diff := cmp.Diff(before, snapshot(t, values...)); diff != "" {
			t.Errorf("the stage changed its inputs: -before, +after:\n%s", diff)
		}
	}
}

func check[T any](t *testing.T, why string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s\n-want, +got:\n%s", why, diff)
	}
}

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
	v := s.view()
	defer unchanged(t, v)()
	return pool.Plan(v).Report
}

// report returns that on a pass which decides only what it is told to. It checks that
// reporting changes neither the view nor the decisions.
func (s sketch) report(t *testing.T, decide func(*report.Decisions)) report.Report {
	t.Helper()
	v := s.view().Surveyed()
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
