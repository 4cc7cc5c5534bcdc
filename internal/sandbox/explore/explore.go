// Package explore looks for broken promises in random histories, and shrinks
// each that it finds to a scenario that a person can read.
package explore

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

// A Finding is what went wrong in a history.
type Finding struct {
	// Kind is the same for findings of the same check.
	Kind    string
	Message string
}

// Check plays a history, and returns the first thing that goes wrong, or nil.
// That a step finds no machine to act on is only chance. The summary is empty if
// the run could not finish.
func Check(ctx context.Context, s *scenario.Scenario, function crossplane.Function) (found *Finding, summary world.Summary) {
	defer func() {
		if cause := recover(); cause != nil {
			found = &Finding{Kind: "panic", Message: fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	result, err := world.Play(ctx, s, world.Options{Function: function, ChecksOnly: true})
	if err != nil {
		return &Finding{Kind: "error", Message: err.Error()}, summary
	}
	if len(result.Violations) == 0 {
		return nil, result.Summary
	}
	v := result.Violations[0]
	return &Finding{Kind: fmt.Sprintf("%s/%s", v.Promise, v.Rule), Message: fmt.Sprintf("at %s, %s", v.At, v.Message)}, result.Summary
}

func decode(history any) (*scenario.Scenario, error) {
	data, err := json.Marshal(history)
	if err != nil {
		return nil, err
	}
	return scenario.Parse("history.json", data)
}
