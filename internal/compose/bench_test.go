package compose_test

import (
	"fmt"
	"slices"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/wire"
)

// BenchmarkCall takes the stages of a call apart, for profiling. The targets
// are checked by hack/bench, on whole servers.
func BenchmarkCall(b *testing.B) {
	for _, machines := range []int{100, ceiling} {
		for _, state := range []string{"Settled", "MidRollout"} {
			b.Run(fmt.Sprint(state, "/", machines), func(b *testing.B) {
				pool := settledPool(b, fixture.Options{Machines: machines})
				if state == "MidRollout" {
					if err := pool.RollPartway(); err != nil {
						b.Fatal(err)
					}
				}
				data, err := proto.Marshal(pool.Last.Request)
				if err != nil {
					b.Fatal(err)
				}
				benchmarkStages(b, data)
			})
		}
	}
}

func benchmarkStages(b *testing.B, data []byte) {
	var frames mem.BufferSlice
	for frame := range slices.Chunk(data, 16<<10) {
		frames = append(frames, mem.SliceBuffer(frame))
	}
	req, rsp := &fnv1.RunFunctionRequest{}, &fnv1.RunFunctionResponse{}
	stage := func(name string, step func() error) {
		if err := step(); err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_ = step() // It has just succeeded.
			}
		})
	}
	stage("StandardDecoder", func() error { return proto.Unmarshal(data, req) })
	stage("Decode", func() error { return wire.Codec{}.Unmarshal(frames, req) })
	stage("Run", func() (err error) {
		rsp, err = compose.Function{}.RunFunction(b.Context(), req)
		return err
	})
	stage("Encode", func() error {
		_, err := wire.Codec{}.Marshal(rsp)
		return err
	})
}
