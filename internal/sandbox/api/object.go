// Package api holds the objects of the sandbox: Unbounded's kinds, written
// apart from the function's view of them, and the parts of Kubernetes' own
// kinds that the stand-ins use.
//
// An object that came from a cluster is shared and must not be changed. To edit
// one, take a Copy and replace, rather than modify, its maps and slices.
//
// +groupName=unbounded-cloud.io
// +versionName=v1alpha3
package api

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// An Object is a pointer to one of the kinds in this package.
type Object interface {
	// Meta returns the object's own metadata, not a copy.
	Meta() *metav1.ObjectMeta
	// KindOf returns the object's kind. It may be called on a nil pointer.
	KindOf() Kind
}

// Key identifies an object within its kind: its name, or namespace/name.
func Key(o Object) string {
	m := o.Meta()
	if m.Namespace == "" {
		return m.Name
	}
	return m.Namespace + "/" + m.Name
}

// Copy returns a shallow copy of an object.
func Copy[T any](o *T) *T {
	c := *o
	return &c
}

// With returns a copy of m in which key has that value.
func With(m map[string]string, key, value string) map[string]string {
	c := make(map[string]string, len(m)+1)
	maps.Copy(c, m)
	c[key] = value
	return c
}

// Without returns a copy of m that lacks key.
func Without(m map[string]string, key string) map[string]string {
	c := maps.Clone(m)
	delete(c, key)
	return c
}

// Time returns t as precisely as an API server keeps it.
func Time(t time.Time) *metav1.Time { return &metav1.Time{Time: t.Truncate(time.Second)} }

// Resources are amounts as they were written. An API server tells 4 from "4",
// and 16Gi from 16384Mi, when it enforces immutability.
type Resources map[string]intstr.IntOrString

// A Ref names one incarnation of an object.
type Ref struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// +kubebuilder:validation:MinLength=1
	UID string `json:"uid"`
}

// RefTo returns a reference to o.
func RefTo(o Object) *Ref { return &Ref{Name: o.Meta().Name, UID: string(o.Meta().UID)} }

// A Taint keeps pods that do not tolerate it off a Node.
type Taint struct {
	Key       string       `json:"key"`
	Value     string       `json:"value,omitempty"`
	Effect    string       `json:"effect"`
	TimeAdded *metav1.Time `json:"timeAdded,omitempty"`
}

// Conditions are an object's status.conditions.
//
// +listType=map
// +listMapKey=type
type Conditions []metav1.Condition

// Get returns the condition of that type, or the zero condition.
func (cs Conditions) Get(conditionType string) metav1.Condition {
	for i := range cs {
		if cs[i].Type == conditionType {
			return cs[i]
		}
	}
	return metav1.Condition{}
}

// IsTrue reports whether the condition of that type has status True.
func (cs Conditions) IsTrue(conditionType string) bool {
	return cs.Get(conditionType).Status == metav1.ConditionTrue
}

// With returns the conditions with c among them, and leaves cs as it is. The
// transition time moves to now only if the status changes.
func (cs Conditions) With(c metav1.Condition, now time.Time) Conditions {
	c.LastTransitionTime = metav1.Time{Time: now.Truncate(time.Second)}
	for i := range cs {
		if cs[i].Type != c.Type {
			continue
		}
		if cs[i].Status == c.Status {
			c.LastTransitionTime = cs[i].LastTransitionTime
		}
		if cs[i] == c {
			return cs
		}
		out := slices.Clone(cs)
		out[i] = c
		return out
	}
	return append(slices.Clip(cs), c)
}
