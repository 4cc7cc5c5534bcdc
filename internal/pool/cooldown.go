package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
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

// A cooldown keeps launches away from an offering, or from a whole class.
type cooldown struct {
	Class    string `json:"class"`
	Offering string `json:"offering,omitempty"`
	// Inputs identifies what was launched. A cool-down ends when that changes.
	Inputs  string `json:"inputs"`
	Reason  string `json:"reason,omitempty"`
	Strikes int    `json:"strikes,omitempty"`
	Until   stamp  `json:"until"`
	// From is the first machine launched after the last strike. Only it and
	// later ones are news: ten launches that fail together are one strike.
	From int `json:"from"`
	// Evicted is the last machine that was evicted, at EvictedAt.
	Evicted   int   `json:"evicted,omitempty"`
	EvictedAt stamp `json:"evictedAt,omitempty"`
}

func (c *cooldown) covers(m *machine) bool {
	return m.offer.Class == c.Class && (c.Offering == "" || m.offer.Offering == c.Offering)
}

// coolDown learns from launches that failed and from probes that succeeded.
func (p *planner) coolDown() {
	p.memory.Cooldowns = slices.DeleteFunc(p.memory.Cooldowns, func(c cooldown) bool {
		changed := p.classes[c.Class] != nil && p.launchInputs(c.Class) != c.Inputs
		return changed || p.Now.After(c.Until.plus(cooldownMemory))
	})
	for _, m := range p.machines {
		// What failed with other inputs says nothing about these.
		if !m.staying() && m.outdated != CauseOutdated {
			p.learnFrom(m)
		}
	}
	for i := range p.memory.Cooldowns {
		c := &p.memory.Cooldowns[i]
		succeeded := func(m *machine) bool { return m.seq >= c.From && m.staying() && m.record.Joined && c.covers(m) }
		if c.Strikes > 0 && slices.ContainsFunc(p.machines, succeeded) {
			c.Strikes, c.Reason = 0, ""
		}
	}

	// A spent entry stays while it keeps an old failure from counting again.
	p.memory.Cooldowns = slices.DeleteFunc(p.memory.Cooldowns, func(c cooldown) bool {
		lingering := func(m *machine) bool { return !m.staying() && c.covers(m) }
		return c.Strikes == 0 && c.EvictedAt == 0 && !slices.ContainsFunc(p.machines, lingering)
	})
	slices.SortFunc(p.memory.Cooldowns, func(a, b cooldown) int {
		return cmp.Or(cmp.Compare(b.Until, a.Until), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Offering, b.Offering))
	})
	p.memory.Cooldowns = p.memory.Cooldowns[:min(len(p.memory.Cooldowns), maxCooldowns)]
}

func (p *planner) learnFrom(m *machine) {
	key, status := m.offer.Key, &m.Object.Status
	// The provider's own time is the same for every pass.
	failed := status.Conditions.Get(unbounded.ConditionAllocated).LastTransitionTime
	if failed.IsZero() || m.allocated() || m.leaving == CauseReadyTimeout {
		failed = cmp.Or(m.record.Leaving, stampOf(p.Now)).time()
	}
	switch {
	case status.FailureReason != "":
		if unbounded.FailsWholeClass(status.FailureReason) {
			key.Offering = ""
		}
		p.strike(key, m.seq, status.FailureReason, failed)
	case m.leaving == CauseReadyTimeout, m.leaving == CauseFenced && !m.record.Joined:
		p.strike(key, m.seq, string(m.leaving), failed)
	case m.hold != nil && m.leaving.unplanned() && !m.record.Joined:
		p.strike(key, m.seq, m.hold.Reason, failed)
	case m.leaving == CauseEvicted && m.hold == nil:
		c := p.cooldown(key)
		if c.EvictedAt != 0 && c.Evicted != m.seq && failed.Sub(c.EvictedAt.time()).Abs() <= evictionSpan {
			p.strike(key, m.seq, string(CauseEvicted), failed)
		}
		if at := stampOf(failed); at > c.EvictedAt {
			c.Evicted, c.EvictedAt, c.Until = m.seq, at, max(c.Until, at)
		}
	}
}

func (p *planner) cooldown(key placement.Key) *cooldown {
	i := slices.IndexFunc(p.memory.Cooldowns, func(c cooldown) bool { return c.Class == key.Class && c.Offering == key.Offering })
	if i < 0 {
		i = len(p.memory.Cooldowns)
		p.memory.Cooldowns = append(p.memory.Cooldowns, cooldown{Class: key.Class, Offering: key.Offering, Inputs: p.launchInputs(key.Class)})
	}
	return &p.memory.Cooldowns[i]
}

func (p *planner) strike(key placement.Key, seq int, reason string, at time.Time) {
	c := p.cooldown(key)
	if seq < c.From {
		return
	}
	c.Strikes = min(max(c.Strikes, 0)+1, 16)
	c.Reason, c.From = reason, p.memory.Next
	c.Until = stampOf(at.Add(min(firstCooldown<<(c.Strikes-1), longestCooldown)))
}

func (p *planner) launchInputs(class string) string {
	c := p.classes[class]
	if c == nil {
		return ""
	}
	return digest(8, c.Meta.UID, c.Status.ResolvedRevision, c.Status.Credential.UID, marshal(p.Spec.Template))
}

// limits says how many launches each cooled offering may take in this pass.
func (p *planner) limits() map[placement.Key]placement.Limit {
	limits := map[placement.Key]placement.Limit{}
	for i := range p.memory.Cooldowns {
		c := &p.memory.Cooldowns[i]
		if c.Strikes <= 0 {
			continue
		}
		limit := placement.Limit{
			Reason: c.Reason + ", until " + c.Until.time().Format(time.RFC3339),
			// What failed during this shortfall waits for everything untried.
			// Otherwise offerings that are slow to fail would take turns for
			// ever, and the one with stock would never be reached.
			Last: p.memory.Burst != nil && c.From > *p.memory.Burst,
		}
		if p.passed(c.Until.time()) {
			limit.Reason = c.Reason + ", one machine at a time until one is ready"
			probing := func(m *machine) bool { return m.seq >= c.From && m.staying() && c.covers(m) }
			if !slices.ContainsFunc(p.machines, probing) {
				limit.Max = 1
			}
		}
		limits[placement.Key{Class: c.Class, Offering: c.Offering}] = limit
	}
	p.confine(limits)
	return limits
}
