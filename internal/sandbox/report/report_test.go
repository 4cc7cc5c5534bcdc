package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

const hostile = "</text><script>alert(1)</script>\x1b[2J\n&"

func TestTimeline(t *testing.T) {
	const minute = world.Elapsed(time.Minute)
	var got strings.Builder
	Timeline(&got, &world.Result{Timeline: []world.Entry{
		{Kind: world.KindStep, Text: "one\x1b[2J\ntwo"},
		{At: minute, Kind: world.KindMachine, Subject: "pool-x-0", Text: "ready"},
		{At: minute, Kind: world.KindMachine, Subject: "pool-x-1", Text: "gone"},
		{At: minute, Kind: world.KindMachine, Subject: "pool-x-12", Text: "ready"},
		{At: 1501 * minute, Kind: world.KindFailed, Subject: "s.yaml:3", Text: "ready: want 3, got 2"},
	}})
	want := `00:00:00  ==>        one\x1b[2J\ntwo
00:01:00  machine    0, 12 ready
00:01:00  machine    1 gone
1d 01:01:00  FAILED     s.yaml:3: ready: want 3, got 2
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestPlotKeepsTextAsText(t *testing.T) {
	busy := &world.Result{
		Name: hostile, Description: hostile, Summary: world.Summary{Duration: world.Elapsed(time.Hour)},
		Samples: []world.Sample{{Phases: map[fleet.Phase]int{fleet.Ready: 1000}, Hourly: map[string]float64{hostile: 1e9}}},
	}
	for range 2 * maxMarks {
		busy.Timeline = append(busy.Timeline, world.Entry{Kind: world.KindStep, Text: hostile})
	}
	for name, r := range map[string]*world.Result{"Busy": busy, "Empty": {Name: hostile}} {
		t.Run(name, func(t *testing.T) {
			svg := Plot(r)
			if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
				t.Errorf("a coordinate is no number:\n%s", svg)
			}
			var text strings.Builder
			for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
				token, err := decoder.Token()
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
				if start, ok := token.(xml.StartElement); ok && start.Name.Local == "script" {
					t.Error("the user's text became an element")
				}
				if data, ok := token.(xml.CharData); ok {
					text.Write(data)
				}
			}
			if !strings.Contains(text.String(), "<script>alert(1)</script>") {
				t.Error("the user's text is lost")
			}
		})
	}
}

func TestPlotShowsWhatARolloutWaitsFor(t *testing.T) {
	r := &world.Result{Start: scenario.DefaultStart, Summary: world.Summary{Duration: world.Elapsed(2 * time.Hour)}, Samples: []world.Sample{
		{Rollout: v1beta1.RolloutStatus{Step: 1, WaitingFor: v1beta1.WaitingForSoak, Until: "2030-01-07T01:00:00Z"}},
		{At: world.Elapsed(time.Hour), Rollout: v1beta1.RolloutStatus{Step: 2, WaitingFor: v1beta1.WaitingForApproval, Domain: "<b>"}},
	}}
	for _, want := range []string{">step 1: soak until 1h</text>", ">step 2: &lt;b&gt; approval</text>"} {
		if got := string(Plot(r)); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}
