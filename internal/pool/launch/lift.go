package launch

import (
	"slices"

	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// lift ends the cool-downs that the user has overruled, with the annotation retry or
// by an edit of the requirements. Each keeps its From, so that the failed machines
// which are still in view do not start it again.
func (b *buyer) lift() {
	retried := b.Retry != "" && stored.RetryOf(b.Retry) != b.Retried
	if retried {
		b.Retried, b.Tried = stored.RetryOf(b.Retry), nil
	}
	asked := stored.RequirementsOf(b.Spec.Policy.Requirements)
	for i := range b.Cooldowns {
		if c := &b.Cooldowns[i]; retried || (c.Failures > 0 && b.outdated(c, asked)) {
			c.Failures, c.Reason, c.Quota, c.Message, c.Requirements = 0, "", nil, "", ""
			c.Fleeting, c.Brief, c.Until = 0, 0, min(c.Until, stored.StampOf(b.Now))
		}
	}
}

// outdated reports whether the requirements have changed in a way that voids the failure.
// An offering that they now rule out must not go on holding back its class.
func (b *buyer) outdated(c *stored.Cooldown, asked string) bool {
	if c.Requirements != "" && c.Requirements != asked {
		return true
	}
	o := b.Catalog.Lookup(keyOf(c))
	return o != nil && !b.Spec.Policy.Allows(o)
}

// ofSupply reports whether the failure lay with the cloud, whatever was asked of it.
func ofSupply(c *stored.Cooldown) bool {
	return slices.Contains([]string{unbounded.InsufficientCapacity, unbounded.QuotaExceeded, unbounded.AuthFailed, string(reason.Evicted), zoneLost}, c.Reason)
}
