package launch

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A failure cools only what it is evidence about, which is nearly always its own
// offering. What several failures suggest about others is in risk.go.

const (
	firstCooldown   = 5 * time.Minute
	longestCooldown = 4 * time.Hour
	// cooldownMemory is how long after its end a cool-down still earns only a
	// probe, and makes the next one longer.
	cooldownMemory = 24 * time.Hour
	// maxCooldowns and maxTried bound the composite's size. Of an offering past the
	// first, it is remembered only that it failed.
	maxCooldowns = 200
	maxTried     = 8000
	// maxMessages of them keep that much of what the provider said.
	maxMessages = 5
	maxMessage  = 300

	// An offering is fleeting once a second host is evicted within evictionSpan, or the
	// successor of an evicted one lives for less than shortLife.
	evictionSpan = time.Hour
	shortLife    = 4 * time.Hour

	// zoneLost is the reason of a cool-down for machines that were given up with their zone.
	zoneLost = "ZoneLost"
)

func backoff(failures int) time.Duration {
	return min(firstCooldown<<(min(max(failures, 1), 16)-1), longestCooldown)
}

func keyOf(c *stored.Cooldown) placement.Key {
	return placement.Key{Class: c.Class, Offering: c.Offering}
}

func covers(c *stored.Cooldown, m *machine.Machine) bool {
	return m.Offer.Class == c.Class && (c.Offering == "" || m.Offer.Offering == c.Offering)
}

// failedAt is when the last failure was. An earlier release stored only the end.
func failedAt(c *stored.Cooldown) time.Time {
	if c.At == 0 {
		return c.Until.Plus(-backoff(c.Failures))
	}
	return c.At.Time()
}

func (b *buyer) inputs(class string) string {
	return stored.LaunchInputs(b.Class(class), b.Spec.Template)
}

// coolDown learns from launches that failed and from probes that succeeded.
func (b *buyer) coolDown() {
	inputs := map[string]string{}
	b.Cooldowns = slices.DeleteFunc(b.Cooldowns, func(c stored.Cooldown) bool {
		if _, ok := inputs[c.Class]; !ok {
			inputs[c.Class] = b.inputs(c.Class)
		}
		impossible := max(c.Until, c.At, c.Fleeting).Time().After(b.Now.Add(2 * longestCooldown))
		return (b.Class(c.Class) != nil && inputs[c.Class] != c.Inputs) || b.Now.After(c.Until.Plus(cooldownMemory)) || impossible
	})
	for _, m := range b.fleet {
		// What failed with other inputs says nothing about these.
		if !m.Staying() && m.Drift.Cause != reason.Outdated {
			b.learnFrom(m)
		}
	}
	for i := range b.Cooldowns {
		c := &b.Cooldowns[i]
		if c.Quota != nil {
			// Of the launches that were open beside the one that failed, only those that
			// get a host took up the quota.
			held := func(m *machine.Machine) bool {
				return m.Offer.Class == c.Class && m.Seq < c.From && m.Allocated && m.Billed()
			}
			c.Quota = new(max(*c.Quota, b.fleet.Count(held)))
		}
		b.endWithSetback(c)
		if c.Failures > 0 && b.disproved(c) {
			c.Failures, c.Reason, c.Quota, c.Message = 0, "", nil, ""
		}
	}
	b.lift()

	// A spent entry stays while it keeps an old failure from counting again.
	b.Cooldowns = slices.DeleteFunc(b.Cooldowns, func(c stored.Cooldown) bool {
		return c.Failures == 0 && c.EvictedAt == 0 && !b.fleet.Any(func(m *machine.Machine) bool { return !m.Staying() && covers(&c, m) })
	})
	slices.SortFunc(b.Cooldowns, func(x, y stored.Cooldown) int {
		return cmp.Or(cmp.Compare(y.Until, x.Until), cmp.Compare(x.Class, y.Class), cmp.Compare(x.Offering, y.Offering))
	})
	for i := maxMessages; i < len(b.Cooldowns); i++ {
		b.Cooldowns[i].Message = ""
	}
	b.overflow()
}

// disproved reports whether a machine that was launched after the failure has joined,
// or got the host that was refused. One that only took the place of another says nothing about a quota.
func (b *buyer) disproved(c *stored.Cooldown) bool {
	joined := func(m *machine.Machine) bool {
		return m.Seq >= c.From && m.Staying() && (m.Record.Joined || (m.Allocated && refused(c))) && covers(c, m)
	}
	allocated := func(m *machine.Machine) bool {
		return m.Offer.Class == c.Class && m.Allocated && m.Counted() && m.Phase() != machine.Releasing
	}
	return b.fleet.Any(joined) && (c.Quota == nil || b.fleet.Count(allocated) > *c.Quota)
}

// hosts counts the machines that take up a class's quota, or are about to.
func (b *buyer) hosts(class string) int {
	return b.fleet.Count(func(m *machine.Machine) bool {
		return m.Offer.Class == class && m.Billed() && (m.Allocated || m.Staying())
	})
}

