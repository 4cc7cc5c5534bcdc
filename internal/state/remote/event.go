package remote

import (
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/internal/state"
	cosi "github.com/function-machines/function-machines/proto/cosi/v1alpha1"
)

// apiVersion is the version of Watch that added BOOTSTRAPPED and ERRORED.
const apiVersion = 1

// eventTypes is indexed by state.EventType.
var eventTypes = []cosi.EventType{
	state.Created:      cosi.EventType_CREATED,
	state.Updated:      cosi.EventType_UPDATED,
	state.Destroyed:    cosi.EventType_DESTROYED,
	state.Bootstrapped: cosi.EventType_BOOTSTRAPPED,
	state.Noop:         cosi.EventType_NOOP,
}

func encodeEvent(e state.Event) (*cosi.Event, error) {
	resource, err := encodeResource(e.Resource)
	if err != nil {
		return nil, err
	}
	old, err := encodeResource(e.Old)
	return &cosi.Event{EventType: eventTypes[e.Type], Resource: resource, Old: old, Bookmark: e.Bookmark.Bytes()}, err
}

// decodeEvent returns an ERRORED event as an error.
func decodeEvent(wire *cosi.Event) (state.Event, error) {
	if wire.GetEventType() == cosi.EventType_ERRORED {
		return state.Event{}, &remoteError{message: wire.GetError(), is: state.ErrOverrun}
	}
	eventType := slices.Index(eventTypes, wire.GetEventType())
	if eventType < 0 {
		return state.Event{}, fmt.Errorf("unknown event type %d", wire.GetEventType())
	}

	e := state.Event{Type: state.EventType(eventType)}
	var err error
	if e.Resource, err = decodeResource(wire.GetResource()); err != nil {
		return e, err
	}
	if wire.GetOld() != nil {
		if e.Old, err = decodeResource(wire.GetOld()); err != nil {
			return e, err
		}
	}
	if wire.GetBookmark() != nil {
		e.Bookmark, err = state.ParseBookmark(wire.GetBookmark())
	}
	return e, err
}
