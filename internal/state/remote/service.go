// Package remote serves a store as COSI's State service, and is a client of it.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/state"
	cosi "github.com/function-machines/function-machines/proto/cosi/v1alpha1"
)

// A Store is a *state.Store, or something that vets what is written to one.
// Its errors wrap those of package state.
type Store interface {
	Get(key state.Key) (*state.Resource, bool)
	List(kind state.Kind, selector query.Selector) []*state.Resource
	Create(r state.Resource, owner string) (*state.Resource, error)
	Update(r state.Resource, o state.UpdateOptions) (*state.Resource, error)
	Destroy(key state.Key, owner string) error
	Watch(kind state.Kind, o state.WatchOptions) (*state.Watch, error)
}

// Serve serves the store until the context ends. It authenticates nobody.
func Serve(ctx context.Context, listener net.Listener, store Store) error {
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	cosi.RegisterStateServer(server, &service{store: store})
	reflection.Register(server)

	// A graceful stop would wait for watches, which never end.
	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

type service struct {
	cosi.UnimplementedStateServer
	store Store
}

func (s *service) Get(_ context.Context, req *cosi.GetRequest) (*cosi.GetResponse, error) {
	key := state.Key{Namespace: req.GetNamespace(), Type: req.GetType(), ID: req.GetId()}
	r, found := s.store.Get(key)
	if !found {
		return nil, toStatus(fmt.Errorf("cannot get %s: %w", key, state.ErrNotFound))
	}
	wire, err := encodeResource(r)
	return &cosi.GetResponse{Resource: wire}, toStatus(err)
}

func (s *service) List(req *cosi.ListRequest, stream cosi.State_ListServer) error {
	selector, err := decodeSelector(req.GetOptions().GetLabelQuery(), req.GetOptions().GetIdQuery())
	if err != nil {
		return err
	}
	for _, r := range s.store.List(state.Kind{Namespace: req.GetNamespace(), Type: req.GetType()}, selector) {
		wire, err := encodeResource(r)
		if err != nil {
			return toStatus(err)
		}
		if err := stream.Send(&cosi.ListResponse{Resource: wire}); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) Create(_ context.Context, req *cosi.CreateRequest) (*cosi.CreateResponse, error) {
	r, err := decodeResource(req.GetResource())
	if err != nil {
		return nil, toStatus(err)
	}
	if r, err = s.store.Create(*r, req.GetOptions().GetOwner()); err != nil {
		return nil, toStatus(err)
	}
	wire, err := encodeResource(r)
	return &cosi.CreateResponse{Resource: wire}, toStatus(err)
}

func (s *service) Update(_ context.Context, req *cosi.UpdateRequest) (*cosi.UpdateResponse, error) {
	r, err := decodeResource(req.GetNewResource())
	if err != nil {
		return nil, toStatus(err)
	}
	options := state.UpdateOptions{Owner: req.GetOptions().GetOwner()}
	if o := req.GetOptions(); o != nil && o.ExpectedPhase != nil {
		phase, err := decodePhase(o.GetExpectedPhase())
		if err != nil {
			return nil, toStatus(err)
		}
		options.ExpectedPhase = &phase
	}
	if r, err = s.store.Update(*r, options); err != nil {
		return nil, toStatus(err)
	}
	wire, err := encodeResource(r)
	return &cosi.UpdateResponse{Resource: wire}, toStatus(err)
}

func (s *service) Destroy(_ context.Context, req *cosi.DestroyRequest) (*cosi.DestroyResponse, error) {
	key := state.Key{Namespace: req.GetNamespace(), Type: req.GetType(), ID: req.GetId()}
	return &cosi.DestroyResponse{}, toStatus(s.store.Destroy(key, req.GetOptions().GetOwner()))
}

func (s *service) Watch(req *cosi.WatchRequest, stream cosi.State_WatchServer) error {
	options, err := decodeWatchOptions(req)
	if err != nil {
		return err
	}
	watch, err := s.store.Watch(state.Kind{Namespace: req.GetNamespace(), Type: req.GetType()}, options)
	if err != nil {
		return toStatus(err)
	}
	// Clients wait for this before they count on seeing every change.
	if err := stream.Send(&cosi.WatchResponse{}); err != nil {
		return err
	}

	ctx := stream.Context()
	for {
		events, err := watch.Next(ctx)
		if errors.Is(err, state.ErrOverrun) {
			return reportOverrun(req, stream)
		}
		if err != nil {
			return status.FromContextError(err).Err()
		}
		if err := sendEvents(req, stream, events); err != nil {
			return err
		}
	}
}

func decodeWatchOptions(req *cosi.WatchRequest) (state.WatchOptions, error) {
	wire := req.GetOptions()
	o := state.WatchOptions{
		ID:                req.Id,
		Bootstrap:         wire.GetBootstrapContents(),
		BootstrapBookmark: wire.GetBootstrapBookmark(),
		Tail:              int(wire.GetTailEvents()),
	}
	ids := wire.GetIdQuery()
	if o.ID != nil {
		ids = nil
	}
	var err error
	if o.Selector, err = decodeSelector(wire.GetLabelQuery(), ids); err != nil {
		return o, err
	}
	if bookmark := wire.GetStartFromBookmark(); bookmark != nil {
		o.From, err = state.ParseBookmark(bookmark)
	}
	return o, toStatus(err)
}

func sendEvents(req *cosi.WatchRequest, stream cosi.State_WatchServer, events []state.Event) error {
	var batch []*cosi.Event
	for _, e := range events {
		if e.Type == state.Bootstrapped && req.GetApiVersion() < apiVersion {
			continue
		}
		wire, err := encodeEvent(e)
		if err != nil {
			return toStatus(err)
		}
		batch = append(batch, wire)
	}

	perResponse := 1
	if req.GetOptions().GetAggregated() && req.Id == nil {
		perResponse = len(events)
	}
	for chunk := range slices.Chunk(batch, perResponse) {
		if err := stream.Send(&cosi.WatchResponse{Event: chunk}); err != nil {
			return err
		}
	}
	return nil
}

// reportOverrun keeps the stream open, since clients reconnect when one ends.
func reportOverrun(req *cosi.WatchRequest, stream cosi.State_WatchServer) error {
	if req.GetApiVersion() >= apiVersion {
		errored := &cosi.Event{EventType: cosi.EventType_ERRORED, Error: new(state.ErrOverrun.Error())}
		if err := stream.Send(&cosi.WatchResponse{Event: []*cosi.Event{errored}}); err != nil {
			return err
		}
	}
	<-stream.Context().Done()
	return status.FromContextError(stream.Context().Err()).Err()
}
