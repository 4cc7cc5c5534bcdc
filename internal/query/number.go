package query

import (
	"strconv"
	"strings"
)

// ParseNumber reads a label's value as COSI's numeric operators do: a whole
// number, then an optional suffix in either case. A suffix that starts with
// ki, mi, gi, ti or pi is a power of 1024; one that starts with k, m, g, t or p
// is a power of 1000; the rest of it is ignored. So "500m" is 500 million, not
// a half as in Kubernetes, and "1.5G" is no number. Overflow wraps.
func ParseNumber(s string) (int64, bool) {
	s = strings.TrimSpace(s)
	suffix := strings.TrimLeft(strings.TrimPrefix(s, "-"), "0123456789")
	n, err := strconv.ParseInt(s[:len(s)-len(suffix)], 10, 64)
	if err != nil {
		return 0, false
	}

	suffix = strings.ToLower(strings.TrimSpace(suffix))
	if suffix == "" {
		return n, true
	}
	power := strings.IndexByte("kmgtp", suffix[0]) + 1
	if power == 0 {
		return 0, false
	}
	base := int64(1000)
	if strings.HasPrefix(suffix[1:], "i") {
		base = 1024
	}
	for range power {
		n *= base
	}
	return n, true
}
