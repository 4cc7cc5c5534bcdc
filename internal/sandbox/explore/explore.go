// Package explore looks for broken promises in random histories, and shrinks
// each that it finds to a scenario that a person can read.
package explore

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

// A Finding is what went wrong in a history.
type Finding struct {
	// Rule names the check that failed.
	Rule    string
	Message string
}

var particulars = regexp.MustCompile(`(,? ?(pool|ub)-[-\w]+)+|[0-9][0-9a-z.]*`)

// Kind is the same for findings that differ only in names and numbers.
func (f *Finding) Kind() string {
	line, _, _ := strings.Cut(f.Message, "\n")
	return f.Rule + ": " + particulars.ReplaceAllString(line, "_")
}

// Check plays a history, and returns the first thing that goes wrong, or nil.
// That a step finds no machine to act on is only chance. The summary is empty if
// the run could not finish.
func Check(ctx context.Context, s *scenario.Scenario, function crossplane.Function) (found *Finding, summary world.Summary) {
	defer func() {
		if cause := recover(); cause != nil {
			found = &Finding{Rule: "panic", Message: fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	result, err := world.Play(ctx, s, world.Options{Function: function, ChecksOnly: true})
	if err != nil {
		return &Finding{Rule: "error", Message: err.Error()}, summary
	}
	if len(result.Violations) == 0 {
		return nil, result.Summary
	}
	v := result.Violations[0]
	return &Finding{Rule: fmt.Sprintf("%s/%s", v.Promise, v.Rule), Message: v.Message}, result.Summary
}

func decode(history any) (*scenario.Scenario, error) {
	data, err := json.Marshal(history)
	if err != nil {
		return nil, err
	}
	return scenario.Parse("history.json", data)
}
