package placement_test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/function-machines/function-machines/internal/placement"
)

var puzzleSeed = flag.Uint64("puzzle-seed", 1, "the seed of the cases in TestAgainstExhaustiveSearch")

// A scorecard adds up how a family of puzzles went.
type scorecard struct {
	solvable, optimal  int
	excess, worst      float64
	stuck, compared    int
	saving, bestSaving float64
}

func (s *scorecard) note(p *puzzle, cost, least int) {
	excess := float64(cost)/float64(least) - 1
	s.solvable, s.excess, s.worst = s.solvable+1, s.excess+excess, max(s.worst, excess)
	if cost == least {
		s.optimal++
	}
	greedy, ok := p.cheapestFirst()
	if !ok {
		s.stuck++
		return
	}
	saving := 1 - float64(cost)/float64(greedy)
	s.compared, s.saving, s.bestSaving = s.compared+1, s.saving+saving, max(s.bestSaving, saving)
}

// TestAgainstExhaustiveSearch gives the figures in README.md, with -v.
// Each pool is planned twice: at once, and in batches from a single machine up.
func TestAgainstExhaustiveSearch(t *testing.T) {
	families := []struct {
		name           string
		cases          int
		fewest, most   int
		capacity       bool
		average, worst float64
	}{
		{name: "ReplicasUpToOneKey", cases: 2000, most: 1},
		{name: "ReplicasSeveralKeys", cases: 1000, fewest: 2, most: 3, average: 0.01, worst: 0.05},
		{name: "Capacity", cases: 2000, most: 2, capacity: true, average: 0.01, worst: 0.05},
	}
	for number, f := range families {
		t.Run(f.name, func(t *testing.T) {
			var card scorecard
			for i := range f.cases {
				r := rand.New(rand.NewPCG(*puzzleSeed, uint64(number)<<32|uint64(i)))
				p := newPuzzle(r, f.fewest+r.IntN(f.most-f.fewest+1), f.capacity)
				least, solvable := p.cheapest(p.ideal)
				fits := solvable
				if !fits {
					_, fits = p.cheapest(p.surelyFits)
				}

				worst := 0
				for _, batch := range []int{p.most, 1} {
					have, shortage := grow(p.problem(), batch)
					counts := p.counts(have)
					got := p.totals(counts)
					worst = max(worst, got.cost)
					if fault := judge(p, counts, shortage, fits, solvable && !p.undercutsShare(counts, got, least)); fault != "" {
						t.Errorf("case %d, first batch %d: %s\nbought %v, shortage %v\n%+v, spot %+v", i, batch, fault, counts, shortage, *p, p.spot)
					} else if solvable && float64(got.cost) > float64(least)*(1+f.worst) {
						t.Errorf("case %d, first batch %d: costs %d, and the least is %d\nbought %v\n%+v, spot %+v", i, batch, got.cost, least, counts, *p, p.spot)
					}
				}
				if solvable {
					card.note(p, max(worst, least), least)
				}
			}

			average := card.excess / float64(card.solvable)
			if card.solvable < f.cases/3 || average > f.average {
				t.Errorf("%d of %d cases can meet their policy, and cost %.3f%% above the least on average", card.solvable, f.cases, 100*average)
			}
			t.Logf("%d cases, %d can meet their policy, %d at the least cost; above it by %.4f%% on average and %.2f%% at worst",
				f.cases, card.solvable, card.optimal, 100*average, 100*card.worst)
			t.Logf("cheapest-first misses the fit in %d; in the rest we save %.1f%% on average and %.0f%% at most",
				card.stuck, 100*card.saving/float64(card.compared), 100*card.bestSaving)
		})
	}
}

// judge says what is wrong with a fleet, other than its cost.
func judge(p *puzzle, counts []int, shortage *placement.Shortage, fits, solvable bool) string {
	got := p.totals(counts)
	switch {
	case !p.keepsRules(counts, got):
		return "it breaks a cap or a spread that waits, or has what may not be bought"
	case fits && shortage != nil:
		return "a fit exists"
	case shortage == nil && !p.fits(counts, got):
		return "it reports no shortage, and does not fit"
	case solvable && !p.meetsPolicy(counts, got):
		return "it compromises without need"
	}
	return ""
}
