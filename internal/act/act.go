// Package act works out the writes by which an operator steers a pool. Each is an
// annotation or a field that the manual documents, and that kubectl could write too.
package act

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/tree"
)

// A Plan is what a command would do.
type Plan struct {
	Writes []Write
	// Evidence is a table of what the user should know first.
	Evidence string
	// Risk says what could be lost. Unless it is empty, the user is asked first.
	Risk string
	// Notes say what follows, or why nothing is to do.
	Notes []string
}

// A Write is a patch, and its effect in words.
type Write struct {
	kubeapi.Patch
	Effect string
}

func (w Write) String() string {
	return strings.ToLower(w.Resource.Kind) + "/" + w.Name + ": " + w.Effect
}

// An object is one incarnation of what is written to.
type object struct {
	resource             kubeapi.Resource
	namespace, name, uid string
}

// set writes a value, or with nil removes it. The UID makes the API server refuse the
// write if the name has since been given to another object.
func (o object) set(effect string, value *structpb.Value, path ...string) Write {
	if value == nil {
		value = structpb.NewNullValue()
	}
	patch := tree.With(nil, value, path...)
	if o.uid != "" {
		patch = tree.With(patch, structpb.NewStringValue(o.uid), "metadata", "uid")
	}
	return o.write(effect, types.MergePatchType, patch.AsMap())
}

func (o object) write(effect string, kind types.PatchType, patch any) Write {
	body, _ := json.Marshal(patch) //nolint:errchkjson // It holds only text, numbers and booleans.
	return Write{Patch: kubeapi.Patch{Resource: o.resource, Namespace: o.namespace, Name: o.name, Type: kind, Body: body}, Effect: effect}
}

func (o object) annotate(key, value string) Write {
	if value == "" {
		return o.set("remove annotation "+key, nil, "metadata", "annotations", key)
	}
	return o.set("annotate "+key+"="+value, structpb.NewStringValue(value), "metadata", "annotations", key)
}

func composite(p *inspect.Pool) object {
	return object{resource: p.Resource, name: p.Meta.Name, uid: p.Meta.UID}
}

// request returns the object in which the pool's request is edited, and notes on that.
func request(p *inspect.Pool) (_ object, notes []string, _ error) {
	switch c := p.Claim; {
	case p.SpecPath() == nil:
		return object{}, nil, fmt.Errorf("an earlier step of the Composition computes the request of %s; change it there", p.Meta.Name)
	case c != nil && c.Resource.Plural == "":
		return object{}, nil, fmt.Errorf("the request of %s is in the claim %s/%s, whose XRD cannot be read", p.Meta.Name, c.Namespace, c.Name)
	case c != nil:
		// Crossplane would undo an edit of the composite.
		return object{resource: c.Resource, namespace: c.Namespace, name: c.Name}, nil, nil
	case p.Meta.Controller().UID != "":
		notes = []string{"Another object composes this pool, and undoes this if it sets the same field."}
	}
	return composite(p), notes, nil
}

// Pause stops or resumes voluntary disruption.
func Pause(p *inspect.Pool, paused bool) (Plan, error) {
	o, notes, err := request(p)
	if err != nil {
		return Plan{}, err
	}
	path := append(p.SpecPath(), "disruption", "paused")
	if current := tree.Get(p.Composite(), path...); current != nil && current.GetBoolValue() == paused {
		return Plan{Notes: []string{fmt.Sprintf("%s of %s is %t already.", strings.Join(path, "."), p.Meta.Name, paused)}}, nil
	}
	if paused {
		notes = append(notes, "What has started finishes. Repair, scaling and replace go on.")
	}
	// To resume writes false, since the platform's default may be true.
	return Plan{Writes: []Write{o.set(fmt.Sprintf("set %s to %t", strings.Join(path, "."), paused), structpb.NewBoolValue(paused), path...)}, Notes: notes}, nil
}

// Approve opens the gate at which the pool's rollout waits, and says what its new machines have done.
func Approve(p *inspect.Pool, s *inspect.Status, now time.Time) (Plan, error) {
	o, notes, err := request(p)
	if err != nil {
		return Plan{}, err
	}
	r, condition := p.Reported.Rollout, p.Conditions.Get(v1beta1.ConditionMachinesUpToDate)
	if r == nil || r.Gate == "" {
		return Plan{}, fmt.Errorf("%s waits for no approval: %s", p.Meta.Name, strings.TrimSuffix(condition.Reason+": "+condition.Message, ": "))
	}
	path := append(p.SpecPath(), "disruption", "rollout", "approved")
	if tree.Text(p.Composite(), path...) == r.Gate {
		return Plan{Notes: []string{fmt.Sprintf("The gate %s of %s is approved already.", r.Gate, p.Meta.Name)}}, nil
	}
	plan := Plan{
		Writes:   []Write{o.set("set "+strings.Join(path, ".")+" to "+r.Gate, structpb.NewStringValue(r.Gate), path...)},
		Evidence: inspect.Format{Now: now}.Canaries(s),
		Notes:    append(notes, "If Git holds this pool, put the token there too."),
	}
	if condition.Reason == report.ReasonRolloutHalted {
		plan.Risk = "This lifts a halt, and working machines are then replaced with that revision. " + condition.Message
	} else if slices.ContainsFunc(s.Machines, func(m report.Machine) bool { return (m.Canary || p.Mirror()) && m.Phase == "Unready" }) {
		plan.Risk = "Not every new machine is healthy."
	}
	return plan, nil
}

// Retry ends the pool's cool-downs.
func Retry(p *inspect.Pool, now time.Time) Plan {
	o := composite(p)
	if c := p.Claim; c != nil && c.Resource.Plural != "" {
		// Crossplane copies the claim's annotations over the composite's.
		o = object{resource: c.Resource, namespace: c.Namespace, name: c.Name}
	}
	plan := Plan{Writes: []Write{o.annotate(v1beta1.AnnotationRetry, now.UTC().Format(time.RFC3339Nano))}}
	for _, o := range p.Reported.Operations {
		if o.Phase == "Failed" {
			plan.Notes = append(plan.Notes, fmt.Sprintf("The operation %s stays stopped. To resume it, add --operation %[1]s.", o.ID))
		}
	}
	return plan
}

// RetryOperation resumes an entry of operations that has failed.
func RetryOperation(p *inspect.Pool, id string) (Plan, error) {
	o, notes, err := request(p)
	if err != nil {
		return Plan{}, err
	}
	path := append(p.SpecPath(), "operations")
	entries := tree.Items(p.Composite(), path...)
	i := slices.IndexFunc(entries, func(v *structpb.Value) bool { return tree.Text(v.GetStructValue(), "id") == id })
	if i < 0 {
		return Plan{}, fmt.Errorf("%s of %s has no entry with the id %q", strings.Join(path, "."), p.Meta.Name, id)
	}
	if !slices.ContainsFunc(p.Reported.Operations, func(s v1beta1.OperationStatus) bool { return s.ID == id && s.Phase == "Failed" }) {
		return Plan{}, errors.New("the operation " + id + " has not failed, so there is nothing to resume")
	}
	type step struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	entry, attempt := fmt.Sprintf("/%s/%d/", strings.Join(path, "/"), i), int(tree.Get(entries[i].GetStructValue(), "attempt").GetNumberValue())+1
	effect := fmt.Sprintf("set %s[%d].attempt to %d", strings.Join(path, "."), i, attempt)
	return Plan{Writes: []Write{o.write(effect, types.JSONPatchType, []step{{"test", entry + "id", id}, {"add", entry + "attempt", attempt}})}, Notes: notes}, nil
}
