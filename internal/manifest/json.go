package manifest

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// JSONNodes reads a stream of JSON values, and reports whether the text is one.
// YAML's parser reads most JSON, but not what jq prints for several objects,
// nor every escape.
func JSONNodes(text string) ([]*yaml.Node, bool) {
	p := jsonParser{decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.decoder.UseNumber()

	var roots []*yaml.Node
	for strings.TrimSpace(text[p.offset:]) != "" {
		root, ok := p.node(0)
		if !ok {
			return nil, false
		}
		roots = append(roots, root)
	}
	return roots, true
}

type jsonParser struct {
	decoder      *json.Decoder
	text         string
	offset, line int
}

func (p *jsonParser) token() (json.Token, bool) {
	token, err := p.decoder.Token()
	end := int(p.decoder.InputOffset())
	p.line += strings.Count(p.text[p.offset:end], "\n")
	p.offset = end
	return token, err == nil
}

func (p *jsonParser) node(depth int) (*yaml.Node, bool) {
	token, ok := p.token()
	if !ok || depth > maxDepth {
		return nil, false
	}

	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		n.Value = "null"
	case string:
		n.Value, n.Tag, n.Style = token, "!!str", yaml.DoubleQuotedStyle
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for p.decoder.More() {
			member, ok := p.node(depth + 1)
			if !ok {
				return nil, false
			}
			n.Content = append(n.Content, member)
		}
		_, ok = p.token()
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, ok
}
