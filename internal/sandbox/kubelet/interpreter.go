package kubelet

import (
	"errors"
	"fmt"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// The interpreter does what kubectl would. It takes every Node that has not been
// drained to run a DaemonSet, and a Deployment with an emptyDir volume.
type interpreter struct {
	loop  *loop.Loop
	cloud *cloud.Cloud
}

type interpreted struct {
	interpreter
	Command
	started time.Time
	// evicted is when the pods' evictions were accepted.
	evicted time.Time
}

func (i interpreter) Start(_ *api.Job, c Command) Process {
	return &interpreted{interpreter: i, Command: c}
}

func (*interpreted) Kill() {}

func (p *interpreted) Poll(now time.Time) (next time.Time, exited bool, err error) {
	h := p.cloud.Ledger().Behind(p.Node)
	if p.started.IsZero() {
		p.started = now
		if err := p.editNode(h); err != nil || p.Verb != VerbDrain {
			return loop.Never, true, err
		}
	}
	switch {
	case !p.IgnoreDaemonSets:
		return loop.Never, true, errors.New("cannot delete DaemonSet-managed Pods (use --ignore-daemonsets to ignore)")
	case h == nil || h.Drained || p.loop.Get(api.KindNode, p.Node) == nil:
		return loop.Never, true, nil
	case !p.DeleteEmptyDirData:
		return loop.Never, true, errors.New("cannot delete Pods with local storage (use --delete-emptydir-data to override)")
	case p.evicted.IsZero() && h.Has(cloud.UnmanagedPod) && !p.Force:
		return loop.Never, true, errors.New("cannot delete Pods that declare no controller (use --force to override)")
	case p.DryRun:
		return loop.Never, true, nil
	}

	if p.evicted.IsZero() && (p.DisableEviction || !h.Has(cloud.DrainBlocked)) {
		p.evicted = now
	}
	gone, timeout := loop.Never, loop.Never
	if !p.evicted.IsZero() && h.Answers(now) {
		gone = p.evicted.Add(p.cloud.Latency(h).Drain.Duration)
	} else if !p.evicted.IsZero() && p.SkipWaitAfter > 0 {
		// No kubelet confirms that the pods have stopped.
		gone = p.evicted.Add(p.SkipWaitAfter)
	}
	if p.Timeout > 0 {
		timeout = p.started.Add(p.Timeout)
	}
	switch next = loop.Earliest(gone, timeout); {
	case next.IsZero() || next.After(now):
		return next, false, nil
	case next.Equal(gone):
		return loop.Never, true, nil
	}
	return loop.Never, true, fmt.Errorf("global timeout reached: %s", p.Timeout)
}

func (p *interpreted) editNode(h *cloud.Host) error {
	node := cluster.Get[*api.Node](p.loop, p.Node)
	switch {
	case node == nil:
		return fmt.Errorf("nodes %q not found", p.Node)
	case p.Verb == VerbDrain && h != nil && h.Has(cloud.DrainFails):
		return errors.New("the API server refused the request")
	case p.DryRun:
		return nil
	}
	node = api.Copy(node)
	if p.Verb != VerbAnnotate && p.Verb != VerbPatch {
		node.Spec.Unschedulable = p.Verb != VerbUncordon
	}
	for key, value := range p.Labels {
		node.Labels = api.With(node.Labels, key, value)
	}
	for key, value := range p.Annotations {
		if was, set := node.Annotations[key]; set && was != value && !p.Overwrite {
			return errors.New("--overwrite is false but an annotation is already set")
		}
		node.Annotations = api.With(node.Annotations, key, value)
	}
	_, err := p.loop.Update(node)
	return err
}
