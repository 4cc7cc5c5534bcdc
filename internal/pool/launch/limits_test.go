package launch_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestLimits(t *testing.T) {
	// A bound is a limit without its words.
	type bound struct {
		Max  int
		Last bool
	}
	type want struct {
		Limits map[string]bound
		Quotas map[placement.Key]bool
		Halted bool
	}
	type bounds = map[string]bound
	shut, probe := bound{}, bound{Max: 1}
	quota := edited(failure("cheap", unbounded.QuotaExceeded, time.Minute, 3), func(c *stored.Cooldown) { c.Quota = new(2) })
	prices := sells("a-s 1", "a-m 1.5", "a-l 1.6")
	late := cooling(failure("a-s", "ReadyTimeout", time.Minute, 1))
	fleeting := func(d time.Duration) change {
		return cooling(stored.Cooldown{Class: "general", Offering: "a-s-spot", Inputs: launchInputs, Until: ago(d), EvictedAt: ago(d), Fleeting: ago(d)})
	}
	cases := map[string]struct {
		reason string
		pool   sketch
		want   want
	}{
		"Cooling": {
			"An offering takes no launch until its cool-down ends.",
			poolOf(1).with(cooling(failure("cheap", soldOut, time.Minute, 1))), want{Limits: bounds{"general/cheap": shut}},
		},
		"Probe": {
			"Then it takes one.",
			poolOf(1).with(cooling(failure("cheap", soldOut, 5*time.Minute, 1))), want{Limits: bounds{"general/cheap": probe}},
		},
		"ProbeUnderWay": {
			"It takes no second until that one has joined.",
			poolOf(2, joining).with(cooling(failure("cheap", "ProviderFailed", time.Hour, 0))), want{Limits: bounds{"general/cheap": shut}},
		},
		"FailedInThisShortfall": {
			"What failed during this shortfall waits for everything untried.",
			poolOf(1).with(cooling(failure("cheap", soldOut, time.Hour, 1)), shortSince(0)), want{Limits: bounds{"general/cheap": {Max: 1, Last: true}}},
		},
		"QuotaFull": {
			"A spent quota says nothing about the rest of the class.",
			poolOf(3, plain, plain).with(cooling(quota)), want{Limits: bounds{"general/cheap": shut}, Quotas: map[placement.Key]bool{key("cheap"): true}},
		},
		"QuotaFreed": {
			"A release makes room at once, and the quota is still known.",
			poolOf(3, plain).with(cooling(quota)), want{Quotas: map[placement.Key]bool{key("cheap"): true}},
		},
		"HostsNeverJoin": {
			"The class is probed one machine at a time, and at no more than half as much again.",
			poolOf(1).with(prices, late), want{Limits: bounds{"general/a-s": shut, "general/a-l": shut, "general": probe}, Halted: true},
		},
		"ClassProbeUnderWay": {
			"The class takes no second probe.",
			poolOf(3, bought("a-s 1"), all(joining, bought("a-m 1.5"))).with(prices, late, func(v *view.View) { v.Allocations = v.Allocations[1:] }),
			want{Limits: bounds{"general/a-s": shut, "general/a-l": shut, "general": shut}, Halted: true},
		},
		"FailedOfferingOutOfStock": {
			"The price is still held against the offering that failed, once that is no longer on sale.",
			poolOf(1).with(prices, late, func(v *view.View) { v.Classes[0].Status.Offerings[0].Availability = "Unavailable" }),
			want{Limits: bounds{"general/a-s": shut, "general/a-l": shut, "general": probe}, Halted: true},
		},
		"KnownToWork": {
			"An offering of which the pool has a ready machine is bought freely.",
			poolOf(2, bought("a-l 1.6")).with(prices, late), want{Limits: bounds{"general/a-s": shut}, Halted: true},
		},
		"LaterMachineJoined": {
			"A later machine that joins clears the class, and lets a rollout go on.",
			poolOf(3, old, all(bought("a-m 1.5"), aged(0))).with(prices, late), want{Limits: bounds{"general/a-s": shut}},
		},
		"HaltedRolloutStaysInItsClass": {
			"A bad revision is no reason to trade healthy machines for another class's.",
			poolOf(1, old).with(sells("a-s 1"), alsoSells("a-x 5"), late), want{Limits: bounds{"general/a-s": shut, "general": probe, "other": shut}, Halted: true},
		},
		"HaltedAndShort": {
			"What the pool lacks is still bought anywhere.",
			poolOf(2, old).with(sells("a-s 1"), alsoSells("a-x 5"), late), want{Limits: bounds{"general/a-s": shut, "general": probe}, Halted: true},
		},
		"HaltWithNoProbe": {
			"A halt ends by itself where no probe can be launched.",
			poolOf(1, old).with(sells("a-s 1"), cooling(failure("a-s", "ReadyTimeout", 55*time.Minute, 1))), want{Limits: bounds{"general/a-s": probe, "general": probe}},
		},
		"Fleeting": {
			"Spot that keeps being evicted is passed over for spot that costs a quarter more.",
			poolOf(1).with(allSpot, sells("a-s-spot 1", "a-m-spot 1.25"), fleeting(time.Hour)), want{Limits: bounds{"general/a-s-spot": shut}},
		},
		"FleetingWithNoStandIn": {
			"It is not for dearer spot, or for on demand.",
			poolOf(1).with(allSpot, sells("a-s-spot 1", "a-m-spot 1.3", "a-s 1.1"), fleeting(time.Hour)), want{},
		},
		"FleetingLongAgo": {
			"Nor is it for more than a day.",
			poolOf(1).with(allSpot, sells("a-s-spot 1", "a-m-spot 1.25"), fleeting(24*time.Hour)), want{},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, market := tc.pool.learn(t)
			got := want{Limits: bounds{}, Quotas: market.Supply.Quotas, Halted: market.Supply.Halted}
			for k, l := range market.Supply.Limits {
				if got.Limits[k.String()] = (bound{l.Max, l.Last}); l.Reason == "" {
					t.Errorf("the limit on %s gives no reason", k)
				}
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}
