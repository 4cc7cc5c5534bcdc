// Package state is an in-memory store with the semantics of COSI State:
// versions, owners, phases, finalizers, queries and resumable watches. Package
// remote serves it over gRPC.
//
// Nothing is copied deeply. A resource that the store was given or has
// returned, with its maps, slices and spec, must never be changed. To edit one,
// copy the struct, replace the parts that differ, and pass the copy to Update.
package state

import (
	"errors"
	"time"
)

// The ways in which a request fails. Match them with errors.Is.
var (
	ErrNotFound   = errors.New("not found")
	ErrExists     = errors.New("already exists")
	ErrOwner      = errors.New("owner conflict")
	ErrVersion    = errors.New("version conflict")
	ErrPhase      = errors.New("phase conflict")
	ErrFinalizers = errors.New("finalizers remain")
	ErrBookmark   = errors.New("invalid bookmark")

	// ErrInvalid is a request that contradicts itself or cannot be read.
	ErrInvalid = errors.New("invalid request")

	// ErrUnsupported is an option that COSI does not offer for this request.
	ErrUnsupported = errors.New("not supported")

	// ErrOverrun ends a watch that fell further behind than the history goes.
	ErrOverrun = errors.New("the watch fell behind the store's history")
)

// A Kind is one type of resource in one namespace. Neither needs declaring.
type Kind struct {
	Namespace string
	Type      string
}

// Key returns the key of the kind's resource with the given ID.
func (k Kind) Key(id string) Key {
	return Key{Namespace: k.Namespace, Type: k.Type, ID: id}
}

// A Key identifies a resource.
type Key struct {
	Namespace string
	Type      string
	ID        string
}

// Kind returns the kind that the key belongs to.
func (k Key) Kind() Kind {
	return Kind{Namespace: k.Namespace, Type: k.Type}
}

func (k Key) String() string {
	return k.Type + "(" + k.Namespace + "/" + k.ID + ")"
}

// A Phase says whether a resource is on its way out.
type Phase uint8

// The phases.
const (
	Running Phase = iota
	TearingDown
)

// String returns the phase as COSI spells it.
func (p Phase) String() string {
	if p == TearingDown {
		return "tearingDown"
	}
	return "running"
}

// A Resource is metadata and a spec.
type Resource struct {
	Key Key

	// Version counts writes, from 1. Zero is COSI's "undefined".
	Version uint64

	// Owner is the only writer that may update or destroy the resource. The
	// empty owner is a name like any other.
	Owner string

	Phase   Phase
	Created time.Time
	Updated time.Time

	// Finalizers keep the resource from being destroyed.
	Finalizers []string

	Labels      map[string]string
	Annotations map[string]string

	// Spec is opaque to the store. It is marshalled only when it is served,
	// through its JSON form unless it is an Encoded.
	Spec any
}

// Encoded is a spec as it crosses the wire. It is served back untouched.
type Encoded struct {
	Proto []byte
	YAML  string
}
