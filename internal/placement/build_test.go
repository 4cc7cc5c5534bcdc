package placement_test

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

const (
	zoneKey = unbounded.LabelZone
	gpu     = "nvidia.com/gpu"
	gi      = 1 << 30
)

type edit = func(*unbounded.Offering)

// offering returns 8 CPUs and 32Gi on demand, in the zone that starts its name:
// "a-large" is in zone a. The price is "0.40", "0.40 EUR", or "" for none.
func offering(name, price string, edits ...edit) unbounded.Offering {
	zone, _, _ := strings.Cut(name, "-")
	o := unbounded.Offering{
		Name: name, InstanceType: name, Zone: zone, CapacityType: unbounded.OnDemand,
		Capacity: quantities("cpu", "8", "memory", "32Gi"), Availability: "Available", ValidUntil: now.Add(time.Minute),
	}
	if amount, currency, _ := strings.Cut(price, " "); amount != "" {
		o.Price = &unbounded.Price{PerHour: amount, Currency: cmp.Or(currency, "USD")}
	}
	for _, e := range edits {
		e(&o)
	}
	return o
}

func quantities(pairs ...string) unbounded.Quantities {
	q := unbounded.Quantities{}
	for i := 0; i < len(pairs); i += 2 {
		q[pairs[i]] = intstr.FromString(pairs[i+1])
	}
	return q
}

func spot(o *unbounded.Offering)     { o.CapacityType = unbounded.Spot }
func soldOut(o *unbounded.Offering)  { o.Availability = "Unavailable" }
func expired(o *unbounded.Offering)  { o.ValidUntil = now }
func zoneless(o *unbounded.Offering) { o.Zone = "" }

func cpus(n int) edit { return has("cpu", fmt.Sprint(n)) }

func has(pairs ...string) edit {
	return func(o *unbounded.Offering) { maps.Copy(o.Capacity, quantities(pairs...)) }
}

func reserved(pairs ...string) edit {
	return func(o *unbounded.Offering) { o.Overhead.KubeReserved = quantities(pairs...) }
}

func instanceType(name string) edit { return func(o *unbounded.Offering) { o.InstanceType = name } }

func label(key, value string) edit {
	return func(o *unbounded.Offering) {
		if o.Labels == nil {
			o.Labels = map[string]string{}
		}
		o.Labels[key] = value
	}
}

// class returns a ready class that credential() serves.
func class(name string, offerings ...unbounded.Offering) *unbounded.Class {
	return &unbounded.Class{
		Meta: unbounded.Meta{Name: name, UID: name + "-uid", Generation: 1},
		Spec: unbounded.ClassSpec{SiteRef: unbounded.Ref{Name: "west"}, Provider: "Cloud"},
		Status: unbounded.ClassStatus{
			Credential: unbounded.Ref{Name: "key", UID: "key-uid"},
			Offerings:  offerings,
			Conditions: unbounded.Conditions{{Type: "Ready", Status: unbounded.True, ObservedGeneration: 1}},
		},
	}
}

// one returns a single class, named c.
func one(offerings ...unbounded.Offering) []*unbounded.Class {
	return []*unbounded.Class{class("c", offerings...)}
}

func credential(name string) *unbounded.Credential {
	return &unbounded.Credential{
		Meta: unbounded.Meta{Name: name, UID: name + "-uid"},
		Spec: unbounded.CredentialSpec{SiteName: "west", Provider: "Cloud"},
	}
}

// survey selects every class by name, in order, unless the policy says otherwise.
func survey(p placement.Policy, classes []*unbounded.Class) *placement.Catalog {
	if p.Classes == nil {
		for _, c := range classes {
			p.Classes = append(p.Classes, placement.Selector{Name: c.Meta.Name})
		}
	}
	return placement.Survey(&p, classes, []*unbounded.Credential{credential("key")}, now)
}

func replicas(n int) placement.Resources { return placement.Resources{placement.Machines: int64(n)} }
func cores(n int) placement.Resources    { return placement.Resources{"cpu": int64(n) * 1000} }

func relax(skew int) []placement.Spread { return []placement.Spread{{Key: zoneKey, MaxSkew: skew}} }
func wait(skew int) []placement.Spread {
	return []placement.Spread{{Key: zoneKey, MaxSkew: skew, Wait: true}}
}

func capOf(price string) []placement.Money {
	amount, currency, _ := strings.Cut(price, " ")
	m, err := placement.ParseMoney(amount, cmp.Or(currency, "USD"))
	if err != nil {
		panic(err)
	}
	return []placement.Money{m}
}

// A fleet counts machines by the name of their offering.
type fleet map[string]int

func fleetOf(offers []*placement.Offer) fleet {
	if len(offers) == 0 {
		return nil
	}
	f := fleet{}
	for _, o := range offers {
		f[o.Offering]++
	}
	return f
}

// running describes a machine of each named offering, as a snapshot would.
func running(classes []*unbounded.Class, names string) []*placement.Offer {
	described := map[string]*placement.Offer{}
	for _, c := range classes {
		for i, o := range c.Status.Offerings {
			described[o.Name] = placement.Describe(c.Meta.Name, c.Spec.SiteRef.Name, c.Spec.Provider, &c.Status.Offerings[i])
		}
	}
	var out []*placement.Offer
	for name := range strings.FieldsSeq(names) {
		if described[name] == nil {
			panic("no offering " + name)
		}
		out = append(out, described[name])
	}
	return out
}

// grow launches a pool in batches that double, as the planner does, and returns
// what it ends with.
func grow(p placement.Problem, batch int) ([]*placement.Offer, *placement.Shortage) {
	for ; ; batch *= 2 {
		p.Room = batch
		choice := placement.Choose(p)
		if len(choice.Launch) == 0 {
			return p.Have, choice.Shortage
		}
		p.Fresh += len(choice.Launch)
		p.Have, p.Billed = append(p.Have, choice.Launch...), append(p.Billed, choice.Launch...)
	}
}
