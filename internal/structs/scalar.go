package structs

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The time and memory that a Quantity takes grow with its exponent: a dozen
// characters can ask for gigabytes.
const (
	maxQuantityLength   = 64
	maxQuantityExponent = 30
)

var (
	errQuantity     = errors.New("must be a quantity such as 4, 500m or 16Gi")
	errHugeQuantity = fmt.Errorf("must be a quantity of at most %d characters, with an exponent from -%d to %d", maxQuantityLength, maxQuantityExponent, maxQuantityExponent)
)

// ParseQuantity is resource.ParseQuantity for text that is not trusted: it
// refuses an absurd length or exponent first. The error says what is allowed.
func ParseQuantity(s string) (resource.Quantity, error) {
	if len(s) > maxQuantityLength {
		return resource.Quantity{}, errHugeQuantity
	}
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		// Atoi gives zero for the suffixes E and Ei, and its largest value on
		// overflow.
		if e, _ := strconv.Atoi(s[i+1:]); e < -maxQuantityExponent || e > maxQuantityExponent {
			return resource.Quantity{}, errHugeQuantity
		}
	}
	q, err := resource.ParseQuantity(s)
	if err != nil {
		return resource.Quantity{}, errQuantity
	}
	return q, nil
}

// scalar stores a value, or returns what it should have been.
func (d *decoder) scalar(v *structpb.Value, p *plan, to reflect.Value) (want string) {
	switch p.form { //nolint:exhaustive // The other forms are not scalars.
	case formString:
		s, ok := text(v)
		if !ok {
			return wantString(v)
		}
		to.SetString(s)
	case formBool:
		b, ok := v.GetKind().(*structpb.Value_BoolValue)
		if !ok {
			return "must be true or false"
		}
		to.SetBool(b.BoolValue)
	case formInt, formUint:
		return setInteger(v, p, to)
	case formFloat:
		n, ok := number(v)
		if !ok || to.OverflowFloat(n) {
			return "must be a number"
		}
		to.SetFloat(n)
	case formTime, formMetaTime:
		return setTime(v, p, to)
	case formIntOrString:
		return d.setIntOrString(v, to)
	case formQuantity:
		s, _ := text(v)
		q, err := ParseQuantity(strings.TrimSpace(s))
		if err != nil {
			return err.Error()
		}
		store(to, q)
	}
	return ""
}

func setInteger(v *structpb.Value, p *plan, to reflect.Value) (want string) {
	n, ok := number(v)
	if !ok || n != math.Trunc(n) {
		return "must be an integer"
	}
	unused := 64 - p.typ.Bits()
	if p.form == formUint {
		if n < 0 || n >= 1<<64 || to.OverflowUint(uint64(n)) {
			return fmt.Sprintf("must be an integer from 0 to %d", uint64(math.MaxUint64)>>unused)
		}
		to.SetUint(uint64(n))
		return ""
	}
	if n < -(1<<63) || n >= 1<<63 || to.OverflowInt(int64(n)) {
		return fmt.Sprintf("must be an integer from %d to %d", int64(math.MinInt64)>>unused, int64(math.MaxInt64)>>unused)
	}
	to.SetInt(int64(n))
	return ""
}

func setTime(v *structpb.Value, p *plan, to reflect.Value) (want string) {
	t, err := time.Parse(time.RFC3339, v.GetStringValue())
	switch {
	case err != nil:
		return "must be a time such as 2030-01-02T15:04:05Z"
	case p.form == formMetaTime:
		store(to, metav1.Time{Time: t.UTC()})
	default:
		store(to, t.UTC())
	}
	return ""
}

func (d *decoder) setIntOrString(v *structpb.Value, to reflect.Value) (want string) {
	n, isNumber := number(v)
	if isNumber && n == math.Trunc(n) && n >= math.MinInt32 && n <= math.MaxInt32 {
		store(to, intstr.FromInt32(int32(n)))
		return ""
	}
	s, ok := text(v)
	switch {
	case isNumber && d.strict && n == math.Trunc(n):
		return fmt.Sprintf("must be a string or an integer from %d to %d", math.MinInt32, math.MaxInt32)
	case isNumber && d.strict, !ok:
		return "must be an integer or a string"
	}
	store(to, intstr.FromString(s))
	return ""
}

// store is Set without the allocation that boxing the value would cost.
func store[T any](to reflect.Value, value T) {
	p, _ := reflect.TypeAssert[*T](to.Addr())
	*p = value
}

// number returns a finite number.
func number(v *structpb.Value) (float64, bool) {
	n, ok := v.GetKind().(*structpb.Value_NumberValue)
	if !ok || math.IsNaN(n.NumberValue) || math.IsInf(n.NumberValue, 0) {
		return 0, false
	}
	return n.NumberValue, true
}

// text returns a string, or a number as its decimal text.
func text(v *structpb.Value) (string, bool) {
	if s, ok := v.GetKind().(*structpb.Value_StringValue); ok {
		return s.StringValue, true
	}
	n, ok := number(v)
	if !ok {
		return "", false
	}
	return strconv.FormatFloat(n, 'f', -1, 64), true
}

func wantString(given *structpb.Value) string {
	if _, ok := given.GetKind().(*structpb.Value_BoolValue); ok {
		return "must be a string (in YAML, put it in quotes)"
	}
	return "must be a string"
}
