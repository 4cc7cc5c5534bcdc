package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/ideal"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// horizon is as far ahead as a play looks, for a window that opens yearly.
	horizon = 2 * 366 * 24 * time.Hour
	// patience is how long a play waits for a timer, such as minReady.
	patience = 6 * time.Hour

	// A rollout of n machines, one at a time, takes n passes of n objects. Work
	// is counted in objects sent, so that a plan does not depend on the computer.
	hurryAfter = 30_000
	stopAfter  = 3_000_000
	maxPasses  = 5_000
)

// Options say how a pool is played.
type Options struct {
	// Function is the function to call.
	Function fnv1.FunctionRunnerServiceClient
	// Now is when the play starts.
	Now time.Time
	// Context is the pipeline's context, as earlier steps would have left it.
	Context *structpb.Struct
	// Once stops after one reconcile, so that nothing is assumed.
	Once bool
	// Explain adds the verdict on each offering. It is this program's own,
	// whichever function is called.
	Explain bool
	// ExplainAll has the report print every verdict, however many there are.
	ExplainAll bool
}

// A play is one pool on its way to rest.
type play struct {
	function fnv1.FunctionRunnerServiceClient
	once     bool
	pool     *Pool
	cluster  *ideal.Cluster
	report   *Report
	ledger   ledger
	prices   []placement.Price

	// joined holds the allocations of the files whose Nodes were made ready here.
	joined map[crossplane.Key]bool
	// sent counts the objects in requests.
	sent int
	// waited is how long nothing has happened.
	waited time.Duration
	// window is the opening that the play last skipped ahead to.
	window time.Time
	// playedWith names the budgets that hurry has widened.
	playedWith string
}

// Plan plays the pool until it is at rest. If the function refuses the request,
// the error gives the file and line of each bad field.
func (p *Pool) Plan(ctx context.Context, o Options) (*Report, error) {
	pl := &play{function: o.Function, once: o.Once, pool: p, ledger: newLedger(), report: &Report{Pool: p.String(), Notes: slices.Clone(p.notes), allVerdicts: o.ExplainAll}, joined: map[crossplane.Key]bool{}}
	pl.cluster = p.newCluster(pl.call, o.Context, o.Now.UTC())
	pl.noteGaps(renewOfferings(pl.cluster))

	// The first pass reports the Input's faults.
	input, _ := request.ReadInput(p.pipeline.input)
	pl.prices = input.Prices()
	var pass *crossplane.Pass
	var pace *v1beta1.RolloutStatus
	for n := 1; ; n++ {
		writes := pl.cluster.Writes
		pass = pl.cluster.Reconcile(ctx, pl.cluster.Now, p.key())
		if pass.Err != nil {
			return nil, p.explain(pass)
		}
		status := &v1beta1.MachinePoolStatus{}
		// Another version of the function may report in another form.
		_ = structs.Decode(tree.Sub(pass.Response.GetDesired().GetComposite().GetResource(), p.pipeline.statusPath()...), status)
		if launched := pl.record(pass.Response, status); o.Explain && (n == 1 || (launched && !pl.report.explainsLaunch)) {
			pl.report.Verdicts, pl.report.explainsLaunch = compose.Explain(pass.Request, pass.At), launched
		}
		pl.report.Conditions, pl.report.Operations = slices.DeleteFunc(crossplane.Returned(pass.Response), repeats), status.Operations
		if pace = status.Rollout; o.Once {
			break
		}

		pl.succeed(pass, status)
		if !pl.advance(pass, status, pl.cluster.Writes > writes) || pl.outlives(pass, status) {
			break
		}
		if pl.sent > stopAfter || n == maxPasses {
			pl.notef("The pool was not at rest after %d reconciles; this is as far as it had come.", n)
			break
		}
	}
	if pace != nil && !slices.Contains(pl.report.Rollout, *pace) {
		if pace.Gate != "" && len(pl.ledger.launched) > 0 {
			pl.notef("The plan stops at an approval. The token that it shows comes of made-up machines, so take the real one from status.rollout.gate.")
		}
		pl.report.Rollout = append(pl.report.Rollout, *pace)
	}
	pl.ledger.close(pl.report)
	seen := compose.Inspect(pass.Request, pass.At, true)
	if pl.report.Warnings = seen.Warnings; o.Explain {
		pl.report.Choices = seen.Choices
	}
	return pl.report, nil
}

