package crossplane

import (
	"errors"
	"fmt"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/tree"
)

// swapping returns a rig whose next pass has one write of each kind to make.
func swapping(t *testing.T) (*rig, []Verb) {
	t.Helper()
	r := newRig(t, Options{})
	r.things = map[string]string{"old": "{}"}
	r.rest()
	r.things, r.status = map[string]string{"new": "{}"}, "{count: 1}"
	r.amend = func(_ *request, rsp *response) { rsp.Conditions = []*fnv1.Condition{{Type: "Swapped"}} }
	return r, []Verb{VerbUnlabel, VerbDelete, VerbReference, VerbApply, VerbStatus, VerbConditions}
}

func TestOrderOfWrites(t *testing.T) {
	r, want := swapping(t)
	r.expect("the writes", want, verbs(r.next()))
	r.expectAt(`resourceRefs: [{apiVersion: v1, kind: Thing, name: new}]`, composite1, "spec", "crossplane")
	r.expect("the next pass's writes", []Verb{}, verbs(r.next()))
}

func TestStopBetweenAnyTwoWrites(t *testing.T) {
	for n := range 6 {
		t.Run(fmt.Sprint("After", n), func(t *testing.T) {
			r, want := swapping(t)
			r.Stops = []Stop{{AfterWrites: n, Down: time.Hour}}
			stopped := r.next()
			r.expect("stopped", true, errors.Is(stopped.Err, ErrStopped))
			r.expect("the writes", want[:n], verbs(stopped))
			r.expect("the time down", time.Hour, r.next().At.Sub(stopped.At))
			r.expect("the old thing is gone", true, r.Get(thing("old")) == nil)
			r.expect("the new thing exists", true, r.Get(thing("new")) != nil)
		})
	}
}

func TestAppliesComeInRandomOrder(t *testing.T) {
	r := newRig(t, Options{})
	firsts := map[string]bool{}
	for i := range 20 {
		spec := fmt.Sprintf("{count: %d}", i)
		r.things = map[string]string{"a": spec, "b": spec}
		if p := r.next(); i > 0 {
			firsts[p.Writes[0].Key.Name] = true
		}
	}
	r.expect("applied first", map[string]bool{"a": true, "b": true}, firsts)
}

func TestApplyOwnsOnlyItsFields(t *testing.T) {
	r := newRig(t, Options{})
	r.things = map[string]string{"a": "{kept: 1, dropped: 1}"}
	r.rest()
	r.patch(thing("a"), `spec: {kept: 2, foreign: 1}`)
	r.things["a"] = "{kept: 1}"
	r.next()
	r.expectAt(`{kept: 1, foreign: 1}`, thing("a"), "spec")
}

func TestDeletedWhileDesiredIsMadeAgain(t *testing.T) {
	r := newRig(t, Options{})
	r.things = map[string]string{"a": "{}"}
	r.rest()
	r.Observe(r.clock, thing("a"), nil)
	r.expect("the writes", []Verb{VerbApply}, verbs(r.next()))
}

func TestOnlyWhatIsReferredToIsDeleted(t *testing.T) {
	r := newRig(t, Options{})
	r.things = map[string]string{"a": "{}"}
	r.rest()
	r.patch(composite1, `spec: null`)
	r.things = nil
	r.rest()
	r.expect("the stray exists", true, r.Get(thing("a")) != nil)
}

func TestRefusedApply(t *testing.T) {
	for name, tc := range map[string]struct {
		reason string
		err    error
		status string
	}{
		"Invalid": {reason: "An invalid resource does not keep the status from being written.", err: ErrInvalid, status: "written"},
		"Other":   {reason: "Any other error ends the pass before the status.", err: errors.New("forbidden")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Options{})
			r.things, r.status, r.refusals = map[string]string{"a": "{}"}, "{note: written}", map[Key]error{thing("a"): tc.err}
			r.next()
			r.next()
			r.expect(tc.reason, tc.status, tree.Text(r.Get(composite1).Body, "status", "note"))
			r.expect("Synced", "False", r.conditions()["Synced"])
		})
	}
}

func TestStatusIsAppliedWholeAndPruned(t *testing.T) {
	r := newRig(t, Options{Pruned: []string{"status", "memory"}})
	r.status = "{a: 1, b: 1}"
	r.rest()
	r.status = "{b: 2, memory: lost}"
	r.next()
	r.expect("the status", map[string]any{"b": 2.0}, tree.With(tree.Sub(r.Get(composite1).Body, "status"), nil, "conditions").AsMap())
}

func TestConditions(t *testing.T) {
	r := newRig(t, Options{})
	returning := func(types ...string) func(*request, *response) {
		return func(_ *request, rsp *response) {
			for _, name := range types {
				rsp.Conditions = append(rsp.Conditions, &fnv1.Condition{Type: name, Status: fnv1.Status_STATUS_CONDITION_FALSE})
			}
		}
	}
	r.amend = returning("Ready", "Synced", "Healthy", "UpToDate", "One", "Two")
	r.rest()
	want := map[string]string{"Ready": "True", "Synced": "True", "One": "False", "Two": "False"}
	r.expect("reserved types are dropped", want, r.conditions())

	r.amend = returning("One")
	r.rest()
	r.expect("one that is no longer returned stays", want, r.conditions())

	r.things = map[string]string{"a": "{}"}
	r.amend = func(req *request, rsp *response) {
		returning("One")(req, rsp)
		rsp.Results = []*fnv1.Result{{Severity: fnv1.Severity_SEVERITY_FATAL}}
	}
	r.expect("a fatal result writes only conditions", []Verb{VerbConditions}, verbs(r.next()))
	r.expect("after a fatal result", map[string]string{"Ready": "True", "Synced": "False", "One": "False", "Two": "Unknown"}, r.conditions())
}

func TestReadiness(t *testing.T) {
	for name, tc := range map[string]struct {
		thing, composite fnv1.Ready
		want             string
	}{
		"AllReady":    {thing: fnv1.Ready_READY_TRUE, want: "True"},
		"OneUnmarked": {want: "False"},
		"HeldBack":    {thing: fnv1.Ready_READY_TRUE, composite: fnv1.Ready_READY_FALSE, want: "False"},
		"Forced":      {composite: fnv1.Ready_READY_TRUE, want: "True"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Options{})
			r.things = map[string]string{"a": "{}"}
			r.amend = func(_ *request, rsp *response) {
				rsp.Desired.Resources["a"].Ready, rsp.Desired.Composite.Ready = tc.thing, tc.composite
			}
			r.next()
			r.expect("Ready", tc.want, r.conditions()["Ready"])
		})
	}
}

func TestStopDuringAnAdoptionWedges(t *testing.T) {
	r := newRig(t, Options{})
	r.put(r.parse(`{apiVersion: v1, kind: Thing, metadata: {name: a}}`))
	r.things, r.Stops = map[string]string{"a": "{}"}, []Stop{{AfterWrites: 1}}
	r.next()
	_, unnamed := errors.AsType[*UnnamedError](r.next().Err)
	r.expect("the pass fails, and calls no function", true, unnamed && len(r.requests) == 0)
	r.Observe(r.clock, thing("a"), nil)
	r.expect("deleting the object ends that", nil, r.next().Err)
}
