package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// ErrTooFewValues is a requirement whose minValues the candidates do not meet.
var ErrTooFewValues = errors.New("too few distinct values among the candidates")

// Candidates applies Unbounded's rule to a class's offerings. It returns those
// that an allocation could take, the one that the controller takes first. Its
// error is ErrTooFewValues, or says what is malformed.
func Candidates(offerings []api.Offering, resources api.Resources, requirements []api.Requirement, now time.Time) ([]api.Offering, error) {
	wanted := make(map[string]resource.Quantity, len(resources))
	for name := range resources {
		amount, ok := quantity(resources, name)
		if !ok || amount.Sign() < 0 {
			return nil, errors.New("resources: each must be a quantity that is not negative")
		}
		wanted[name] = amount
	}
	for i, r := range requirements {
		if err := checkRequirement(r); err != nil {
			return nil, fmt.Errorf("requirements[%d]: %w", i, err)
		}
	}

	var found []api.Offering
	for i := range offerings {
		o := &offerings[i]
		fails := func(r api.Requirement) bool { return !matches(o, r) }
		if current(o, now) && consistent(o) && !slices.ContainsFunc(requirements, fails) && fits(o, wanted) {
			found = append(found, *o)
		}
	}
	for i, r := range requirements {
		if r.MinValues != nil && distinct(found, r.Key) < int(*r.MinValues) {
			return nil, fmt.Errorf("requirements[%d]: %w", i, ErrTooFewValues)
		}
	}
	slices.SortFunc(found, func(a, b api.Offering) int {
		return cmp.Or(comparePrices(a.Price, b.Price), cmp.Compare(a.Name, b.Name))
	})
	return found, nil
}

func current(o *api.Offering, now time.Time) bool {
	return o.Availability == api.Available && o.ValidUntil != nil && o.ValidUntil.After(now)
}

func checkRequirement(r api.Requirement) error {
	switch r.Operator {
	case "In", "NotIn":
		if len(r.Values) == 0 {
			return fmt.Errorf("%s needs values", r.Operator)
		}
	case "Exists", "DoesNotExist":
		if len(r.Values) != 0 {
			return fmt.Errorf("%s takes no values", r.Operator)
		}
	case "Gt", "Lt":
		if len(r.Values) != 1 {
			return fmt.Errorf("%s needs one integer", r.Operator)
		}
		if _, err := strconv.ParseInt(r.Values[0], 10, 64); err != nil {
			return fmt.Errorf("%s needs one integer", r.Operator)
		}
	default:
		return fmt.Errorf("%q is not an operator", r.Operator)
	}
	return nil
}

var derivedKeys = [...]string{api.LabelInstanceType, api.LabelZone, api.LabelCapacityType}

// label returns an offering's label, derived or explicit.
func label(o *api.Offering, key string) (string, bool) {
	switch {
	case key == api.LabelInstanceType:
		return o.InstanceType, true
	case key == api.LabelCapacityType:
		return o.CapacityType, true
	case key == api.LabelZone && o.Zone != "":
		return o.Zone, true
	}
	value, ok := o.Labels[key]
	return value, ok
}

// consistent reports whether no explicit label contradicts a derived one.
func consistent(o *api.Offering) bool {
	for _, key := range derivedKeys {
		derived, _ := label(o, key)
		if explicit, ok := o.Labels[key]; ok && explicit != derived {
			return false
		}
	}
	return true
}

func matches(o *api.Offering, r api.Requirement) bool {
	value, has := label(o, r.Key)
	switch r.Operator {
	case "In":
		return has && slices.Contains(r.Values, value)
	case "NotIn":
		return !has || !slices.Contains(r.Values, value)
	case "Exists":
		return has
	case "DoesNotExist":
		return !has
	}
	n, err := strconv.ParseInt(value, 10, 64)
	bound, _ := strconv.ParseInt(r.Values[0], 10, 64)
	return err == nil && (r.Operator == "Gt" && n > bound || r.Operator == "Lt" && n < bound)
}

func quantity(r api.Resources, name string) (resource.Quantity, bool) {
	amount, listed := r[name]
	if !listed {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(amount.String())
	return q, err == nil
}

func fits(o *api.Offering, wanted map[string]resource.Quantity) bool {
	for name, amount := range wanted {
		left, listed := quantity(o.Capacity, name)
		for _, overhead := range [...]api.Resources{o.Overhead.KubeReserved, o.Overhead.SystemReserved, o.Overhead.EvictionThreshold} {
			if less, ok := quantity(overhead, name); ok {
				left.Sub(less)
			}
		}
		if !listed || left.Cmp(amount) < 0 {
			return false
		}
	}
	return true
}

func distinct(offerings []api.Offering, key string) int {
	values := map[string]bool{}
	for i := range offerings {
		if value, ok := label(&offerings[i], key); ok {
			values[value] = true
		}
	}
	return len(values)
}

// comparePrices puts the unpriced last. As in Unbounded, currency plays no part.
func comparePrices(a, b *api.Price) int {
	x, xPriced := perHour(a)
	y, yPriced := perHour(b)
	switch {
	case xPriced && yPriced:
		return x.Cmp(y)
	case xPriced:
		return -1
	case yPriced:
		return 1
	}
	return 0
}

func perHour(p *api.Price) (decimal.Decimal, bool) {
	if p == nil {
		return decimal.Decimal{}, false
	}
	d, err := decimal.NewFromString(p.PerHour)
	return d, err == nil
}
