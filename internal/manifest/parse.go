package manifest

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

// Parse returns the documents in a file's contents. Empty documents are left
// out. A list, be it a Kubernetes List or a bare one, gives its items.
func Parse(file string, data []byte) ([]Document, error) {
	text, err := decodeText(file, data)
	if err != nil {
		return nil, err
	}
	roots, ok := JSONNodes(text)
	if !ok {
		if roots, err = parseYAML(text); err != nil {
			return nil, syntaxError(file, text, err)
		}
	}

	c, b := converter{file: file}, bounds{file: file}
	var documents []Document
	for _, root := range roots {
		if err := b.check(root, nil, 0); err != nil {
			return nil, err
		}
		value := c.value(root, false)
		if len(c.errs) == 0 {
			documents = append(documents, c.documents(root, value)...)
		}
	}
	if len(c.errs) > 0 {
		return nil, errors.Join(c.errs...)
	}
	return documents, nil
}

func (c *converter) documents(n *yaml.Node, v *structpb.Value) []Document {
	n = resolve(n)
	switch kind := v.GetKind().(type) {
	case *structpb.Value_NullValue:
		return nil
	case *structpb.Value_ListValue:
		var documents []Document
		for i, item := range kind.ListValue.GetValues() {
			documents = append(documents, c.documents(n.Content[i], item)...)
		}
		return documents
	case *structpb.Value_StructValue:
		d := Document{Position: Position{File: c.file, Line: n.Line}, Node: n, Object: kind.StructValue}
		if items, _ := child(n, "items"); items.value != nil && strings.HasSuffix(d.Kind(), "List") {
			return inheritType(d, c.documents(items.value, d.Object.GetFields()["items"]))
		}
		if len(d.Object.GetFields()) == 0 {
			return nil
		}
		return []Document{d}
	}
	c.failf(n, "expected an object with fields, such as \"kind: MachinePool\", but found %.40q", n.Value)
	return nil
}

// inheritType fills in what the API server leaves out of a NodeList's items.
func inheritType(list Document, items []Document) []Document {
	kind := strings.TrimSuffix(list.Kind(), "List")
	for _, item := range items {
		if item.Kind() == "" && kind != "" {
			item.Object.Fields["apiVersion"] = structpb.NewStringValue(list.APIVersion())
			item.Object.Fields["kind"] = structpb.NewStringValue(kind)
		}
	}
	return items
}

func parseYAML(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

var yamlPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

var slashComment = regexp.MustCompile(`(?m)^[ \t]*/[/*]`)

// syntaxError finds the line at fault. The parser names the start of the
// enclosing block, or no line at all, so this looks for the shortest run of
// lines that fails in the same way.
func syntaxError(file, text string, err error) error {
	lines := strings.SplitAfter(text, "\n")
	cause := yamlPrefix.ReplaceAllString(err.Error(), "")

	first, last := 1, len(lines)
	if m := yamlPrefix.FindStringSubmatch(err.Error()); m != nil && m[1] != "" {
		named, _ := strconv.Atoi(m[1])
		first = max(1, min(named, last))
	}
	first += sort.Search(last-first, func(i int) bool {
		_, short := parseYAML(strings.Join(lines[:first+i], ""))
		return short != nil && short.Error() == err.Error()
	})

	// Some slips trouble the parser only a line or two later.
	line, start := lines[first-1], max(first-3, 0)
	near := strings.Join(lines[start:first], "")
	comment, odd := slashComment.FindStringIndex(near), oddSeparator.FindStringIndex(near)
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		cause = "this line is indented with a tab; YAML needs spaces"
	case strings.HasPrefix(line, "```"):
		cause = "this is a Markdown fence; remove it, and the one that closes it"
	case comment != nil:
		first, cause = start+strings.Count(near[:comment[0]], "\n")+1, "neither JSON nor YAML has this kind of comment; remove it, or begin it with #"
	case odd != nil:
		first, cause = start+strings.Count(near[:odd[0]], "\n")+1, "a non-breaking or other special space follows this key; type a plain space"
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "expected '-'"):
		cause += "; check this line's indentation and quotes"
	case strings.Contains(cause, "mapping values are not allowed"):
		cause += `; check this line's indentation, and quote a value that contains ": "`
	case strings.Contains(cause, "unexpected end of stream"), strings.Contains(cause, "unexpected document indicator"):
		cause = "a quote is never closed"
	}
	return Position{File: file, Line: first}.Errorf("%s", cause)
}
