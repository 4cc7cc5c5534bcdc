package wire

import (
	"unicode/utf8"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/mem"
)

// How many messages lie around each part of a request. A map's entry is one.
const (
	depthState     = 1
	depthComposite = 2
	depthResources = 2
	depthResource  = 3
)

// A decoder walks one request down to its observed and required resources, and
// gives every other field to the standard decoder.
type decoder struct {
	cursor
	size   int
	values *table
}

func newDecoder(data mem.BufferSlice) *decoder {
	return &decoder{cursor: newCursor(data), size: data.Len(), values: newTable()}
}

// each calls read for every field up to end. Read must move past the field.
func (d *decoder) each(end int, read func(field span) error) error {
	for d.offset < end {
		field, err := d.next(end)
		if err != nil {
			return err
		}
		if err := read(field); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) request(req *fnv1.RunFunctionRequest) error {
	return d.each(d.size, func(field span) error {
		switch field.tag {
		case tagObserved:
			if req.GetObserved() != nil {
				return errIrregular
			}
			req.Observed = &fnv1.State{}
			return d.observed(field, req.GetObserved())
		case tagExtraResources:
			return d.required(field, &req.ExtraResources) //nolint:staticcheck // Crossplane 1.x answers here.
		case tagRequiredResources:
			return d.required(field, &req.RequiredResources)
		}
		return merge(d.readTo(field.end), req, 0)
	})
}

func (d *decoder) observed(s span, state *fnv1.State) error {
	d.enter(s)
	return d.each(s.end, func(field span) (err error) {
		switch field.tag {
		case tagComposite:
			if state.GetComposite() != nil {
				return errIrregular
			}
			state.Composite, err = d.resource(field, depthComposite, func([]byte) *filter { return compositeFilter })
			return err
		case tagResources:
			name, value, err := d.entry(field)
			if err != nil {
				return err
			}
			if state.Resources == nil {
				state.Resources = map[string]*fnv1.Resource{}
			}
			state.Resources[name], err = d.resource(value, depthResource, filterByKind)
			return err
		}
		return merge(d.readTo(field.end), state, depthState)
	})
}

func (d *decoder) required(s span, into *map[string]*fnv1.Resources) error {
	name, value, err := d.entry(s)
	if err != nil {
		return err
	}
	if *into == nil {
		*into = map[string]*fnv1.Resources{}
	}
	list := &fnv1.Resources{}
	(*into)[name] = list
	d.enter(value)
	return d.each(value.end, func(field span) error {
		if field.tag != tagItem {
			return merge(d.readTo(field.end), list, depthResources)
		}
		r, err := d.resource(field, depthResource, filterByKind)
		list.Items = append(list.Items, r)
		return err
	})
}

// entry reads the key of a map's entry, and stops at its value.
func (d *decoder) entry(s span) (key string, value span, err error) {
	d.enter(s)
	field, err := d.next(s.end)
	if err != nil || field.tag != tagKey {
		return "", span{}, errIrregular
	}
	d.enter(field)
	key = string(d.readTo(field.end))
	value, err = d.next(s.end)
	if err != nil || value.tag != tagValue || value.end != s.end || !utf8.ValidString(key) {
		return "", span{}, errIrregular
	}
	return key, value, nil
}

func (d *decoder) resource(s span, depth int, pick func(object []byte) *filter) (*fnv1.Resource, error) {
	d.enter(s)
	data := d.readTo(s.end)
	if object, rest, ok := cut(data, tagResource); ok {
		// The rest goes first: were it to continue the object, the standard
		// decoder would write into values that others share.
		if r := (&fnv1.Resource{}); len(rest) == 0 || merge(rest, r, depth) == nil && r.GetResource() == nil {
			if r.Resource, ok = d.values.decode(object, pick(object)); ok {
				return r, nil
			}
		}
	}
	r := &fnv1.Resource{}
	return r, merge(data, r, depth)
}
