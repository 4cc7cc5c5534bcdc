// Package controllers holds stand-ins for Unbounded's class, allocation and
// operation controllers. They reach a cloud only through package provider, and
// a cluster only through package cluster. All that they must remember is in the
// cluster, so they can be stopped between any two writes.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// requeue is the wait after a provider's ordinary error, and between polls.
const requeue = 15 * time.Second

// Options say whom the controllers serve.
type Options struct {
	// Providers returns the provider of that name. For nil, its classes,
	// allocations and operations are left alone.
	Providers func(name string) *provider.Provider
	// Overlook, if set, names the Machines whose waiting operations nobody picks
	// up. Call WakeOperations when its answer changes.
	Overlook func(machine string) bool
	// Log gets one line for each outcome. Default: none.
	Log *slog.Logger
}

// Controllers are the three controllers.
type Controllers struct {
	*loop.Loop
	Options

	// ctx is given to providers.
	ctx                              context.Context
	classes, allocations, operations *loop.Queue

	// served holds the UIDs of classes that were ours, which outlive them.
	served map[string]bool
	// allocationOf is keyed by host name.
	allocationOf map[string]string
	// unlaunched holds the allocations that wait for a class.
	unlaunched map[string]bool
	// lines holds each Machine's unfinished host operations, oldest first.
	lines map[string][]*api.MachineOperation
}

// New adds the controllers to a loop that has not run yet.
func New(ctx context.Context, l *loop.Loop, o Options) *Controllers {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	c := &Controllers{
		Loop: l, Options: o, ctx: ctx,
		served: map[string]bool{}, allocationOf: map[string]string{}, unlaunched: map[string]bool{},
		lines: map[string][]*api.MachineOperation{},
	}
	c.watchClasses()
	c.watchAllocations()
	c.watchOperations()
	return c
}

// set returns conditions in which one says this of o.
func (c *Controllers) set(cs api.Conditions, o api.Object, conditionType string, holds bool, reason, message string) api.Conditions {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return cs.With(metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: message, ObservedGeneration: o.Meta().Generation,
	}, c.Now())
}

// permanent returns the reason of a PermanentError, or fallback if it has none.
func permanent(err error, fallback string) (string, bool) {
	p, ok := errors.AsType[*provider.PermanentError](err)
	if !ok {
		return "", false
	}
	return cmp.Or(p.Reason, fallback), true
}
