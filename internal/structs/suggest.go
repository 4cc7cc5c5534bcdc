package structs

import "strings"

// Suggest returns the known word that word is most likely a misspelling of, or
// "" if none is close. Case is ignored, and a tie goes to the first in
// alphabetical order.
func Suggest(word string, known []string) string {
	word = strings.ToLower(word)
	// One slip for every three letters, up to three.
	best, fewest := "", min(max(len(word)/3, 1), 3)
	for _, k := range known {
		if len(k) > len(word)+fewest || len(word) > len(k)+fewest {
			continue
		}
		n := slips(word, strings.ToLower(k))
		// Any word can be had by retyping all of it.
		if n >= max(len(word), len(k)) {
			continue
		}
		if n < fewest || n == fewest && (best == "" || k < best) {
			best, fewest = k, n
		}
	}
	return best
}

// slips counts the letters added, dropped, changed, or swapped with a
// neighbour, between a and b.
func slips(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
