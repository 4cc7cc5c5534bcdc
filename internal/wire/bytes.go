package wire

import (
	"encoding/binary"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// A tag is the first byte of a field: its number and its wire type.
const (
	varint    = byte(protowire.VarintType)
	fixed64   = byte(protowire.Fixed64Type)
	delimited = byte(protowire.BytesType)

	// RunFunctionRequest and RunFunctionResponse.
	tagObserved          = 2<<3 | delimited
	tagExtraResources    = 6<<3 | delimited
	tagRequiredResources = 8<<3 | delimited
	tagResponseDesired   = 2<<3 | delimited

	// State.
	tagComposite = 1<<3 | delimited
	tagResources = 2<<3 | delimited

	// Resource.
	tagResource = 1<<3 | delimited

	// The only field of Resources, Struct and ListValue.
	tagItem = 1<<3 | delimited

	// A map's entry.
	tagKey   = 1<<3 | delimited
	tagValue = 2<<3 | delimited

	// Value.
	tagNull   = 1<<3 | varint
	tagNumber = 2<<3 | fixed64
	tagString = 3<<3 | delimited
	tagBool   = 4<<3 | varint
	tagObject = 5<<3 | delimited
	tagList   = 6<<3 | delimited
)

// cut takes a delimited field with that tag off the front of b.
func cut(b []byte, tag byte) (body, rest []byte, ok bool) {
	if len(b) < 2 || b[0] != tag {
		return nil, nil, false
	}
	if end := 2 + int(b[1]); b[1] < 0x80 && end <= len(b) {
		return b[2:end], b[end:], true
	}
	body, n := protowire.ConsumeBytes(b[1:])
	if n < 0 {
		return nil, nil, false
	}
	return body, b[1+n:], true
}

// cutEntry takes one entry off the front of an encoded Struct.
func cutEntry(b []byte) (name, value, rest []byte, ok bool) {
	entry, rest, _ := cut(b, tagItem)
	name, entry, _ = cut(entry, tagKey)
	value, entry, ok = cut(entry, tagValue)
	return name, value, rest, ok && len(entry) == 0
}

// A cursor reads a message from the frames in which it arrived. Joining them
// first would double the memory that a call takes.
type cursor struct {
	frames  [][]byte
	offset  int
	scratch []byte
}

func newCursor(data mem.BufferSlice) cursor {
	c := cursor{frames: make([][]byte, len(data))}
	for i, frame := range data {
		c.frames[i] = frame.ReadOnlyData()
	}
	return c
}

// peek returns the next n bytes, which must exist. They are valid until the
// next peek.
func (c *cursor) peek(n int) []byte {
	if len(c.frames) > 0 && n <= len(c.frames[0]) {
		return c.frames[0][:n]
	}
	c.scratch = c.scratch[:0]
	for i := 0; len(c.scratch) < n; i++ {
		frame := c.frames[i]
		c.scratch = append(c.scratch, frame[:min(len(frame), n-len(c.scratch))]...)
	}
	return c.scratch
}

func (c *cursor) skip(n int) {
	c.offset += n
	for n > 0 {
		if n < len(c.frames[0]) {
			c.frames[0] = c.frames[0][n:]
			return
		}
		n -= len(c.frames[0])
		c.frames = c.frames[1:]
	}
}

// readTo returns the bytes up to an offset. They are valid until the next peek.
func (c *cursor) readTo(end int) []byte {
	b := c.peek(end - c.offset)
	c.skip(len(b))
	return b
}

// A span is where a field lies in a message.
type span struct {
	tag       byte
	body, end int
}

// next finds the field at the cursor, in a message that stops at end.
func (c *cursor) next(end int) (span, error) {
	head := c.peek(min(end-c.offset, 2*binary.MaxVarintLen64))
	number, typ, n := protowire.ConsumeTag(head)
	if n < 0 || typ != protowire.BytesType && typ != protowire.VarintType {
		return span{}, errIrregular
	}
	length, m := protowire.ConsumeVarint(head[n:])
	if typ == protowire.VarintType {
		length = 0
	}
	body := c.offset + n + m
	if m < 0 || length > uint64(end-body) { //nolint:gosec // The head lies before end.
		return span{}, errIrregular
	}
	// A tag of several bytes might be a padded form of one that we handle.
	if n != protowire.SizeTag(number) {
		return span{}, errIrregular
	}
	return span{tag: head[0], body: body, end: body + int(length)}, nil //nolint:gosec // Checked above.
}

// enter moves to the body of a field.
func (c *cursor) enter(s span) { c.skip(s.body - c.offset) }
