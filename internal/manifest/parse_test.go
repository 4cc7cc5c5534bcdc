package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"google.golang.org/protobuf/proto"
)

const clean = `kind: Pool
metadata:
  name: zoné
spec:
  replicas: 3
`

type object = map[string]any

var pool = object{"kind": "Pool", "metadata": object{"name": "zoné"}, "spec": object{"replicas": 3.0}}

func encoded(e encoding.Encoding) string {
	s, err := e.NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		panic(err)
	}
	return s
}

func values(documents []Document) []object {
	var objects []object
	for _, d := range documents {
		objects = append(objects, d.Object.AsMap())
	}
	return objects
}

var parseCases = map[string]struct {
	reason string
	text   string
	want   []object
}{
	"Clean":        {"The reference for what follows.", clean, []object{pool}},
	"CRLF":         {"Windows ends lines with CRLF.", strings.ReplaceAll(clean, "\n", "\r\n"), []object{pool}},
	"CR":           {"Some tools end lines with CR.", strings.ReplaceAll(clean, "\n", "\r"), []object{pool}},
	"BOM":          {"Notepad starts a file with a byte order mark.", "\ufeff" + clean, []object{pool}},
	"JoinedBOMs":   {"cat keeps each file's mark.", "\ufeff" + clean + "\ufeff---\n" + clean, []object{pool, pool}},
	"CtrlZ":        {"copy ends a file with Ctrl-Z.", clean + "\x1a", []object{pool}},
	"UTF16LE":      {"PowerShell's > writes UTF-16.", encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), []object{pool}},
	"UTF16BE":      {"Either byte order will do.", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)), []object{pool}},
	"UTF16NoBOM":   {"iconv writes no mark.", encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), []object{pool}},
	"UTF16BENoBOM": {"In either order.", encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)), []object{pool}},
	"UTF32BE":      {"The mark gives the order.", encoded(utf32.UTF32(utf32.BigEndian, utf32.UseBOM)), []object{pool}},
	"UTF32":        {"Its mark starts like that of UTF-16.", encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)), []object{pool}},
	"Empty":        {"An empty file has no documents.", "", nil},
	"EmptyBetween": {"Helm leaves empty documents.", "---\n# nothing\n---\n" + clean + "---\n{}\n---\nnull\n...\n", []object{pool}},
	"JSON":         {"Tabs and \\/ are JSON, but not YAML.", "{\n\t\"kind\": \"a\\/b\", \"n\": 3.0e0, \"t\": \"no\"}", []object{{"kind": "a/b", "n": 3.0, "t": "no"}}},
	"JSONStream":   {"jq prints objects one after another.", `{"a": true} [{"b": null}]`, []object{{"a": true}, {"b": nil}}},
	"FlowYAML":     {"What starts like JSON may be YAML.", "{a: b}", []object{{"a": "b"}}},
	"List":         {"kubectl get prints a List.", "kind: List\nitems:\n- kind: A\n- kind: List\n  items: [{kind: B}]\n", []object{{"kind": "A"}, {"kind": "B"}}},
	"EmptyList":    {"kubectl get prints a List even of nothing.", "kind: List\nitems: []\n", nil},
	"TypedList":    {"The API server leaves the type out of items.", "apiVersion: v1\nkind: NodeList\nitems: [{a: b}]\n", []object{{"apiVersion": "v1", "kind": "Node", "a": "b"}}},
	"Anchors": {"Own keys win over merged ones.", "a: &x {p: 1, q: 1}\nb: {q: 2, <<: *x}\n", []object{
		{"a": object{"p": 1.0, "q": 1.0}, "b": object{"p": 1.0, "q": 2.0}},
	}},
	"UnquotedText": {"Where only text is allowed, it is taken as written.", "name: 007\nlabels: {v: 1.10, ok: no}\nvalues: [1e3]\namount: 5.00\nt: {key: k, value: true}\n", []object{
		{"name": "007", "labels": object{"v": "1.10", "ok": "no"}, "values": []any{"1e3"}, "amount": "5.00", "t": object{"key": "k", "value": "true"}},
	}},
	"OldBooleans": {"kubectl reads yes as true, unless it is quoted.", "a: yes\nb: 'yes'\n", []object{{"a": true, "b": "yes"}}},
	"Timestamp":   {"An unquoted time stays as it was written.", "at: 2026-12-20T10:00:00Z\n", []object{{"at": "2026-12-20T10:00:00Z"}}},
}

