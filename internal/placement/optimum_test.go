//go:build unix

package placement_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
)

var cbcSeconds = flag.Int("cbc-seconds", 60, "the processor time that CBC gets for each request of TestOptimum")

// TestOptimum is make optimum. It buys each order as a pool does, in doubling batches, and holds
// the bill against CBC's.
func TestOptimum(t *testing.T) {
	all := realCatalogue(t)
	classes, byName := classesOf(all), map[string]*listed{}
	for i := range all {
		byName[all[i].name] = &all[i]
	}
	t.Log("spot prices are made up")
	for i, o := range orders() {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			p := o.problem(classes)
			have, shortage := grow(p, p.Room)
			again, _ := grow(o.problem(classes), p.Room)
			if shortage != nil || !maps.Equal(fleetOf(have), fleetOf(again)) {
				t.Fatalf("%s: bought %v, and then %v; shortage %v", &o, fleetOf(have), fleetOf(again), shortage)
			}
			var bought []*listed
			var bill int64
			for _, offer := range have {
				bought, bill = append(bought, byName[offer.Offering]), bill+byName[offer.Offering].price
			}
			if broken := o.broken(bought); broken != "" {
				t.Errorf("%s: %v breaks %s", &o, fleetOf(have), broken)
			}
			p.Have, p.Billed = have, have
			swaps := placement.Improve(p, placement.Trades{Movable: slices.Repeat([]bool{true}, len(have)), Returns: true})
			if shed := placement.Shed(p.Catalog, p.Target, members(have)); len(swaps)+len(shed) > 0 {
				t.Errorf("%s: %v is bought, and at once releases %d and swaps %v", &o, fleetOf(have), len(shed), swaps)
			}

			found, bound, took := solve(t, o.program(all))
			excess, allowed := float64(bill)/1e6/found-1, 0.005
			if o.spot != nil {
				allowed = 0.03
			}
			t.Logf("%s: %d machines for %.4f, %+.2f%% on CBC's best in %s, and %+.2f%% on its bound",
				&o, len(have), float64(bill)/1e6, 100*excess, took.Round(10*time.Millisecond), 100*(float64(bill)/1e6/bound-1))
			if excess > allowed {
				t.Errorf("that is over %.1f%%: %v", 100*allowed, fleetOf(have))
			}
		})
	}
}

// perType is how many spot machines of the offering's type there may be.
func (o *order) perType(l *listed) int64 {
	most := int64(o.most)
	for r, need := range o.need {
		if need > 0 && o.spot.PercentPerType > 0 {
			most = min(most, need*int64(o.spot.Percent*o.spot.PercentPerType)/(100*100*l.size[r]))
		}
	}
	return max(most, 1)
}

// broken names a rule of the manual that the fleet breaks.
func (o *order) broken(fleet []*listed) string {
	for r, need := range o.need {
		var total, onDemand, onDemands, largest int64
		zones, types := map[string]int64{"a": 0, "b": 0, "c": 0}, map[string]int64{}
		for _, l := range fleet {
			total, largest, zones[l.zone] = total+l.size[r], max(largest, l.size[r]), zones[l.zone]+l.size[r]
			if !l.spot {
				onDemand, onDemands = onDemand+l.size[r], onDemands+1
			} else if types[l.kind]++; types[l.kind] > o.perType(l) {
				return "the limit of a type"
			}
		}
		held := slices.Sorted(maps.Values(zones))
		switch {
		case total < need || len(fleet) > o.most || slices.ContainsFunc(fleet, func(l *listed) bool { return !o.admits(l) }):
			return "the size or the template"
		case o.spot == nil || need == 0:
		case 100*onDemand < need*int64(100-o.spot.Percent) || onDemands < int64(o.spot.OnDemandBase):
			return "the spot share"
		case held[2]-held[0] > largest:
			return "the skew"
		case 2*held[2] > need && 2*total < 3*need:
			return "the half"
		}
	}
	return ""
}

