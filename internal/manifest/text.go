package manifest

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Files joined with cat keep their byte order marks, at the start of a line.
var lineEnds = strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")

// Text pasted from a web page may be indented with spaces that YAML would take
// for the start of a key.
var oddIndent = regexp.MustCompile(`(?m)^ *[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}][^#\n]*$`)

// After a key, such a space joins the key and its value into one text.
var oddSeparator = regexp.MustCompile(`(?m)^[ -]*[\w./-]+:[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`)

// decodeText returns a file's text as UTF-8 with Unix line ends.
func decodeText(file string, data []byte) (string, error) {
	data, _, err := transform.Bytes(transform.Chain(decoder(data), encoding.UTF8Validator), data)
	// Windows' copy command ends a file with Ctrl-Z.
	text := lineEnds.Replace(strings.TrimSuffix(strings.TrimLeft(string(data), "\ufeff"), "\x1a"))
	if err != nil {
		return "", positionAfter(file, text).Errorf("this line is not UTF-8; save the file as UTF-8")
	}
	// The search is slow, and the largest files are plain ASCII.
	if len(text) == utf8.RuneCountInString(text) {
		return text, nil
	}
	if found := oddIndent.FindStringIndex(text); found != nil {
		return "", positionAfter(file, text[:found[0]]).Errorf("this line is indented with a non-breaking or other special space; indent with plain spaces")
	}
	return text, nil
}

func positionAfter(file, text string) Position {
	return Position{File: file, Line: strings.Count(text, "\n") + 1}
}

// decoder adds what YAML allows and BOMOverride lacks: UTF-32, and UTF-16 with
// no mark, whose first character is ASCII.
func decoder(data []byte) transform.Transformer {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe, 0, 0}), bytes.HasPrefix(data, []byte{0, 0, 0xfe, 0xff}):
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM).NewDecoder()
	case bytes.IndexByte(data, 0) == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case bytes.IndexByte(data, 0) == 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return unicode.BOMOverride(transform.Nop)
}
