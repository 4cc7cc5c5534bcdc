package main

import (
	"encoding/json"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"
)

// printObjects writes YAML documents, or one JSON List, which is what kubectl
// and jq read best.
func printObjects(w io.Writer, format string, objects []any) error {
	if format == "json" {
		return printJSON(w, map[string]any{"apiVersion": "v1", "kind": "List", "items": append([]any{}, objects...)})
	}
	for _, o := range objects {
		text, err := yaml.Marshal(o)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

func printJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
