package structs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// How many bytes of a user's text, and of another parser's error, a message
// repeats.
const (
	maxEcho  = 80
	maxCause = 160
)

var wantShallower = fmt.Sprintf("must not lie more than %d levels deep", MaxDepth)

// A fault is a bad value or, if nothing is given, an unknown field.
type fault struct {
	steps []step // Innermost first, until reported.
	given *structpb.Value
	want  string
	known []string // The fields beside an unknown one.
}

// A step is one element of a path.
type step struct {
	kind  stepKind
	name  string
	index int
}

type stepKind uint8

const (
	stepField stepKind = iota
	stepKey
	stepIndex
)

func report(faults []fault, root *field.Path) field.ErrorList {
	for _, f := range faults {
		slices.Reverse(f.steps)
	}
	slices.SortFunc(faults, func(a, b fault) int {
		return slices.CompareFunc(a.steps, b.steps, func(a, b step) int {
			return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.index, b.index))
		})
	})
	var errs field.ErrorList
	for _, f := range faults {
		errs = append(errs, f.describe(root))
	}
	return errs
}

func (f fault) describe(path *field.Path) *field.Error {
	for _, s := range f.steps {
		switch s.kind {
		case stepField:
			path = path.Child(printable(s.name, maxEcho))
		case stepKey:
			path = path.Key(printable(s.name, maxEcho))
		case stepIndex:
			path = path.Index(s.index)
		}
	}
	switch given := f.given.GetKind().(type) {
	case nil:
		return field.Forbidden(path, unknownField(f.steps[len(f.steps)-1].name, f.known))
	case *structpb.Value_StringValue:
		return field.TypeInvalid(path, clip(given.StringValue, maxEcho), f.want)
	case *structpb.Value_ListValue:
		return field.TypeInvalid(path, field.OmitValueType{}, "is a list, but "+f.want)
	case *structpb.Value_StructValue:
		return field.TypeInvalid(path, field.OmitValueType{}, "is an object, but "+f.want)
	}
	if n, ok := number(f.given); ok && n > -1e18 && n < 1e18 && n == float64(int64(n)) {
		// As a float, 3000000000 would read 3e+09.
		return field.TypeInvalid(path, int64(n), f.want)
	}
	return field.TypeInvalid(path, f.given.AsInterface(), f.want)
}

func unknownField(name string, known []string) string {
	if s := Suggest(name, known); s != "" {
		return fmt.Sprintf("unknown field; did you mean %q?", s)
	}
	if len(known) == 0 {
		return "unknown field; this object has none"
	}
	return "unknown field; the fields here are " + strings.Join(known, ", ")
}

func clip(s string, limit int) string {
	if len(s) > limit {
		s = s[:limit] + "..."
	}
	return strings.ToValidUTF8(s, "")
}

// printable clips text, and quotes it if it would not show as it is.
func printable(s string, limit int) string {
	s = clip(s, limit)
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}