func (b *buyer) learnFrom(m *machine.Machine) {
	key, status, cause := m.Offer.Key, &m.Object.Status, m.Verdict.Leaving
	// Stale view: the provider's own time is the same for every pass.
	failed := status.Conditions.Get(unbounded.ConditionAllocated).LastTransitionTime
	if failed.IsZero() || m.Allocated || cause == reason.ReadyTimeout {
		failed = cmp.Or(m.Record.Leaving, stored.StampOf(b.Now)).Time()
	}
	switch {
	case m.Hold != nil && (m.Hold.Reason == string(reason.Restored) || m.Hold.Reason == string(reason.CannotRelease)):
		// Its offering had no part in that.
	case m.Verdict.Preserved:
		if !m.Record.Joined && !m.Record.Kept {
			b.noteFailure(key, m.Seq, string(reason.ReadyTimeout), b.Now)
		}
	case !cause.Unplanned(), status.FailureReason == unbounded.InvalidRequest && cause != reason.LaunchFailed && cause != reason.ReadyTimeout:
		// A launch that we called off may end in any way.
	case status.FailureReason != "" && cause != reason.ReadyTimeout:
		if status.FailureReason == unbounded.AuthFailed {
			key.Offering = ""
		}
		c := b.noteFailure(key, m.Seq, status.FailureReason, failed)
		if c.Message == "" && c.Reason == status.FailureReason {
			c.Message = text.Clip(status.FailureMessage, maxMessage)
		}
		if c.Reason == unbounded.QuotaExceeded && c.Quota == nil {
			c.Quota = new(0)
		}
	case cause == reason.ReadyTimeout && b.fleet.Any(func(later *machine.Machine) bool {
		return later.Offer.Key == key && later.Record.Joined && later.Object.Meta.CreationTimestamp.After(m.Object.Meta.CreationTimestamp.Add(-view.CacheLag))
	}):
		// One that was launched with it, or later, shows that the fault was the host's own.
	case cause == reason.ReadyTimeout, cause == reason.Fenced && !m.Record.Joined:
		b.noteFailure(key, m.Seq, string(cause), failed)
	case m.Hold != nil && !m.Record.Joined:
		b.noteFailure(key, m.Seq, m.Hold.Reason, failed)
	case m.Verdict.Detail.Kind == reason.ZoneLost:
		b.noteFailure(key, m.Seq, zoneLost, failed)
	case cause == reason.Evicted && m.Hold == nil:
		b.noteEviction(m, failed)
	}
}

func (b *buyer) noteEviction(m *machine.Machine, at time.Time) {
	c, created := b.cooldown(m.Offer.Key), m.Object.Meta.CreationTimestamp
	successor := created.After(c.EvictedAt.Plus(-view.CacheLag)) && at.Sub(created) < shortLife
	if c.EvictedAt != 0 && c.Evicted != m.Seq && (at.Sub(c.EvictedAt.Time()).Abs() <= evictionSpan || successor) {
		c.Fleeting = max(c.Fleeting, stored.StampOf(at))
		if m.Seq >= c.From && at.Sub(created) < evictionSpan {
			// That the next host joins says nothing about how long it will live.
			c.Failures, c.Brief = max(c.Failures, c.Brief), min(max(c.Brief, 0)+1, 16)
		}
		b.noteFailure(m.Offer.Key, m.Seq, string(reason.Evicted), at)
	}
	if at := stored.StampOf(at); at > c.EvictedAt {
		c.Evicted, c.EvictedAt, c.Until = m.Seq, at, max(c.Until, at)
	}
}

func (b *buyer) cooldown(key placement.Key) *stored.Cooldown {
	i := slices.IndexFunc(b.Cooldowns, func(c stored.Cooldown) bool { return keyOf(&c) == key })
	if i < 0 {
		i = len(b.Cooldowns)
		b.Cooldowns = append(b.Cooldowns, stored.Cooldown{Class: key.Class, Offering: key.Offering, Inputs: b.inputs(key.Class)})
	}
	return &b.Cooldowns[i]
}

func (b *buyer) noteFailure(key placement.Key, seq int, why string, at time.Time) *stored.Cooldown {
	c := b.cooldown(key)
	if seq >= c.From {
		c.Failures = min(max(c.Failures, 0)+1, 16)
		c.Reason, c.From, c.Quota, c.Message = why, b.Next, nil, ""
		c.At, c.Until = stored.StampOf(at), stored.StampOf(at.Add(backoff(c.Failures)))
		if c.Requirements = ""; !ofSupply(c) {
			c.Requirements = stored.RequirementsOf(b.Spec.Policy.Requirements)
		}
	}
	return c
}

// overflow keeps a fingerprint of each failure that has no room for a cool-down, so
// that every offering is tried once before any is tried twice. They are forgotten
// when all have been, or when the cool-downs have ebbed.
func (b *buyer) overflow() {
	for _, c := range b.Cooldowns[min(len(b.Cooldowns), maxCooldowns):] {
		if mark := stored.FingerprintOf(keyOf(&c), c.Inputs); c.Failures > 0 && len(b.Tried) < maxTried*len(mark) {
			b.Tried = append(b.Tried, mark[:]...)
		}
	}
	b.Cooldowns = b.Cooldowns[:min(len(b.Cooldowns), maxCooldowns)]
	if len(b.Tried) == 0 {
		return
	}
	failed := b.tried()
	for i := range b.Cooldowns {
		failed[keyOf(&b.Cooldowns[i])] = true
	}
	if len(b.Cooldowns) < maxCooldowns/2 || !slices.ContainsFunc(b.Catalog.Candidates, func(o *placement.Offer) bool { return !failed[o.Key] }) {
		b.Tried = nil
	}
}

// tried returns the candidates that have a fingerprint.
func (b *buyer) tried() map[placement.Key]bool {
	keys := map[placement.Key]bool{}
	if len(b.Tried) == 0 {
		return keys
	}
	marks, inputs := map[stored.Fingerprint]bool{}, map[string]string{}
	for mark := range slices.Chunk(b.Tried, len(stored.Fingerprint{})) {
		var f stored.Fingerprint
		copy(f[:], mark)
		marks[f] = true
	}
	for _, o := range b.Catalog.Candidates {
		if inputs[o.Class] == "" {
			inputs[o.Class] = b.inputs(o.Class)
		}
		if marks[stored.FingerprintOf(o.Key, inputs[o.Class])] {
			keys[o.Key] = true
		}
	}
	return keys
}
