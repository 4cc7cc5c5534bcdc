package placement

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Key names an offering. In Problem.Limits, one without Offering stands for
// the whole class.
type Key struct{ Class, Offering string }

// String writes the key as class/offering.
func (k Key) String() string {
	if k.Offering == "" {
		return k.Class
	}
	return k.Class + "/" + k.Offering
}

// An Offer is an offering, parsed. Those of a Catalog are shared: do not change
// them.
type Offer struct {
	Key
	ClassUID string
	// Labels are the offering's own and those that Unbounded derives.
	Labels map[string]string
	// Allocatable is the capacity less overhead, rounded down.
	Allocatable Resources
	// Price is nil for an unpriced offering.
	Price *Money
	Spot  bool

	site, provider, instanceType string
	// listPrice is the provider's own price, which the policy may have overridden.
	listPrice *Money
	// rounded is set when Allocatable lost a fraction of a unit.
	rounded bool
	// listing is nil for an offer that no Catalog made.
	listing *listing
}

// Domain returns the offer's value for a topology key, or "" if it has none.
func (o *Offer) Domain(topologyKey string) string {
	switch topologyKey {
	case v1beta1.TopologySite:
		return o.site
	case v1beta1.TopologyProvider:
		return o.provider
	case v1beta1.TopologyClass:
		return o.Class
	}
	return o.Labels[topologyKey]
}

// Family returns the offer's instance type less its size, by which clouds count
// quota: m5 for m5.2xlarge, n2 for n2-standard-8, Standard_Ds_v5 for Standard_D8s_v5.
func (o *Offer) Family() string {
	name := o.Labels[unbounded.LabelInstanceType]
	if i := strings.LastIndex(name, "."); i > 0 {
		return name[:i]
	}
	if i := strings.Index(name, "-"); i > 0 && !strings.Contains(name, "_") {
		return name[:i]
	}
	if i := strings.IndexFunc(name, unicode.IsDigit); i >= 0 {
		return name[:i] + strings.TrimLeft(name[i:], "0123456789-")
	}
	return name
}

// CostsWithin reports whether the offer costs at most so many percent of another.
// With no prices to compare, CPUs stand in for them.
func (o *Offer) CostsWithin(percent float64, other *Offer) bool {
	if o.Price == nil || other.Price == nil || o.Price.Currency != other.Price.Currency {
		return float64(o.Allocatable["cpu"])*100 <= float64(other.Allocatable["cpu"])*percent
	}
	return priceOf(o)*100 <= priceOf(other)*percent
}

// StandsIn reports whether an offer gives a target all that another does, in the
// same domains and of the same capacity type.
func (c *Catalog) StandsIn(o, other *Offer, target Resources) bool {
	elsewhere := func(s Spread) bool { return o.Domain(s.Key) != other.Domain(s.Key) }
	return o.Spot == other.Spot && givesAll(o, other, target) && !slices.ContainsFunc(c.policy.Spread, elsewhere)
}

// Describe returns a new Offer for an offering, such as the one in an
// allocation's snapshot. It leaves out whatever it cannot read.
func Describe(class, site, provider string, o *unbounded.Offering) *Offer {
	offer := &Offer{Key: Key{Class: class}, site: site, provider: provider}
	_ = new(reader).read(offer, o) // A running machine counts, however it is described.
	return offer
}

// A reader parses offerings. A catalogue repeats a few amounts and prices many
// times, so it may remember them.
type reader struct {
	quantities map[intstr.IntOrString]resource.Quantity
	prices     map[unbounded.Price]*Money
}

func newReader() *reader {
	return &reader{quantities: map[intstr.IntOrString]resource.Quantity{}, prices: map[unbounded.Price]*Money{}}
}

// read fills in as much of the offer as it can, and returns the first fault.
func (r *reader) read(offer *Offer, o *unbounded.Offering) error {
	var bad firstFault
	offer.Offering, offer.instanceType = o.Name, o.InstanceType
	offer.Spot = o.CapacityType == unbounded.Spot
	if !offer.Spot && o.CapacityType != unbounded.OnDemand {
		bad.note("capacityType", fmt.Errorf("%s must be %s or %s", quote(o.CapacityType), unbounded.OnDemand, unbounded.Spot))
	}
	if o.InstanceType == "" {
		bad.note("instanceType", errors.New("must not be empty"))
	}

	offer.Labels = make(map[string]string, len(o.Labels)+3)
	maps.Copy(offer.Labels, o.Labels)
	for _, derived := range [...][2]string{
		{unbounded.LabelInstanceType, o.InstanceType}, {unbounded.LabelZone, o.Zone}, {unbounded.LabelCapacityType, o.CapacityType},
	} {
		key, value := derived[0], derived[1]
		if value == "" {
			continue
		}
		if explicit, ok := o.Labels[key]; ok && explicit != value {
			bad.note("labels."+key, fmt.Errorf("%s contradicts the offering's own %s", quote(explicit), quote(value)))
		}
		offer.Labels[key] = value
	}

	r.readAllocatable(offer, o, &bad)
	if o.Price != nil {
		var err error
		if offer.Price, err = r.price(*o.Price); err != nil {
			bad.note("price", err)
		}
	}
	offer.listPrice = offer.Price
	return bad.err
}

func (r *reader) readAllocatable(offer *Offer, o *unbounded.Offering, bad *firstFault) {
	overheads := [...]struct {
		field   string
		amounts unbounded.Quantities
	}{
		{"overhead.kubeReserved.", o.Overhead.KubeReserved},
		{"overhead.systemReserved.", o.Overhead.SystemReserved},
		{"overhead.evictionThreshold.", o.Overhead.EvictionThreshold},
	}
	offer.Allocatable = make(Resources, len(o.Capacity)+1)
	for name, text := range o.Capacity {
		left, err := r.quantity(text)
		if err != nil {
			bad.note("capacity."+name, err)
			continue
		}
		for _, overhead := range overheads {
			text, ok := overhead.amounts[name]
			if !ok {
				continue
			}
			reserved, err := r.quantity(text)
			if err != nil {
				bad.note(overhead.field+name, err)
				continue
			}
			left.Sub(reserved)
		}
		if left.Sign() < 0 {
			// Not even a request for none of it would fit.
			continue
		}
		amount, rounded := convert(name, left)
		if rounded {
			amount--
			offer.rounded = true
		}
		offer.Allocatable[name] = amount
	}
	offer.Allocatable[Machines] = 1
}

func (r *reader) quantity(text intstr.IntOrString) (resource.Quantity, error) {
	q, known := r.quantities[text]
	if !known {
		var err error
		if q, err = parseQuantity(text); err != nil {
			return q, err
		}
		if r.quantities != nil {
			r.quantities[text] = q
		}
	}
	return q.DeepCopy(), nil
}

func (r *reader) price(text unbounded.Price) (*Money, error) {
	if known := r.prices[text]; known != nil {
		return known, nil
	}
	price, err := ParseMoney(text.PerHour, text.Currency)
	if err != nil {
		return nil, err
	}
	if r.prices != nil {
		r.prices[text] = &price
	}
	return &price, nil
}
