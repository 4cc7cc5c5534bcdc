// Package provider is Unbounded's contract between its controllers and a cloud.
// A provider registers callbacks with NewProvider; package controllers drives
// it through them and nothing else.
package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// The ways in which a registration is refused. Match them with errors.Is.
var (
	ErrBlank          = errors.New("must not be blank")
	ErrNil            = errors.New("must not be nil")
	ErrRepeated       = errors.New("is registered twice")
	ErrNoOperations   = errors.New("registers no operation")
	ErrMisplaced      = errors.New("does not apply to this operation")
	ErrPartOfCapacity = errors.New("capacity and long-running HostAllocate and HostRelease come together or not at all")
)

// A Provider is the immutable registration of what one cloud can do.
type Provider struct {
	name        string
	operations  map[api.OperationKind]*Operation
	capacity    *Capacity
	machineKind schema.GroupKind
}

// A ProviderOption registers one ability of a provider.
type ProviderOption interface{ register(*Provider) error }

type providerOption func(*Provider) error

func (o providerOption) register(p *Provider) error { return o(p) }

// NewProvider checks a registration and returns it.
func NewProvider(name string, options ...ProviderOption) (*Provider, error) {
	p := &Provider{name: name, operations: map[api.OperationKind]*Operation{}}
	if err := p.build(options); err != nil {
		return nil, fmt.Errorf("cannot register provider %q: %w", name, err)
	}
	return p, nil
}

func (p *Provider) build(options []ProviderOption) error {
	if blank(p.name) {
		return fmt.Errorf("its name %w", ErrBlank)
	}
	for _, o := range options {
		if o == nil {
			return fmt.Errorf("an option %w", ErrNil)
		}
		if err := o.register(p); err != nil {
			return err
		}
	}
	if len(p.operations) == 0 {
		return fmt.Errorf("it %w", ErrNoOperations)
	}
	for _, kind := range []api.OperationKind{api.HostAllocate, api.HostRelease} {
		o, registered := p.operations[kind]
		if registered != (p.capacity != nil) || registered && o.mode != OperationModeLongRunning {
			return fmt.Errorf("%s: %w", kind, ErrPartOfCapacity)
		}
	}
	return nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// Name is what classes, credentials and Machines call the provider.
func (p *Provider) Name() string { return p.name }

// Operation returns how the provider runs operations of a kind, if it does.
func (p *Provider) Operation(kind api.OperationKind) (*Operation, bool) {
	o, ok := p.operations[kind]
	return o, ok
}

// Capacity returns how the provider resolves classes and plans hosts, if it does.
func (p *Provider) Capacity() (*Capacity, bool) { return p.capacity, p.capacity != nil }

// ProviderMachineKind returns the kind that a Machine's machineRef may name.
func (p *Provider) ProviderMachineKind() (schema.GroupKind, bool) {
	return p.machineKind, !p.machineKind.Empty()
}

// WithProviderMachineKind lets a Machine describe its host by an object of the
// provider's own kind.
func WithProviderMachineKind(kind schema.GroupKind) ProviderOption {
	return providerOption(func(p *Provider) error {
		switch {
		case blank(kind.Group) || blank(kind.Kind):
			return fmt.Errorf("the group and kind of its machine %w", ErrBlank)
		case !p.machineKind.Empty():
			return fmt.Errorf("a machine kind %w", ErrRepeated)
		}
		p.machineKind = kind
		return nil
	})
}

// A ResolveClassFunc lists what a class offers, and creates nothing. A
// PermanentError means that the class's configuration is wrong.
type ResolveClassFunc func(context.Context, ClassRequest) (ClassResolution, error)

// A PlanAllocationFunc names the host that an allocation will get. It is pure:
// it calls nothing and reserves nothing. A PermanentError fails the allocation.
type PlanAllocationFunc func(context.Context, AllocationPlanRequest) (AllocationPlan, error)

// Capacity is the part of a provider that sells hosts.
type Capacity struct {
	resolve ResolveClassFunc
	plan    PlanAllocationFunc
}

// WithCapacity registers class resolution and allocation planning. It needs
// long-running HostAllocate and HostRelease operations, as they need it.
//
// HostAllocate's Begin may return a PermanentError only if it created nothing.
// Otherwise it returns a handle, and Poll reports the failure and what is left.
func WithCapacity(resolve ResolveClassFunc, plan PlanAllocationFunc) ProviderOption {
	return providerOption(func(p *Provider) error {
		switch {
		case resolve == nil || plan == nil:
			return fmt.Errorf("a capacity callback %w", ErrNil)
		case p.capacity != nil:
			return fmt.Errorf("capacity %w", ErrRepeated)
		}
		p.capacity = &Capacity{resolve: resolve, plan: plan}
		return nil
	})
}

// ResolveClass calls the provider's ResolveClassFunc.
func (c *Capacity) ResolveClass(ctx context.Context, r ClassRequest) (ClassResolution, error) {
	return c.resolve(ctx, r)
}

// PlanAllocation calls the provider's PlanAllocationFunc.
func (c *Capacity) PlanAllocation(ctx context.Context, r AllocationPlanRequest) (AllocationPlan, error) {
	return c.plan(ctx, r)
}
