package infra

import (
	"errors"
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

// ErrNoHost is a disturbance of a host that the cloud never created.
var ErrNoHost = errors.New("the cloud has no such host")

// ErrNoNode is a Namesake of a host that has no Node.
var ErrNoNode = errors.New("the host has no Node")

// A Disturbance starts or ends a fault.
type Disturbance struct {
	Fault cloud.Fault `json:"fault"`
	// Host is the name of a host, which is its Node's, or of its allocation.
	Host string `json:"host,omitempty"`
	// Zone is for ZoneOutage.
	Zone string `json:"zone,omitempty"`
	// Condition, such as DiskPressure=True, is for the faults that set one.
	Condition string `json:"condition,omitempty"`
	Undo      bool   `json:"undo,omitempty"`
}

// Validate reports what is wrong with a disturbance, whatever hosts exist.
func (d Disturbance) Validate() error {
	if err := d.Fault.Validate(); err != nil {
		return err
	}
	for _, f := range []struct {
		name, value string
		needed      bool
	}{
		{"host", d.Host, d.Fault.OfHost()},
		{"zone", d.Zone, d.Fault == cloud.ZoneOutage},
		{"condition", d.Condition, d.Fault.OfCondition()},
	} {
		if f.needed && f.value == "" {
			return fmt.Errorf("%s: is required for %s", f.name, d.Fault)
		}
		if !f.needed && f.value != "" {
			return fmt.Errorf("%s: does not apply to %s", f.name, d.Fault)
		}
	}
	if _, _, err := cloud.ParseCondition(d.Condition); d.Condition != "" && err != nil {
		return fmt.Errorf("condition: %w", err)
	}
	if d.Undo && d.Fault.Final() {
		return fmt.Errorf("undo: %s cannot be undone", d.Fault)
	}
	return nil
}

// Disturb starts or ends a fault, at the time of the last Step. A host that has
// been released is past disturbing, and that is no error.
func (i *Infra) Disturb(d Disturbance) error {
	if err := d.Validate(); err != nil {
		return err
	}
	defer i.kubelet.Wake()
	switch d.Fault {
	case cloud.ZoneOutage:
		i.cloud.SetOutage(d.Zone, !d.Undo)
		return nil
	case cloud.NoSystemNode:
		return i.cordon(SystemNode, !d.Undo)
	}

	h, allocation := i.Ledger().Host(d.Host), d.Host
	if a := cluster.Get[*api.MachineAllocation](i.loop, d.Host); a != nil {
		h = i.Ledger().Host(a.HostName())
	} else if h == nil {
		if n := slices.IndexFunc(i.Ledger().Hosts, func(h *cloud.Host) bool { return h.Allocation == d.Host }); n >= 0 {
			h = i.Ledger().Hosts[n]
		}
	}
	if h != nil {
		allocation = h.Allocation
	}

	var err error
	switch a := cluster.Get[*api.MachineAllocation](i.loop, allocation); {
	case d.Fault == cloud.RemovedByHand && a != nil:
		// A held allocation may have no host.
		a = api.Copy(a)
		a.Finalizers = slices.DeleteFunc(slices.Clone(a.Finalizers), func(f string) bool { return f == api.FinalizerAllocation })
		_, err = i.loop.Update(a)
	case h == nil:
		return fmt.Errorf("%w: %q", ErrNoHost, d.Host)
	case h.Has(cloud.Namesake):
		// The Node of its name is not its own.
	case d.Fault == cloud.DrainedByHand || d.Fault == cloud.UncordonedByHand:
		err = i.cordon(h.Name, d.Fault == cloud.DrainedByHand)
	case d.Fault == cloud.Namesake && i.loop.Get(api.KindNode, h.Name) == nil:
		return fmt.Errorf("%w: %q", ErrNoNode, d.Host)
	}
	if err == nil && h != nil {
		i.cloud.SetFault(h, d.Fault, d.Condition, !d.Undo)
		i.controllers.WakeOperations(h.Name)
	}
	return err
}

func (i *Infra) cordon(name string, on bool) error {
	node := cluster.Get[*api.Node](i.loop, name)
	if node == nil {
		return nil
	}
	node = api.Copy(node)
	node.Spec.Unschedulable = on
	_, err := i.loop.Update(node)
	return err
}
