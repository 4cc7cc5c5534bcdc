package preview

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/tree"
)

const (
	hurriedSurge       = "100%"
	hurriedConcurrency = 20

	// annotationPlayedWith marks each resource in a report that comes of a wider
	// budget than the request's, and names that budget.
	annotationPlayedWith = v1beta1.Group + "/played-with"
)

// hurry widens the budgets of a long rollout or operation that has shown that it
// moves, and says so in the report. The platform's limits and the caps stay in
// force.
func (pl *play) hurry(status *v1beta1.MachinePoolStatus) {
	operated := slices.ContainsFunc(status.Operations, func(o v1beta1.OperationStatus) bool { return o.Completed > 0 })
	if pl.playedWith != "" || pl.sent < hurryAfter || (!operated && !pl.ledger.replacing()) {
		return
	}

	composite := pl.cluster.Get(pl.pool.key()).Body
	holder, path := &composite, pl.pool.pipeline.specPath()
	if key := pl.pool.pipeline.contextKey(); key != "" {
		holder, path = &pl.cluster.PipelineContext, []string{key}
	}
	spec, widened := widen(tree.Sub(*holder, path...), pl.ledger.replacing())
	if len(widened) == 0 {
		return
	}
	*holder = tree.With(*holder, structpb.NewStructValue(spec), path...)
	pl.cluster.Put(composite)

	pl.playedWith = strings.Join(widened, " and ")
	pl.notef("This change is too long to play at its own pace. Your request was played for %s, %s and %s, and the rest with %s. "+
		"From there on, the order, the offerings chosen, the windows and any shortage may differ from what the pool will do; machines simulate keeps the real pace.",
		count(len(pl.ledger.launched), "new machine"), count(len(pl.ledger.released), "release"), count(pl.report.OperationsRun, "operation"), pl.playedWith)
}

// widen returns the request with wider budgets, and names those that it changed.
func widen(spec *structpb.Struct, replacing bool) (_ *structpb.Struct, widened []string) {
	if replacing && tree.Text(spec, "disruption", "maxSurge") != hurriedSurge {
		spec = tree.With(spec, text(hurriedSurge), "disruption", "maxSurge")
		widened = append(widened, "maxSurge: "+hurriedSurge)
	}
	operations := slices.Clone(tree.Items(spec, "operations"))
	for i, o := range operations {
		if tree.Get(o.GetStructValue(), "maxConcurrent").GetNumberValue() < hurriedConcurrency {
			operations[i] = structpb.NewStructValue(tree.With(o.GetStructValue(), structpb.NewNumberValue(hurriedConcurrency), "maxConcurrent"))
		}
	}
	if !slices.Equal(operations, tree.Items(spec, "operations")) {
		spec = tree.With(spec, tree.List(operations...), "operations")
		widened = append(widened, fmt.Sprint("maxConcurrent: ", hurriedConcurrency))
	}
	return spec, widened
}
