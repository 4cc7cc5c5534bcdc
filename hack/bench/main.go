// Command bench compares the function's server with one that function-sdk-go
// builds around a function that does nothing. It fails if a target is missed.
//
// It reads CPU time and memory from /proc, so it needs Linux.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/alecthomas/kong"
)

// The targets.
const (
	// maxRatio is the function's time over the empty server's.
	maxRatio = 0.6
	// maxGrowth is the cost of ten times the machines: linear, and a fifth for
	// noise and for caches that the larger request outgrows.
	maxGrowth = 12
	// maxHealthDelay is the timeout of the shipped probes.
	maxHealthDelay = 5 * time.Second
)

// A size is a pool to measure, and the load that it must bear.
type size struct {
	machines int
	// samples is how many timed calls each server gets.
	samples int
	// callers call at once, rounds times each, within maxMiB.
	callers, rounds int
	maxMiB          float64
}

var (
	small = size{machines: 100, samples: 100, callers: 10, rounds: 20, maxMiB: 150}
	large = size{machines: 1000, samples: 20, callers: 100, rounds: 2, maxMiB: 512}
)

type compare struct {
	Peer      string `help:"Address of another function, served without TLS, to time on the same requests." placeholder:"ADDRESS"`
	PeerInput string `help:"YAML or JSON file with the input of the peer's pipeline step." placeholder:"FILE" type:"existingfile"`
}

// Validate refuses an input that nobody would get.
func (c *compare) Validate() error {
	if c.PeerInput != "" && c.Peer == "" {
		return fmt.Errorf("--peer-input %s needs --peer", c.PeerInput)
	}
	return nil
}

// Run measures and reports.
func (c *compare) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b, err := newBench(ctx, c.Peer, c.PeerInput)
	if err != nil {
		return err
	}
	defer b.close()

	fmt.Printf("%s %s/%s, %d CPUs\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	r := &report{out: os.Stdout}
	var timings [][]timing
	for _, s := range []size{small, large} {
		workloads, err := newWorkloads(s.machines)
		if err != nil {
			return err
		}
		var row []timing
		for _, w := range workloads {
			t, err := b.time(ctx, w, s.samples)
			if err != nil {
				return fmt.Errorf("cannot time %s: %w", w, err)
			}
			r.timing(w, t)
			row = append(row, t)
		}
		timings = append(timings, row)

		// The rollout has the larger request.
		w := workloads[len(workloads)-1]
		l, err := b.load(ctx, w, s)
		if err != nil {
			return fmt.Errorf("cannot load the server with %s: %w", w, err)
		}
		r.load(w, s, l)
	}
	for i, state := range states {
		r.growth(state, timings[0][i], timings[1][i])
	}
	return r.verdict()
}

func main() {
	var cli struct {
		Compare compare    `cmd:"" default:"withargs" help:"Measure the function against its targets."`
		Empty   serveEmpty `cmd:"" hidden:""`
	}
	command := kong.Parse(&cli, kong.Name("bench"))
	command.FatalIfErrorf(command.Run())
}