// program writes the order in CBC's LP format, over every offering that it admits.
func (o *order) program(all []listed) string {
	var text strings.Builder
	all = slices.DeleteFunc(slices.Clone(all), func(l listed) bool { return !o.admits(&l) || (o.spot == nil && l.zone != "a") })
	row := func(factor func(*listed) float64, rest string, args ...any) {
		for i := range all {
			if f := factor(&all[i]); f != 0 {
				fmt.Fprintf(&text, " %+.9f x%d\n", f, i)
			}
		}
		fmt.Fprintf(&text, " "+rest+"\n", args...)
	}
	when := func(ok bool) float64 { return map[bool]float64{true: 1}[ok] }
	text.WriteString("Minimize\n")
	row(func(l *listed) float64 { return float64(l.price) / 1e6 }, "\nSubject To")
	row(func(*listed) float64 { return 1 }, "<= %d", o.most)
	var bounds []string
	plenty := ""
	for r, need := range o.need {
		size := func(l *listed) float64 { return float64(l.size[r]) / 1000 }
		if row(size, ">= %f", float64(need)/1000); o.spot == nil || need == 0 {
			continue
		}
		row(func(l *listed) float64 { return size(l) * when(!l.spot) }, ">= %f", float64(need)*float64(100-o.spot.Percent)/1e5)
		for _, zone := range []string{"a", "b", "c"} {
			held := func(l *listed) float64 { return size(l) * when(l.zone == zone) }
			row(held, "- least%d >= 0", r)
			row(held, "- least%d - unit%d <= 0", r, r)
			row(held, "- %d plenty%d <= %f", need/50, r, float64(need)/2000)
		}
		// A zone may hold over half of a resource that comes in plenty, but not of all.
		row(size, "- %f plenty%d >= 0", 1.5*float64(need)/1000, r)
		plenty += fmt.Sprintf(" + plenty%d", r)
		// The unit is one of the sizes, of which a machine must then be bought.
		sizes := map[float64]bool{}
		for i := range all {
			sizes[size(&all[i])] = true
		}
		unit, one := fmt.Sprint(" unit", r), ""
		for s, amount := range slices.Sorted(maps.Keys(sizes)) {
			chosen := fmt.Sprintf("s%d_%d", r, s)
			row(func(l *listed) float64 { return when(size(l) == amount) }, "- %s >= 0", chosen)
			unit, one, bounds = fmt.Sprintf("%s\n - %f %s", unit, amount, chosen), one+"\n + "+chosen, append(bounds, chosen+" <= 1")
		}
		text.WriteString(unit + " <= 0\n" + one + " <= 1\n")
	}
	if o.spot != nil {
		row(func(l *listed) float64 { return when(!l.spot) }, ">= %d", o.spot.OnDemandBase)
		fmt.Fprintf(&text, "%s <= %d\n", plenty, strings.Count(plenty, "+")-1)
		for i := range all {
			if first := &all[i]; first.spot && first.zone == "a" && o.spot.PercentPerType > 0 {
				row(func(l *listed) float64 { return when(l.spot && l.kind == first.kind) }, "<= %d", o.perType(first))
			}
		}
	}
	text.WriteString("Bounds\n" + strings.Join(bounds, "\n") + "\nGeneral\n" + strings.ReplaceAll(plenty, "+", "") + "\n")
	for i := range all {
		fmt.Fprintf(&text, " x%d\n", i)
	}
	return text.String() + "End\n"
}

// solve returns the best bill that CBC finds, one that it proves none to be below, and its processor time.
func solve(t *testing.T, program string) (found, bound float64, took time.Duration) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "order.lp")
	if err := os.WriteFile(path, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	cbc := exec.CommandContext(t.Context(), "cbc", path, "seconds", strconv.Itoa(*cbcSeconds), "ratioGap", "0.0005", "solve") //nolint:gosec // The file is the test's own.
	out, err := cbc.CombinedOutput()
	read := func(label string) float64 {
		var n float64
		if match := regexp.MustCompile(label + `:\s+([0-9.e+-]+)`).FindSubmatch(out); match != nil {
			n, _ = strconv.ParseFloat(string(match[1]), 64)
		}
		return n
	}
	found = read("Objective value")
	// It prints the bound to three places, and none if that is the best bill itself.
	if bound = cmp.Or(read("Lower bound"), found); err != nil || bound <= 0 {
		t.Fatalf("cbc: %v\n%s", err, out)
	}
	return found, bound, cbc.ProcessState.UserTime() + cbc.ProcessState.SystemTime()
}
