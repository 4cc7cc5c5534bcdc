package live

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/tree"
)

var errOwned = errors.New("the simulated cluster's objects have no COSI owner; leave it empty")

// An objectType is one of the world's kinds, as Kubernetes names it.
type objectType struct {
	apiVersion, kind string
	namespaced       bool
}

func typeOf(k state.Kind) (t objectType, simulated bool) {
	if k == world.PoolState {
		return objectType{apiVersion: world.PoolAPIVersion, kind: world.PoolKind}, true
	}
	kind, simulated := cluster.KindOfState(k)
	return objectType{apiVersion: kind.APIVersion(), kind: kind.String(), namespaced: kind.Namespaced()}, simulated
}

// object returns the object that a client means by a resource. The resource's
// own ID, labels, annotations and finalizers replace those in its spec.
func (t objectType) object(r *state.Resource) (*structpb.Struct, error) {
	if r.Owner != "" {
		return nil, errOwned
	}
	if t.kind == world.PoolKind && len(r.Finalizers) > 0 {
		return nil, errors.New("metadata.finalizers: the sandbox keeps none on a pool")
	}
	namespace, name, inNamespace := strings.Cut(r.Key.ID, "/")
	switch {
	case inNamespace && !t.namespaced:
		return nil, fmt.Errorf("metadata.namespace: a %s has none", t.kind)
	case !inNamespace && t.namespaced:
		return nil, fmt.Errorf("metadata.namespace: a %s needs one, which makes its ID namespace/name", t.kind)
	case !inNamespace:
		namespace, name = "", r.Key.ID
	}

	body, err := decodeSpec(r.Spec)
	if err != nil {
		return nil, err
	}
	for _, header := range [][2]string{{"apiVersion", t.apiVersion}, {"kind", t.kind}} {
		key, want := header[0], header[1]
		if got := tree.Text(body, key); got != "" && got != want {
			return nil, fmt.Errorf("%s: must be %q, not %.80q", key, want, got)
		}
		body = tree.With(body, structpb.NewStringValue(want), key)
	}
	for key, v := range map[string]*structpb.Value{
		"namespace": text(namespace), "name": text(name),
		"labels": texts(r.Labels), "annotations": texts(r.Annotations), "finalizers": list(r.Finalizers),
	} {
		body = tree.With(body, v, "metadata", key)
	}
	return body, nil
}

// decodeSpec prefers the binary form, since the YAML that a typed client sends
// beside it describes that client's Go value.
func decodeSpec(spec any) (*structpb.Struct, error) {
	encoded, _ := spec.(state.Encoded)
	if len(encoded.Proto) > 0 {
		body := &structpb.Struct{}
		if err := proto.Unmarshal(encoded.Proto, body); err != nil || len(body.GetFields()) == 0 {
			return nil, errors.New("proto_spec must be the object as a google.protobuf.Struct")
		}
		// NaN and values of no kind could be stored, but never served again.
		if _, err := body.MarshalJSON(); err != nil {
			return nil, fmt.Errorf("proto_spec has no JSON form: %w", err)
		}
		return body, nil
	}
	documents, err := manifest.Parse("yaml_spec", []byte(encoded.YAML))
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("the spec must hold one object, in proto_spec or yaml_spec, not %d", len(documents))
	}
	return documents[0].Object, nil
}

// The three that follow return nil for an empty value, which removes the field.

func text(s string) *structpb.Value {
	if s == "" {
		return nil
	}
	return structpb.NewStringValue(s)
}

func texts(m map[string]string) *structpb.Value {
	if len(m) == 0 {
		return nil
	}
	pairs := make([]string, 0, 2*len(m))
	for k, v := range m {
		pairs = append(pairs, k, v)
	}
	return tree.Texts(pairs...)
}

func list(items []string) *structpb.Value {
	if len(items) == 0 {
		return nil
	}
	values := make([]*structpb.Value, len(items))
	for i, s := range items {
		values[i] = structpb.NewStringValue(s)
	}
	return tree.List(values...)
}
