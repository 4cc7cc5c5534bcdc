package main

import (
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
)

const settled = "settled"

// states are those in which a pool is measured.
var states = []string{settled, "mid-rollout"}

// A workload is one request. It is held encoded, so that the benchmark's own
// garbage collector has nothing to scan while the servers work.
type workload struct {
	machines          int
	state             string
	request, response []byte
	// calls is how many the reconcile took that this request ended.
	calls int
}

func (w workload) String() string { return fmt.Sprintf("%d machines, %s", w.machines, w.state) }

// newWorkloads returns one for each state.
func newWorkloads(machines int) ([]workload, error) {
	pool, err := fixture.Settled(fixture.Options{Function: compose.Function{}, Machines: machines})
	if err != nil {
		return nil, err
	}
	var workloads []workload
	for _, state := range states {
		if state != settled {
			if err := pool.RollPartway(); err != nil {
				return nil, err
			}
		}
		w := workload{machines: machines, state: state, calls: pool.Last.Calls}
		if w.request, err = proto.Marshal(pool.Last.Request); err != nil {
			return nil, err
		}
		if w.response, err = proto.Marshal(pool.Last.Response); err != nil {
			return nil, err
		}
		workloads = append(workloads, w)
	}
	return workloads, nil
}

// withInput returns the request as another step would get it.
func (w workload) withInput(input *structpb.Struct) ([]byte, error) {
	req := &fnv1.RunFunctionRequest{}
	if err := proto.Unmarshal(w.request, req); err != nil {
		return nil, err
	}
	req.Input = input
	return proto.Marshal(req)
}

// verify makes sure that the server did all of the function's work.
func (w workload) verify(response []byte) error {
	var want, got fnv1.RunFunctionResponse
	if err := errors.Join(proto.Unmarshal(w.response, &want), proto.Unmarshal(response, &got)); err != nil {
		return err
	}
	if !proto.Equal(&want, &got) {
		return errors.New("the server's response is not the one that the function gives to the whole request")
	}
	return nil
}

// notFatal makes sure that a peer did not merely give up.
func notFatal(response []byte) error {
	var rsp fnv1.RunFunctionResponse
	if err := proto.Unmarshal(response, &rsp); err != nil {
		return err
	}
	for _, r := range rsp.GetResults() {
		if r.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return fmt.Errorf("fatal result: %q", r.GetMessage())
		}
	}
	return nil
}
