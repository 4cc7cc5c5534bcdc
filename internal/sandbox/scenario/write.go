package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/function-machines/function-machines/internal/manifest"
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
	nodes, ok := manifest.JSONNodes(string(data))
	if !ok {
		return nil, errors.New("it nests too deep")
	}
	return nodes[0], nil
}

// oldBoolean is what YAML 1.1, and so the reader, takes for true or false. The
// encoder follows 1.2, and would leave it bare.
var oldBoolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)

// restyle writes so many levels as blocks, and the rest in line. It leaves the
// encoder to quote text, where that can be trusted to.
func restyle(n *yaml.Node, blockLevels int) {
	switch {
	case n.Kind != yaml.ScalarNode && blockLevels <= 0:
		n.Style = yaml.FlowStyle
	case !strings.Contains(n.Value, "\n") && n.Value != "<<" && !oldBoolean.MatchString(n.Value):
		n.Style = 0
	}
	for _, child := range n.Content {
		restyle(child, blockLevels-1)
	}
}
