package workload

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/function-machines/function-machines/input/v1beta1"
)

// Interval is the least time between two summaries, unless the second asks for more.
const Interval = time.Minute

// Due reports whether a summary is to be written over the last one now.
func Due(last, next *v1beta1.MachineDemandStatus, now time.Time) bool {
	written, _ := time.Parse(time.RFC3339, last.ObservedAt) // One that has no time is long past.
	if now.Sub(written) >= Interval || written.Sub(now) > Interval {
		return true
	}
	return slices.ContainsFunc(next.Needed, func(need v1beta1.Need) bool {
		return !ptr.Equal(last.Next, next.Next) || !slices.ContainsFunc(last.Needed, func(was v1beta1.Need) bool { return was.Zone == need.Zone && was.Machines >= need.Machines })
	})
}
