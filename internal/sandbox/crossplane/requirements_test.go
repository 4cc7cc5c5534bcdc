package crossplane

import (
	"errors"
	"fmt"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/tree"
)

func byName(name string) *fnv1.ResourceSelector {
	return &fnv1.ResourceSelector{ApiVersion: "v1", Kind: "Class", Match: &fnv1.ResourceSelector_MatchName{MatchName: name}}
}

func byLabels(labels map[string]string) *fnv1.ResourceSelector {
	return &fnv1.ResourceSelector{ApiVersion: "v1", Kind: "Class", Match: &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: labels}}}
}

func inResources(s selectors) *fnv1.Requirements { return &fnv1.Requirements{Resources: s} }

func inExtra(s selectors) *fnv1.Requirements {
	return &fnv1.Requirements{ExtraResources: s}
}

func requiring(t *testing.T, o Options, wanted *fnv1.Requirements) *rig {
	t.Helper()
	r := newRig(t, o)
	r.put(r.parse(`{apiVersion: v1, kind: Class, metadata: {name: a, labels: {tier: general}}}`))
	r.put(r.parse(`{apiVersion: v1, kind: Class, metadata: {name: b}}`))
	r.amend = func(_ *request, rsp *response) { rsp.Requirements = wanted }
	return r
}

func answered(answers map[string]*fnv1.Resources) map[string]string {
	out := map[string]string{}
	for key, answer := range answers {
		out[key] = ""
		for _, item := range answer.GetItems() {
			out[key] += KeyOf(item.GetResource()).Name
		}
	}
	return out
}

func TestRequirementLoop(t *testing.T) {
	wanted := selectors{"named": byName("b"), "labelled": byLabels(map[string]string{"tier": "general"}), "all": byLabels(nil), "none": byName("c")}
	found := map[string]string{"named": "b", "labelled": "a", "all": "ab", "none": ""}
	for name, tc := range map[string]struct {
		reason          string
		v1              bool
		wanted          *fnv1.Requirements
		calls           []int
		required, extra map[string]string
	}{
		"Resources": {
			reason: "2.4 answers from the last pass's requirements, so a settled composite takes one call.",
			wanted: inResources(wanted), calls: []int{2, 1}, required: found,
		},
		"ExtraResources": {
			reason: "Through the old name it takes two, the second with every object twice.",
			wanted: inExtra(wanted), calls: []int{2, 2}, required: found, extra: found,
		},
		"V1": {
			reason: "1.20 remembers nothing.",
			v1:     true, wanted: inExtra(wanted), calls: []int{2, 2}, extra: found,
		},
		"V1KnowsNoResources": {
			reason: "1.20 does not answer the new name.",
			v1:     true, wanted: inResources(wanted), calls: []int{2, 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := requiring(t, Options{V1: tc.v1}, tc.wanted)
			first, second := r.next(), r.next()
			r.expect(tc.reason, tc.calls, []int{first.Calls, second.Calls})
			r.expect("required_resources", tc.required, answered(second.Request.GetRequiredResources()))
			r.expect("extra_resources", tc.extra, answered(second.Request.GetExtraResources())) //nolint:staticcheck // As above.
			r.expect("capabilities are listed", !tc.v1, len(second.Request.GetMeta().GetCapabilities()) > 0)
		})
	}
}

func TestUnansweredKeyIsAbsent(t *testing.T) {
	r := requiring(t, Options{}, inResources(selectors{"named": byName("a")}))
	r.Unanswered = map[string]bool{"Class": true}
	p := r.next()
	r.expect("the answers", map[string]string{}, answered(p.Request.GetRequiredResources()))
	r.expect("the pass is marked", true, p.Unanswered)
}

func TestUnstableRequirements(t *testing.T) {
	r := newRig(t, Options{})
	r.things = map[string]string{"a": "{}"}
	r.amend = func(_ *request, rsp *response) {
		rsp.Requirements = inResources(selectors{"named": byName(fmt.Sprint(len(r.requests)))})
	}
	p := r.next()
	r.expect("it gives up after six calls", true, errors.Is(p.Err, ErrUnstable) && p.Calls == 6)
	r.expect("the writes", []Verb{VerbConditions}, verbs(p))
}

