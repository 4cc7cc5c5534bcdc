package launch_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

var zones = sells("a-s 1", "a-m 2", "a-l 3", "a-xl 4", "b-xl 5")

// stockouts has had each of the offerings fail a minute ago, before machine 1.
func stockouts(offerings ...string) change {
	var cooldowns []stored.Cooldown
	for _, name := range offerings {
		cooldowns = append(cooldowns, failure(name, soldOut, time.Minute, 1))
	}
	return cooling(cooldowns...)
}

func TestRisks(t *testing.T) {
	three := stockouts("a-s", "a-m", "a-l")
	lost := func(d time.Duration) change { return cooling(failure("a-s", "ZoneLost", d, 1)) }
	evicted := func(offering string) stored.Cooldown { return failure(offering, "Evicted", time.Minute, 1) }
	cases := map[string]struct {
		reason string
		pool   sketch
		// want are the offerings that have some risk, in sets from the least to the most.
		want [][]string
	}{
		"TwoFailures": {"Two stockouts say nothing about a third offering.", poolOf(1).with(zones, stockouts("a-s", "a-m")), nil},
		"Zone":        {"Three in one zone speak against the rest of it, and no other.", poolOf(1).with(zones, three), [][]string{{"a-xl"}}},
		"Type": {
			"Three of one type speak against that type elsewhere, and no other.",
			poolOf(1).with(sells("a-s 1", "b-s 1", "c-s 1", "d-s 1", "a-m 2"), stockouts("a-s", "b-s", "c-s")), [][]string{{"d-s"}},
		},
		"Family": {
			"The more groups an offering shares with the failures, the riskier it is.",
			poolOf(1).with(sells("a-m5.s 1", "b-m5.m 1", "c-m5.l 1", "d-m5.xl 1", "d-c6.s 1"), alsoSells("d-r7.s 1"), stockouts("a-m5.s", "b-m5.m", "c-m5.l")),
			[][]string{{"d-r7.s"}, {"d-c6.s"}, {"d-m5.xl"}},
		},
		"Spot": {
			"Spot says nothing about on demand.",
			poolOf(1).with(allSpot, sells("a-s-spot 1", "a-m-spot 1", "a-l-spot 1", "a-xl-spot 1", "a-xl 4"), stockouts("a-s-spot", "a-m-spot", "a-l-spot")),
			[][]string{{"a-xl-spot"}},
		},
		"Scattered": {
			"After five with nothing in common, the pool skips ahead in the price list.",
			poolOf(1).with(sells("a-s 1", "b-m 1", "c-l 1", "d-xl 1", "e-xxl 1", "f-p 2", "g-q 3", "h-r 4"), stockouts("a-s", "b-m", "c-l", "d-xl", "e-xxl")),
			[][]string{{"h-r"}, {"f-p", "g-q"}},
		},
		"LaterSuccess":   {"A machine that gets a host afterwards clears its groups.", poolOf(2, plain, all(joining, bought("a-xl 4"))).with(zones, three), nil},
		"EarlierSuccess": {"One that got it before does not.", poolOf(2, bought("a-xl 4")).with(zones, three), [][]string{{"a-xl"}}},
		"Evictions":      {"Hosts that were evicted were in stock.", poolOf(1).with(zones, cooling(evicted("a-s"), evicted("a-m"), evicted("a-l"))), nil},
		"ZoneLost":       {"A lost zone is avoided as a whole.", poolOf(1).with(zones, lost(59*time.Minute)), [][]string{{"a-m", "a-l", "a-xl"}}},
		"ZoneLostBefore": {"That lasts for an hour.", poolOf(1).with(zones, lost(time.Hour)), nil},
		"HostsNeverJoin": {
			"They speak against their class, and no other.",
			poolOf(1).with(sells("a-s 1", "b-m 1"), alsoSells("a-x 5"), cooling(failure("a-s", "ReadyTimeout", time.Minute, 1))), [][]string{{"b-m"}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			i, market := tc.pool.learn(t)
			var got [][]string
			for _, level := range market.Supply.Risks.Levels()[1:] {
				var names []string
				for _, o := range i.View.Catalog.Candidates {
					if market.Supply.Risks[o.Key] == level {
						names = append(names, o.Offering)
					}
				}
				got = append(got, names)
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestPauses(t *testing.T) {
	type want struct{ MayProbe, BackedOff bool }
	two := func(d time.Duration) change {
		return cooling(failure("cheap", soldOut, time.Hour, 1), failure("dear", soldOut, d, 1))
	}
	cases := map[string]struct {
		reason string
		pool   sketch
		want   want
	}{
		"NoFailures":  {"Swaps wait for nothing.", poolOf(1, joining), want{true, true}},
		"JustFailed":  {"Neither a probe nor a release follows on the heels of a failure.", poolOf(1, plain).with(two(4 * time.Minute)), want{}},
		"FiveMinutes": {"A probe may after five minutes; a release waits twice that after two failures.", poolOf(1, plain).with(two(5 * time.Minute)), want{MayProbe: true}},
		"TenMinutes":  {"Then it may too.", poolOf(1, plain).with(two(10 * time.Minute)), want{true, true}},
		"OneAtATime":  {"No probe starts while a machine is on its way.", poolOf(1, joining).with(two(time.Hour)), want{BackedOff: true}},
		"EarlierRelease": {
			"A cool-down that holds only its end tells when it began.",
			poolOf(1, plain).with(cooling(edited(failure("dear", soldOut, 5*time.Minute, 1), func(c *stored.Cooldown) { c.At = 0 }))), want{true, true},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, market := tc.pool.learn(t)
			pooltest.Check(t, tc.reason, tc.want, want{market.Supply.MayProbe, market.Supply.BackedOff})
		})
	}
}
