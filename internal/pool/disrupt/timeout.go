package disrupt

import (
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// timeouts proposes the machines that have not become ready within readyTimeout.
func timeouts(v *view.View, fleet machine.Fleet, log *reason.Log) (late []proposal) {
	for _, m := range fleet {
		created := m.Object.Meta.CreationTimestamp
		if m.Staying() && !m.Worked() && !created.IsZero() && log.Passed(created.Add(v.Spec.ReadyTimeout)) {
			p := leave(m, reason.ReadyTimeout, reason.Quote(string(m.Lack)), unlimited)
			p.harmless = m.NodeName() == ""
			late = append(late, p)
		}
	}
	return late
}