func TestWhatBringsAPass(t *testing.T) {
	class := Key{Kind: "Class", Name: "a"}
	for name, tc := range map[string]struct {
		v1, drop bool
		changed  Key
		prompt   bool
	}{
		"TheComposite":           {changed: composite1, prompt: true},
		"AComposedResource":      {changed: thing("a"), prompt: true},
		"ARequiredResource":      {changed: class, prompt: true},
		"NotARequiredOneOnV1":    {changed: class, v1: true},
		"NotAnUnrelatedResource": {changed: Key{Kind: "Class", Name: "b"}},
		"NotADroppedEvent":       {changed: composite1, drop: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := requiring(t, Options{V1: tc.v1}, inExtra(selectors{"named": byName("a")}))
			r.things = map[string]string{"a": "{}"}
			r.rest()
			r.DropEvents = tc.drop
			began := r.clock
			r.patch(tc.changed, `metadata: {labels: {touched: "true"}}`)
			waited := r.next().At.Sub(began)
			if tc.prompt && waited != time.Second {
				t.Errorf("want a pass after 1s, got one after %s", waited)
			}
			if !tc.prompt && (waited-ttl).Abs() > ttl/10 {
				t.Errorf("want a pass within a tenth of the TTL of %s, got one after %s", ttl, waited)
			}
		})
	}
}

func TestLaggingCacheNeverRunsBackwards(t *testing.T) {
	r := requiring(t, Options{}, inResources(selectors{"named": byName("a")}))
	r.rest()
	class, began := Key{Kind: "Class", Name: "a"}, r.clock
	seen := func(p *Pass) string {
		return fmt.Sprint(p.At.Sub(began), " ", tree.Text(p.Seen[class].Body, "version"))
	}

	r.SetLag("Class", 30*time.Second)
	r.patch(class, `version: one`)
	r.Wake(r.clock)
	r.expect("before the lag has passed", "1s ", seen(r.next()))
	r.expect("after it", "31s one", seen(r.next()))
	r.SetLag("Class", time.Hour)
	r.patch(class, `version: two`)
	r.Wake(r.clock)
	r.expect("with a longer lag", "32s one", seen(r.next()))
	r.expect("which is at most a minute", "1m32s two", seen(r.next()))
}

func TestStalePassWritesOldValuesBack(t *testing.T) {
	r := newRig(t, Options{})
	r.status = "{note: old}"
	r.rest()
	r.SetLag(composite1.Kind, MaxLag)
	r.status = "{note: new}"
	r.next()
	r.amend = func(req *request, rsp *response) {
		rsp.Desired.Composite.Resource = req.GetObserved().GetComposite().GetResource()
	}
	r.Wake(r.clock)
	r.next()
	r.expect("the status", "old", tree.Text(r.Get(composite1).Body, "status", "note"))
}

func TestEchoIsNoChange(t *testing.T) {
	r := newRig(t, Options{})
	r.Step(t.Context(), r.clock)
	r.SetLag(composite1.Kind, MaxLag)
	r.expect("the first pass changes something", true, r.next().Changed())
	r.Wake(r.clock)
	echo := r.next()
	r.expect("a stale pass removes the conditions and sets them again", []Verb{VerbStatus, VerbConditions}, verbs(echo))
	r.expect("which changes nothing", false, echo.Changed())
	r.status = "{note: new}"
	r.expect("a new status does", true, r.next().Changed())
}

func TestDeletingACompositeCallsNoFunction(t *testing.T) {
	r := newRig(t, Options{})
	r.rest()
	r.patch(composite1, `metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}`)
	r.expect("there is no pass", true, r.Step(t.Context(), r.clock.Add(time.Hour)) == nil && r.Next().IsZero())
}
