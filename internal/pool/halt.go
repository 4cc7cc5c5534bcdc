package pool

import (
	"fmt"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
)

// probePatience is how long a halt waits for a probe to be launched. Where none
// is, for want of room or stock, nothing else would ever end it.
const probePatience = 30 * time.Minute

// halt returns the cool-down that stops a rollout, if its replacements do not
// become ready. One that does, launched since, lets it go on.
func (p *planner) halt() *cooldown {
	for i := range p.memory.Cooldowns {
		c := &p.memory.Cooldowns[i]
		if c.Strikes == 0 || c.Reason != string(CauseReadyTimeout) || !p.selects(c.Class) {
			continue
		}
		own := p.rolling(c.Class)
		recovered := func(m *machine) bool {
			return m.seq >= c.From && m.record.Joined && m.outdated == "" && (!own || m.offer.Class == c.Class)
		}
		if !slices.ContainsFunc(p.machines, recovered) && !p.passed(c.Until.plus(probePatience+p.Spec.ReadyTimeout)) {
			return c
		}
	}
	return nil
}

// rolling reports whether an edit has made machines of the class due.
func (p *planner) rolling(class string) bool {
	return slices.ContainsFunc(p.machines, func(m *machine) bool {
		return m.staying() && m.offer.Class == class && m.outdated == CauseOutdated && p.due(m)
	})
}

// confine keeps a halted rollout from going on in other classes. A bad revision
// is no reason to trade healthy machines for whatever else is on sale. Machines
// that the pool lacks are still bought anywhere.
func (p *planner) confine(limits map[placement.Key]placement.Limit) {
	c := p.halt()
	if c == nil || !p.rolling(c.Class) || !p.sum((*machine).staying).Covers(p.target) {
		return
	}
	for name := range p.classes {
		if name != c.Class {
			limits[placement.Key{Class: name}] = placement.Limit{Reason: "the rollout of class " + c.Class + " is halted"}
		}
	}
}

// whyHalted names the revision.
func (p *planner) whyHalted(c *cooldown) string {
	revision := "unknown"
	if class := p.classes[c.Class]; class != nil {
		revision = class.Status.ResolvedRevision
	}
	return fmt.Sprintf("machines of class %s at revision %s do not become ready within repair.readyTimeout; "+
		"the old machines stay until one does, or the class or template is corrected or reverted", c.Class, revision)
}
