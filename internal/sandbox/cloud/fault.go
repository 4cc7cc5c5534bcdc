package cloud

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// A Fault is something that befalls a host, a zone or the cluster.
type Fault string

// The faults of a host.
const (
	// Hung is silent until a hard reboot.
	Hung Fault = "Hung"
	// Dead is silent, and a hard reboot completes without helping.
	Dead Fault = "Dead"
	// Evicted is gone for good, which shows only as a silent Node. Its bill stops,
	// but it still has to be released.
	Evicted Fault = "Evicted"
	// BadCondition sets a Node condition until the host reboots.
	BadCondition Fault = "BadCondition"
	// StuckCondition sets one that no reboot cures.
	StuckCondition Fault = "StuckCondition"
	// RestlessCondition is a StuckCondition whose reason and lastTransitionTime
	// move every three minutes, while its status stays.
	RestlessCondition Fault = "RestlessCondition"
	// LostGPUs leaves its Node Ready with no GPU allocatable, until the host reboots.
	LostGPUs Fault = "LostGPUs"
	// DeadGPUs does the same, and no reboot cures it.
	DeadGPUs Fault = "DeadGPUs"
	// Namesake is silent for good, and a Ready Node of another host has taken the
	// name and labels of its own.
	Namesake Fault = "Namesake"
	// IgnoresOperations leaves its operations with nobody to pick them up.
	IgnoresOperations Fault = "IgnoresOperations"
	// FailsOperations fails them.
	FailsOperations Fault = "FailsOperations"
	// RollsBack fails each AgentUpgrade a minute after it has completed.
	RollsBack Fault = "RollsBack"
	// DiesOnReboot completes its next operation, and is Dead from then on.
	DiesOnReboot Fault = "DiesOnReboot"
	// DrainBlocked has a pod whose disruption budget allows no eviction.
	DrainBlocked Fault = "DrainBlocked"
	// DrainFails fails its drains before they cordon it.
	DrainFails Fault = "DrainFails"
	// UnmanagedPod has a pod with no controller, which only a drain with --force evicts.
	UnmanagedPod Fault = "UnmanagedPod"
	// DiskAttached has a volume that stays attached, drained or not.
	DiskAttached Fault = "DiskAttached"
	// DrainedByHand is someone else cordoning its Node and moving its pods.
	DrainedByHand Fault = "DrainedByHand"
	// UncordonedByHand is someone else uncordoning its Node, so that pods return.
	UncordonedByHand Fault = "UncordonedByHand"
	// RemovedByHand is an operator deleting it in the cloud's console, and taking
	// the finalizer off its allocation.
	RemovedByHand Fault = "RemovedByHand"
)

// The other faults.
const (
	// ZoneOutage silences a zone's hosts, and fails launches there.
	ZoneOutage Fault = "ZoneOutage"
	// NoSystemNode leaves drain pods only the Nodes of pools to run on.
	NoSystemNode Fault = "NoSystemNode"
)

// Faults lists every fault.
func Faults() []Fault {
	return []Fault{
		Hung, Dead, Evicted, BadCondition, StuckCondition, RestlessCondition, LostGPUs, DeadGPUs, Namesake,
		IgnoresOperations, FailsOperations, RollsBack, DiesOnReboot, DrainBlocked, DrainFails, UnmanagedPod, DiskAttached,
		DrainedByHand, UncordonedByHand, RemovedByHand, ZoneOutage, NoSystemNode,
	}
}

// OfHost reports whether the fault befalls one host.
func (f Fault) OfHost() bool { return f != ZoneOutage && f != NoSystemNode }

// OfCondition reports whether the fault sets a Node condition, and so needs one.
func (f Fault) OfCondition() bool {
	return f == BadCondition || f == StuckCondition || f == RestlessCondition
}

// Final reports whether the fault cannot be undone.
func (f Fault) Final() bool {
	return slices.Contains([]Fault{Evicted, Namesake, DrainedByHand, UncordonedByHand, RemovedByHand}, f)
}

// Validate refuses a fault that does not exist.
func (f Fault) Validate() error {
	if f == "" {
		return errors.New("fault: is required")
	}
	return oneOf("fault", f, Faults()...)
}

// ParseCondition reads a Node condition such as DiskPressure=True.
func ParseCondition(text string) (name, status string, err error) {
	name, status, _ = strings.Cut(text, "=")
	if name == "" || !slices.Contains([]string{api.True, api.False, api.Unknown}, status) {
		return "", "", fmt.Errorf("%q is not a type and True, False or Unknown, such as DiskPressure=True", text)
	}
	return name, status, nil
}

// SetFault gives a host a fault, or takes it away. The condition, which
// ParseCondition must accept, is for the faults that set one.
func (c *Cloud) SetFault(h *Host, f Fault, condition string, on bool) {
	now := c.loop.Now()
	name, status, _ := ParseCondition(condition)
	switch {
	case !h.Ended.IsZero():
		return
	case f.OfCondition() && on:
		if h.Conditions == nil {
			h.Conditions = map[string]Condition{}
		}
		h.Conditions[name] = Condition{Status: status, Stuck: f != BadCondition, Restless: f == RestlessCondition}
	case f.OfCondition():
		delete(h.Conditions, name)
	case f == Evicted:
		if h.Evicted.IsZero() {
			h.Evicted = now
		}
	case f == DrainedByHand:
		c.DrainStarted(h.Name)
		c.DrainFinished(h.Name)
	case f == UncordonedByHand:
		// The ledger follows the Node.
	case f == RemovedByHand:
		c.ledger.end(h, now)
	case on:
		h.set(f)
	default:
		delete(h.Faults, f)
	}
	c.touch(h)
}

// SetOutage cuts a zone off, or brings it back.
func (c *Cloud) SetOutage(zone string, on bool) {
	if c.ledger.Outages == nil {
		c.ledger.Outages = map[string]bool{}
	}
	if c.ledger.Outages[zone] = true; !on {
		delete(c.ledger.Outages, zone)
	}
	for _, h := range c.ledger.Live() {
		if h.Zone == zone {
			c.touch(h)
		}
	}
}
