package query

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func term(key string, op Op, values ...string) Term { return Term{Key: key, Op: op, Values: values} }

func not(t Term) Term {
	t.Invert = true
	return t
}

var parseCases = map[string]struct {
	reason string
	text   string
	want   Labels
}{
	"Empty":    {"No text is no condition.", " \t", nil},
	"Exists":   {"A key alone must exist, or with ! be absent.", "a.io/b,!c", Labels{term("a.io/b", Exists), not(term("c", Exists))}},
	"Equality": {"Both spellings mean the same.", "a=1,b == 2,c!=3", Labels{term("a", Equal, "1"), term("b", Equal, "2"), not(term("c", Equal, "3"))}},
	"Order": {"Greater is the inverse of less or equal.", "a<1,b<=2,c>3,d>=4", Labels{
		term("a", LessNumeric, "1"), term("b", LessOrEqualNumeric, "2"), not(term("c", LessOrEqualNumeric, "3")), not(term("d", LessNumeric, "4")),
	}},
	"Sets":          {"Sets are sorted and have no repeats.", "a in (y, x,y), b notin(z)", Labels{term("a", In, "x", "y"), not(term("b", In, "z"))}},
	"OmittedValues": {"An omitted value is the empty string.", "a=,b in (),c in (,x)", Labels{term("a", Equal, ""), term("b", In, ""), term("c", In, "", "x")}},
	"Spaces":        {"Values, and keys after !, keep inner and trailing spaces.", "a = x y ,! b c ", Labels{term("a", Equal, "x y "), not(term("b c ", Exists))}},
	"Quotes":        {"Quotes protect delimiters, and a backslash protects quotes.", `"a b" = "x,\"y\\"`, Labels{term("a b", Equal, `x,"y\`)}},
	"KeywordAsKey":  {"in is a keyword only after a key.", "in in (in)", Labels{term("in", In, "in")}},
}

func TestParse(t *testing.T) {
	for name, tc := range parseCases {
		t.Run(name, func(t *testing.T) {
			got, err := Parse(tc.text)
			if err != nil {
				t.Fatalf("%s\n%v", tc.reason, err)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestParseErrors(t *testing.T) {
	cases := map[string]struct {
		reason, text string
		position     int
		found        string
	}{
		"TrailingComma":   {"A comma promises a term.", "a,", 3, "the end"},
		"NoKey":           {"An operator needs a key.", "=a", 1, `"="`},
		"UnknownOperator": {"Words other than in and notin are no operators.", "zoné like x", 6, `"like"`},
		"SetWithoutList":  {"in needs parentheses.", "a in x", 6, `"x"`},
		"OpenSet":         {"A set must be closed.", "a in (x", 8, "the end"},
		"OpenQuote":       {"A quote must be closed, also after a backslash.", `a="x\"`, 7, "the end"},
		"NegatedEquality": {"! takes only a key.", "!a=b", 3, `"="`},
		"ReversedOrder":   {"=> is not >=, and must not be read as equality.", "a=>1", 3, `">"`},
		"TooLong":         {"Length is bounded.", strings.Repeat("a", MaxLength+1), MaxLength + 1, "a query of 1025 bytes"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := Parse(tc.text)
			got, ok := errors.AsType[*SyntaxError](err)
			if !ok || got.Position != tc.position || got.Found != tc.found {
				t.Errorf("%s\nwant %s at %d, got: %v", tc.reason, tc.found, tc.position, err)
			}
		})
	}
}

// FuzzParse checks that a query is either refused at a place inside it, or
// reads back the same from its own text.
func FuzzParse(f *testing.F) {
	for _, tc := range parseCases {
		f.Add(tc.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		labels, err := Parse(text)
		if err != nil {
			if e, ok := errors.AsType[*SyntaxError](err); !ok || e.Position < 1 || e.Position > utf8.RuneCountInString(text)+1 {
				t.Fatalf("Parse(%q): %v", text, err)
			}
			return
		}
		written := labels.String()
		if len(written) > MaxLength {
			return
		}
		again, err := Parse(written)
		if err != nil {
			t.Fatalf("%q was written as %q: %v", text, written, err)
		}
		if diff := cmp.Diff(labels, again); diff != "" {
			t.Fatalf("%q was written as %q: -first, +again:\n%s", text, written, diff)
		}
	})
}
