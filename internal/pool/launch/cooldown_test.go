package launch_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestCooldowns(t *testing.T) {
	type cooldowns = []stored.Cooldown
	strikes := func(c stored.Cooldown, n int, lasts time.Duration) stored.Cooldown {
		c.Failures, c.Until = n, stored.StampOf(c.At.Plus(lasts))
		return c
	}
	atQuota := func(c stored.Cooldown, hosts int) stored.Cooldown {
		c.Quota = &hosts
		return c
	}
	evictedAt := func(seq int, d time.Duration) stored.Cooldown {
		return stored.Cooldown{Class: "general", Offering: "cheap", Inputs: launchInputs, Evicted: seq, EvictedAt: ago(d), Until: ago(d)}
	}
	fleeting := edited(failure("cheap", "Evicted", 0, 2), func(c *stored.Cooldown) { c.Evicted, c.EvictedAt, c.Fleeting = 1, ago(0), ago(0) })
	ofRequest := func(why string, d time.Duration, from int) stored.Cooldown {
		return edited(failure("cheap", why, d, from), func(c *stored.Cooldown) { c.Requirements = stored.RequirementsOf(nil) })
	}
	excluding := func(instanceType string) func(*view.View) {
		return func(v *view.View) {
			v.Spec.Policy.Requirements = []unbounded.Requirement{{Key: unbounded.LabelInstanceType, Operator: "NotIn", Values: []string{instanceType}}}
		}
	}
	retry := func(v *view.View) { v.Retry = "1" }
	evicted, earlier := pooltest.Leaving(reason.Evicted), failure("cheap", soldOut, time.Hour, 0)
	quota := atQuota(failure("cheap", unbounded.QuotaExceeded, time.Hour, 0), 1)
	held := func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Conditions[0].Reason = "BeginOutcomeUnknown" }
	lost := all(pooltest.Silent, pooltest.Planned(reason.Repair), record(func(r *stored.Record) {
		r.Unhealthy = map[string]stored.Stamp{kube.ConditionReady: ago(time.Hour)}
	}))
	cases := map[string]struct {
		reason string
		pool   sketch
		want   cooldowns
	}{
		"Stockout": {
			"A failure cools its own offering for five minutes from the provider's time, and launches that fail together count once.",
			poolOf(2, failed(soldOut), failed(soldOut)), cooldowns{failure("cheap", soldOut, time.Minute, 2)},
		},
		"SeenAgain": {
			"A later pass that sees the same failure adds nothing.",
			poolOf(1, failed(soldOut)).with(cooling(failure("cheap", soldOut, time.Minute, 1))), cooldowns{failure("cheap", soldOut, time.Minute, 1)},
		},
		"Doubles": {
			"A probe that fails doubles the wait.",
			poolOf(1, failed(soldOut)).with(cooling(earlier)), cooldowns{strikes(failure("cheap", soldOut, time.Minute, 1), 2, 10*time.Minute)},
		},
		"Longest": {
			"It is never longer than four hours.",
			poolOf(1, failed(soldOut)).with(cooling(strikes(earlier, 9, 0))), cooldowns{strikes(failure("cheap", soldOut, time.Minute, 1), 10, 4*time.Hour)},
		},
		"AuthFailed": {
			"A bad credential is evidence about the whole class.",
			poolOf(1, failed(unbounded.AuthFailed)), cooldowns{failure("", unbounded.AuthFailed, time.Minute, 1)},
		},
		"Quota": {
			"A quota cools only its offering, and notes how many hosts the pool held.",
			poolOf(2, plain, failed(unbounded.QuotaExceeded)), cooldowns{atQuota(failure("cheap", unbounded.QuotaExceeded, time.Minute, 2), 1)},
		},
		"QuotaStands":  {"A machine that only took another's place does not show that the quota has room.", poolOf(1, plain).with(cooling(quota)), cooldowns{quota}},
		"QuotaRaised":  {"One more than the pool held does.", poolOf(2, plain, plain).with(cooling(quota)), nil},
		"ProbeJoined":  {"A later machine that joins ends the cool-down.", poolOf(1, plain).with(cooling(earlier)), nil},
		"ProbeJoining": {"That it has a host disproves a stockout.", poolOf(1, joining).with(cooling(earlier)), cooldowns{}},
		"SpentEntryStays": {
			"The entry stays while the failed machine does, or that would count again.",
			poolOf(1, failed(soldOut), plain).with(cooling(failure("cheap", soldOut, time.Minute, 1))),
			cooldowns{edited(failure("cheap", "", time.Minute, 1), func(c *stored.Cooldown) { c.Failures = 0 })},
		},
		"ClassCorrected": {
			"A new revision ends the cool-downs, and what failed with the old one says nothing about it.",
			poolOf(1, failed(soldOut)).with(cooling(earlier), func(v *view.View) { v.Classes[0].Status.ResolvedRevision = "r2" }), nil,
		},
		"Retry": {"The user has overruled it.", poolOf(1).with(cooling(earlier), retry), nil},
		"RetryInView": {
			"The failed machine must not start it again.", poolOf(1, failed(soldOut)).with(retry),
			cooldowns{edited(failure("cheap", "", time.Minute, 1), func(c *stored.Cooldown) { c.Failures, c.Until = 0, ago(0) })},
		},
		"Excluded":     {"An offering that is ruled out speaks against no other.", poolOf(1).with(cooling(earlier), excluding("cheap")), nil},
		"StillSoldOut": {"An edit of the requirements brings no stock.", poolOf(1).with(cooling(earlier), excluding("other")), cooldowns{earlier}},
		"OtherRequest": {"A failure that may have been the request's is void.", poolOf(1).with(cooling(ofRequest("ReadyTimeout", 0, 0)), excluding("other")), nil},
		"EarlierRelease": {
			"It did not store the requirements, and an upgrade is no edit.",
			poolOf(1).with(cooling(failure("cheap", "ReadyTimeout", 0, 0)), excluding("other")), cooldowns{failure("cheap", "ReadyTimeout", 0, 0)},
		},
		"ClassUnseen": {"A class that is out of view for a moment keeps them.", poolOf(1).with(cooling(earlier), func(v *view.View) { v.Classes = nil }), cooldowns{earlier}},
		"Forgotten":   {"A day after its end, a cool-down is forgotten.", poolOf(1).with(cooling(failure("cheap", soldOut, 25*time.Hour, 0))), nil},
		"Damaged":     {"So is one that no failure could have made.", poolOf(1).with(cooling(failure("cheap", soldOut, -24*time.Hour, 0))), nil},
		"CalledOff":   {"A launch that the pool gave up may end in any way.", poolOf(0, all(failed(soldOut), pooltest.Leaving(reason.ScaleDown))), nil},
		"Repaired":    {"A host that worked and then broke says nothing about its offering.", poolOf(1, pooltest.Leaving(reason.Repair)), nil},
		"NeverJoined": {
			"A host that never became ready counts from when it was given up.",
			poolOf(1, all(launching, aged(time.Hour))), cooldowns{ofRequest("ReadyTimeout", 0, 1)},
		},
		"KeptForALook": {
			"It counts just the same if it is kept.",
			poolOf(1, all(joining, aged(time.Hour), pooltest.Flagged(v1beta1.AnnotationDoNotRepair))), cooldowns{ofRequest("ReadyTimeout", 0, 1)},
		},
		"Held": {
			"A launch that ends in a hold cools its offering, or held hosts would pile up.",
			poolOf(1, all(launching, held)), cooldowns{ofRequest("BeginOutcomeUnknown", time.Minute, 1)},
		},
		"ZoneLost": {
			"Machines that are given up with their zone are not bought there again.",
			poolOf(3, lost, lost, bought("b-large 1")), cooldowns{failure("cheap", "ZoneLost", 0, 3)},
		},
		"OneEviction":  {"One eviction is noted, and cools nothing.", poolOf(1, evicted), cooldowns{evictedAt(0, 0)}},
		"SameEviction": {"It is not its own second.", poolOf(1, all(evicted, record(func(r *stored.Record) { r.Leaving = ago(time.Minute) }))).with(cooling(evictedAt(0, time.Minute))), cooldowns{evictedAt(0, time.Minute)}},
		"TwoInAnHour":  {"A second within the hour makes the offering fleeting.", poolOf(2, plain, evicted).with(cooling(edited(evictedAt(9, time.Hour), func(c *stored.Cooldown) { c.From = 1 }))), cooldowns{fleeting}},
		"ShortLived":   {"So does a successor that lives for under four hours.", poolOf(2, plain, all(evicted, aged(2*time.Hour))).with(cooling(evictedAt(9, 2*time.Hour))), cooldowns{fleeting}},
		"FarApart":     {"Evictions of old hosts, hours apart, are ordinary.", poolOf(1, evicted).with(cooling(evictedAt(9, 2*time.Hour))), cooldowns{evictedAt(0, 0)}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, market := tc.pool.learn(t)
			pooltest.Check(t, tc.reason, tc.want, market.Cooldowns)
		})
	}
}

