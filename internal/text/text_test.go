package text

import (
	"strings"
	"testing"
)

func TestClip(t *testing.T) {
	for text, want := range map[string]string{"a\nb\x1b[2J": "a b [2J", "12345678": "12345678", "123456789": "12345...", "1234é6789": "1234..."} {
		if got := Clip(text, 8); got != want {
			t.Errorf("Clip(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestList(t *testing.T) {
	for items, want := range map[string]string{"": "", "abc": "a, b, c", "abcd": "a, b, and 2 more"} {
		if got := List(strings.Split(items, ""), 2, ", "); got != want {
			t.Errorf("List(%q) = %q, want %q", items, got, want)
		}
	}
}
