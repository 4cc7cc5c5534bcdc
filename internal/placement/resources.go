package placement

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Resources are amounts by name: cpu in millicores, everything else in whole
// units such as bytes or devices.
type Resources map[string]int64

// Machines is a resource of which every offer has one, so that a number of
// replicas is a target like any other.
const Machines = "machines"

const (
	cpu = "cpu"
	// maxAmount (4Pi) can be summed over 2,000 machines, or multiplied by 100,
	// without overflow.
	maxAmount = 1 << 52
)

// Covers reports whether r has at least what want asks for.
func (r Resources) Covers(want Resources) bool {
	for name, amount := range want {
		if r[name] < amount {
			return false
		}
	}
	return true
}

func (r Resources) names() []string { return slices.Sorted(maps.Keys(r)) }

// counts reports whether a target is a number of machines, and not capacity.
func (r Resources) counts() bool {
	_, ok := r[Machines]
	return ok
}

// of returns the amounts of the named resources.
func (r Resources) of(names []string) []int64 {
	amounts := make([]int64, len(names))
	for i, name := range names {
		amounts[i] = r[name]
	}
	return amounts
}

// Amount converts a quantity of the named resource, rounding up. The result is
// from zero to 2^52.
func Amount(name string, q resource.Quantity) int64 {
	amount, _ := convert(name, q)
	return amount
}

// convert is Amount, and also reports whether it rounded up.
func convert(name string, q resource.Quantity) (amount int64, rounded bool) {
	scale := resource.Scale(0)
	if name == cpu {
		scale = resource.Milli
	}
	switch {
	case q.Sign() <= 0:
		return 0, false
	case q.Cmp(*resource.NewScaledQuantity(maxAmount, scale)) >= 0:
		return maxAmount, false
	}
	amount = q.ScaledValue(scale)
	return amount, q.Cmp(*resource.NewScaledQuantity(amount, scale)) != 0
}

// Format writes an amount exactly, as a Kubernetes quantity.
func Format(name string, amount int64) string {
	switch {
	case name == cpu:
		return resource.NewMilliQuantity(amount, resource.DecimalSI).String()
	case inBytes(name) && amount%1024 == 0 && amount%1_000_000 != 0, inBytes(name) && amount%(1<<20) == 0:
		return resource.NewQuantity(amount, resource.BinarySI).String()
	case inBytes(name):
		return resource.NewQuantity(amount, resource.DecimalSI).String()
	}
	return strconv.FormatInt(amount, 10)
}

func inBytes(name string) bool {
	return name == "memory" || strings.HasSuffix(name, "storage") || strings.HasPrefix(name, "hugepages-")
}

// approximate writes an amount for people. It rounds down, so that what falls
// short never reads as enough.
func approximate(name string, amount int64) string {
	if name == cpu {
		return strconv.FormatFloat(float64(amount)/1000, 'f', -1, 64)
	}
	if inBytes(name) {
		for i, suffix := range []string{"Ti", "Gi", "Mi"} {
			if unit := int64(1) << (40 - 10*i); amount >= unit {
				return strconv.FormatFloat(float64(amount*10/unit)/10, 'f', -1, 64) + suffix
			}
		}
	}
	return Format(name, amount)
}

// ParseResources returns the amounts that it can read, and an error for the
// first, by name, that it cannot.
func ParseResources(qs unbounded.Quantities) (Resources, error) {
	out := make(Resources, len(qs))
	var bad firstFault
	for name, text := range qs {
		q, err := parseQuantity(text)
		if err != nil {
			bad.note(name, err)
			continue
		}
		out[name] = Amount(name, q)
	}
	return out, bad.err
}

func parseQuantity(text intstr.IntOrString) (resource.Quantity, error) {
	q, err := structs.ParseQuantity(text.String())
	switch {
	case err != nil:
		return q, fmt.Errorf("%s %w", quote(text.String()), err)
	case q.Sign() < 0:
		return q, fmt.Errorf("%s must not be negative", quote(text.String()))
	}
	return q, nil
}

// firstFault keeps the error of the first field by name, in whatever order a
// map yields them.
type firstFault struct {
	field string
	err   error
}

func (f *firstFault) note(field string, err error) {
	if f.err == nil || field < f.field {
		f.field, f.err = field, fmt.Errorf("%s: %w", field, err)
	}
}

// quote makes text of any length fit for a message.
func quote(s string) string {
	const most = 40
	if len(s) > most {
		return strconv.Quote(s[:most]) + "..."
	}
	return strconv.Quote(s)
}
