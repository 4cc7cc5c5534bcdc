// Package wire is the gRPC codec of the function's server.
//
// Most of a request is never read: managedFields, a Node's images, a provider's
// bookkeeping. Decoding it would take longer than all the function's own work,
// so the codec steps over it. It does so only in observed and required resources
// of the kinds that the function knows, and in the observed composite's
// managedFields. Desired state, context and input arrive whole.
//
// The codec handles the bytes that protobuf encoders really write. Anything
// else, valid or not, it leaves to the standard decoder.
package wire

import (
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// MaxNesting is how deep the protobuf messages in a request may lie. A level of
// JSON takes three of them for an object, and two for a list.
const MaxNesting = 1000

// errIrregular sends a message, or a part of one, to the standard decoder.
var errIrregular = errors.New("irregular encoding")

// Codec is a gRPC codec for any protobuf message, with a fast path for a
// function's request and response.
//
// Equal parts of a request's observed and required resources share memory, so
// whoever receives the request must not alter them.
type Codec struct{}

// Name returns the content subtype that the codec serves.
func (Codec) Name() string { return grpcproto.Name }

// Unmarshal decodes data into v, which keeps no reference to it.
func (Codec) Unmarshal(data mem.BufferSlice, v any) error {
	req, ok := v.(*fnv1.RunFunctionRequest)
	if !ok {
		return encoding.GetCodecV2(grpcproto.Name).Unmarshal(data, v)
	}
	req.Reset()
	err := newDecoder(data).request(req)
	if errors.Is(err, errIrregular) {
		req.Reset()
		err = merge(data.Materialize(), req, 0)
	}
	if err != nil {
		return fmt.Errorf("the request must be valid protobuf, nested at most %d messages deep: %w", MaxNesting, err)
	}
	return nil
}

// Marshal encodes v.
func (Codec) Marshal(v any) (mem.BufferSlice, error) {
	if rsp, ok := v.(*fnv1.RunFunctionResponse); ok && len(rsp.GetDesired().GetResources()) > 0 {
		data, err := marshalResponse(rsp)
		return mem.BufferSlice{mem.SliceBuffer(data)}, err
	}
	return encoding.GetCodecV2(grpcproto.Name).Marshal(v)
}

// merge runs the standard decoder on a message that lies inside depth others.
func merge(data []byte, into proto.Message, depth int) error {
	return proto.UnmarshalOptions{Merge: true, RecursionLimit: MaxNesting - depth}.Unmarshal(data, into)
}
