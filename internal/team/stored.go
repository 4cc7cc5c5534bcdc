package team

import (
	"encoding/json"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// This file has the two formats that a tenant stores. Every later release reads them.

// A resource is one of the things that a quota bounds.
type resource int

const (
	requests resource = iota
	machines
	// cost is in millionths of the quota's currency an hour. It is zero with no such quota.
	cost
)

// amounts has one of each resource.
type amounts [3]int64

// maxAmount keeps sums far from overflow.
const maxAmount = 1e16

func most(a amounts, others ...amounts) amounts {
	for _, b := range others {
		for r := range a {
			a[r] = max(a[r], b[r])
		}
	}
	return a
}

func least(a, b amounts) amounts {
	for r := range a {
		a[r] = max(min(a[r], b[r]), 0)
	}
	return a
}

func (a amounts) covers(b amounts) bool { return most(a, b) == a }

// A Grant is the annotation of a tenant's pool.
type Grant struct {
	Request string `json:"request"`
	// Version is that of the request which the pool's spec is made from.
	Version  string `json:"version,omitempty"`
	Machines int64  `json:"machines"`
	Surge    int64  `json:"surge"`
	// Short is set while the request asks for more than the pool's size. The pool then keeps what it holds past the grant.
	Short bool `json:"short,omitempty"`
	// Witness identifies the tenant and the definitions under which the request was last seen.
	Witness string `json:"witness,omitempty"`
	// Deleted is set once the request is known to be, until one of that name is granted again.
	Deleted bool `json:"deleted,omitempty"`
}

// GrantOf returns the grant of a pool, or nil if it is no tenant's.
func GrantOf(pool *unbounded.Meta) *Grant {
	g := &Grant{}
	if json.Unmarshal([]byte(pool.Annotations[v1beta1.AnnotationGrant]), g) != nil || pool.Name != PoolName(pool.Labels[v1beta1.LabelTenant], g.Request) {
		return nil
	}
	return g
}

const memoryVersion = 1

// memory is a tenant's status.memory. It only guards against stale views: the pools have the grants.
type memory struct {
	Version int `json:"version"`
	// Of is the tenant's UID and its quota's currency. Memory of another is no memory.
	Of string `json:"of"`
	// Accounts are by the name of the pool.
	Accounts map[string]account `json:"accounts,omitempty"`
	Deal     *deal              `json:"deal,omitempty"`
}

// An account is what a tenant remembers of one request.
type account struct {
	// Ask is what the request asked for in the Version that was last valid.
	Version string  `json:"version,omitempty"`
	Ask     amounts `json:"ask,omitzero"`
	Granted amounts `json:"granted,omitzero"`
	// Peak is the most that any pass may have granted. At Frees, it falls to Recent.
	Peak   amounts      `json:"peak,omitzero"`
	Recent amounts      `json:"recent,omitzero"`
	Frees  stored.Stamp `json:"frees,omitempty"`
	// Applied is when the tenant last changed a pool that it keeps as it was.
	Applied string `json:"applied,omitempty"`
	// Dealt is the request's part of the deal. Promised is what some pass may act on now, until Lapses.
	Dealt    amounts      `json:"dealt,omitzero"`
	Promised amounts      `json:"promised,omitzero"`
	Lapses   stored.Stamp `json:"lapses,omitempty"`
	// Missing is since when the request has been, and Dropped when its pool was let go.
	Missing stored.Stamp `json:"missing,omitempty"`
	Dropped stored.Stamp `json:"dropped,omitempty"`
	// Still is the resourceVersion of a pool that is about to be let go.
	Still string `json:"still,omitempty"`
}

// A deal is a sharing out of quota that requests contend for.
type deal struct {
	// Outcome identifies who gets what, and Pools how the pools of those who wait stood.
	Outcome string `json:"outcome"`
	Pools   string `json:"pools"`
	// Since is when it was first written, and Seen when it was first read back.
	Since stored.Stamp `json:"since"`
	Seen  stored.Stamp `json:"seen,omitempty"`
	// Ripe is set once it has stood for a lag, with no change to those pools.
	Ripe bool `json:"ripe,omitempty"`
}

// recall reads what it can. Without memory, a rise waits as a new one does.
func recall(text, of string) (m memory) {
	if json.Unmarshal([]byte(text), &m) != nil || m.Version != memoryVersion || m.Of != of {
		return memory{Version: memoryVersion, Of: of}
	}
	bound := amounts{1, maxAmount, maxAmount}
	for name, a := range m.Accounts {
		for _, part := range []*amounts{&a.Ask, &a.Granted, &a.Peak, &a.Recent, &a.Dealt, &a.Promised} {
			*part = least(*part, bound)
		}
		m.Accounts[name] = a
	}
	return m
}

func encode(v any) string {
	data, _ := json.Marshal(v) // It holds only text, numbers and booleans.
	return string(data)
}
