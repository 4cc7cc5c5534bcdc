package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const mib = 1 << 20

// A report prints figures as they come, and remembers the targets they miss.
type report struct {
	out     io.Writer
	heading string
	missed  []string
}

func (r *report) section(format string, args ...any) {
	r.heading = fmt.Sprintf(format, args...)
	fmt.Fprintf(r.out, "\n%s\n", r.heading)
}

func (r *report) note(name, format string, args ...any) {
	fmt.Fprintf(r.out, "  %-24s %s\n", name, fmt.Sprintf(format, args...))
}

// check prints a figure beside the most that it may be. A figure that is not a
// number misses.
func (r *report) check(name string, got, most float64) {
	verdict := "ok"
	if met := got <= most; !met {
		verdict = "MISSED"
		r.missed = append(r.missed, r.heading+": "+name)
	}
	r.note(name, "%-8.3g at most %-5g %s", got, most, verdict)
}

func (c cost) String() string {
	wall := fmt.Sprintf("%6.1f ms wall", float64(c.wall)/float64(time.Millisecond))
	if c.peakBytes == 0 {
		return wall
	}
	return fmt.Sprintf("%s  %6.1f ms CPU  %6.1f MiB allocated  %4.0f MiB peak", wall, c.cpuSeconds*1000, c.allocatedBytes/mib, c.peakBytes/mib)
}

func (r *report) timing(w workload, t timing) {
	r.section("%s", w)
	r.note("request, response", "%.2f MiB, %.2f MiB", float64(len(w.request))/mib, float64(len(w.response))/mib)
	r.note("empty server", "%s", t.empty)
	r.note("function-machines", "%s", t.ours)
	if t.peer != nil {
		r.note("peer", "%s, %.2f times the empty server's", t.peer, t.peer.wall.Seconds()/t.empty.wall.Seconds())
	}
	r.check("wall time ratio", t.ours.wall.Seconds()/t.empty.wall.Seconds(), maxRatio)
	r.check("CPU time ratio", t.ours.cpuSeconds/t.empty.cpuSeconds, maxRatio)
	if w.state == settled {
		r.check("calls a reconcile", float64(w.calls), 1)
	}
}

func (r *report) load(w workload, s size, l loadResult) {
	r.section("%s, %d callers at once", w, s.callers)
	r.note("slowest call", "%s", l.slowestCall.Round(time.Millisecond))
	r.check("peak memory, MiB", l.peakBytes/mib, s.maxMiB)
	r.check("slowest health check, s", l.slowestHealth.Seconds(), maxHealthDelay.Seconds())
	if r.check("failures", float64(len(l.failures)), 0); len(l.failures) > 0 {
		r.note("first failure", "%v", l.failures[0])
	}
}

func (r *report) growth(state string, from, to timing) {
	r.section("From %d to %d machines, %s", small.machines, large.machines, state)
	r.check("growth of wall time", to.ours.wall.Seconds()/from.ours.wall.Seconds(), maxGrowth)
	r.check("growth of CPU time", to.ours.cpuSeconds/from.ours.cpuSeconds, maxGrowth)
	r.check("growth of allocations", to.ours.allocatedBytes/from.ours.allocatedBytes, maxGrowth)
	r.check("growth of peak memory", to.ours.peakBytes/from.ours.peakBytes, maxGrowth)
}

func (r *report) verdict() error {
	if len(r.missed) > 0 {
		return fmt.Errorf("missed these targets:\n%s", strings.Join(r.missed, "\n"))
	}
	fmt.Fprintln(r.out, "\nEvery target is met.")
	return nil
}