func TestMoreFailuresThanCooldowns(t *testing.T) {
	// The first is the oldest, and the 201st has no room.
	var listed []string
	var failures []stored.Cooldown
	for i := range 201 {
		listed = append(listed, fmt.Sprintf("a-t%d 1", i))
		failures = append(failures, failure(fmt.Sprint("a-t", i), soldOut, time.Hour-time.Duration(i)*time.Second, 1))
	}
	mark := stored.FingerprintOf(key("a-t0"), launchInputs)
	pool := poolOf(1).with(sells(append(listed, "a-untried 9")...), shortSince(0))
	type want struct {
		Cooldowns int
		Tried     []byte
	}
	cases := map[string]struct {
		reason string
		pool   sketch
		want   want
	}{
		"Overflows": {"The failure that has no room leaves a fingerprint.", pool.with(cooling(failures...)), want{200, mark[:]}},
		"AllTried":  {"Once every offering has been tried, the round starts again.", pool.with(cooling(failures...), sells(listed...)), want{Cooldowns: 200}},
		"Ebbed": {
			"Fingerprints go when most cool-downs have.",
			pool.with(cooling(failures[1:10]...), remembers(func(m *stored.Memory) { m.Tried = mark[:] })), want{Cooldowns: 9},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, market := tc.pool.learn(t)
			pooltest.Check(t, tc.reason, tc.want, want{len(market.Cooldowns), market.Tried})
		})
	}
	pooltest.Check(t, "The untried offering comes before the one with a fingerprint.", run(1, 1, "a-untried"), asked(pool.with(cooling(failures...)).buy(t, disrupt.Grants{})))
}
