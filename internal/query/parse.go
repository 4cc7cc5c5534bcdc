package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLength is the length, in bytes, of the longest text that Parse accepts.
const MaxLength = 1024

// delimiters end a token that is not quoted.
const delimiters = "=!(),<>"

// A comparison is an operator as it is written.
type comparison struct {
	text   string
	op     Op
	invert bool
}

// comparisons lists each operator ahead of its own prefixes.
var comparisons = []comparison{
	{"==", Equal, false},
	{"=", Equal, false},
	{"!=", Equal, true},
	{"<=", LessOrEqualNumeric, false},
	{"<", LessNumeric, false},
	{">=", LessNumeric, true},
	{">", LessOrEqualNumeric, true},
}

// A SyntaxError says where a query stops making sense.
type SyntaxError struct {
	// Position counts characters from 1.
	Position int
	Found    string
	Expected string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("position %d: found %s, expected %s", e.Position, e.Found, e.Expected)
}

// Parse reads a label query:
//
//	query = [term {"," term}]
//	term  = ["!"] key
//	      | key ("=" | "==" | "!=" | "<" | "<=" | ">" | ">=") [value]
//	      | key ("in" | "notin") "(" [value] {"," [value]} ")"
//
// An omitted value is the empty string. A bare token ends at any of =!(),<>. A
// key also ends at white space, but a value, or a key after "!", keeps its inner
// and trailing spaces. In a double-quoted token, a backslash makes the next
// character literal. Errors are of type *SyntaxError.
func Parse(text string) (Labels, error) {
	if len(text) > MaxLength {
		return nil, &SyntaxError{
			Position: utf8.RuneCountInString(text[:MaxLength]) + 1,
			Found:    fmt.Sprintf("a query of %d bytes", len(text)),
			Expected: fmt.Sprintf("at most %d", MaxLength),
		}
	}

	p := parser{text: text}
	if p.done() {
		return nil, nil
	}
	var terms Labels
	for {
		t, err := p.term()
		if err != nil {
			return nil, err
		}
		terms = append(terms, t)
		if p.done() {
			return terms, nil
		}
		if !p.accept(",") {
			return nil, p.unexpected(`"," or the end (put a key or value that contains any of ` + delimiters + ` in double quotes)`)
		}
	}
}

type parser struct {
	text string
	pos  int
}

func (p *parser) term() (Term, error) {
	absent := p.accept("!")
	key, err := p.key(absent)
	if err != nil {
		return Term{}, err
	}
	if absent || p.done() || p.at(",") {
		return Term{Key: key, Op: Exists, Invert: absent}, nil
	}

	for _, c := range comparisons {
		if p.accept(c.text) {
			value, err := p.token(true)
			return Term{Key: key, Op: c.op, Values: []string{value}, Invert: c.invert}, err
		}
	}

	word := p.bare(false)
	if word != "in" && word != "notin" {
		return Term{}, p.unexpected(`an operator (=, ==, !=, <, <=, >, >=, in, notin), "," or the end`)
	}
	p.pos += len(word)
	values, err := p.set()
	return Term{Key: key, Op: In, Values: values, Invert: word == "notin"}, err
}

func (p *parser) key(keepSpaces bool) (string, error) {
	if !p.at(`"`) && p.bare(keepSpaces) == "" {
		return "", p.unexpected("a label key")
	}
	return p.token(keepSpaces)
}

func (p *parser) set() ([]string, error) {
	if !p.accept("(") {
		return nil, p.unexpected(`"(" and a list of values`)
	}
	var values []string
	for {
		value, err := p.token(true)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
		if p.accept(")") {
			slices.Sort(values)
			return slices.Compact(values), nil
		}
		if !p.accept(",") {
			return nil, p.unexpected(`"," or ")"`)
		}
	}
}

// token consumes a quoted or bare token. A bare one may be empty.
func (p *parser) token(keepSpaces bool) (string, error) {
	if !p.accept(`"`) {
		token := p.bare(keepSpaces)
		p.pos += len(token)
		return token, nil
	}

	opened := p.position() - 1
	var token strings.Builder
	for ; p.pos < len(p.text); p.pos++ {
		if p.text[p.pos] == '"' {
			p.pos++
			return token.String(), nil
		}
		if p.text[p.pos] == '\\' && p.pos+1 < len(p.text) {
			p.pos++
		}
		token.WriteByte(p.text[p.pos])
	}
	return "", p.unexpected(fmt.Sprintf("a double quote to close the one at position %d", opened))
}

// bare returns the bare token that comes next, without consuming it.
func (p *parser) bare(keepSpaces bool) string {
	rest := p.rest()
	end := strings.IndexFunc(rest, func(r rune) bool {
		return strings.ContainsRune(delimiters, r) || (!keepSpaces && unicode.IsSpace(r))
	})
	if end < 0 {
		return rest
	}
	return rest[:end]
}

// rest skips white space and returns the text that is left.
func (p *parser) rest() string {
	rest := strings.TrimLeftFunc(p.text[p.pos:], unicode.IsSpace)
	p.pos = len(p.text) - len(rest)
	return rest
}

func (p *parser) done() bool { return p.rest() == "" }

func (p *parser) at(s string) bool { return strings.HasPrefix(p.rest(), s) }

func (p *parser) accept(s string) bool {
	if !p.at(s) {
		return false
	}
	p.pos += len(s)
	return true
}

func (p *parser) position() int { return utf8.RuneCountInString(p.text[:p.pos]) + 1 }

func (p *parser) unexpected(expected string) error {
	found := "the end"
	if !p.done() {
		token := p.bare(false)
		if token == "" {
			token = p.rest()[:1]
		}
		found = fmt.Sprintf("%.40q", token)
	}
	return &SyntaxError{Position: p.position(), Found: found, Expected: expected}
}