func TestParse(t *testing.T) {
	for name, tc := range parseCases {
		t.Run(name, func(t *testing.T) {
			documents, err := Parse("f", []byte(tc.text))
			if err != nil {
				t.Fatalf("%s\n%v", tc.reason, err)
			}
			if diff := cmp.Diff(tc.want, values(documents)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

// longAliases repeats a string of 1 MiB, one item a line from line 3.
func longAliases(item string, n int) string {
	return "a: &a " + strings.Repeat("x", 1<<20) + "\nb:\n" + strings.Repeat("- "+item+"\n", n)
}

func TestAliasedTextIsBounded(t *testing.T) {
	cases := map[string]struct {
		reason, text string
		// line is 0 for a file that reads.
		line int
	}{
		"AtTheLimit": {"Only what aliases add counts.", longAliases("*a", 16), 0},
		"Values":     {"The alias that passes the limit is named.", longAliases("*a", 100_000), 19},
		"Keys":       {"A key is text too.", longAliases("{*a : 1}", 17), 19},
		"Merges":     {"So is what a merge brings.", longAliases("&m {k: *a}", 1) + strings.Repeat("- {<<: *m}\n", 16), 18},
		"Documents":  {"The limit is the file's.", longAliases("*a", 9) + "---\n" + longAliases("*a", 9), 22},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("f", []byte(tc.text))
			if tc.line == 0 && err != nil {
				t.Errorf("%s\n%v", tc.reason, err)
			}
			if want := fmt.Sprintf("f:%d: the aliases expand too far", tc.line); tc.line > 0 && !strings.HasPrefix(fmt.Sprint(err), want) {
				t.Errorf("%s\nwant %q, got: %v", tc.reason, want, err)
			}
		})
	}
}

var errorCases = map[string]struct {
	reason string
	text   string
	// line is 0 where any will do.
	line  int
	cause string
}{
	"Tab":            {"The commonest slip is named.", "a:\n  b: 1\n\tc: 2\n", 3, "tab"},
	"Indentation":    {"The parser would name the start of the block.", "a:\n  b: 1\n  c: 2\n d: 3\ne: 4\n", 4, "indentation"},
	"SecondDocument": {"Lines count from the top of the file.", clean + "---\na: b: c\n", 7, "quote a value"},
	"OpenQuote":      {"The line is that of the quote, not the end of the file.", "a: 1\nb: \"x\nc: 2\n", 2, "never closed"},
	"Latin1":         {"Guessing an encoding could change a name.", "a: 1\nb: zon\xe9\n", 2, "save the file as UTF-8"},
	"Binary":         {"A file that is no text says so.", "PK\x03\x04", 1, "control character"},
	"Latin1AfterBOM": {"A mark does not make it UTF-8.", "\ufeff" + strings.Repeat("# padding\r\n", 1000) + "b: zon\xe9\n", 1001, "save the file as UTF-8"},
	"Escape":         {"It comes along from a terminal.", "a: 1\nb: 2\nc: \x1b[0m\nd: 4\n", 3, "control character"},
	"EscapeInJSON":   {"JSON forbids it too.", "{\n\"a\": \"\x1b\"\n}\n", 2, "control character"},
	"OddSpace":       {"It would become part of the key.", "a:\n\u00a0\u00a0b: 1\n", 2, "non-breaking"},
	"OddSeparator":   {"The parser would blame the next line.", "a:\u00a0 1\nb: 2\n", 1, "non-breaking"},
	"Fence":          {"It comes along when a page is copied.", "```yaml\na: 1\n```\n", 1, "Markdown fence"},
	"Comment":        {"Some editors allow them in JSON.", "{\n  // why\n  \"a\": 1\n}\n", 2, "this kind of comment"},
	"CommentAtTop":   {"There too.", "// why\n{\n  \"a\": 1\n}\n", 1, "this kind of comment"},
	"RepeatedKey":    {"Either value could be meant.", "a: 1\nb: 2\na: 3\n", 3, "already on line 1"},
	"RepeatedInJSON": {"JSON has lines too.", "{\n\"a\": 1,\n\"a\": 2}", 3, "already on line 2"},
	"NoSeparator":    {"Two files were joined without ---.", clean + clean, 6, "---"},
	"Template":       {"A Helm template is not a manifest.", "a: 1\nb: {{ .Values.b }}\n", 2, "render it first"},
	"Scalar":         {"Such as a table that kubectl printed.", "NAME READY\n", 1, "expected an object"},
	"Octal":          {"Ten or eight?", "replicas: 010\n", 1, "octal"},
	"Infinity":       {"JSON cannot carry it.", "replicas: .inf\n", 1, "finite"},
	"MergedScalar":   {"Only objects merge.", "a: {<<: 1}\n", 1, "merges only objects"},
	"Deep":           {"Nesting is bounded.", strings.Repeat("[", 200) + strings.Repeat("]", 200), 1, "100 levels"},
	"AliasBomb":      {"Expansion is bounded.", aliasBomb(), 0, "expand too far"},
	"AliasCycle":     {"An alias may not contain itself.", "a: &a [*a]\n", 1, "100 levels"},
}

func TestParseErrors(t *testing.T) {
	for name, tc := range errorCases {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("f", []byte(tc.text))
			got, ok := errors.AsType[*Error](err)
			if !ok || got.Position.File != "f" || (tc.line != 0 && got.Position.Line != tc.line) || !strings.Contains(got.Cause.Error(), tc.cause) {
				t.Errorf("%s\nwant f:%d and %q, got: %v", tc.reason, tc.line, tc.cause, err)
			}
		})
	}
}

// FuzzParse checks that any file gives either an error with a place in it, or
// objects that can be sent to a function.
func FuzzParse(f *testing.F) {
	for _, tc := range parseCases {
		f.Add([]byte(tc.text))
	}
	for name, tc := range errorCases {
		if name != "AliasBomb" {
			f.Add([]byte(tc.text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := Parse("f", data)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Position.File != "f" || e.Position.Line > len(data)+1 {
				t.Fatalf("the error has no place in the file: %v", err)
			}
			return
		}
		for _, d := range documents {
			if _, err := proto.Marshal(d.Object); err != nil {
				t.Fatal(err)
			}
			for key := range d.Object.GetFields() {
				if at, _ := d.Locate(key + "[0].a"); at.Line < 1 {
					t.Fatalf("%q has no line", key)
				}
			}
		}
	})
}
