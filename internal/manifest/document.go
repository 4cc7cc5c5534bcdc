package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// A Position is a line of a file. Line 0 stands for the whole file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an *Error at this position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Cause: fmt.Errorf(format, args...)}
}

// An Error is a fault in a file. It reads "file:line: cause".
type Error struct {
	Position Position
	Cause    error
}

func (e *Error) Error() string { return e.Position.String() + ": " + e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// A Document is one object from a file.
type Document struct {
	Position

	// Node is the object as it was written. It is nil for one that no file holds.
	Node *yaml.Node

	// Object is its value, with aliases and merges resolved.
	Object *structpb.Struct
}

// APIVersion returns the object's apiVersion, if it has one.
func (d Document) APIVersion() string { return d.Get("apiVersion").GetStringValue() }

// Kind returns the object's kind, if it has one.
func (d Document) Kind() string { return d.Get("kind").GetStringValue() }

// Name returns the object's metadata.name, if it has one.
func (d Document) Name() string { return d.Get("metadata", "name").GetStringValue() }

// Namespace returns the object's metadata.namespace, if it has one.
func (d Document) Namespace() string { return d.Get("metadata", "namespace").GetStringValue() }

// Get returns the value under the nested keys, or nil.
func (d Document) Get(keys ...string) *structpb.Value { return tree.Get(d.Object, keys...) }

// Decode fills a struct by its json tags. The error joins one *Error for each
// unknown field and each value of the wrong type.
func (d Document) Decode(into any) error {
	return d.Errors(structs.DecodeStrict(d.Object, into, nil))
}

// Errors places each field error on its line and joins them in that order. It
// returns nil if there are none.
func (d Document) Errors(list field.ErrorList) error {
	placed := make([]*Error, len(list))
	for i, e := range list {
		at, _ := d.Locate(e.Field)
		placed[i] = &Error{Position: at, Cause: e}
	}
	return Join(placed)
}

// Join joins errors in the order of their files and lines.
func Join(placed []*Error) error {
	slices.SortStableFunc(placed, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), cmp.Compare(a.Position.Line, b.Position.Line))
	})
	errs := make([]error, len(placed))
	for i, e := range placed {
		errs[i] = e
	}
	return errors.Join(errs...)
}

// Locate returns the position of a path such as spec.classes[0].matchLabels[a.b],
// and whether it is there. For one that is not, it returns the position of the
// nearest ancestor.
func (d Document) Locate(path string) (Position, bool) {
	at, n := d.Position, d.Node
	if n == nil {
		return at, false
	}
	for path != "" {
		next, rest := child(n, strings.TrimPrefix(path, "."))
		if next.value == nil {
			return at, false
		}
		at.Line, n, path = next.line, next.value, rest
	}
	return at, true
}

// Part returns the object under a key as a document, or each object of a list there.
func (d Document) Part(key string) ([]Document, error) {
	m, _ := child(d.Node, key)
	if m.value == nil {
		return nil, nil
	}
	c := converter{file: d.File}
	parts := c.documents(m.value, d.Get(key))
	return parts, errors.Join(c.errs...)
}

// Under returns a document that has the fields of head, and this one under a key.
func (d Document) Under(key string, head *structpb.Struct) Document {
	node := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Value: key, Line: d.Line}, d.Node}}
	return Document{Position: d.Position, Node: node, Object: tree.With(head, structpb.NewStructValue(d.Object), key)}
}

// A member is an item of a sequence or an entry of a mapping.
type member struct {
	line  int
	value *yaml.Node
}

// child takes one step along a path, and returns the rest of the path.
func child(n *yaml.Node, path string) (member, string) {
	if n = resolve(n); n.Kind == yaml.SequenceNode {
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(n.Content) {
			return member{line: n.Content[i].Line, value: n.Content[i]}, rest
		}
		return member{}, path
	}

	// Keys may contain dots, so the longest one that fits wins.
	best, shortest := member{}, path
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		rest, ok := strings.CutPrefix(path, "["+key.Value+"]")
		if !ok {
			rest, ok = strings.CutPrefix(path, key.Value)
		}
		if ok && len(rest) < len(shortest) && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			best, shortest = member{line: key.Line, value: n.Content[i+1]}, rest
		}
	}
	return best, shortest
}
