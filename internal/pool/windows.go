package pool

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
)

// A Window is a recurring time in which voluntary disruption may start.
type Window struct {
	Schedule string
	Duration time.Duration
	TimeZone string
}

// A gate says whether voluntary disruption may start, and if not, why.
type gate struct {
	// reason is empty when the gate is open.
	reason, message string
	next            time.Time
}

func (g gate) open() bool { return g.reason == "" }

func (p *planner) checkGate() gate {
	open := len(p.Spec.Windows) == 0
	var next time.Time
	for i, w := range p.Spec.Windows {
		opens, err := w.firstOpening(p.Now.Add(-w.Duration))
		switch {
		case err != nil:
			return gate{reason: ReasonInvalidWindow, message: fmt.Sprintf("disruption.windows[%d]: %v; no rollout or operation starts until it is corrected", i, err)}
		case p.passed(opens):
			open = true
			p.passed(opens.Add(w.Duration))
		case next.IsZero() || opens.Before(next):
			next = opens
		}
	}
	var g gate
	if !open {
		g = gate{reason: ReasonOutsideWindow, message: "the next window opens at " + next.UTC().Format(time.RFC3339), next: next}
	}
	if p.Spec.Paused {
		g.reason, g.message = ReasonPaused, "disruption.paused is true"
	}
	return g
}

// firstOpening returns the window's first opening after t.
func (w Window) firstOpening(t time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil || w.TimeZone == "Local" {
		return time.Time{}, fmt.Errorf("timeZone %q is not an IANA zone such as America/Chicago", w.TimeZone)
	}
	// The library also takes a zone before the fields, and panics on a bad one.
	if strings.Contains(w.Schedule, "=") {
		return time.Time{}, fmt.Errorf("schedule %q is not five cron fields; give the zone in timeZone", w.Schedule)
	}
	schedule, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(w.Schedule)
	if err != nil {
		return time.Time{}, fmt.Errorf("schedule %q cannot be read as five cron fields, with Sunday as 0 or SUN: %w", w.Schedule, err)
	}
	opens := schedule.Next(t.In(zone))
	for !opens.IsZero() && repeated(opens) {
		opens = schedule.Next(opens)
	}
	if opens.IsZero() {
		return time.Time{}, errors.New("the schedule never comes")
	}
	return opens, nil
}

// repeated reports whether the clock shows t for the second time, having been
// put back. Opening again then would stretch the window.
func repeated(t time.Time) bool {
	changed, _ := t.ZoneBounds()
	if changed.IsZero() {
		return false
	}
	_, before := changed.Add(-time.Second).Zone()
	_, after := t.Zone()
	return t.Sub(changed) < time.Duration(before-after)*time.Second
}
