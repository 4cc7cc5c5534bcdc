package query

import "regexp"

// A Selector picks resources by ID and labels. The zero value picks all.
type Selector struct {
	// ID must match somewhere in the ID: it is not anchored.
	ID *regexp.Regexp

	// AnyOf holds alternatives, of which one must match if there are any.
	AnyOf []Labels
}

// Matches reports whether the selector picks a resource.
func (s Selector) Matches(id string, labels map[string]string) bool {
	if s.ID != nil && !s.ID.MatchString(id) {
		return false
	}
	for _, l := range s.AnyOf {
		if l.Matches(labels) {
			return true
		}
	}
	return len(s.AnyOf) == 0
}
