package launch

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	firstCooldown   = 5 * time.Minute
	longestCooldown = 4 * time.Hour
	// cooldownMemory is how long after its end a cool-down still earns only a
	// probe, and makes the next one longer.
	cooldownMemory = 24 * time.Hour
	maxCooldowns   = 200
	// evictionSpan is the time within which a second eviction cools an offering.
	evictionSpan = time.Hour
)

func covers(c *stored.Cooldown, m *machine.Machine) bool {
	return m.Offer.Class == c.Class && (c.Offering == "" || m.Offer.Offering == c.Offering)
}

// coolDown learns from launches that failed and from probes that succeeded.
func (b *buyer) coolDown() {
	b.Cooldowns = slices.DeleteFunc(b.Cooldowns, func(c stored.Cooldown) bool {
		class := b.Class(c.Class)
		return (class != nil && stored.LaunchInputs(class, b.Spec.Template) != c.Inputs) || b.Now.After(c.Until.Plus(cooldownMemory))
	})
	for _, m := range b.fleet {
		// What failed with other inputs says nothing about these.
		if !m.Staying() && m.Drift.Cause != reason.Outdated {
			b.learnFrom(m)
		}
	}
	for i := range b.Cooldowns {
		c := &b.Cooldowns[i]
		succeeded := func(m *machine.Machine) bool {
			return m.Seq >= c.From && m.Staying() && m.Record.Joined && covers(c, m)
		}
		if c.Failures > 0 && b.fleet.Any(succeeded) {
			c.Failures, c.Reason = 0, ""
		}
	}

	// A spent entry stays while it keeps an old failure from counting again.
	b.Cooldowns = slices.DeleteFunc(b.Cooldowns, func(c stored.Cooldown) bool {
		return c.Failures == 0 && c.EvictedAt == 0 && !b.fleet.Any(func(m *machine.Machine) bool { return !m.Staying() && covers(&c, m) })
	})
	slices.SortFunc(b.Cooldowns, func(x, y stored.Cooldown) int {
		return cmp.Or(cmp.Compare(y.Until, x.Until), cmp.Compare(x.Class, y.Class), cmp.Compare(x.Offering, y.Offering))
	})
	b.Cooldowns = b.Cooldowns[:min(len(b.Cooldowns), maxCooldowns)]
}

func (b *buyer) learnFrom(m *machine.Machine) {
	key, status, cause := m.Offer.Key, &m.Object.Status, m.Verdict.Leaving
	// Stale view: the provider's own time is the same for every pass.
	failed := status.Conditions.Get(unbounded.ConditionAllocated).LastTransitionTime
	if failed.IsZero() || m.Allocated || cause == reason.ReadyTimeout {
		failed = cmp.Or(m.Record.Leaving, stored.StampOf(b.Now)).Time()
	}
	switch {
	case status.FailureReason != "":
		if unbounded.FailsWholeClass(status.FailureReason) {
			key.Offering = ""
		}
		b.noteFailure(key, m.Seq, status.FailureReason, failed)
	case cause == reason.ReadyTimeout, cause == reason.Fenced && !m.Record.Joined:
		b.noteFailure(key, m.Seq, string(cause), failed)
	case m.Hold != nil && cause.Unplanned() && !m.Record.Joined:
		b.noteFailure(key, m.Seq, m.Hold.Reason, failed)
	case cause == reason.Evicted && m.Hold == nil:
		c := b.cooldown(key)
		if c.EvictedAt != 0 && c.Evicted != m.Seq && failed.Sub(c.EvictedAt.Time()).Abs() <= evictionSpan {
			b.noteFailure(key, m.Seq, string(cause), failed)
		}
		if at := stored.StampOf(failed); at > c.EvictedAt {
			c.Evicted, c.EvictedAt, c.Until = m.Seq, at, max(c.Until, at)
		}
	}
}

func (b *buyer) cooldown(key placement.Key) *stored.Cooldown {
	i := slices.IndexFunc(b.Cooldowns, func(c stored.Cooldown) bool { return c.Class == key.Class && c.Offering == key.Offering })
	if i < 0 {
		i = len(b.Cooldowns)
		b.Cooldowns = append(b.Cooldowns, stored.Cooldown{Class: key.Class, Offering: key.Offering, Inputs: stored.LaunchInputs(b.Class(key.Class), b.Spec.Template)})
	}
	return &b.Cooldowns[i]
}

func (b *buyer) noteFailure(key placement.Key, seq int, why string, at time.Time) {
	c := b.cooldown(key)
	if seq < c.From {
		return
	}
	c.Failures = min(max(c.Failures, 0)+1, 16)
	c.Reason, c.From = why, b.Next
	c.Until = stored.StampOf(at.Add(min(firstCooldown<<(c.Failures-1), longestCooldown)))
}

// limits says how many launches each cooled offering may take in this pass.
func (b *buyer) limits() placement.Limits {
	limits := placement.Limits{}
	for i := range b.Cooldowns {
		c := &b.Cooldowns[i]
		if c.Failures <= 0 {
			continue
		}
		limit := placement.Limit{
			Reason: c.Reason + ", until " + c.Until.Time().Format(time.RFC3339),
			// What failed during this shortfall waits for everything untried.
			// Otherwise offerings that are slow to fail would take turns for
			// ever, and the one with stock would never be reached.
			Last: b.Shortfall != nil && c.From > *b.Shortfall,
		}
		if b.log.Passed(c.Until.Time()) {
			limit.Reason = c.Reason + ", one machine at a time until one is ready"
			if !b.fleet.Any(func(m *machine.Machine) bool { return m.Seq >= c.From && m.Staying() && covers(c, m) }) {
				limit.Max = 1
			}
		}
		limits[placement.Key{Class: c.Class, Offering: c.Offering}] = limit
	}
	b.confine(limits)
	return limits
}
