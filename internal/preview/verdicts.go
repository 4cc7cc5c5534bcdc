package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/terminal"
)

const (
	// fewVerdicts are as quickly read as a digest of them.
	fewVerdicts = 20
	maxGroups   = 20
)

// verdicts gives the offerings that are chosen or in use, the near misses, and a count of the
// others for each reason.
func (r *Report) verdicts() string {
	if len(r.Verdicts) == 0 {
		return ""
	}
	rows, rest := [][]string{{"CLASS", "OFFERING", "PER HOUR", "CHOSEN", "WHY"}}, map[string]int{}
	for _, v := range r.Verdicts {
		if r.allVerdicts || len(r.Verdicts) <= fewVerdicts || telling(v) {
			if v.Repriced {
				v.Price += " (Input)"
			}
			rows = append(rows, []string{v.Class, v.Offering, cmp.Or(v.Price, "unpriced"), strconv.Itoa(v.Chosen), v.Reason})
		} else {
			rest[v.Group]++
		}
	}
	if len(rest) == 0 {
		return terminal.Columns("  ", rows)
	}

	groups := slices.SortedFunc(maps.Keys(rest), func(a, b string) int { return cmp.Or(cmp.Compare(rest[b], rest[a]), cmp.Compare(a, b)) })
	counts, others := [][]string{{"OTHERS", "WHY NOT"}}, 0
	for i, group := range groups {
		if i < maxGroups {
			counts = append(counts, []string{strconv.Itoa(rest[group]), group})
		} else {
			others += rest[group]
		}
	}
	if others > 0 {
		counts = append(counts, []string{strconv.Itoa(others), "other reasons"})
	}
	return paragraphs(terminal.Columns("  ", rows), terminal.Columns("  ", counts)+fmt.Sprintf("  --explain-all lists all %d offerings.\n", len(r.Verdicts)))
}

func telling(v placement.Verdict) bool { return v.Chosen > 0 || v.Running > 0 || v.Near }
