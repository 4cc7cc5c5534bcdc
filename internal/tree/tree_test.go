package tree

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) *structpb.Struct {
	t.Helper()
	s := &structpb.Struct{}
	if err := yaml.Unmarshal([]byte(text), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEdits(t *testing.T) {
	const start = `{a: 1, list: [1, 2], sub: {b: 1, c: 1}}`
	type edit = func(*structpb.Struct) *structpb.Struct
	with := func(v *structpb.Value, path ...string) edit {
		return func(s *structpb.Struct) *structpb.Struct { return With(s, v, path...) }
	}
	patch := func(text string) edit {
		return func(s *structpb.Struct) *structpb.Struct { return Patch(s, parse(t, text)) }
	}
	apply := func(previous, next string) edit {
		return func(s *structpb.Struct) *structpb.Struct { return Apply(s, parse(t, previous), parse(t, next)) }
	}
	for name, tc := range map[string]struct {
		edit edit
		want string
	}{
		"WithMakesThePath":        {with(structpb.NewNumberValue(2), "d", "e"), `{a: 1, list: [1, 2], sub: {b: 1, c: 1}, d: {e: 2}}`},
		"WithNilRemoves":          {with(nil, "sub", "b"), `{a: 1, list: [1, 2], sub: {c: 1}}`},
		"WithNilOnWhatIsAbsent":   {with(nil, "d", "e"), start},
		"PatchMergesObjects":      {patch(`{a: null, list: [3], sub: {b: 2}}`), `{list: [3], sub: {b: 2, c: 1}}`},
		"PatchDropsNullsInNew":    {patch(`{a: {d: null}}`), `{a: {}, list: [1, 2], sub: {b: 1, c: 1}}`},
		"PatchOfTheSame":          {patch(`{list: [1, 2], sub: {b: 1}, d: null}`), start},
		"ApplyRemovesItsOwn":      {apply(`{a: 1, sub: {b: 1}}`, `{}`), `{list: [1, 2], sub: {c: 1}}`},
		"ApplyLeavesWhatWasTaken": {apply(`{a: 0}`, `{}`), start},
		"ApplyForces":             {apply(`{}`, `{list: [2], sub: {c: 2}}`), `{a: 1, list: [2], sub: {b: 1, c: 2}}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := parse(t, start)
			got := tc.edit(s)
			if diff := cmp.Diff(parse(t, tc.want).AsMap(), got.AsMap()); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if (got == s) != (tc.want == start) {
				t.Error("an edit must return the same Struct exactly when it changes nothing")
			}
			if !proto.Equal(s, parse(t, start)) {
				t.Error("the edit changed its argument")
			}
		})
	}
}

func TestSameIsProtoEqual(t *testing.T) {
	values := Items(parse(t, `all: [null, 0, 1, "", "1", false, true, [], [1], [1, 1], [null], {}, {a: 1}, {a: null}, {b: 1}]`), "all")
	for _, a := range values {
		for _, b := range values {
			if got := Same(a, proto.CloneOf(b)); got != proto.Equal(a, b) {
				t.Errorf("Same(%v, %v) = %t", a, b, got)
			}
		}
	}
}
