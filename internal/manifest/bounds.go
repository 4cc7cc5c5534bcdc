package manifest

import "go.yaml.in/yaml/v3"

const (
	maxDepth = 100

	// What aliases may add to one file. Text counts apart from values, since each
	// alias of a long string is a copy of it once the object is sent or printed.
	maxAliasedValues = 1_000_000
	maxAliasedBytes  = 16 << 20
)

// bounds counts what one file's aliases add to it.
type bounds struct {
	file          string
	values, bytes int
}

// check refuses a node that nests too deep or expands too far, without expanding
// it. alias is the outermost alias that led here, or nil.
func (b *bounds) check(n, alias *yaml.Node, depth int) error {
	if alias == nil && n.Kind == yaml.AliasNode {
		alias = n
	}
	if depth > maxDepth {
		return Position{File: b.file, Line: n.Line}.Errorf("the document nests more than %d levels deep", maxDepth)
	}
	if n = resolve(n); alias != nil {
		b.values++
		b.bytes += len(n.Value)
		if b.values > maxAliasedValues || b.bytes > maxAliasedBytes {
			return Position{File: b.file, Line: alias.Line}.Errorf("the aliases expand too far; they may add %d keys and values, and %d MiB of text", maxAliasedValues, maxAliasedBytes>>20)
		}
	}
	for _, member := range n.Content {
		if err := b.check(member, alias, depth+1); err != nil {
			return err
		}
	}
	return nil
}
