package state

import (
	"encoding/binary"
	"fmt"
)

// An EventType says what an event reports.
type EventType uint8

// The event types.
const (
	Created EventType = iota
	Updated
	Destroyed
	// Bootstrapped follows the initial contents of a kind.
	Bootstrapped
	// Noop carries only a bookmark.
	Noop
)

func (t EventType) String() string {
	return [...]string{"Created", "Updated", "Destroyed", "Bootstrapped", "Noop"}[t]
}

// An Event is a change, or a marker among changes.
type Event struct {
	Type EventType

	// Resource is the last stored state for Destroyed. For markers, and for a
	// watched resource that does not exist, it is a tombstone: only a key.
	Resource *Resource

	// Old is set for Updated.
	Old *Resource

	// Bookmark is zero for events that describe the initial state.
	Bookmark Bookmark
}

// A Bookmark is a place in a kind's history. The zero value is no place.
type Bookmark struct {
	epoch uint64

	// next counts the changes up to and including the bookmarked one.
	next int64
}

const bookmarkLength = 16

// IsZero reports whether b is no bookmark.
func (b Bookmark) IsZero() bool { return b == Bookmark{} }

// Bytes returns the bookmark's opaque wire form, or nil for no bookmark.
func (b Bookmark) Bytes() []byte {
	if b.IsZero() {
		return nil
	}
	wire := binary.BigEndian.AppendUint64(make([]byte, 0, bookmarkLength), b.epoch)
	return binary.BigEndian.AppendUint64(wire, uint64(b.next))
}

// ParseBookmark reads what Bytes wrote.
func ParseBookmark(wire []byte) (Bookmark, error) {
	if len(wire) != bookmarkLength || binary.BigEndian.Uint64(wire) == 0 {
		return Bookmark{}, fmt.Errorf("%w: it is malformed", ErrBookmark)
	}
	return Bookmark{epoch: binary.BigEndian.Uint64(wire), next: int64(binary.BigEndian.Uint64(wire[8:]))}, nil
}
