package launch_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

func TestFindsOutBeforePayingMore(t *testing.T) {
	longAgo := cooling(failure("a-s", soldOut, time.Hour, 0))
	// dry has so many cheap types that have just failed, one more untried, and a dear one elsewhere.
	dry := func(n int, dear string) sketch {
		offerings, failures := []string{"a-next 1", "b-big " + dear}, []stored.Cooldown{}
		for i := range n {
			name := fmt.Sprint("a-t", i)
			offerings, failures = append(offerings, name+" 1"), append(failures, failure(name, soldOut, time.Minute, 0))
		}
		return poolOf(2).with(sells(offerings...), cooling(failures...))
	}
	late := func(other string) sketch {
		return poolOf(3).with(sells("a-s 1"), alsoSells(other), cooling(failure("a-s", "ReadyTimeout", time.Minute, 0)))
	}
	cases := map[string]struct {
		reason string
		pool   sketch
		want   []string
	}{
		"LittleDearer": {"The rest of a batch does not wait for a probe.", poolOf(3).with(sells("a-s 1", "a-m 1.5"), longAgo), slices.Concat(run(0, 1, "a-s"), run(1, 2, "a-m"))},
		"FarDearer":    {"Unless it would cost over twice as much.", poolOf(3).with(sells("a-s 1", "a-m 9"), longAgo), run(0, 1, "a-s")},
		"ProbeOpen":    {"It waits while the probe has no host.", poolOf(3, all(launching, bought("a-s 1"))).with(sells("a-s 1", "a-m 9"), longAgo), nil},
		"ProbeSlow": {
			"But for five minutes only.",
			poolOf(3, all(launching, aged(5*time.Minute), bought("a-s 1"))).with(sells("a-s 1", "a-m 9"), longAgo), run(1, 2, "a-m"),
		},
		"DearerSpot":    {"Spot waits for an on-demand probe at any premium.", poolOf(3).with(allSpot, sells("a-s 1", "a-m-spot 1.5"), longAgo), run(0, 1, "a-s")},
		"SurerForTwice": {"Three failures justify twice the price.", dry(3, "2"), run(0, 2, "b-big")},
		"NotForThrice":  {"They do not justify three times.", dry(3, "3"), run(0, 2, "a-next")},
		"MoreFailures":  {"Five do.", dry(5, "3"), run(0, 2, "b-big")},
		"AnyPrice":      {"Eight justify any price.", dry(8, "100"), run(0, 2, "b-big")},
		"SimilarClass":  {"Another class at a like price is bought at once.", late("a-m 1.5"), run(0, 3, "a-m")},
		"DearerClass":   {"A dearer one may have the same image, and is probed.", late("a-m 4"), run(0, 1, "a-m")},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := asked(tc.pool.buy(t, disrupt.Grants{}))
			slices.Sort(got)
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}
