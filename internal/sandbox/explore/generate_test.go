package explore

import (
	"slices"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/tree"
)

// underLag returns the steps from the first lag that lasts until the calm.
func underLag(s *scenario.Scenario) []scenario.Step {
	calm := slices.IndexFunc(s.Steps, func(step scenario.Step) bool { return step.Heal })
	from := slices.IndexFunc(s.Steps[:calm], func(step scenario.Step) bool { return step.Lag != nil && step.For == 0 })
	if from < 0 {
		return nil
	}
	return s.Steps[from:calm]
}

func holdsALag(s *scenario.Scenario) bool {
	var held time.Duration
	for _, step := range underLag(s) {
		held += step.After.D()
	}
	return held >= 20*time.Minute
}

func overlapsEdits(s *scenario.Scenario) bool {
	steps := underLag(s)
	for i := 2; i < len(steps); i++ {
		if steps[i-1].Edit != nil && steps[i].Edit != nil && steps[i].After < steps[0].Lag[scenario.All] {
			return true
		}
	}
	return false
}

func hasEveryFeature(s *scenario.Scenario) bool {
	has := func(part, name string) bool { return tree.Get(s.Pool, part, name) != nil }
	return underLag(s) != nil && has("placement", "spread") && has("placement", "spot") && has("placement", "consolidation") &&
		has("placement", "maxHourlyCost") && has("disruption", "windows") && has("disruption", "maxAge") && has("repair", "conditions")
}

func endsSoldOut(s *scenario.Scenario) bool {
	catalog := scenario.NewCatalog(s.Classes)
	for i := range s.Steps {
		catalog.Apply(&s.Steps[i], nil)
	}
	var soldOut, inStock bool
	for _, c := range catalog.Classes() {
		for _, o := range c.Offerings {
			soldOut, inStock = soldOut || (o.Stock != nil && *o.Stock == 0), inStock || o.Stock == nil
		}
	}
	return soldOut && inStock
}

// A soak says little about a kind of history that has become rare.
func TestHardHistoriesAreCommon(t *testing.T) {
	all := make([]*scenario.Scenario, 1000)
	for seed := range all {
		all[seed] = generate(t, uint32(seed))
	}
	for name, is := range map[string]func(*scenario.Scenario) bool{
		"hold a lag for twenty minutes":      holdsALag,
		"edit twice within one lag":          overlapsEdits,
		"have every feature on, under a lag": hasEveryFeature,
		"end with some offerings sold out":   endsSoldOut,
	} {
		if n := len(slices.DeleteFunc(slices.Clone(all), func(s *scenario.Scenario) bool { return !is(s) })); n < 10 {
			t.Errorf("%d of 1,000 histories %s, want at least 10", n, name)
		}
	}
}
