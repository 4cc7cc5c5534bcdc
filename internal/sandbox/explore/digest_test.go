package explore

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
)

var digests = flag.String("digests", "", "a file in which to list a digest of each history's responses")

// TestDigest shows whether a change to the planner alters any response: run it
// before and after. The lists then say in which histories to look.
func TestDigest(t *testing.T) {
	if *digests == "" {
		t.Skip("run by make digest")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1600))

	lines := make([]string, *histories)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range lines {
		group.Go(func() error {
			seed := uint32(*first) + uint32(i)
			s, err := Generate(seed)
			if err != nil {
				return err
			}
			sum := sha256.New()
			found, _ := Check(t.Context(), s, func(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
				rsp, err := function(ctx, req)
				if err != nil {
					return nil, err
				}
				data, err := proto.MarshalOptions{Deterministic: true}.Marshal(rsp)
				sum.Write(data)
				return rsp, err
			})
			if found != nil {
				t.Errorf("seed %d: %s: %s", seed, found.Rule, found.Message)
			}
			lines[i] = fmt.Sprintf("%d %x\n", seed, sum.Sum(nil)[:8])
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	list := []byte(strings.Join(lines, ""))
	if err := os.WriteFile(*digests, list, 0o644); err != nil {
		t.Fatal(err)
	}
	t.Logf("%d histories: %x", len(lines), sha256.Sum256(list))
}
