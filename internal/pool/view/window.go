package view

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
)

// A Window is a recurring time.
type Window struct {
	Schedule string
	Duration time.Duration
	TimeZone string
}

// Opening returns when the window opened, if it is open now, and otherwise when it next does.
func (w Window) Opening(now time.Time) (time.Time, error) {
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
	opens := schedule.Next(now.Add(-w.Duration).In(zone))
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
