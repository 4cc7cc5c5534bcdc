package structs

import "testing"

func TestSuggest(t *testing.T) {
	known := []string{"replicas", "maxSurge", "maxAge", "id", "kind", "bind"}
	cases := map[string]struct{ reason, word, want string }{
		"Dropped":   {reason: "A letter is missing.", word: "replica", want: "replicas"},
		"Swapped":   {reason: "Two neighbours count as one slip.", word: "iknd", want: "kind"},
		"Case":      {reason: "Case is no slip.", word: "MAXSURGE", want: "maxSurge"},
		"Nearest":   {reason: "The fewest slips win.", word: "maxurge", want: "maxSurge"},
		"Tie":       {reason: "The order of the list does not matter.", word: "mind", want: "bind"},
		"Unrelated": {reason: "A wrong suggestion is worse than none.", word: "size"},
		"Empty":     {reason: "Nothing resembles nothing."},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := Suggest(tc.word, known); got != tc.want {
				t.Errorf("%s\nSuggest(%q) = %q, want %q", tc.reason, tc.word, got, tc.want)
			}
		})
	}
}
