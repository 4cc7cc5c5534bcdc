package cli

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
		return printJSON(w, listOf(objects))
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

func listOf(objects []any) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": append([]any{}, objects...)}
}

// printAs writes a value as JSON or YAML, and for any other format its text.
func printAs(w io.Writer, format string, v any, text string) error {
	switch format {
	case "json":
		return printJSON(w, v)
	case "yaml":
		return printObjects(w, format, []any{v})
	}
	_, err := io.WriteString(w, text)
	return err
}

func printJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
