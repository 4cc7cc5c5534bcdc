package state

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// meta is the namespace, and the owner, of the store's description of itself.
const meta = "meta"

// The kinds in the meta namespace.
var (
	// Namespaces have a Namespace as their spec, and its name as their ID.
	Namespaces = Kind{Namespace: meta, Type: "Namespaces.meta.cosi.dev"}

	// Definitions have a Definition as their spec, and its type, in lower
	// case, as their ID.
	Definitions = Kind{Namespace: meta, Type: "ResourceDefinitions.meta.cosi.dev"}
)

// A Namespace describes a namespace to people.
type Namespace struct {
	Description string `json:"description"`
}

// A Definition tells generic clients how to find and print a type.
type Definition struct {
	// Type has the form PluralCamelCase.lowercase.suffix.
	Type string `json:"type"`

	// DisplayType is the singular. Define derives it for regular plurals.
	DisplayType string `json:"displayType"`

	DefaultNamespace string `json:"defaultNamespace"`

	// Aliases are short names. Define adds the singular and the initials.
	Aliases []string `json:"aliases"`

	// AllAliases is every name that the type answers to. Define sets it.
	AllAliases []string `json:"allAliases"`

	PrintColumns []PrintColumn `json:"printColumns"`

	// Sensitive types hold secrets, which clients do not print unasked.
	Sensitive bool `json:"-"`
}

// A PrintColumn is a column of a type's table.
type PrintColumn struct {
	Name string `json:"name"`

	// JSONPath is a kubectl template on the spec, such as {.status.phase}.
	JSONPath string `json:"jsonPath"`
}

// Define publishes a type in the meta namespace. Storing a type does not need it.
func (s *Store) Define(d Definition) error {
	if !typeName.MatchString(d.Type) {
		return fmt.Errorf("cannot define %q: %w: a type has the form PluralCamelCase.lowercase.suffix", d.Type, ErrInvalid)
	}
	_, err := s.Create(definitionResource(d), meta)
	return err
}

// DefineNamespace publishes a namespace. Storing in one does not need it.
func (s *Store) DefineNamespace(name, description string) error {
	_, err := s.Create(namespaceResource(name, description), meta)
	return err
}

var typeName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*s(\.[a-z][a-z0-9-]*)+$`)

var selfDescription = []Resource{
	namespaceResource(meta, "Namespaces and resource definitions."),
	definitionResource(Definition{Type: Namespaces.Type, DefaultNamespace: meta, Aliases: []string{"ns"}}),
	definitionResource(Definition{
		Type:             Definitions.Type,
		DefaultNamespace: meta,
		Aliases:          []string{"api-resources"},
		PrintColumns:     []PrintColumn{{Name: "Aliases", JSONPath: "{.aliases[:]}"}},
	}),
}

func (s *Store) describeSelf() {
	for _, r := range selfDescription {
		r.Owner = meta
		s.insert(&r)
	}
}

func namespaceResource(name, description string) Resource {
	return Resource{Key: Namespaces.Key(name), Spec: Namespace{Description: description}}
}

func definitionResource(d Definition) Resource {
	plural, _, _ := strings.Cut(d.Type, ".")
	if d.DisplayType == "" {
		d.DisplayType = singular(plural)
	}
	d.Aliases = unique(slices.Concat(d.Aliases, []string{strings.ToLower(d.DisplayType)}, abbreviations(plural)))

	id := strings.ToLower(d.Type)
	d.AllAliases = nil
	for i, r := range id {
		if r == '.' {
			d.AllAliases = append(d.AllAliases, id[:i])
		}
	}
	d.AllAliases = append(d.AllAliases, d.Aliases...)
	return Resource{Key: Definitions.Key(id), Spec: d}
}

func singular(plural string) string {
	if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		return stem + "y"
	}
	for _, ending := range []string{"sses", "xes", "ches", "shes", "tuses"} {
		if strings.HasSuffix(plural, ending) {
			return strings.TrimSuffix(plural, "es")
		}
	}
	return strings.TrimSuffix(plural, "s")
}

// abbreviations gives "rd" and "rds" for ResourceDefinitions.
func abbreviations(name string) []string {
	var initials []rune
	for _, r := range name {
		if unicode.IsUpper(r) {
			initials = append(initials, unicode.ToLower(r))
		}
	}
	switch {
	case len(initials) < 2:
		return nil
	case initials[len(initials)-1] == 's':
		return []string{string(initials)}
	}
	return []string{string(initials), string(initials) + "s"}
}
