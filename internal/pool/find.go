package pool

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// find joins each allocation to its offering, Node, Jobs and operations.
func (p *planner) find() {
	p.catalog = placement.Survey(&p.Spec.Policy, p.Classes, p.Credentials, p.Now)
	p.classes = make(map[string]*unbounded.Class, len(p.Classes))
	for _, c := range p.Classes {
		p.classes[c.Meta.Name] = c
	}
	nodes := make(map[string]*kube.Node, len(p.Nodes))
	for _, n := range p.Nodes {
		if id := n.Object.Spec.ProviderID; id != "" && nodes[id] == nil {
			nodes[id] = n.Object
		}
	}

	described := map[placement.Key]description{}
	p.bySeq = make(map[int]*machine, len(p.Allocations))
	for _, seen := range p.Allocations {
		a := seen.Object
		if a.Meta.Flag(v1beta1.AnnotationAbandon) && a.Meta.Deleting() {
			// Its finalizer may keep it for ever, but it is no longer ours.
			continue
		}
		m := &machine{
			Seen:  seen,
			name:  a.Meta.Name,
			seq:   AllocationSeq(p.ID, a.Meta.Name),
			offer: p.offerOf(a, described),
			node:  nodes[a.Status.ProviderID],
		}
		m.recollect()
		p.add(m)
	}
	slices.SortStableFunc(p.machines, func(a, b *machine) int { return cmp.Compare(a.seq, b.seq) })

	for _, j := range p.Jobs {
		if m := p.bySeq[seqOf(&j.Object.Meta)]; m != nil {
			m.jobs = append(m.jobs, j)
		}
	}
	for _, o := range p.Operations {
		if m := p.bySeq[seqOf(&o.Object.Meta)]; m != nil {
			m.operations = append(m.operations, o)
			// Only a machine that has joined gets one, whatever a stale pass wrote.
			m.record.Joined = m.record.Joined || o.Object.Meta.CreationTimestamp.After(m.Object.Meta.CreationTimestamp)
		}
	}
	p.noteRemade()
	p.advanceSequence()
}

// noteRemade finds released allocations that are only an echo in the cache. One
// that someone deleted while it was desired is made again, and a newer Node with
// its number shows that.
func (p *planner) noteRemade() {
	for _, seen := range p.Nodes {
		n := seen.Object
		m := p.bySeq[seqOf(&n.Meta)]
		if m == nil || m.Object.Spec.Lifecycle != unbounded.LifecycleReleased || m.Object.Status.ProviderID == "" {
			continue
		}
		if host := n.Spec.ProviderID; host != "" && host != m.Object.Status.ProviderID && n.Meta.CreationTimestamp.After(m.Object.Meta.CreationTimestamp) {
			m.remade = true
		}
	}
}

func (p *planner) add(m *machine) {
	p.machines = append(p.machines, m)
	p.bySeq[m.seq] = m
}

// A description saves parsing the same snapshot for each of many machines.
type description struct {
	from  *unbounded.Offering
	offer *placement.Offer
}

// offerOf returns the shape that the allocation was launched with, at today's
// price where its class still lists one.
func (p *planner) offerOf(a *unbounded.Allocation, described map[placement.Key]description) *placement.Offer {
	key := placement.Key{Class: a.Spec.ClassRef.Name, Offering: a.Meta.Annotations[v1beta1.AnnotationOffering]}
	s := a.Status.Snapshot
	if s == nil {
		if listed := p.catalog.Lookup(key); listed != nil {
			return listed
		}
		return pinnedOffer(key, a)
	}

	key.Offering = s.Offering.Name
	if d, ok := described[key]; ok && sameOffering(d.from, &s.Offering) {
		return d.offer
	}
	offer := placement.Describe(key.Class, s.SiteName, s.Provider, &s.Offering)
	if listed := p.catalog.Lookup(key); listed != nil && listed.Price != nil {
		offer.Price = listed.Price
	}
	described[key] = description{from: &s.Offering, offer: offer}
	return offer
}

// pinnedOffer is the best account of an allocation that has no snapshot and
// whose offering is no longer listed.
func pinnedOffer(key placement.Key, a *unbounded.Allocation) *placement.Offer {
	o := &unbounded.Offering{Name: key.Offering, Capacity: a.Spec.Resources, Labels: map[string]string{}}
	for _, r := range a.Spec.Requirements {
		if len(r.Values) == 1 {
			o.Labels[r.Key] = r.Values[0]
		}
	}
	o.InstanceType, o.Zone, o.CapacityType = o.Labels[unbounded.LabelInstanceType], o.Labels[unbounded.LabelZone], o.Labels[unbounded.LabelCapacityType]
	if amount, currency, ok := strings.Cut(a.Meta.Annotations[v1beta1.AnnotationPrice], " "); ok {
		o.Price = &unbounded.Price{PerHour: amount, Currency: currency}
	}
	return placement.Describe(key.Class, "", "", o)
}

func sameOffering(a, b *unbounded.Offering) bool {
	samePrice := a.Price == b.Price || (a.Price != nil && b.Price != nil && *a.Price == *b.Price)
	return samePrice && a.InstanceType == b.InstanceType && a.Zone == b.Zone && a.CapacityType == b.CapacityType &&
		maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Capacity, b.Capacity) &&
		maps.Equal(a.Overhead.KubeReserved, b.Overhead.KubeReserved) &&
		maps.Equal(a.Overhead.SystemReserved, b.Overhead.SystemReserved) &&
		maps.Equal(a.Overhead.EvictionThreshold, b.Overhead.EvictionThreshold)
}
