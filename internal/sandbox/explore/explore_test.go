package explore

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

var (
	histories = flag.Uint("histories", 300, "how many histories to explore")
	first     = flag.Uint("seed", 0, "the seed of the first history")
	scaling   = flag.Bool("scaling", false, "explore only the histories that have pods")
	teams     = flag.Bool("teams", false, "explore only the histories that have a tenant")
	shrinks   = flag.Int("shrink", 1, "how many failures of each kind to shrink")
	save      = flag.String("save", "", "a folder in which to save the shrunk scenarios")
)

var function = compose.Function{}.RunFunction

func TestExplore(t *testing.T) {
	// A history makes much garbage and keeps little.
	defer debug.SetGCPercent(debug.SetGCPercent(1600))

	var (
		mu                            sync.Mutex
		failed                        = map[string][]uint32{}
		done, passes, excused, wedged int
		waivers                       = map[string]int{}
		group                         errgroup.Group
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range *histories {
		group.Go(func() error {
			seed := uint32(*first + i)
			if *scaling {
				seed = uint32((*first/scalingEvery+i)*scalingEvery + scalingAt)
			} else if *teams {
				seed = uint32((*first/teamEvery+i+1)*teamEvery - 1)
			}
			s, err := Generate(seed)
			if err != nil {
				return fmt.Errorf("seed %d gives no valid scenario: %w", seed, err)
			}
			found, summary := Check(t.Context(), s, function)

			mu.Lock()
			done, passes, excused = done+1, passes+summary.Passes, excused+summary.ExcusedWrites
			for name, n := range summary.Waivers {
				waivers[name] += n
			}
			if summary.Wedged {
				wedged++
			}
			if done%1000 == 0 {
				t.Logf("%d histories", done)
			}
			shrink := found != nil && len(failed[found.Kind()]) < *shrinks
			if found != nil {
				failed[found.Kind()] = append(failed[found.Kind()], seed)
				t.Errorf("seed %d: %s: %s", seed, found.Rule, found.Message)
			}
			mu.Unlock()

			if shrink {
				return show(t, s, found)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
	t.Logf("%d histories, %d reconciles, %d stale writes refused and excused, %d pools wedged on a Node", done, passes, excused, wedged)
	for _, name := range slices.Sorted(maps.Keys(waivers)) {
		t.Logf("waiver %s: used %d times", name, waivers[name])
	}
	for _, kind := range slices.Sorted(maps.Keys(failed)) {
		t.Logf("%d histories, such as -seed %d -histories 1: %s", len(failed[kind]), slices.Min(failed[kind]), kind)
	}
}

// show logs a failing history at its smallest, as a file for machines simulate.
func show(t *testing.T, s *scenario.Scenario, found *Finding) error {
	t.Helper()
	small, err := Shrink(s, func(s *scenario.Scenario) bool {
		again, _ := Check(t.Context(), s, function)
		if again == nil || again.Kind() != found.Kind() {
			return false
		}
		found = again
		return true
	})
	if err != nil {
		return err
	}
	small.Description, _, _ = strings.Cut(found.Rule+": "+found.Message, "\n")
	text, err := small.Marshal()
	if err != nil {
		return err
	}
	t.Logf("seed %d, shrunk:\n%s", s.Seed, text)
	if *save == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(*save, fmt.Sprintf("%s-%d.yaml", filepath.Base(found.Rule), s.Seed)), text, 0o644)
}
