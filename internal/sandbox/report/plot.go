package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/terminal"
)

// The picture's measures, in pixels.
const (
	width          = 960
	left, right    = 56.0, width - 24.0
	machinesTop    = 118.0
	machinesBottom = machinesTop + 220
	costTop        = machinesBottom + 44
	costBottom     = costTop + 90
	keyTop         = costBottom + 52
	rowHeight      = 20
	keyColumns     = 3
	// maxMarks is how many steps are numbered; more would hide the chart.
	maxMarks = 30
)

const ink, muted, grid, alarm = "#1f2328", "#59636e", "#e4e7eb", "#cf222e"

// layers are stacked from the bottom, so that the top of the first is the
// pool's availability.
var layers = []struct {
	phase  fleet.Phase
	colour string
}{
	{fleet.Ready, "#4c9f70"}, {fleet.Operating, "#8e6bbf"}, {fleet.Unready, "#d1495b"}, {fleet.Joining, "#3f88c5"}, {fleet.Launching, "#a6cee3"},
	{fleet.Draining, "#edae49"}, {fleet.Releasing, "#b9a58b"}, {fleet.Cleaning, "#d5d9de"}, {fleet.Held, "#3d3d3d"},
}

type plot struct {
	bytes.Buffer
	*world.Result
	length time.Duration
}

// Plot draws a run as SVG: machines by phase and hourly cost over time, with its
// steps and failures marked.
func Plot(r *world.Result) []byte {
	p := &plot{Result: r, length: max(r.Summary.Duration.D(), time.Minute)}
	marks := slices.DeleteFunc(slices.Clone(r.Timeline), func(e world.Entry) bool {
		return e.Kind != world.KindStep && e.Kind != world.KindFailed && e.Kind != world.KindBroken
	})
	if len(marks) > maxMarks {
		// Failures matter most, and come last.
		marks = slices.Delete(marks, maxMarks-1, len(marks)-1)
	}
	height := int(keyTop) + (len(marks)+keyColumns-1)/keyColumns*rowHeight

	p.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="%s">`, width, height, ink)
	p.printf(`<title>%s: machines by phase and hourly cost over time</title>`, escape(r.Name, 80))
	p.printf(`<rect width="%d" height="%d" fill="#ffffff"/>`, width, height)
	p.printf(`<text x="%g" y="28" font-size="16" font-weight="bold">%s</text>`, left, escape(r.Name, 80))
	p.text(left, 47, "start", muted, escape(strings.Join(strings.Fields(r.Description), " "), 140))
	p.machines()
	p.rollout()
	p.cost()
	p.clock()
	p.marks(marks)
	p.printf(`</svg>`)
	return p.Bytes()
}

func (p *plot) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *plot) text(x, y float64, anchor, colour, escaped string) {
	p.printf(`<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, colour, escaped)
}

// escape makes a user's text fit, and keeps it from being markup.
func escape(s string, limit int) string {
	if runes := []rune(terminal.Line(s)); len(runes) > limit {
		s = string(runes[:limit-1]) + "…"
	} else {
		s = string(runes)
	}
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(s)) // A Builder cannot fail.
	return out.String()
}

func (p *plot) x(at world.Elapsed) float64 { return left + (right-left)*float64(at)/float64(p.length) }

// axis draws the grid of a chart, and returns where it puts a value.
func (p *plot) axis(top, bottom, highest, finest float64, lines int) func(float64) float64 {
	step := finest
	for i := 0; step*float64(lines) < highest; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	ticks := max(math.Ceil(highest/step), 1)
	y := func(v float64) float64 { return bottom - (bottom-top)*v/(ticks*step) }
	for i := 0.0; i <= ticks; i++ {
		p.printf(`<path d="M%g %.1fH%g" stroke="%s"/>`, left, y(i*step), right, grid)
		p.text(left-8, y(i*step)+4, "end", muted, strconv.FormatFloat(math.Round(i*step*1000)/1000, 'f', -1, 64))
	}
	return y
}

// stairs returns the path of a value over time, after its first point.
func (p *plot) stairs(value func(world.Sample) float64, y func(float64) float64) string {
	var path strings.Builder
	last := 0.0
	for _, s := range p.Samples {
		if v := value(s); v != last {
			fmt.Fprintf(&path, "H%.1fV%.1f", p.x(s.At), y(v))
			last = v
		}
	}
	return fmt.Sprintf("M%g %.1f%sH%g", left, y(0), &path, right)
}

func (p *plot) machines() {
	upTo := func(layer int) func(world.Sample) float64 {
		return func(s world.Sample) (total float64) {
			for _, l := range layers[:layer+1] {
				total += float64(s.Phases[l.phase])
			}
			return total
		}
	}
	highest := 0.0
	for _, s := range p.Samples {
		highest = max(highest, upTo(len(layers)-1)(s))
	}
	y := p.axis(machinesTop, machinesBottom, highest, 1, 7)
	occurs := func(phase fleet.Phase) bool {
		return slices.ContainsFunc(p.Samples, func(s world.Sample) bool { return s.Phases[phase] > 0 })
	}
	// Each layer is drawn from the ground, and hidden up to its foot by the next.
	for i, l := range slices.Backward(layers) {
		if occurs(l.phase) {
			p.printf(`<path d="%sV%gZ" fill="%s"/>`, p.stairs(upTo(i), y), machinesBottom, l.colour)
		}
	}

	p.printf(`<text x="%g" y="74" font-weight="bold">Machines</text>`, left)
	x := left + 84
	for _, l := range layers {
		if occurs(l.phase) {
			p.printf(`<rect x="%g" y="64" width="11" height="11" rx="2" fill="%s"/>`, x, l.colour)
			p.text(x+16, 74, "start", ink, strings.ToLower(string(l.phase)))
			x += 32 + 6*float64(len(l.phase))
		}
	}
}

