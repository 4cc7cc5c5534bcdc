//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var sample = regexp.MustCompile(`(?m)^(\w+)(?:\{(.*)\})? (\S+)$`)

// scrape returns, by name, the sum of the series that have all the labels.
func scrape(address string, labels ...string) (map[string]float64, error) {
	rsp, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return nil, err
	}
	defer rsp.Body.Close()
	text, err := io.ReadAll(rsp.Body)
	if err != nil {
		return nil, err
	}
	sums := map[string]float64{}
	for _, s := range sample.FindAllStringSubmatch(string(text), -1) {
		if count(labels, func(l string) bool { return strings.Contains(","+s[2], ","+l) }) < len(labels) {
			continue
		}
		value, err := strconv.ParseFloat(s[3], 64)
		if err != nil {
			return nil, err
		}
		sums[s[1]] += value
	}
	return sums, nil
}

// A reading is a histogram's count and sum, or how much they have grown.
type reading struct{ Count, Seconds float64 }

func readingOf(metrics map[string]float64, histogram string) reading {
	return reading{metrics[histogram+"_count"], metrics[histogram+"_sum"]}
}

func (r reading) mean() time.Duration {
	return time.Duration(r.Seconds / max(r.Count, 1) * float64(time.Second)).Round(time.Millisecond)
}

// growth adds up what a histogram observed between its readings. Crossplane's
// may start again from zero once an hour, and what it observed between the last
// reading and that moment is lost.
func growth(readings []reading) (total reading) {
	for i := 1; i < len(readings); i++ {
		from, to := readings[i-1], readings[i]
		if to.Count < from.Count {
			from = reading{}
		}
		total.Count += to.Count - from.Count
		total.Seconds += to.Seconds - from.Seconds
	}
	return total
}

func TestGrowth(t *testing.T) {
	cases := map[string]struct {
		reason   string
		readings []reading
		want     reading
	}{
		"Steady": {
			reason:   "What was observed before the first reading does not count.",
			readings: []reading{{100, 50}, {100, 50}, {104, 70}},
			want:     reading{4, 20},
		},
		"Reset": {
			reason:   "A histogram that starts again counts on both sides of that.",
			readings: []reading{{100, 50}, {104, 70}, {1, 6}, {3, 16}},
			want:     reading{7, 36},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, growth(tc.readings)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
