package crossplane

import (
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/tree"
)

// A Condition is one entry of a composite's status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Conditions returns a composite's conditions.
func Conditions(xr *Object) []Condition {
	var out []Condition
	for _, v := range tree.Items(xr.Body, "status", "conditions") {
		out = append(out, conditionOf(v))
	}
	return out
}

func conditionOf(v *structpb.Value) Condition {
	s := v.GetStructValue()
	return Condition{Type: tree.Text(s, "type"), Status: tree.Text(s, "status"), Reason: tree.Text(s, "reason"), Message: tree.Text(s, "message")}
}

// reserved reports whether only Crossplane may set a condition.
func reserved(conditionType string) bool {
	return slices.Contains([]string{"Ready", "Synced", "Healthy", "UpToDate", "Responsive"}, conditionType)
}

// applyStatus replaces the status whole, whatever the composite's version. The
// conditions that go with it are the cached ones.
func (c *Crossplane) applyStatus(p *Pass) error {
	status := tree.With(p.desiredStatus(), tree.Get(p.Composite.Body, "status", "conditions"), "conditions")
	xr := c.latest[p.Composite.Key]
	if len(c.Pruned) > 1 {
		status = tree.With(status, nil, c.Pruned[1:]...)
	}
	if tree.Equal(status, tree.Sub(xr.Body, "status")) {
		return nil
	}
	return c.write(p, VerbStatus, xr.Key, tree.With(xr.Body, structpb.NewStructValue(status), "status"), c.server.UpdateStatus)
}

func (c *Crossplane) reportSuccess(p *Pass, desired []resource) error {
	var unready, refused []string
	for _, r := range desired {
		if !r.ready {
			unready = append(unready, r.name)
		}
		if r.refused {
			refused = append(refused, r.name)
		}
	}
	synced := Condition{Type: "Synced", Status: "True", Reason: "ReconcileSuccess"}
	if len(refused) > 0 {
		synced = Condition{Type: "Synced", Status: "False", Reason: "ReconcileError", Message: "Unsynced resources: " + strings.Join(refused, ", ")}
	}
	ready := Condition{Type: "Ready", Status: "True", Reason: "Available"}
	switch said := p.Response.GetDesired().GetComposite().GetReady(); {
	case said == fnv1.Ready_READY_FALSE:
		ready = Condition{Type: "Ready", Status: "False", Reason: "Creating"}
	case said == fnv1.Ready_READY_UNSPECIFIED && len(unready) > 0:
		ready = Condition{Type: "Ready", Status: "False", Reason: "Creating", Message: "Unready resources: " + strings.Join(unready, ", ")}
	}
	return c.setConditions(p, append(Returned(p.Response), synced, ready))
}

// reportFailure turns every condition that the function did not get to return
// Unknown. It is an update of the cached version, so it is lost if that is stale.
func (c *Crossplane) reportFailure(p *Pass) error {
	if c.latest[p.Composite.Key] != p.Composite {
		return nil
	}
	var conditions []Condition
	if fatal := new(FatalError); errors.As(p.Err, &fatal) {
		conditions = Returned(p.Response)
	}
	for _, old := range Conditions(p.Composite) {
		if !reserved(old.Type) && !slices.ContainsFunc(conditions, func(c Condition) bool { return c.Type == old.Type }) {
			conditions = append(conditions, Condition{Type: old.Type, Status: "Unknown", Reason: "FatalError", Message: "The pipeline failed before this condition was determined."})
		}
	}
	return c.setConditions(p, append(conditions, Condition{Type: "Synced", Status: "False", Reason: "ReconcileError", Message: p.Err.Error()}))
}

// Returned lists a response's conditions, less the reserved ones.
func Returned(rsp *fnv1.RunFunctionResponse) []Condition {
	out := make([]Condition, 0, len(rsp.GetConditions())+2)
	for _, c := range rsp.GetConditions() {
		status := "Unknown"
		if c.GetStatus() == fnv1.Status_STATUS_CONDITION_TRUE {
			status = "True"
		} else if c.GetStatus() == fnv1.Status_STATUS_CONDITION_FALSE {
			status = "False"
		}
		if !reserved(c.GetType()) {
			out = append(out, Condition{Type: c.GetType(), Status: status, Reason: c.GetReason(), Message: c.GetMessage()})
		}
	}
	return out
}

// setConditions adds or replaces conditions. Those it is not given stay.
func (c *Crossplane) setConditions(p *Pass, conditions []Condition) error {
	xr := c.latest[p.Composite.Key]
	items := slices.Clone(tree.Items(xr.Body, "status", "conditions"))
	for _, next := range conditions {
		i := slices.IndexFunc(items, func(v *structpb.Value) bool { return tree.Text(v.GetStructValue(), "type") == next.Type })
		if i >= 0 && conditionOf(items[i]) == next {
			continue
		}
		v := tree.Texts("type", next.Type, "status", next.Status, "reason", next.Reason, "message", next.Message, "lastTransitionTime", c.now.Format(time.RFC3339))
		if i < 0 {
			items = append(items, v)
		} else {
			items[i] = v
		}
	}
	return c.write(p, VerbConditions, xr.Key, tree.With(xr.Body, tree.List(items...), "status", "conditions"), c.server.UpdateStatus)
}

// ConditionOfType returns one of a composite's conditions, or the zero Condition.
func ConditionOfType(xr *Object, conditionType string) Condition {
	for _, c := range Conditions(xr) {
		if c.Type == conditionType {
			return c
		}
	}
	return Condition{}
}
