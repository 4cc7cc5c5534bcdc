package manifest

import (
	"math"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

const maxErrors = 20

// textFields hold only strings in every API that we read. Their scalars are
// taken as written, so that the label 1.10 does not become 1.1, nor "no" false.
var (
	textFields      = []string{"name", "namespace", "uid", "resourceVersion", "id", "status", "perHour", "amount"}
	textCollections = []string{"labels", "annotations", "matchLabels", "nodeSelector", "parameters", "values"}
)

// octal matches the numbers that YAML 1.1 and 1.2 read differently.
var octal = regexp.MustCompile(`^[-+]?0+[1-7][0-7]+$`)

// A converter turns one file's nodes into values and collects its faults.
type converter struct {
	file string
	errs []error
	// done is set once any further fault would only follow from the last.
	done bool
}

func (c *converter) failf(n *yaml.Node, format string, args ...any) {
	if len(c.errs) < maxErrors && !c.done {
		c.errs = append(c.errs, Position{File: c.file, Line: n.Line}.Errorf(format, args...))
	}
}

// value converts a node that is within bounds. With text set, a scalar, or the
// scalars directly in a collection, are strings whatever they look like.
func (c *converter) value(n *yaml.Node, text bool) *structpb.Value {
	switch n = resolve(n); n.Kind {
	case yaml.MappingNode:
		return structpb.NewStructValue(c.mapping(n, text))
	case yaml.SequenceNode:
		items := make([]*structpb.Value, len(n.Content))
		for i, item := range n.Content {
			items[i] = c.value(item, text && isScalar(item))
		}
		return structpb.NewListValue(&structpb.ListValue{Values: items})
	}
	return c.scalar(n, text)
}

func (c *converter) mapping(n *yaml.Node, text bool) *structpb.Struct {
	fields := make(map[string]*structpb.Value, len(n.Content)/2)
	var merged []*structpb.Value
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), n.Content[i+1]
		switch {
		case !isScalar(key):
			c.failf(key, "a key must be text; if this is a template, render it first")
		case key.ShortTag() == "!!merge":
			for _, source := range mergeSources(value) {
				if resolve(source).Kind != yaml.MappingNode {
					c.failf(key, "<< merges only objects")
				}
				merged = append(merged, c.value(source, text))
			}
		case fields[key.Value] != nil:
			c.repeated(n, key)
		default:
			fields[key.Value] = c.value(value, isText(n, key.Value, value, text))
		}
	}
	for _, source := range merged {
		for name, value := range source.GetStructValue().GetFields() {
			if fields[name] == nil {
				fields[name] = value
			}
		}
	}
	return &structpb.Struct{Fields: fields}
}

func (c *converter) repeated(parent, key *yaml.Node) {
	first := key
	if i := keyIndex(parent, key.Value); i >= 0 {
		first = parent.Content[i]
	}
	if key.Value == "apiVersion" || key.Value == "kind" {
		c.failf(key, "the key %q is already on line %d; put a line of --- between two objects", key.Value, first.Line)
		// Every other key of the second object would follow.
		c.done = true
		return
	}
	c.failf(key, "the key %q is already on line %d; keep one of them", key.Value, first.Line)
}

func isText(parent *yaml.Node, key string, value *yaml.Node, inText bool) bool {
	if !isScalar(value) {
		return slices.Contains(textCollections, key)
	}
	// A value beside a key is a taint's or a toleration's.
	return inText || slices.Contains(textFields, key) || (key == "value" && keyIndex(parent, "key") >= 0)
}

func (c *converter) scalar(n *yaml.Node, text bool) *structpb.Value {
	tag := n.ShortTag()
	if tag == "!!null" {
		return structpb.NewNullValue()
	}
	if text {
		return structpb.NewStringValue(n.Value)
	}

	switch tag {
	case "!!bool":
		var b bool
		if err := n.Decode(&b); err != nil {
			c.failf(n, "%.40q is neither true nor false", n.Value)
		}
		return structpb.NewBoolValue(b)
	case "!!int", "!!float":
		var f float64
		if err := n.Decode(&f); err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			c.failf(n, "%.40q is not a finite number; quote it if it is text", n.Value)
		} else if octal.MatchString(n.Value) {
			c.failf(n, "kubectl reads %s as octal, which is %v; drop the leading zero, or quote it if it is text", n.Value, f)
		}
		return structpb.NewNumberValue(f)
	}
	// kubectl reads YAML 1.1, where yes, no, on and off are booleans too. The
	// parser knows them when it is asked for a bool.
	if b := false; n.Style == 0 && len(n.Value) <= len("yes") && n.Decode(&b) == nil {
		return structpb.NewBoolValue(b)
	}
	return structpb.NewStringValue(n.Value)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isScalar(n *yaml.Node) bool { return resolve(n).Kind == yaml.ScalarNode }

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func mergeSources(value *yaml.Node) []*yaml.Node {
	if resolve(value).Kind == yaml.SequenceNode {
		return resolve(value).Content
	}
	return []*yaml.Node{value}
}
