package query

import (
	"strings"
	"unicode"
)

// String writes the query in the syntax of Parse. Whatever Parse returned
// reads back as it was.
func (l Labels) String() string {
	terms := make([]string, len(l))
	for i, t := range l {
		terms[i] = t.String()
	}
	return strings.Join(terms, ", ")
}

// operators holds each operator's plain and inverted spelling. Parse refuses
// the bytewise ones, so they cannot be mistaken for the numeric ones.
var operators = map[Op][2]string{
	Equal:              {"=", "!="},
	In:                 {"in", "notin"},
	Less:               {"lt", "gte"},
	LessOrEqual:        {"lte", "gt"},
	LessNumeric:        {"<", ">="},
	LessOrEqualNumeric: {"<=", ">"},
}

// String writes the term in the syntax of Parse, where it has one.
func (t Term) String() string {
	key := quote(t.Key)
	if t.Op == Exists {
		if t.Invert {
			return "!" + key
		}
		return key
	}

	operator := operators[t.Op][0]
	if t.Invert {
		operator = operators[t.Op][1]
	}
	values := make([]string, len(t.Values))
	for i, v := range t.Values {
		values[i] = quote(v)
	}
	if t.Op == In || len(values) == 0 {
		return key + " " + operator + " (" + strings.Join(values, ", ") + ")"
	}
	return key + " " + operator + " " + values[0]
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(token string) string {
	if token != "" && !strings.ContainsAny(token, delimiters+`"`) && !strings.ContainsFunc(token, unicode.IsSpace) {
		return token
	}
	return `"` + escaper.Replace(token) + `"`
}
