package main

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestVerdict(t *testing.T) {
	taking := func(wall time.Duration, cpu float64) cost {
		return cost{wall: wall, usage: usage{cpuSeconds: cpu, allocatedBytes: 1, peakBytes: 1}}
	}
	w := workload{machines: 100, state: settled, calls: 1}
	cases := map[string]struct {
		reason string
		fill   func(*report)
		want   []string
	}{
		"Met": {
			reason: "A figure may reach its target.",
			fill:   func(r *report) { r.timing(w, timing{ours: taking(time.Second, 6), empty: taking(2*time.Second, 10)}) },
		},
		"CPUAlone": {
			reason: "Work on another core counts.",
			fill:   func(r *report) { r.timing(w, timing{ours: taking(1, 7), empty: taking(10, 10)}) },
			want:   []string{"100 machines, settled: CPU time ratio"},
		},
		"NothingMeasured": {
			reason: "Zero over zero meets no target.",
			fill:   func(r *report) { r.timing(w, timing{}) },
			want:   []string{"100 machines, settled: wall time ratio", "100 machines, settled: CPU time ratio"},
		},
		"FailedCall": {
			reason: "Little memory is no good if callers are turned away.",
			fill: func(r *report) {
				r.load(w, small, loadResult{peakBytes: mib, failures: []error{errors.New("refused")}})
			},
			want: []string{"100 machines, settled, 10 callers at once: failures"},
		},
		"Quadratic": {
			reason: "Ten times the machines may not take a hundred times as long.",
			fill:   func(r *report) { r.growth(settled, timing{ours: taking(1, 1)}, timing{ours: taking(100, 10)}) },
			want:   []string{"From 100 to 1000 machines, settled: growth of wall time"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := &report{out: io.Discard}
			tc.fill(r)
			if diff := cmp.Diff(tc.want, r.missed); diff != "" || (r.verdict() == nil) != (tc.want == nil) {
				t.Errorf("%s\nverdict %v, -want +got:\n%s", tc.reason, r.verdict(), diff)
			}
		})
	}
}
