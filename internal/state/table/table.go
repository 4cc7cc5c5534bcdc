// Package table lays resources out by their type's print columns, as a generic
// COSI client does: from nothing but the YAML of their specs.
package table

import (
	"strings"

	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/state"
)

// A Table turns the resources of one type into rows of text.
type Table struct {
	heading []string
	// A column whose path cannot be parsed is nil.
	columns []*jsonpath.JSONPath
}

// New returns the table of a type.
func New(d state.Definition) *Table {
	t := &Table{heading: []string{"NAME"}}
	for _, c := range d.PrintColumns {
		path := jsonpath.New(c.Name).AllowMissingKeys(true)
		if path.Parse(c.JSONPath) != nil {
			path = nil
		}
		t.heading, t.columns = append(t.heading, strings.ToUpper(c.Name)), append(t.columns, path)
	}
	return t
}

// Heading returns the names of the columns.
func (t *Table) Heading() []string { return t.heading }

// Row returns a resource's cells. One with no value is "-", and one that cannot
// be worked out is "?".
func (t *Table) Row(r *state.Resource) []string {
	row, spec := []string{r.Key.ID}, Spec(r)
	if r.Phase == state.TearingDown {
		row[0] += " (tearing down)"
	}
	for _, path := range t.columns {
		var cell strings.Builder
		switch {
		case path == nil || path.Execute(&cell, spec) != nil:
			row = append(row, "?")
		case cell.Len() == 0:
			row = append(row, "-")
		default:
			row = append(row, cell.String())
		}
	}
	return row
}

// Spec returns the value of a spec that came over the wire. One that is not
// YAML is returned as text.
func Spec(r *state.Resource) any {
	encoded, _ := r.Spec.(state.Encoded)
	var value any
	if err := yaml.Unmarshal([]byte(encoded.YAML), &value); err != nil {
		return encoded.YAML
	}
	return value
}
