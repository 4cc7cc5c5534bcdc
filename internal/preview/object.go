package preview

import (
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/sandbox/tree"
	"github.com/function-machines/function-machines/internal/structs"
)

// An object is one version of something in a cluster. It is never changed.
type object struct {
	kind, namespace, name string
	body                  *structpb.Struct
}

func newObject(body *structpb.Struct) *object {
	meta := tree.Sub(body, "metadata")
	return &object{
		kind: tree.Text(body, "kind"), namespace: tree.Text(meta, "namespace"), name: tree.Text(meta, "name"),
		// Nothing reads the managed fields, and they would be most of each request.
		body: tree.With(body, nil, "metadata", "managedFields"),
	}
}

func (o *object) key() string { return o.namespace + "/" + o.name }

func (o *object) annotation(name string) string {
	return tree.Text(o.body, "metadata", "annotations", name)
}

// decode reads what it can. What the function makes of the rest is its affair.
func decode[T any](s *structpb.Struct) *T {
	var v T
	_ = structs.Decode(s, &v)
	return &v
}

// objects holds a cluster's objects by kind, and then by key.
type objects map[string]map[string]*object

func (s objects) clone() objects {
	c := make(objects, len(s))
	for kind, byKey := range s {
		c[kind] = maps.Clone(byKey)
	}
	return c
}

func (s objects) put(o *object) {
	if s[o.kind] == nil {
		s[o.kind] = map[string]*object{}
	}
	s[o.kind][o.key()] = o
}

// get finds an object that has no namespace, or returns nil.
func (s objects) get(kind, name string) *object { return s[kind]["/"+name] }

// list returns the objects of a kind, sorted.
func (s objects) list(kind string) []*object {
	sorted := make([]*object, 0, len(s[kind]))
	for _, key := range slices.Sorted(maps.Keys(s[kind])) {
		sorted = append(sorted, s[kind][key])
	}
	return sorted
}

func (o *object) matches(selector *fnv1.ResourceSelector) bool {
	if name := selector.GetMatchName(); name != "" && name != o.name {
		return false
	}
	if namespace := selector.GetNamespace(); namespace != "" && namespace != o.namespace {
		return false
	}
	for key, want := range selector.GetMatchLabels().GetLabels() {
		if has := tree.Get(o.body, "metadata", "labels", key); has == nil || has.GetStringValue() != want {
			return false
		}
	}
	return true
}
