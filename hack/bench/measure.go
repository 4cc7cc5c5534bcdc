package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"
)

const (
	// warmUps let a server's heap and windows grow before it is timed.
	warmUps        = 3
	healthInterval = 100 * time.Millisecond
)

// A bench has the programs to measure. Each measurement starts them afresh.
type bench struct {
	function, self string
	peer           string
	peerInput      *structpb.Struct
}

func newBench(ctx context.Context, peer, inputFile string) (*bench, error) {
	b := &bench{peer: peer}
	var err error
	if inputFile != "" {
		if b.peerInput, err = readInput(inputFile); err != nil {
			return nil, fmt.Errorf("cannot read the peer's input from %s: %w", inputFile, err)
		}
	}
	if b.self, err = os.Executable(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	b.function = filepath.Join(dir, "function")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", b.function, "github.com/function-machines/function-machines").CombinedOutput(); err != nil {
		b.close()
		return nil, fmt.Errorf("cannot build the function: %w\n%s", err, out)
	}
	return b, nil
}

func (b *bench) close() { os.RemoveAll(filepath.Dir(b.function)) }

func readInput(file string) (*structpb.Struct, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if text, err = yaml.YAMLToJSON(text); err != nil {
		return nil, err
	}
	input := &structpb.Struct{}
	return input, protojson.Unmarshal(text, input)
}

// A cost is what one call takes of one server.
type cost struct {
	// wall is the median. CPU time and bytes are means, which take in the
	// garbage collection between calls.
	wall time.Duration
	usage
}

// A timing compares servers on one workload. Peer is nil if there is none.
type timing struct {
	ours, empty cost
	peer        *cost
}

// A contender is a server with the request that it gets.
type contender struct {
	*server
	name    string
	request []byte
	check   func(response []byte) error
	result  *cost

	before usage
	walls  []time.Duration
}

func (b *bench) time(ctx context.Context, w workload, samples int) (t timing, err error) {
	ours, err := start(ctx, b.function, "--insecure")
	if err != nil {
		return t, err
	}
	defer ours.stop()
	empty, err := start(ctx, b.self, "empty")
	if err != nil {
		return t, err
	}
	defer empty.stop()
	contenders := []*contender{
		{server: ours, name: "the function", request: w.request, check: w.verify, result: &t.ours},
		{server: empty, name: "the empty server", request: w.request, check: notFatal, result: &t.empty},
	}
	if b.peer != "" {
		t.peer = &cost{}
		peer := &contender{name: "the peer", check: notFatal, result: t.peer}
		if peer.request, err = w.withInput(b.peerInput); err != nil {
			return t, err
		}
		if peer.server, err = dial(b.peer); err != nil {
			return t, err
		}
		defer peer.stop()
		contenders = append(contenders, peer)
	}
	err = race(ctx, contenders, samples)
	return t, err
}

// race has the servers take turns, so that whatever else the machine is doing
// falls on all alike.
func race(ctx context.Context, contenders []*contender, samples int) error {
	each := func(times int, step func(*contender, context.Context) error) error {
		for range times {
			for _, c := range contenders {
				if err := step(c, ctx); err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
			}
		}
		return nil
	}
	if err := each(warmUps, (*contender).warmUp); err != nil {
		return err
	}
	runtime.GC()
	if err := each(samples, (*contender).sample); err != nil {
		return err
	}
	return each(1, (*contender).finish)
}

func (c *contender) warmUp(ctx context.Context) error {
	response, err := c.call(ctx, c.request)
	if err != nil {
		return err
	}
	if err := c.check(response); err != nil {
		return err
	}
	awaitIdle(ctx)
	c.before, err = c.usage()
	return err
}

func (c *contender) sample(ctx context.Context) error {
	began := time.Now()
	_, err := c.call(ctx, c.request)
	c.walls = append(c.walls, time.Since(began))
	return err
}

func (c *contender) finish(ctx context.Context) error {
	awaitIdle(ctx)
	after, err := c.usage()
	slices.Sort(c.walls)
	n := float64(len(c.walls))
	*c.result = cost{wall: c.walls[len(c.walls)/2], usage: usage{
		cpuSeconds:     (after.cpuSeconds - c.before.cpuSeconds) / n,
		allocatedBytes: (after.allocatedBytes - c.before.allocatedBytes) / n,
		peakBytes:      after.peakBytes,
	}}
	return err
}

// awaitIdle gives a collection that a call set off the time to end.
func awaitIdle(ctx context.Context) {
	select {
	case <-time.After(300 * time.Millisecond):
	case <-ctx.Done():
	}
}

// A loadResult is how the function bore many callers at once.
type loadResult struct {
	peakBytes     float64
	slowestCall   time.Duration
	slowestHealth time.Duration
	// failures are those of calls and of health checks.
	failures []error
}

func (b *bench) load(ctx context.Context, w workload, s size) (loadResult, error) {
	var r loadResult
	ours, err := start(ctx, b.function, "--insecure")
	if err != nil {
		return r, err
	}
	defer ours.stop()

	var mu sync.Mutex
	timed := func(slowest *time.Duration, call func() error) {
		began := time.Now()
		err := call()
		took := time.Since(began)
		mu.Lock()
		defer mu.Unlock()
		if *slowest = max(*slowest, took); err != nil {
			r.failures = append(r.failures, err)
		}
	}
	var callers sync.WaitGroup
	for range s.callers {
		callers.Go(func() {
			for range s.rounds {
				timed(&r.slowestCall, func() error {
					_, err := ours.call(ctx, w.request)
					return err
				})
			}
		})
	}
	done := make(chan struct{})
	go func() {
		callers.Wait()
		close(done)
	}()
	for {
		timed(&r.slowestHealth, func() error { return ours.health(ctx) })
		select {
		case <-done:
			used, err := ours.usage()
			r.peakBytes = used.peakBytes
			return r, err
		case <-time.After(healthInterval):
		}
	}
}

// health asks on the connection that the calls are queued on.
func (s *server) health(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	rsp, err := healthv1.NewHealthClient(s.conn).Check(ctx, &healthv1.HealthCheckRequest{})
	if err == nil && rsp.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		return errors.New("health is " + rsp.GetStatus().String())
	}
	return err
}
