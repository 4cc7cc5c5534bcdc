package pool

import (
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Inspect describes every machine as the next pass finds it. Unless the pool is active,
// there is no such pass, and so only what has been decided already is described.
func Inspect(v *view.View, active bool) report.Inspection {
	surveyed := v.Surveyed()
	if relics := machine.Foreign(v); len(relics) > 0 {
		return report.InspectRelics(surveyed, relics)
	}
	if active {
		if decided := Plan(v).decided; decided != nil {
			return report.Inspect(surveyed.At(machine.Home(surveyed, decided.Fleet)), decided)
		}
	}
	fleet, _ := machine.Join(surveyed)
	return report.Inspect(surveyed, &report.Decisions{Fleet: fleet, Memory: stored.Recall(v).Memory})
}
