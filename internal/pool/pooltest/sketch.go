package pooltest

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Change edits a view.
type Change = func(*view.View)

// Times repeats a machine.
func Times(n int, t Trait) []Trait { return slices.Repeat([]Trait{t}, n) }

// A Sketch is a pool in few words. Each view that it makes is a new one.
type Sketch struct {
	size     int64
	machines []Trait
	changes  []Change
}

// Sketched returns a pool of that size, with those machines.
func Sketched(n int64, machines ...Trait) Sketch { return Sketch{size: n, machines: machines} }

// With returns the sketch with more changes.
func (s Sketch) With(changes ...Change) Sketch {
	s.changes = slices.Concat(s.changes, changes)
	return s
}

// View returns a new view of the pool.
func (s Sketch) View() *view.View {
	v := Of(s.size, s.machines...).View
	for _, a := range v.Allocations {
		a.Object.Status.Snapshot.SiteName = v.Classes[0].Spec.SiteRef.Name
	}
	v.Spec.MaxUnhealthy = view.Budget{Value: 100, Percent: true}
	v.Spec.Unhealthy = []view.Unhealthy{
		{Type: kube.ConditionReady, Status: unbounded.False, For: 10 * time.Minute},
		{Type: kube.ConditionReady, Status: unbounded.Unknown, For: 10 * time.Minute},
	}
	Remembers(func(m *stored.Memory) { m.Inherited = stored.Edited })(v)
	for _, c := range s.changes {
		c(v)
	}
	return v
}

// Rewrite edits a value that is stored as JSON.
func Rewrite[T any](text string, edit func(*T)) string {
	var value T
	if text != "" {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			panic(err)
		}
	}
	edit(&value)
	return JSON(value)
}

// Remembers edits the memory.
func Remembers(edit func(*stored.Memory)) Change {
	return func(v *view.View) { v.Status.Memory = Rewrite(v.Status.Memory, edit) }
}

// Records edits the record of a machine.
func Records(edit func(*stored.Record)) Trait {
	return func(a *unbounded.Allocation, _ *kube.Node) {
		a.Meta.Annotations[v1beta1.AnnotationRecord] = Rewrite(a.Meta.Annotations[v1beta1.AnnotationRecord], edit)
	}
}

// Listing reads "zone-type price" or "zone-type-spot price". It has 8 CPUs, unless a
// third word says otherwise.
func Listing(text string) unbounded.Offering {
	words := strings.Fields(text)
	o, parts := Offering(words[0], words[1]), strings.Split(words[0], "-")
	if o.Zone, o.InstanceType = parts[0], parts[1]; len(parts) > 2 {
		o.CapacityType = unbounded.Spot
	}
	if len(words) > 2 {
		o.Capacity["cpu"] = intstr.FromString(words[2])
	}
	return o
}

// Sells replaces the offerings of the class, each as Listing reads it.
func Sells(offerings ...string) Change {
	return func(v *view.View) {
		status := &v.Classes[0].Status
		status.Offerings = nil
		for _, text := range offerings {
			status.Offerings = append(status.Offerings, Listing(text))
		}
	}
}

// Bought makes a machine one of that offering.
func Bought(text string) Trait {
	return func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.Offering = Listing(text) }
}

// Key names an offering of the class.
func Key(offering string) placement.Key { return placement.Key{Class: "general", Offering: offering} }

// Surge sets maxSurge.
func Surge(n int) Change { return func(v *view.View) { v.Spec.MaxSurge = view.Budget{Value: n} } }

// Limit sets the platform's maxReplicas.
func Limit(n int) Change { return func(v *view.View) { v.Spec.MaxReplicas = &n } }

// Cores makes the pool one of capacity.
func Cores(n int64) Change {
	return func(v *view.View) { v.Spec.Target = placement.Resources{"cpu": n * 1000} }
}

// Capped sets a cap in USD.
func Capped(amount string) Change {
	return func(v *view.View) {
		m, err := placement.ParseMoney(amount, "USD")
		if err != nil {
			panic(err)
		}
		v.Spec.Policy.Caps = []placement.Money{m}
	}
}

// AllSpot asks for spot, with fallback.
func AllSpot(v *view.View) { v.Spec.Policy.Spot = &placement.Spot{Percent: 100, Fallback: true} }
