package terminal

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLine(t *testing.T) {
	cases := map[string]struct{ reason, text, want string }{
		"Plain":     {"Ordinary text, in any script, is left alone.", `zoné "東京" \n`, `zoné "東京" \n`},
		"Escape":    {"Text cannot recolour or clear the screen.", "\x1b[2Jred\u009b", `\x1b[2Jred\u009b`},
		"LineBreak": {"Text cannot pass for a line of ours.", "a\r\n+ b\u2028", `a\r\n+ b\u2028`},
		"Direction": {"Text cannot reverse what follows it.", "a\u202eb", `a\u202eb`},
		"NotUTF8":   {"A stray byte may be a control code to some terminals.", "a\x9bb", "a\ufffdb"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, Line(tc.text)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestLinesKeepsOnlyLineBreaks(t *testing.T) {
	if diff := cmp.Diff("a\\r\nb\\t", Lines("a\r\nb\t")); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestColumns(t *testing.T) {
	got := Columns("> ", [][]string{{"NAME", "ZONE", "WHY"}, {"é\t", "a", ""}, {"longer"}})
	want := "> NAME    ZONE  WHY\n> é\\t     a\n> longer\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestLayoutKeepsItsWidths(t *testing.T) {
	var l Layout
	got := l.Rows([][]string{{"wide", "x"}}) + l.Rows([][]string{{"a", "y"}})
	if diff := cmp.Diff("wide  x\na     y\n", got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
