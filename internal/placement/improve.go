package placement

// A Swap replaces Have[Index] with a better placed or cheaper machine.
type Swap struct {
	Index          int
	With           *Offer
	Cause, Message string
}

// The causes of a swap.
const (
	CauseRebalance     = "Rebalance"
	CauseConsolidation = "Consolidation"
)

// Improve returns at most p.Room swaps. It is not implemented yet.
func Improve(Problem, []bool) []Swap { return nil }
