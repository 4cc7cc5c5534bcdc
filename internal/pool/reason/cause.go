package reason

import (
	"regexp"
	"slices"
	"strings"
)

// A Cause is why a machine leaves. Annotations hold these words.
type Cause string

// The causes.
const (
	ScaleDown     Cause = "ScaleDown"
	GivenBack     Cause = "GivenBack"
	Outdated      Cause = "Outdated"
	Expired       Cause = "Expired"
	Replace       Cause = "Replace"
	Rebalance     Cause = "Rebalance"
	Consolidation Cause = "Consolidation"
	Repair        Cause = "Repair"
	Evicted       Cause = "Evicted"
	LaunchFailed  Cause = "LaunchFailed"
	ReadyTimeout  Cause = "ReadyTimeout"
	Deleted       Cause = "Deleted"
	Fenced        Cause = "Fenced"
	Released      Cause = "Released"
	Held          Cause = "Held"
)

// Rollout reports whether the cause waits for windows and protection.
func (c Cause) Rollout() bool { return c == Outdated || c == Expired }

// Replacement reports whether the machine leaves to make way for a better one.
func (c Cause) Replacement() bool {
	return c.Rollout() || c == Replace || c == Rebalance || c == Consolidation
}

// Unplanned reports whether something went wrong with the machine.
func (c Cause) Unplanned() bool {
	return slices.Contains([]Cause{Repair, Evicted, LaunchFailed, ReadyTimeout, Deleted, Fenced, Released, Held}, c)
}

// Plausible reports whether some release could have such a cause: it is a word
// in CamelCase, and not a slip of the hand such as False.
func (c Cause) Plausible() bool {
	return !slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "none", "null"}, strings.ToLower(string(c))) && camelCase.MatchString(string(c))
}

var camelCase = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{1,62}$`)

// Known reports whether this release has such a cause.
func (c Cause) Known() bool {
	return c == ScaleDown || c == GivenBack || c.Replacement() || c.Unplanned()
}
