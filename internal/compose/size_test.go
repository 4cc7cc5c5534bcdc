package compose_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/server"
	"github.com/function-machines/function-machines/internal/server/servertest"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	ceiling = 1000
	// Crossplane has no flag to accept a larger response.
	maxResponseBytes  = 4 << 20
	maxCompositeBytes = 256 << 10
)

// longestName gives the longest names of composed resources.
var longestName = strings.Repeat("n", 63)

func settledPool(t testing.TB, o fixture.Options) *fixture.Pool {
	t.Helper()
	o.Function = compose.Function{}
	pool, err := fixture.Settled(o)
	if err != nil {
		t.Fatal(err)
	}
	return pool
}

func settle(t testing.TB, pool *fixture.Pool) {
	t.Helper()
	if err := pool.Settle(); err != nil {
		t.Fatal(err)
	}
}

func wantMachines(t *testing.T, pool *fixture.Pool, want int) {
	t.Helper()
	if got := len(pool.List(unbounded.KindAllocation)); got != want {
		t.Fatalf("the pool has %d allocations, want %d: %v", got, want, pool.Last.Response.GetConditions())
	}
}

func says(rsp *fnv1.RunFunctionResponse, text string) bool {
	return slices.ContainsFunc(rsp.GetConditions(), func(c *fnv1.Condition) bool { return strings.Contains(c.GetMessage(), text) })
}

// watchSizes fails the test at the first pass that exceeds a limit.
func watchSizes(t *testing.T, pool *fixture.Pool) {
	t.Helper()
	var response, composite, passes int
	pool.OnPass = func(p *crossplane.Pass) {
		stored, err := json.Marshal(pool.Composite().AsMap())
		if err != nil {
			t.Fatal(err)
		}
		response, composite, passes = max(response, proto.Size(p.Response)), max(composite, len(stored)), passes+1
		if response >= maxResponseBytes || composite >= maxCompositeBytes {
			t.Fatalf("in pass %d the response reached %d bytes, and the composite %d", passes, response, composite)
		}
	}
	t.Cleanup(func() {
		t.Logf("%d passes; largest response %d KiB, largest composite %d KiB", passes, response>>10, composite>>10)
	})
}

// The case big-pool: both ends keep the limits that they ship with.
func TestBigPoolWithShippedSettings(t *testing.T) {
	t.Parallel()
	last := settledPool(t, fixture.Options{Machines: 500, Classes: 300}).Last
	if size := proto.Size(last.Request); size < 3*maxResponseBytes {
		t.Fatalf("the request has only %d bytes", size)
	}
	l, err := server.Listen(t.Context(), "tcp", "127.0.0.1:0", "--address")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, l, compose.Function{}, server.Options{}) }()

	rsp, err := servertest.Dial(t, l.Addr().String(), nil).Run(last.Request)
	if err != nil {
		t.Error(err)
	} else if !proto.Equal(rsp, last.Response) {
		t.Errorf("the response is unlike the one to the whole request (-want, +got):\n%.4000s", cmp.Diff(last.Response, rsp, protocmp.Transform()))
	}
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}

func TestSizesAtTheCeiling(t *testing.T) {
	t.Parallel()
	pool := fixture.New(fixture.Options{Function: compose.Function{}, Machines: ceiling, Name: longestName})
	watchSizes(t, pool)
	settle(t, pool)
	wantMachines(t, pool, ceiling)

	// The widest budgets put the most objects in flight.
	pool.Edit(fixture.Object{"disruption": fixture.Object{"maxSurge": "100%", "maxUnavailable": "100%"}})
	old := pool.List(unbounded.KindAllocation)
	pool.Roll()
	settle(t, pool)
	wantMachines(t, pool, ceiling)
	for _, a := range pool.List(unbounded.KindAllocation) {
		if slices.ContainsFunc(old, func(o *crossplane.Object) bool { return o.UID == a.UID }) {
			t.Fatalf("%s was not replaced", a.Name)
		}
	}

	pool.Edit(fixture.Object{"replicas": 0})
	settle(t, pool)
	wantMachines(t, pool, 0)
}

func passes(t *testing.T, pool *fixture.Pool, n int) {
	t.Helper()
	for range n {
		if err := pool.Pass(); err != nil {
			t.Fatal(err)
		}
	}
}

// fullPool is as large as a pool gets, and has its sizes watched.
func fullPool(t *testing.T) *fixture.Pool {
	t.Helper()
	pool := settledPool(t, fixture.Options{Machines: ceiling, Classes: 3, Name: longestName})
	watchSizes(t, pool)
	return pool
}

