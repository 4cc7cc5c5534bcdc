package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/structs"
)

const (
	day = 24 * time.Hour
	// MaxDuration keeps the sum of a scenario's waits far from overflow.
	MaxDuration = 366 * day
)

// A Duration is written as Go writes one, with days in front: 90s, 7d, 1d12h.
type Duration time.Duration

// D returns the time.Duration.
func (d Duration) D() time.Duration { return time.Duration(d) }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	bad := errors.New("write a time such as 90s, 1h30m or 7d, of at most 366d")
	text, total := strings.Trim(string(data), `"`), time.Duration(0)
	if days, rest, ok := strings.Cut(text, "d"); ok {
		n, err := strconv.ParseUint(days, 10, 9)
		if err != nil {
			return bad
		}
		text, total = "0s"+rest, time.Duration(n)*day
	}
	part, err := time.ParseDuration(text)
	if err != nil || part < 0 || part > MaxDuration-total {
		return bad
	}
	*d = Duration(total + part)
	return nil
}

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

func (d Duration) String() string {
	var text string
	left := d.D()
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if n := left / unit.size; n > 0 {
			text, left = text+strconv.Itoa(int(n))+unit.name, left%unit.size
		}
	}
	if left != 0 || text == "" {
		text += left.String()
	}
	return text
}

// A Range is written 3, "<=3", ">=3", "<3", ">3" or "2..4". Each number may be
// a quantity, such as 64Gi.
type Range struct {
	text      string
	low, high float64
}

// ParseRange reads a range.
func ParseRange(text string) (Range, error) {
	r := Range{text: strings.ReplaceAll(text, " ", ""), low: math.Inf(-1), high: math.Inf(1)}
	ok := true
	number := func(s string) float64 {
		n, isNumber := Number(s)
		ok = ok && isNumber
		return n
	}
	switch low, high, between := strings.Cut(r.text, ".."); {
	case between:
		r.low, r.high = number(low), number(high)
	case strings.HasPrefix(low, "<="):
		r.high = number(low[2:])
	case strings.HasPrefix(low, ">="):
		r.low = number(low[2:])
	case strings.HasPrefix(low, "<"):
		r.high = math.Nextafter(number(low[1:]), r.low)
	case strings.HasPrefix(low, ">"):
		r.low = math.Nextafter(number(low[1:]), r.high)
	default:
		r.low = number(low)
		r.high = r.low
	}
	if !ok || r.low > r.high {
		return Range{}, errors.New(`write a number or a range such as "<=3", ">=3" or "2..4"`)
	}
	return r, nil
}

// Number reads a decimal or a quantity. Equal amounts give equal numbers.
func Number(text string) (float64, bool) {
	q, err := structs.ParseQuantity(text)
	if err != nil || !strings.ContainsAny(text, "0123456789") {
		return 0, false
	}
	n, err := strconv.ParseFloat(q.AsDec().String(), 64)
	return n, err == nil
}

// Holds reports whether n is in the range.
func (r Range) Holds(n float64) bool { return r.low <= n && n <= r.high }

func (r Range) String() string { return r.text }

// UnmarshalJSON implements json.Unmarshaler.
func (r *Range) UnmarshalJSON(data []byte) (err error) {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*r, err = ParseRange(text)
	return err
}

// MarshalJSON implements json.Marshaler.
func (r Range) MarshalJSON() ([]byte, error) {
	if n, err := strconv.Atoi(r.text); err == nil && strconv.Itoa(n) == r.text {
		return json.Marshal(n)
	}
	return json.Marshal(r.text)
}

// A Status is True, False or Unknown, with or without quotes.
type Status string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Status) UnmarshalJSON(data []byte) error {
	for _, known := range []Status{"True", "False", "Unknown"} {
		if strings.EqualFold(strings.Trim(string(data), `"`), string(known)) {
			*s = known
			return nil
		}
	}
	return errors.New("write True, False or Unknown")
}

// Match lists the ways in which a value differs from a pattern.
//
// An object matches when the pattern's fields do, and null matches what is
// absent. A list matches when each of the pattern's items matches one of its
// own; an empty pattern matches only an empty list. A string that starts with ~
// matches text that contains the rest. A number or a Range matches a number or a
// quantity, of which an absent one is zero.
func Match(path string, pattern, got *structpb.Value) []string {
	var ok bool
	switch want := pattern.GetKind().(type) {
	case *structpb.Value_StructValue:
		var misses []string
		fields := want.StructValue.GetFields()
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			misses = append(misses, Match(path+"."+name, fields[name], got.GetStructValue().GetFields()[name])...)
		}
		return misses
	case *structpb.Value_ListValue:
		patterns, items := want.ListValue.GetValues(), got.GetListValue().GetValues()
		ok = len(patterns) > 0 || len(items) == 0
		for _, p := range patterns {
			ok = ok && slices.ContainsFunc(items, func(item *structpb.Value) bool { return len(Match(path, p, item)) == 0 })
		}
	case *structpb.Value_StringValue:
		part, partial := strings.CutPrefix(want.StringValue, "~")
		r, err := ParseRange(want.StringValue)
		n, isNumber := numberOf(got)
		ok = got.GetStringValue() == want.StringValue || (partial && strings.Contains(got.GetStringValue(), part)) || (err == nil && isNumber && r.Holds(n))
	case *structpb.Value_NumberValue:
		n, isNumber := numberOf(got)
		ok = isNumber && n == want.NumberValue
	case *structpb.Value_BoolValue:
		ok = got.GetBoolValue() == want.BoolValue
	default:
		ok = got == nil
	}
	if ok {
		return nil
	}
	return []string{fmt.Sprintf("%s: want %s, got %s", path, Flow(pattern.AsInterface()), Flow(got.AsInterface()))}
}

func numberOf(v *structpb.Value) (float64, bool) {
	if n, ok := v.GetKind().(*structpb.Value_NumberValue); ok {
		return n.NumberValue, true
	}
	if v == nil {
		return 0, true
	}
	return Number(v.GetStringValue())
}
