package disrupt

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

func TestWindows(t *testing.T) {
	chicago := func(schedule string) view.Window {
		return view.Window{Schedule: schedule, Duration: 30 * time.Minute, TimeZone: "America/Chicago"}
	}
	cases := map[string]struct {
		window  view.Window
		at      string
		refusal reason.Refusal
		says    string
	}{
		"Opens":       {chicago("0 1 * * SUN"), "2030-01-06T07:00:00Z", reason.Granted, ""},
		"JustBefore":  {chicago("0 1 * * SUN"), "2030-01-06T06:59:59Z", reason.OutsideWindow, "2030-01-06T07:00:00Z"},
		"Closes":      {chicago("0 1 * * SUN"), "2030-01-06T07:30:00Z", reason.OutsideWindow, "2030-01-13T07:00:00Z"},
		"UTC":         {view.Window{Schedule: "0 1 * * *", Duration: time.Hour}, "2030-01-06T01:59:59Z", reason.Granted, ""},
		"FirstOfTwo":  {chicago("0 1 * * SUN"), "2030-11-03T06:10:00Z", reason.Granted, ""},
		"SecondOfTwo": {chicago("0 1 * * SUN"), "2030-11-03T07:10:00Z", reason.OutsideWindow, "2030-11-10T07:00:00Z"},
		"SkippedHour": {chicago("30 2 * * SUN"), "2030-03-10T07:00:00Z", reason.OutsideWindow, "2030-03-17T07:30:00Z"},
		"SixFields":   {chicago("0 0 1 * * SUN"), "2030-01-06T07:00:00Z", reason.InvalidWindow, "five cron fields"},
		"ZoneInside":  {chicago("TZ=UTC"), "2030-01-06T07:00:00Z", reason.InvalidWindow, "timeZone"},
		"Never":       {chicago("0 0 30 2 *"), "2030-01-06T07:00:00Z", reason.InvalidWindow, "never"},
		"LocalZone":   {view.Window{Schedule: "* * * * *", Duration: time.Hour, TimeZone: "Local"}, "2030-01-06T07:00:00Z", reason.InvalidWindow, "IANA"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			at, err := time.Parse(time.RFC3339, tc.at)
			if err != nil {
				t.Fatal(err)
			}
			got := checkGate(&view.View{Now: at, Catalog: &placement.Catalog{}, Spec: &view.Spec{Windows: []view.Window{tc.window}}}, reason.NewLog(at))
			if says := fmt.Sprint(got.Next.UTC().Format(time.RFC3339), got.Err); got.Refusal != tc.refusal || !strings.Contains(says, tc.says) {
				t.Errorf("got refusal %d, %q; want %d and %q", got.Refusal, says, tc.refusal, tc.says)
			}
		})
	}
}