func TestSizesInAnOperationAtTheCeiling(t *testing.T) {
	for _, drain := range []bool{false, true} {
		t.Run(fmt.Sprint("drain=", drain), func(t *testing.T) {
			t.Parallel()
			pool := fullPool(t)
			pool.Edit(fixture.Object{"operations": []any{fixture.Object{
				"id": "agent", "kind": "AgentUpgrade", "drain": drain, "maxConcurrent": ceiling,
				"parameters": fixture.Object{"downloadURL": "https://example.org/" + strings.Repeat("x", 2000)},
			}}})
			// By then the objects of a first wave have come and gone.
			if err := pool.Until(func() bool { s := pool.Status().Operations; return len(s) == 1 && s[0].Completed > 200 }); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestSizesInAMassRepair(t *testing.T) {
	t.Parallel()
	pool := fullPool(t)
	rule := fixture.Object{"type": "MemoryPressure", "status": "False", "for": "1s"}
	pool.Edit(fixture.Object{"repair": fixture.Object{"maxUnhealthy": "100%", "conditions": []any{rule}}})
	passes(t, pool, 6)
	if n := len(pool.List(unbounded.KindOperation)); n < 100 {
		t.Errorf("only %d machines are being rebooted", n)
	}
}

// A blocked drain keeps its Job. The way out must stay open however many do.
func TestSizesWhenEveryDrainIsBlocked(t *testing.T) {
	t.Parallel()
	pool := fullPool(t)
	pool.BlockDrains = true
	pool.Edit(fixture.Object{"replicas": ceiling / 2})
	passes(t, pool, 30)
	wantMachines(t, pool, ceiling)

	pool.Edit(fixture.Object{"disruption": fixture.Object{"drain": fixture.Object{"mode": "None"}}})
	settle(t, pool)
	wantMachines(t, pool, ceiling/2)
}

// Every allocation repeats the template, so a large one lowers the ceiling.
func TestLargeTemplateLowersTheCeiling(t *testing.T) {
	t.Parallel()
	labels := fixture.Object{}
	for i := range 40 {
		labels[fmt.Sprintf("%s.example.org/%s-%d", longestName, longestName[:50], i)] = longestName
	}
	pool := fixture.New(fixture.Options{Function: compose.Function{}, Machines: ceiling, Classes: 3, Name: longestName})
	pool.Edit(fixture.Object{"template": fixture.Object{"node": fixture.Object{"labels": labels}}})
	watchSizes(t, pool)
	settle(t, pool)
	wantMachines(t, pool, 0)
	advice := regexp.MustCompile(`at most (\d+) machines.*split`).FindStringSubmatch(fmt.Sprint(pool.Last.Response.GetConditions()))
	if advice == nil {
		t.Fatalf("want the size that fits, and advice to split the pool: %v", pool.Last.Response.GetConditions())
	}

	fits, _ := strconv.Atoi(advice[1])
	pool.Edit(fixture.Object{"replicas": fits, "disruption": fixture.Object{"maxSurge": "100%"}})
	settle(t, pool)
	wantMachines(t, pool, fits)
	pool.Edit(fixture.Object{"template": fixture.Object{"node": fixture.Object{"labels": fixture.Object{"example.org/team": "other"}}}})
	settle(t, pool)
	if s := pool.Status(); fits < 200 || int(s.UpdatedReplicas) != fits {
		t.Errorf("%d of %d machines were replaced: %v", s.UpdatedReplicas, fits, pool.Last.Response.GetConditions())
	}
}

func TestCapacityPastTheCeilingIsRefused(t *testing.T) {
	t.Parallel()
	pool := smallPool(t)
	pool.Edit(fixture.Object{"replicas": nil, "capacity": fixture.Object{"memory": "256Ti"}})
	passes(t, pool, 3)
	wantMachines(t, pool, 3)
	if !says(pool.Last.Response, "split") {
		t.Errorf("want advice to split the pool: %v", pool.Last.Response.GetConditions())
	}
}

func TestGrowthPastTheCeilingIsRefused(t *testing.T) {
	t.Parallel()
	pool := settledPool(t, fixture.Options{Machines: 3, Classes: 3})
	pool.Edit(fixture.Object{"replicas": ceiling + 1})
	if err := pool.Pass(); err != nil || !says(pool.Last.Response, "split") {
		t.Errorf("error %v, conditions %v; want advice to split the pool at once", err, pool.Last.Response.GetConditions())
	}
	settle(t, pool)
	wantMachines(t, pool, 3)

	// A rollout goes on, and its surge does not pass for the size.
	pool.Roll()
	passes(t, pool, 30)
	wantMachines(t, pool, 3)
	if got := pool.Status().UpdatedReplicas; got != 3 {
		t.Errorf("%d machines were replaced, want 3", got)
	}

	pool.Edit(fixture.Object{"replicas": 2})
	settle(t, pool)
	wantMachines(t, pool, 2)
}

func TestOversizedPoolShrinks(t *testing.T) {
	t.Parallel()
	const oversized = ceiling + 150
	pool := settledPool(t, fixture.Options{Machines: 1, Classes: 1})
	first := pool.List(unbounded.KindAllocation)[0]
	desired := pool.Last.Desired[first.Key]
	for seq := 100; seq < 100+oversized-1; seq++ {
		name, number := fmt.Sprint(first.Label(v1beta1.LabelPool), "-", seq), structpb.NewStringValue(strconv.Itoa(seq))
		copied := tree.With(desired, structpb.NewStringValue(name), "metadata", "name")
		copied = tree.With(copied, number, "metadata", "labels", v1beta1.LabelMachine)
		copied = tree.With(copied, number, "spec", "nodeTemplate", "labels", v1beta1.LabelMachine)
		if err := pool.Create(copied); err != nil {
			t.Fatal(err)
		}
	}
	watchSizes(t, pool)
	for _, replicas := range []int{oversized, oversized - 20, ceiling} {
		pool.Edit(fixture.Object{"replicas": replicas})
		settle(t, pool)
		wantMachines(t, pool, replicas)
	}
}
