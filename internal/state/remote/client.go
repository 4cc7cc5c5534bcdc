package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"google.golang.org/grpc"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/state"
	cosi "github.com/function-machines/function-machines/proto/cosi/v1alpha1"
)

// A Client has the methods and errors of a store that Serve serves. The specs
// that it returns are of type state.Encoded.
type Client struct {
	rpc cosi.StateClient
}

// NewClient returns a client that uses the connection.
func NewClient(conn grpc.ClientConnInterface) *Client {
	return &Client{rpc: cosi.NewStateClient(conn)}
}

// Get returns a resource, or state.ErrNotFound.
func (c *Client) Get(ctx context.Context, key state.Key) (*state.Resource, error) {
	rsp, err := c.rpc.Get(ctx, &cosi.GetRequest{Namespace: key.Namespace, Type: key.Type, Id: key.ID})
	if err != nil {
		return nil, fromStatus(err, state.ErrNotFound)
	}
	return decodeResource(rsp.GetResource())
}

// List returns the kind's selected resources, sorted by ID.
func (c *Client) List(ctx context.Context, kind state.Kind, selector query.Selector) ([]*state.Resource, error) {
	options := &cosi.ListOptions{}
	options.LabelQuery, options.IdQuery = encodeSelector(selector)
	stream, err := c.rpc.List(ctx, &cosi.ListRequest{Namespace: kind.Namespace, Type: kind.Type, Options: options})
	if err != nil {
		return nil, err
	}

	var resources []*state.Resource
	for {
		rsp, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return resources, nil
		}
		if err != nil {
			return nil, err
		}
		r, err := decodeResource(rsp.GetResource())
		if err != nil {
			return nil, err
		}
		resources = append(resources, r)
	}
}

// Definitions returns the types that the store has published.
func (c *Client) Definitions(ctx context.Context) ([]state.Definition, error) {
	resources, err := c.List(ctx, state.Definitions, query.Selector{})
	if err != nil {
		return nil, err
	}
	definitions := make([]state.Definition, len(resources))
	for i, r := range resources {
		if definitions[i], err = decodeDefinition(r.Spec.(state.Encoded)); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", r.Key, err)
		}
	}
	return definitions, nil
}

// Create stores a new resource and returns it.
func (c *Client) Create(ctx context.Context, r state.Resource, owner string) (*state.Resource, error) {
	wire, err := encodeResource(&r)
	if err != nil {
		return nil, err
	}
	rsp, err := c.rpc.Create(ctx, &cosi.CreateRequest{Resource: wire, Options: &cosi.CreateOptions{Owner: owner}})
	if err != nil {
		return nil, fromStatus(err, state.ErrExists, state.ErrInvalid)
	}
	return decodeResource(rsp.GetResource())
}

// Update replaces a resource and returns it.
func (c *Client) Update(ctx context.Context, r state.Resource, o state.UpdateOptions) (*state.Resource, error) {
	wire, err := encodeResource(&r)
	if err != nil {
		return nil, err
	}
	options := &cosi.UpdateOptions{Owner: o.Owner}
	if o.ExpectedPhase != nil {
		options.ExpectedPhase = new(o.ExpectedPhase.String())
	}
	rsp, err := c.rpc.Update(ctx, &cosi.UpdateRequest{NewResource: wire, Options: options})
	if err != nil {
		return nil, fromStatus(err, state.ErrNotFound, state.ErrOwner, state.ErrVersion, state.ErrPhase, state.ErrInvalid)
	}
	return decodeResource(rsp.GetResource())
}

// Destroy removes a resource.
func (c *Client) Destroy(ctx context.Context, key state.Key, owner string) error {
	_, err := c.rpc.Destroy(ctx, &cosi.DestroyRequest{
		Namespace: key.Namespace, Type: key.Type, Id: key.ID, Options: &cosi.DestroyOptions{Owner: owner},
	})
	return fromStatus(err, state.ErrNotFound, state.ErrOwner, state.ErrFinalizers, state.ErrInvalid)
}

// A Watch is a stream of events. It ends with the context that it was started in.
type Watch struct {
	stream cosi.State_WatchClient
}

// Watch returns once the watch is in place.
func (c *Client) Watch(ctx context.Context, kind state.Kind, o state.WatchOptions) (*Watch, error) {
	options := &cosi.WatchOptions{
		BootstrapContents: o.Bootstrap,
		BootstrapBookmark: o.BootstrapBookmark,
		TailEvents:        int32(min(o.Tail, math.MaxInt32)),
		StartFromBookmark: o.From.Bytes(),
		Aggregated:        true,
	}
	options.LabelQuery, options.IdQuery = encodeSelector(o.Selector)
	req := &cosi.WatchRequest{Namespace: kind.Namespace, Type: kind.Type, Id: o.ID, Options: options, ApiVersion: apiVersion}

	// An aggregated bootstrap is one message, however large the kind.
	stream, err := c.rpc.Watch(ctx, req, grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if err != nil {
		return nil, err
	}
	if _, err := stream.Recv(); err != nil {
		return nil, fromStatus(err, state.ErrBookmark, state.ErrUnsupported, state.ErrInvalid)
	}
	return &Watch{stream: stream}, nil
}

// Next waits for the next batch of events.
func (w *Watch) Next() ([]state.Event, error) {
	rsp, err := w.stream.Recv()
	if err != nil {
		return nil, err
	}
	events := make([]state.Event, len(rsp.GetEvent()))
	for i, wire := range rsp.GetEvent() {
		if events[i], err = decodeEvent(wire); err != nil {
			return nil, err
		}
	}
	return events, nil
}
