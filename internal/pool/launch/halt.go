package launch

import (
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

// probePatience is how long a halt waits for a probe to be launched. Where none
// is, for want of room or stock, nothing else would ever end it.
const probePatience = 30 * time.Minute

// halt returns the cool-down that stops a rollout, if its replacements do not
// become ready. One that does, launched since, lets it go on.
func (b *buyer) halt() *stored.Cooldown {
	for i := range b.Cooldowns {
		c := &b.Cooldowns[i]
		if c.Failures == 0 || c.Reason != string(reason.ReadyTimeout) || !b.Selects(c.Class) {
			continue
		}
		own := b.rolling(c.Class)
		recovered := func(m *machine.Machine) bool {
			return m.Seq >= c.From && m.Record.Joined && m.Current() && (!own || m.Offer.Class == c.Class)
		}
		if !b.fleet.Any(recovered) && !b.log.Passed(c.Until.Plus(probePatience+b.Spec.ReadyTimeout)) {
			return c
		}
	}
	return nil
}

// rolling reports whether an edit has made machines of the class due.
func (b *buyer) rolling(class string) bool {
	return b.fleet.Any(func(m *machine.Machine) bool {
		return m.Staying() && m.Offer.Class == class && m.Drift.Cause == reason.Outdated && m.Verdict.Due
	})
}

// confine keeps a halted rollout from going on in other classes. A bad revision
// is no reason to trade healthy machines for whatever else is on sale. Machines
// that the pool lacks are still bought anywhere.
func (b *buyer) confine(limits placement.Limits) {
	c := b.halt()
	if c == nil || !b.rolling(c.Class) || !b.size.Met(b.fleet, (*machine.Machine).Staying) {
		return
	}
	for _, class := range b.Classes {
		if class.Meta.Name != c.Class {
			limits[placement.Key{Class: class.Meta.Name}] = placement.Limit{Reason: "the rollout of class " + c.Class + " is halted"}
		}
	}
}
