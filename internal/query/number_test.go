package query

import "testing"

// FuzzOrder checks that any two values either are not both numbers, and then
// match no comparison, or match as their numbers do.
func FuzzOrder(f *testing.F) {
	for _, pair := range [][2]string{{"5", "10"}, {"1Ki", "1024"}, {" -3 k", "-3000"}, {"1.5G", "1"}, {"", "-"}, {"9223372036854775807P", "0"}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, label, bound string) {
		a, labelOK := ParseNumber(label)
		b, boundOK := ParseNumber(bound)
		holds := map[string]bool{"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}
		for _, c := range comparisons {
			want, orders := holds[c.text]
			if !orders {
				continue
			}
			q := Labels{{Key: "k", Op: c.op, Invert: c.invert, Values: []string{bound}}}
			if got := q.Matches(map[string]string{"k": label}); got != (want && labelOK && boundOK) || (q.Check() == nil) != boundOK {
				t.Fatalf("%q %s %q: got %t, and Check gives %v", label, c.text, bound, got, q.Check())
			}
		}
	})
}