func (pl *play) notef(format string, args ...any) {
	pl.report.Notes = append(pl.report.Notes, fmt.Sprintf(format, args...))
}

// noteGaps says what the files lack for a true picture.
func (pl *play) noteGaps(expired time.Time) {
	switch {
	case len(pl.pool.objects[unbounded.KindClass]) == 0:
		pl.notef("No MachineClass is among the files. Add those that the pool buys from, with their status and their MachineOperationCredentials.")
	case !expired.IsZero():
		pl.notef("Every offering in the files had expired by %s. Export the classes again, or give the time of the export with --now.", expired.UTC().Format(time.RFC3339))
	}
	if pl.pool.suspended() {
		pl.notef("The pool is annotated crossplane.io/paused, so none of this happens until that is removed.")
	}
	if steps := pl.pool.pipeline.otherSteps; len(steps) > 0 {
		pl.notef("The Composition's other steps were not run: %s.", strings.Join(steps, ", "))
	}
}

// advance moves the clock after a pass, given whether any object but the
// composite has changed. It reports whether there is more to come.
func (pl *play) advance(pass *crossplane.Pass, status *v1beta1.MachinePoolStatus, stirred bool) bool {
	pl.cluster.Now = pl.cluster.Now.Add(time.Second)
	if stirred {
		pl.waited = 0
		pl.hurry(status)
		return true
	}
	if pass.Changed() {
		return true
	}
	// Such a pool is always called soon, and what pods or schedules do later is no part of the change.
	if status.DesiredReplicas != nil && len(status.Machines) == 0 && status.NextWindow == "" && len(status.Operations) == 0 {
		return false
	}

	if until := pl.rests(status); until.After(pl.cluster.Now) {
		pl.cluster.Now, pl.waited = until, 0
		return true
	}
	// Waits double, so that a long timer costs few passes.
	if wait := max(pl.waited, 5*time.Second); pl.waited < patience && underWay(pass.Response, status) {
		pl.cluster.Now, pl.waited = pl.cluster.Now.Add(wait), pl.waited+wait
		return true
	}
	opens, err := time.Parse(time.RFC3339, status.NextWindow)
	pending := slices.ContainsFunc(status.Operations, func(o v1beta1.OperationStatus) bool { return o.Pending > 0 })
	// One window in which nothing happened shows that the window is not the reason.
	if err != nil || (status.UpdatedReplicas == status.Replicas && !pending) || pl.ledger.idleSince(pl.window) {
		return false
	}
	pl.cluster.Now, pl.window, pl.waited = opens, opens, 0
	return true
}

// rests returns the end of the first soak or operation's pause that runs, and records a soak.
func (pl *play) rests(status *v1beta1.MachinePoolStatus) (until time.Time) {
	var ends []string
	if r := status.Rollout; r != nil && r.Until != "" {
		ends = append(ends, r.Until)
		if !slices.ContainsFunc(pl.report.Rollout, func(was v1beta1.RolloutStatus) bool { return was.Until == r.Until }) {
			pl.report.Rollout = append(pl.report.Rollout, *r)
		}
	}
	for _, o := range status.Operations {
		ends = append(ends, o.Until)
	}
	for _, end := range ends {
		if t, err := time.Parse(time.RFC3339, end); err == nil && (until.IsZero() || t.Before(until)) {
			until = t
		}
	}
	return until
}

// outlives reports whether the play has come to the end of a lifetime, which is no part of the change.
func (pl *play) outlives(pass *crossplane.Pass, status *v1beta1.MachinePoolStatus) bool {
	expires, err := time.Parse(time.RFC3339, status.ExpiresAt)
	if err != nil || !pass.At.Before(expires) || pl.cluster.Now.Before(expires) {
		return false
	}
	pl.notef("The pool's lifetime ends at %s, and it then empties; this is as far as it would have come.", status.ExpiresAt)
	return true
}

// underWay reports whether time alone will move the pool on. The function asks
// to be called again within a minute only when it expects that.
func underWay(rsp *fnv1.RunFunctionResponse, status *v1beta1.MachinePoolStatus) bool {
	return rsp.GetMeta().GetTtl().AsDuration() < time.Minute || slices.ContainsFunc(status.Machines, func(m v1beta1.MachineStatus) bool {
		return m.Phase != "Ready" && m.Phase != "Held"
	})
}

// repeats reports whether a condition only sums up the others.
func repeats(c crossplane.Condition) bool { return c.Type == v1beta1.ConditionSettled }
