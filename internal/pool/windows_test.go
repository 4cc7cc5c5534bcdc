package pool

import (
	"strings"
	"testing"
	"time"
)

func TestWindows(t *testing.T) {
	chicago := func(schedule string) Window {
		return Window{Schedule: schedule, Duration: 30 * time.Minute, TimeZone: "America/Chicago"}
	}
	cases := map[string]struct {
		window           Window
		at, reason, says string
	}{
		"Opens":       {chicago("0 1 * * SUN"), "2030-01-06T07:00:00Z", "", ""},
		"JustBefore":  {chicago("0 1 * * SUN"), "2030-01-06T06:59:59Z", ReasonOutsideWindow, "2030-01-06T07:00:00Z"},
		"Closes":      {chicago("0 1 * * SUN"), "2030-01-06T07:30:00Z", ReasonOutsideWindow, "2030-01-13T07:00:00Z"},
		"UTC":         {Window{Schedule: "0 1 * * *", Duration: time.Hour}, "2030-01-06T01:59:59Z", "", ""},
		"FirstOfTwo":  {chicago("0 1 * * SUN"), "2030-11-03T06:10:00Z", "", ""},
		"SecondOfTwo": {chicago("0 1 * * SUN"), "2030-11-03T07:10:00Z", ReasonOutsideWindow, "2030-11-10T07:00:00Z"},
		"SkippedHour": {chicago("30 2 * * SUN"), "2030-03-10T07:00:00Z", ReasonOutsideWindow, "2030-03-17T07:30:00Z"},
		"SixFields":   {chicago("0 0 1 * * SUN"), "2030-01-06T07:00:00Z", ReasonInvalidWindow, "five cron fields"},
		"ZoneInside":  {chicago("TZ=UTC"), "2030-01-06T07:00:00Z", ReasonInvalidWindow, "timeZone"},
		"Never":       {chicago("0 0 30 2 *"), "2030-01-06T07:00:00Z", ReasonInvalidWindow, "never"},
		"LocalZone":   {Window{Schedule: "* * * * *", Duration: time.Hour, TimeZone: "Local"}, "2030-01-06T07:00:00Z", ReasonInvalidWindow, "IANA"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			at, err := time.Parse(time.RFC3339, tc.at)
			if err != nil {
				t.Fatal(err)
			}
			p := newPlanner(&View{Now: at, Spec: &Spec{Windows: []Window{tc.window}}})
			if got := p.checkGate(); got.reason != tc.reason || !strings.Contains(got.message, tc.says) {
				t.Errorf("got %q, %q; want %q and a message with %q", got.reason, got.message, tc.reason, tc.says)
			}
		})
	}
}

// A response may be reused for its TTL, so it must lapse before a window does.
func TestCachedReply(t *testing.T) {
	for left, want := range map[time.Duration]time.Duration{time.Hour: time.Minute, 20 * time.Second: 10 * time.Second, time.Second: 5 * time.Second} {
		v := poolOf(1, plain)
		v.Spec.Windows = []Window{{Schedule: "0 11 * * *", Duration: time.Hour + left}}
		if got := New(v).TTL; got != want {
			t.Errorf("with %s left, the TTL is %s, want %s", left, got, want)
		}
	}
}
