package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Marshal returns the scenario as a file that Parse reads back.
func (s *Scenario) Marshal() ([]byte, error) {
	root, err := toNode(s)
	if err != nil {
		return nil, fmt.Errorf("cannot write scenario %q: %w", s.Name, err)
	}
	for i := 0; i+1 < len(root.Content); i += 2 {
		blockLevels := 1
		if key := root.Content[i].Value; key == "classes" {
			blockLevels = 3
		}
		restyle(root.Content[i], 0)
		restyle(root.Content[i+1], blockLevels)
	}
	root.Style = 0

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(root); err != nil {
		return nil, fmt.Errorf("cannot write scenario %q: %w", s.Name, err)
	}
	return out.Bytes(), nil
}

// Flow returns a value as one line of YAML.
func Flow(v any) string {
	n, err := toNode(v)
	if err != nil {
		return fmt.Sprint(v)
	}
	restyle(n, 0)
	text, err := yaml.Marshal(n)
	if err != nil {
		return fmt.Sprint(v)
	}
	return strings.TrimSpace(string(text))
}

// String describes what the step does, as it would be written.
func (s *Step) String() string {
	action := *s
	action.At, action.After, action.Note = 0, 0, ""
	return strings.TrimSuffix(strings.TrimPrefix(Flow(action), "{"), "}")
}

// toNode goes by way of JSON, which keeps the order of a struct's fields.
func toNode(v any) (*yaml.Node, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return readNode(decoder)
}

// oldBoolean is what YAML 1.1, and so the reader, takes for true or false. The
// encoder follows 1.2, and would leave it bare.
var oldBoolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)

func readNode(d *json.Decoder) (*yaml.Node, error) {
	token, err := d.Token()
	if err != nil {
		return nil, err
	}
	switch t := token.(type) {
	case json.Delim:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		if t == '{' {
			n.Kind = yaml.MappingNode
		}
		for d.More() {
			child, err := readNode(d)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err := d.Token()
		return n, err
	case string:
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: t}
		if strings.Contains(t, "\n") || t == "<<" || oldBoolean.MatchString(t) {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n, nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
}

// restyle writes so many levels as blocks, and the rest in line.
func restyle(n *yaml.Node, blockLevels int) {
	if n.Kind != yaml.ScalarNode && blockLevels <= 0 {
		n.Style = yaml.FlowStyle
	}
	for _, child := range n.Content {
		restyle(child, blockLevels-1)
	}
}
