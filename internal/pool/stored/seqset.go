package stored

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/function-machines/function-machines/internal/pool/view"
)

// A SeqSet is a sorted set of sequence numbers. It is stored as ranges,
// "0-99,104", since an operation on a large pool names every machine.
type SeqSet []int

// Has reports whether the number is in the set.
func (s SeqSet) Has(seq int) bool {
	_, ok := slices.BinarySearch(s, seq)
	return ok
}

// Add puts the number into the set.
func (s *SeqSet) Add(seq int) {
	if i, ok := slices.BinarySearch(*s, seq); !ok {
		*s = slices.Insert(*s, i, seq)
	}
}

// Remove takes the number out of the set.
func (s *SeqSet) Remove(seq int) {
	if i, ok := slices.BinarySearch(*s, seq); ok {
		*s = slices.Delete(*s, i, i+1)
	}
}

// MarshalJSON writes the set as one string of ranges.
func (s SeqSet) MarshalJSON() ([]byte, error) {
	var ranges []string
	for i := 0; i < len(s); i++ {
		first := s[i]
		for i+1 < len(s) && s[i+1] == s[i]+1 {
			i++
		}
		if first == s[i] {
			ranges = append(ranges, strconv.Itoa(first))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, s[i]))
		}
	}
	return json.Marshal(strings.Join(ranges, ","))
}

// UnmarshalJSON refuses ranges that are out of order or larger than any pool.
func (s *SeqSet) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	*s = nil
	for _, r := range strings.FieldsFunc(text, func(c rune) bool { return c == ',' }) {
		from, to, isRange := strings.Cut(r, "-")
		if !isRange {
			to = from
		}
		first, last := parseSeq(from), parseSeq(to)
		if first < 0 || last < first || len(*s)+last-first >= 4*view.MaxAllocations || (len(*s) > 0 && first <= (*s)[len(*s)-1]) {
			return fmt.Errorf("cannot read the range of machines %q", r)
		}
		for seq := first; seq <= last; seq++ {
			*s = append(*s, seq)
		}
	}
	return nil
}
