package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// ErrWrongMode is a call to a callback that the operation's mode does not have.
var ErrWrongMode = errors.New("the operation's mode has no such callback")

// An OperationMode says how the controller runs an operation.
type OperationMode string

// The modes.
const (
	// OperationModeImmediate is one call of Execute.
	OperationModeImmediate OperationMode = "Immediate"
	// OperationModeLongRunning is Begin, then Poll until it ends.
	OperationModeLongRunning OperationMode = "LongRunning"
)

// An ExecuteFunc runs an immediate operation. Any error fails it.
type ExecuteFunc func(context.Context, OperationRequest) (OperationResult, error)

// A BeginFunc starts a long-running operation. It is called until its handle
// has been stored, so for one OperationUID it must start the work only once.
type BeginFunc func(context.Context, OperationRequest) (BeginResult, error)

// A PollFunc reports on a long-running operation, perhaps in a later process
// than began it. A PermanentError ends the operation; others are retried.
type PollFunc func(context.Context, OperationRequest, ProviderOperation) (PollResult, error)

// A CleanupFunc runs after a success has been applied to the Machine.
type CleanupFunc func(context.Context, OperationRequest, OperationResult) error

// An Operation is how a provider runs one kind of operation. It is immutable.
type Operation struct {
	kind    api.OperationKind
	mode    OperationMode
	execute ExecuteFunc
	begin   BeginFunc
	poll    PollFunc
	cleanup CleanupFunc

	replaySafe, replaceUserData bool
}

// An OperationOption qualifies one operation.
type OperationOption interface{ qualify(*Operation) error }

type operationOption func(*Operation) error

func (f operationOption) qualify(o *Operation) error { return f(o) }

// WithImmediateOperation registers an operation that is done in one call.
func WithImmediateOperation(kind api.OperationKind, execute ExecuteFunc, options ...OperationOption) ProviderOption {
	return withOperation(Operation{kind: kind, mode: OperationModeImmediate, execute: execute}, options)
}

// WithLongRunningOperation registers an operation that is begun and then polled.
func WithLongRunningOperation(kind api.OperationKind, begin BeginFunc, poll PollFunc, options ...OperationOption) ProviderOption {
	return withOperation(Operation{kind: kind, mode: OperationModeLongRunning, begin: begin, poll: poll}, options)
}

func withOperation(template Operation, options []OperationOption) ProviderOption {
	return providerOption(func(p *Provider) error {
		o := template
		switch {
		case blank(string(o.kind)):
			return fmt.Errorf("an operation's kind %w", ErrBlank)
		case o.execute == nil && (o.begin == nil || o.poll == nil):
			return fmt.Errorf("%s: a callback %w", o.kind, ErrNil)
		case p.operations[o.kind] != nil:
			return fmt.Errorf("%s %w", o.kind, ErrRepeated)
		}
		for _, option := range options {
			if option == nil {
				return fmt.Errorf("%s: an option %w", o.kind, ErrNil)
			}
			if err := option.qualify(&o); err != nil {
				return fmt.Errorf("%s: %w", o.kind, err)
			}
		}
		p.operations[o.kind] = &o
		return nil
	})
}

// ReplaySafe lets the controller run an immediate operation again when it finds
// it InProgress, not knowing whether the first call got through.
func ReplaySafe() OperationOption {
	return operationOption(func(o *Operation) error {
		if o.mode != OperationModeImmediate {
			return fmt.Errorf("ReplaySafe %w", ErrMisplaced)
		}
		o.replaySafe = true
		return nil
	})
}

// RequiresReplaceUserData asks for OperationRequest.ReplaceUserData. It is for
// HostReplace alone.
func RequiresReplaceUserData() OperationOption {
	return operationOption(func(o *Operation) error {
		if o.kind != api.HostReplace {
			return fmt.Errorf("RequiresReplaceUserData %w", ErrMisplaced)
		}
		o.replaceUserData = true
		return nil
	})
}

// WithCleanup registers what to do once a success has been applied.
func WithCleanup(cleanup CleanupFunc) OperationOption {
	return operationOption(func(o *Operation) error {
		if cleanup == nil {
			return fmt.Errorf("the cleanup callback %w", ErrNil)
		}
		o.cleanup = cleanup
		return nil
	})
}

// Mode says which of Execute, or Begin and Poll, the operation has.
func (o *Operation) Mode() OperationMode { return o.mode }

// ReplaySafe reports whether Execute may be repeated.
func (o *Operation) ReplaySafe() bool { return o.replaySafe }

// RequiresReplaceUserData reports whether requests need ReplaceUserData.
func (o *Operation) RequiresReplaceUserData() bool { return o.replaceUserData }

// Execute calls the provider's ExecuteFunc.
func (o *Operation) Execute(ctx context.Context, r OperationRequest) (OperationResult, error) {
	if o.execute == nil {
		return OperationResult{}, ErrWrongMode
	}
	return o.execute(ctx, r)
}

// Begin calls the provider's BeginFunc.
func (o *Operation) Begin(ctx context.Context, r OperationRequest) (BeginResult, error) {
	if o.begin == nil {
		return BeginResult{}, ErrWrongMode
	}
	return o.begin(ctx, r)
}

// Poll calls the provider's PollFunc.
func (o *Operation) Poll(ctx context.Context, r OperationRequest, handle ProviderOperation) (PollResult, error) {
	if o.poll == nil {
		return PollResult{}, ErrWrongMode
	}
	return o.poll(ctx, r, handle)
}

// Cleanup calls the provider's CleanupFunc, if it has one.
func (o *Operation) Cleanup(ctx context.Context, r OperationRequest, result OperationResult) error {
	if o.cleanup == nil {
		return nil
	}
	return o.cleanup(ctx, r, result)
}
