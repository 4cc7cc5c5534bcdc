// Package text fits what users and providers wrote into messages of bounded size.
package text

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Clip makes text one printable line of at most limit bytes.
func Clip(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}

// List joins the first few items, and counts the rest. It never counts just one,
// which is as short to name.
func List(items []string, few int, separator string) string {
	if len(items) <= few+1 {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:few], separator), separator, len(items)-few)
}

// Duration writes a length of time as people do: 1h, and not 1h0m0s.
func Duration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
