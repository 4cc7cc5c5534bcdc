package main

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
)

// reference returns docs/api.md.
func reference(pool, input, tenant, request *extv1.JSONSchemaProps) ([]byte, error) {
	p := &page{}
	p.printf("<!-- %s -->\n\n# API reference\n\nA field marked * is required where its parent is given. `[]` stands for each item of a list.\n", notice)

	p.printf("\n## MachinePool\n\n%s\n", oneLine(pool.Description))
	for _, name := range []string{"spec", "status"} {
		p.section(name, pool.Properties[name])
	}

	p.printf("\n## Input\n\n`%s/v1beta1`, the optional `input` of the pipeline step. %s\n", v1beta1.Group, oneLine(input.Description))
	fields := *input.DeepCopy()
	for _, name := range envelope {
		delete(fields.Properties, name)
	}
	// The defaults repeat the whole request.
	fields.Properties["defaults"] = extv1.JSONSchemaProps{
		Type:        "object",
		Description: fields.Properties["defaults"].Description + " It takes every other field of [spec](#spec).",
	}
	p.table(fields)

	p.teams(pool, tenant.DeepCopy(), request.DeepCopy())
	if err := p.names(); err != nil {
		return nil, err
	}
	return p.Bytes(), nil
}

// teams describes a tenant and a request, without what they share with a pool.
func (p *page) teams(pool, tenant, request *extv1.JSONSchemaProps) {
	spec := tenant.Properties["spec"].Properties
	for _, name := range []string{"defaults", "enforced"} {
		spec[name] = extv1.JSONSchemaProps{Type: "object", Description: spec[name].Description + " It takes every field of [spec](#spec) but a size."}
	}
	spec["classes"].Items.Schema.Properties = nil
	used := tenant.Properties["status"].Properties["used"]
	tenant.Properties["status"].Properties["used"] = extv1.JSONSchemaProps{Type: "object", Description: used.Description + " It has the same fields."}
	delete(request.Properties, "spec")
	for name := range pool.Properties["status"].Properties {
		delete(request.Properties["status"].Properties, name)
	}
	for i, kind := range []*extv1.JSONSchemaProps{tenant, request} {
		for _, name := range envelope {
			delete(kind.Properties, name)
		}
		p.printf("\n## %s\n\n%s\n", []string{"MachineTenant", "MachineRequest"}[i], oneLine(kind.Description))
		p.table(*kind)
	}
}

type page struct{ bytes.Buffer }

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

// section describes an object. A field with many of its own gets a further
// section.
func (p *page) section(path string, object extv1.JSONSchemaProps) {
	const mostInline = 8

	own := *object.DeepCopy()
	var large []string
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := own.Properties[name]
		if inner, _ := contents(&field); !strings.Contains(path, ".") && countFields(inner) > mostInline {
			large = append(large, name)
			inner.Properties = nil
			field.Description += fmt.Sprintf(" See [below](#%s).", strings.ToLower(path+name))
			own.Properties[name] = field
		}
	}

	p.printf("\n### %s\n", path)
	if rules := limits(object); len(rules) > 0 {
		p.printf("\nRules: %s.\n", strings.Join(rules, "; "))
	}
	p.table(own)
	for _, name := range large {
		field := object.Properties[name]
		inner, suffix := contents(&field)
		p.section(path+"."+name+suffix, *inner)
	}
}

func (p *page) table(object extv1.JSONSchemaProps) {
	p.printf("\n| Field | Type | Description |\n|---|---|---|\n")
	p.rows("", object)
}

func (p *page) rows(prefix string, object extv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		required := ""
		if slices.Contains(object.Required, name) {
			required = " *"
		}
		text := dropGoName(oneLine(field.Description), name)
		if l := limits(field); len(l) > 0 {
			text += " (" + strings.Join(l, "; ") + ")"
		}
		p.printf("| `%s%s`%s | %s | %s |\n", prefix, name, required, typeName(field), strings.ReplaceAll(text, "|", `\|`))
		inner, suffix := contents(&field)
		p.rows(prefix+name+suffix+".", *inner)
	}
}

// contents returns the schema that holds a field's own fields, and how a path
// reaches it.
func contents(field *extv1.JSONSchemaProps) (*extv1.JSONSchemaProps, string) {
	if field.Items != nil {
		return field.Items.Schema, "[]"
	}
	return field, ""
}

func countFields(object *extv1.JSONSchemaProps) int {
	n := len(object.Properties)
	for _, field := range object.Properties {
		inner, _ := contents(&field)
		n += countFields(inner)
	}
	return n
}

func typeName(s extv1.JSONSchemaProps) string {
	switch {
	case len(s.Enum) > 0:
		values := make([]string, len(s.Enum))
		for i, v := range s.Enum {
			values[i] = "`" + strings.Trim(string(v.Raw), `"`) + "`"
		}
		return strings.Join(values, ", ")
	case s.Items != nil:
		return "list of " + typeName(*s.Items.Schema)
	case s.AdditionalProperties != nil:
		return "map of " + typeName(*s.AdditionalProperties.Schema)
	case s.XIntOrString && strings.Contains(s.Pattern, "%"):
		return "integer or percentage"
	case s.XIntOrString:
		return "quantity"
	case strings.Contains(s.Pattern, "ms|s|m|h"):
		return "duration"
	}
	return s.Type
}

// limits lists what the API server checks beyond the type.
func limits(s extv1.JSONSchemaProps) []string {
	var out []string
	switch {
	case s.Minimum != nil && s.Maximum != nil:
		out = append(out, fmt.Sprintf("%g to %g", *s.Minimum, *s.Maximum))
	case s.Minimum != nil:
		out = append(out, fmt.Sprintf("at least %g", *s.Minimum))
	case s.MaxItems != nil:
		out = append(out, fmt.Sprintf("at most %d items", *s.MaxItems))
	case s.MaxProperties != nil:
		out = append(out, fmt.Sprintf("at most %d keys", *s.MaxProperties))
	case s.MaxLength != nil && s.Pattern == "":
		out = append(out, fmt.Sprintf("at most %d characters", *s.MaxLength))
	}
	if inner, _ := contents(&s); len(inner.Properties) > 0 {
		for _, rule := range inner.XValidations {
			out = append(out, rule.Message)
		}
	}
	return out
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// dropGoName turns "MaxSurge is how far" into "How far", and "Drain says how"
// into "Says how". "Key of the taint" stays.
func dropGoName(text, name string) string {
	first, rest, _ := strings.Cut(text, " ")
	if !strings.EqualFold(strings.TrimSuffix(first, ","), name) {
		return text
	}
	switch next, after, _ := strings.Cut(rest, " "); next {
	case "is", "are":
		return capitalize(after)
	case "of", "that", "to", "in", "for":
		return text
	}
	return capitalize(rest)
}

func capitalize(text string) string {
	runes := []rune(text)
	if len(runes) > 0 {
		runes[0] = unicode.ToUpper(runes[0])
	}
	return string(runes)
}
