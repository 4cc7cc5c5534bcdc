package query

import (
	"math"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// answers are a term's result, plain and inverted.
type answers [2]bool

var (
	yes     = answers{true, false}
	no      = answers{false, true}
	neither = answers{false, false}
)

func TestTermMatches(t *testing.T) {
	labels := map[string]string{"cpu": "10", "tier": "general", "empty": ""}
	cases := map[string]struct {
		reason string
		term   Term
		want   answers
	}{
		"Exists":        {"An empty value exists.", Term{Key: "empty", Op: Exists}, yes},
		"ExistsMissing": {"A missing label does not.", Term{Key: "gpu", Op: Exists}, no},

		"Equal":           {"Equal compares text.", Term{Key: "tier", Op: Equal, Values: []string{"general"}}, yes},
		"EqualFirstOnly":  {"Only the first value is read.", Term{Key: "tier", Op: Equal, Values: []string{"gpu", "general"}}, no},
		"EqualMissing":    {"A missing label is not the empty string.", Term{Key: "gpu", Op: Equal, Values: []string{""}}, no},
		"EqualNoValues":   {"Nothing equals no value.", Term{Key: "empty", Op: Equal}, no},
		"In":              {"In reads every value.", Term{Key: "tier", Op: In, Values: []string{"gpu", "general"}}, yes},
		"InMissing":       {"A missing label is in no set.", Term{Key: "gpu", Op: In, Values: []string{""}}, no},
		"InNoValues":      {"Nothing is in the empty set.", Term{Key: "tier", Op: In}, no},
		"LessIsBytewise":  {"As text, 10 comes before 9.", Term{Key: "cpu", Op: Less, Values: []string{"9"}}, yes},
		"LessIsStrict":    {"Nothing is less than itself.", Term{Key: "cpu", Op: Less, Values: []string{"10"}}, no},
		"LessOrEqual":     {"The bound is included.", Term{Key: "cpu", Op: LessOrEqual, Values: []string{"10"}}, yes},
		"LessMissing":     {"A missing label has no order, inverted or not.", Term{Key: "gpu", Op: Less, Values: []string{"9"}}, neither},
		"LessNoValues":    {"With no value the term is false, and can be inverted.", Term{Key: "cpu", Op: LessOrEqual}, no},
		"Numeric":         {"As a number, 10 comes after 9.", Term{Key: "cpu", Op: LessNumeric, Values: []string{"9"}}, no},
		"NumericIsStrict": {"Nothing is less than itself.", Term{Key: "cpu", Op: LessNumeric, Values: []string{"10"}}, no},
		"NumericOrEqual":  {"The bound is included.", Term{Key: "cpu", Op: LessOrEqualNumeric, Values: []string{"10"}}, yes},
		"NumericSuffix":   {"Suffixes count.", Term{Key: "cpu", Op: LessNumeric, Values: []string{"1k"}}, yes},
		"NumericMissing":  {"gpu >= 1 must not select what has no such label.", Term{Key: "gpu", Op: LessNumeric, Values: []string{"1"}}, neither},
		"NumericNoValues": {"With no value the term is false, and can be inverted.", Term{Key: "cpu", Op: LessNumeric}, no},
		"LabelNotNumber":  {"Text has no numeric order.", Term{Key: "tier", Op: LessNumeric, Values: []string{"1"}}, neither},
		"ValueNotNumber":  {"Nor has a fraction.", Term{Key: "cpu", Op: LessOrEqualNumeric, Values: []string{"1.5G"}}, neither},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			inverted := tc.term
			inverted.Invert = true
			if diff := cmp.Diff(tc.want, answers{tc.term.Matches(labels), inverted.Matches(labels)}); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestSelectorMatches(t *testing.T) {
	has := func(key string) Term { return Term{Key: key, Op: Exists} }
	cases := map[string]struct {
		reason   string
		selector Selector
		want     bool
	}{
		"Zero":          {"No condition selects everything.", Selector{}, true},
		"TermsAnd":      {"Every term of a query must hold.", Selector{AnyOf: []Labels{{has("a"), has("x")}}}, false},
		"QueriesOr":     {"One query is enough.", Selector{AnyOf: []Labels{{has("x")}, {has("a"), has("b")}}}, true},
		"TermlessQuery": {"A query with no terms holds.", Selector{AnyOf: []Labels{{has("x")}, {}}}, true},
		"IDUnanchored":  {"The expression may match any part.", Selector{ID: regexp.MustCompile("tch-")}, true},
		"IDAnd":         {"The ID must match as well.", Selector{ID: regexp.MustCompile("^tch"), AnyOf: []Labels{{has("a")}}}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := tc.selector.Matches("batch-1", map[string]string{"a": "", "b": ""}); got != tc.want {
				t.Errorf("%s\nMatches() = %v", tc.reason, got)
			}
		})
	}
}

func TestParseNumber(t *testing.T) {
	numbers := map[string]int64{
		"0": 0, " -12 ": -12, "007": 7, "1k": 1e3, "2 M": 2e6, "1G": 1e9, "1t": 1e12, "1P": 1e15,
		"1Ki": 1 << 10, "1mi": 1 << 20, "64GiB": 64 << 30, "1TI": 1 << 40, "1Pi": 1 << 50,
		"10kg": 1e4, "500m": 5e8, "9223372036854775807": math.MaxInt64, "8192Pi": math.MinInt64,
	}
	for text, want := range numbers {
		if got, ok := ParseNumber(text); !ok || got != want {
			t.Errorf("ParseNumber(%q) = %d, %v; want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-", "k", "1.5G", "+1", "5B", "1e3", "--1", "1-", "9223372036854775808", "٣"} {
		if got, ok := ParseNumber(text); ok {
			t.Errorf("ParseNumber(%q) = %d; want no number", text, got)
		}
	}
}

func TestCheck(t *testing.T) {
	for text, fine := range map[string]bool{"memory >= 64Gi, size = 1.5G": true, "a, memory >= 1.5G": false, "cpu <": false} {
		labels, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if err := labels.Check(); (err == nil) != fine {
			t.Errorf("Check(%q) = %v", text, err)
		}
	}
}
