//go:build e2e

package controlplane

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"
)

func TestCutOffBy(t *testing.T) {
	crash := time.Date(2030, 1, 7, 0, 1, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		code               int
		received, answered string
		want               bool
	}{
		"InFlight":      {504, "00:59.900000", "01:00.100000", true},
		"ReadLate":      {500, "01:01.000000", "01:01.100000", true},
		"Invalid":       {422, "00:59.900000", "01:00.100000", false},
		"TimeoutBefore": {504, "00:20.000000", "00:54.000000", false},
		"TimeoutAfter":  {504, "01:10.000000", "01:44.000000", false},
	} {
		t.Run(name, func(t *testing.T) {
			line := fmt.Sprintf(`{"requestReceivedTimestamp":"2030-01-07T00:%sZ","stageTimestamp":"2030-01-07T00:%sZ","responseStatus":{"code":%d}}`,
				c.received, c.answered, c.code)
			var r Request
			if err := json.Unmarshal([]byte(line), &r); err != nil {
				t.Fatal(err)
			}
			if got := r.CutOffBy([]time.Time{crash}); got != c.want {
				t.Errorf("CutOffBy = %t, want %t", got, c.want)
			}
		})
	}
}
