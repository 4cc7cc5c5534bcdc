package manifest

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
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
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", fileError(file, err)
		}
	}
	// Windows' copy command ends a file with Ctrl-Z.
	text := lineEnds.Replace(strings.TrimSuffix(strings.TrimLeft(string(data), "\ufeff"), "\x1a"))

	at := func(offset int) Position {
		return Position{File: file, Line: strings.Count(text[:offset], "\n") + 1}
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return "", at(i).Errorf("the byte 0x%02x is not UTF-8; save the file as UTF-8", text[i])
		}
		if r < ' ' && r != '\n' && r != '\t' {
			return "", at(i).Errorf("the control character %U cannot be in YAML or JSON", r)
		}
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		if found := oddIndent.FindStringIndex(text); found != nil {
			return "", at(found[0]).Errorf("this line is indented with a non-breaking or other special space; indent with plain spaces")
		}
	}
	return text, nil
}

// wideEncoding recognises UTF-16 and UTF-32 by a byte order mark, or by the
// zeros around a first character that is ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xff, 0xfe, 0, 0}):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0, 0, 0xfe, 0xff}):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM)
	}
	return nil
}