// rollout draws a band under the machines for each thing that one waits for.
func (p *plot) rollout() {
	colours := map[string]string{v1beta1.WaitingForMachines: "#d6e6f5", v1beta1.WaitingForSoak: "#d3ecdc", v1beta1.WaitingForApproval: "#fbe5b8"}
	changes := slices.CompactFunc(slices.Clone(p.Samples), func(a, b world.Sample) bool { return a.Rollout == b.Rollout })
	for i, s := range changes {
		r, from, to := s.Rollout, p.x(s.At), float64(right)
		if r.WaitingFor == "" {
			continue
		}
		if i+1 < len(changes) {
			to = p.x(changes[i+1].At)
		}
		label := strings.TrimSpace(r.Domain + " " + strings.ToLower(r.WaitingFor))
		if r.Step > 0 {
			label = fmt.Sprintf("step %d: %s", r.Step, label)
		}
		if until, err := time.Parse(time.RFC3339, r.Until); err == nil {
			label += " until " + world.Elapsed(until.Sub(p.Start)).String()
		}
		p.printf(`<rect x="%.1f" y="%g" width="%.1f" height="14" fill="%s" stroke="#ffffff"><title>%s</title></rect>`, from, machinesBottom+3, to-from, colours[r.WaitingFor], escape(label, 80))
		if room := int((to - from) / 6); room >= 6 {
			p.printf(`<text x="%.1f" y="%g" font-size="10">%s</text>`, from+3, machinesBottom+14, escape(label, room))
		}
	}
}

func (p *plot) cost() {
	highest, currencies := 0.0, map[string]bool{}
	for _, s := range p.Samples {
		for currency, amount := range s.Hourly {
			highest, currencies[currency] = max(highest, amount), true
		}
	}
	y := p.axis(costTop, costBottom, highest, 0.01, 3)
	p.printf(`<text x="%g" y="%g" font-weight="bold">Cost an hour</text>`, left, costTop-14)
	if len(currencies) == 0 {
		p.text(left+100, costTop-14, "start", muted, "no machine has a price")
	}
	for i, currency := range slices.Sorted(maps.Keys(currencies)) {
		colour, x := []string{ink, "#3f88c5", "#d1495b", "#8e6bbf"}[i%4], left+100+float64(i)*190
		p.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="1.5"/>`, p.stairs(func(s world.Sample) float64 { return s.Hourly[currency] }, y), colour)
		p.printf(`<path d="M%g %gh14" stroke="%s" stroke-width="1.5"/>`, x, costTop-18, colour)
		p.text(x+20, costTop-14, "start", ink, escape(currency+", "+p.Summary.Spent[currency]+" spent", 26))
	}
}

func (p *plot) clock() {
	const day = 24 * time.Hour
	var step time.Duration
	for _, step = range []time.Duration{
		10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
		time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 30 * day, 90 * day,
	} {
		if p.length/step <= 12 {
			break
		}
	}
	for at := world.Elapsed(0); at.D() <= p.length; at += world.Elapsed(step) {
		p.printf(`<path d="M%.1f %gv5" stroke="%s"/>`, p.x(at), costBottom, muted)
		p.text(p.x(at), costBottom+19, "middle", muted, at.String())
	}
}

func (p *plot) marks(marks []world.Entry) {
	const gap = 18.0
	// Badges that would overlap move aside, and back again at the edge.
	xs := make([]float64, len(marks))
	for i, e := range marks {
		if xs[i] = p.x(e.At); i > 0 {
			xs[i] = max(xs[i], xs[i-1]+gap)
		}
	}
	rows := (len(marks) + keyColumns - 1) / keyColumns
	for i, e := range marks {
		colour, x := muted, min(xs[i], right-gap*float64(len(marks)-1-i))
		if e.Kind != world.KindStep {
			colour = alarm
		}
		p.printf(`<path d="M%.1f %gL%.1f %gV%gM%[3].1f %[6]gV%g" fill="none" stroke="%s" stroke-dasharray="2 3"/>`,
			x, machinesTop-14, p.x(e.At), machinesTop-4, machinesBottom, costTop, costBottom, colour)
		p.badge(x, machinesTop-22, i+1, colour)

		keyX, keyY := left+8+float64(i/rows)*(right-left)/keyColumns, keyTop+float64(i%rows*rowHeight)-8
		p.badge(keyX, keyY, i+1, colour)
		p.text(keyX+14, keyY+4, "start", ink, escape(e.Text, 44))
	}
}

func (p *plot) badge(x, y float64, n int, colour string) {
	p.printf(`<circle cx="%.1f" cy="%.1f" r="8" fill="%s"/>`, x, y, colour)
	p.printf(`<text x="%.1f" y="%.1f" text-anchor="middle" font-size="10" fill="#ffffff">%d</text>`, x, y+3.5, n)
}
