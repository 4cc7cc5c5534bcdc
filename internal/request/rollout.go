package request

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/view"
)

const (
	maxSteps = 16
	maxToken = 64
)

// rollout turns its faults into a refusal, so that they stop disruption and never repair.
func (c *checker) rollout(path *field.Path, r v1beta1.Rollout) view.Rollout {
	c = c.split(path)
	// A token is often pasted with white space around it.
	out := view.Rollout{By: r.By, Approved: strings.TrimSpace(r.Approved)}
	if r.By != "" {
		c.rule(path.Child("by"), r.By, validation.IsQualifiedName)
	}
	if len(r.Approved) > maxToken {
		c.add(field.TooLong(path.Child("approved"), "", maxToken))
	}
	// A number and a percentage cannot be compared before the size is known.
	highest := map[bool]int{}
	for i, s := range bounded(c, path.Child("steps"), r.Steps, maxSteps) {
		at, faults := path.Child("steps").Index(i), len(c.faults)
		machines := c.budget(at.Child("machines"), s.Machines, 100, view.Budget{})
		switch before := highest[machines.Percent]; {
		case s.Machines == nil:
			c.add(field.Required(at.Child("machines"), "how many are up to date in all, such as 1 or 25%"))
		case len(c.faults) > faults:
		case machines.Value == 0:
			c.invalid(at.Child("machines"), s.Machines.String(), "must be more than zero")
		case machines.Value <= before || highest[true] == 100:
			earlier := strconv.Itoa(before)
			if machines.Percent || highest[true] == 100 || (before == 1 && highest[true] > 0) {
				earlier = strconv.Itoa(highest[true]) + "%"
			}
			c.invalid(at.Child("machines"), s.Machines.String(), "must be more than an earlier step's "+earlier+", since each step counts all new machines so far")
		}
		highest[machines.Percent] = max(highest[machines.Percent], machines.Value)
		highest[false] = max(highest[false], 1)
		out.Steps = append(out.Steps, view.Step{Machines: machines, Soak: c.duration(at.Child("soak"), s.Soak, 0, 0), Approval: s.Approval})
	}
	if err := c.all().ToAggregate(); err != nil {
		return view.Rollout{Refusal: err.Error()}
	}
	return out
}
