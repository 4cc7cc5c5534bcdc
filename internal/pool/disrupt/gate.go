package disrupt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// A Gate says whether voluntary disruption may start, and if not, why.
type Gate struct {
	Refusal reason.Refusal
	// Next is the next opening, while every window is shut.
	Next time.Time
	// Err is what is wrong with the window of that index, for InvalidWindow, or with the rollout.
	Window int
	Err    error
}

// Open reports whether voluntary disruption may start.
func (g Gate) Open() bool { return g.Refusal == reason.Granted }

func checkGate(v *view.View, log *reason.Log) Gate {
	if refusal := v.Spec.Rollout.Refusal; refusal != "" {
		return Gate{Refusal: reason.InvalidRollout, Err: errors.New(refusal)}
	}
	if by, sold := v.Spec.Rollout.By, v.Catalog.Candidates; by != "" && len(sold) > 0 && !slices.ContainsFunc(sold, func(o *placement.Offer) bool { return o.Domain(by) != "" }) {
		return Gate{Refusal: reason.InvalidRollout, Err: fmt.Errorf("disruption.rollout.by: no offering has the label %s", by)}
	}
	open := len(v.Spec.Windows) == 0
	var next time.Time
	for i, w := range v.Spec.Windows {
		opens, err := firstOpening(w, v.Now.Add(-w.Duration))
		switch {
		case err != nil:
			return Gate{Refusal: reason.InvalidWindow, Window: i, Err: err}
		case log.Passed(opens):
			open = true
			log.Passed(opens.Add(w.Duration))
		case next.IsZero() || opens.Before(next):
			next = opens
		}
	}
	var g Gate
	if !open {
		g = Gate{Refusal: reason.OutsideWindow, Next: next}
	}
	if v.Spec.Paused {
		g.Refusal = reason.Paused
	}
	return g
}

// firstOpening returns the window's first opening after t.
func firstOpening(w view.Window, t time.Time) (time.Time, error) {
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
