// Package doctor checks an install of the function, and looks for hosts that are billed with
// no pool. It only reads.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/terminal"
)

// A Result is how a check came out.
type Result string

// The results. Unknown is a check that the user's rights or the cluster did not allow.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	Failed  Result = "failed"
	Unknown Result = "unknown"
	Skipped Result = "skipped"
)

// A Finding is one thing that a check has to say.
type Finding struct {
	Check   string `json:"check"`
	Result  Result `json:"result"`
	Message string `json:"message"`
	// Fix is what to do about it.
	Fix string `json:"fix,omitempty"`
}

// Options say what is checked.
type Options struct {
	Source kubeapi.Source
	// Client is the Source if that is live, and otherwise nil.
	Client *kubeapi.Client
	// Account is Crossplane's, as namespace/name. If empty, it is looked up.
	Account string
	Now     time.Time
	Shell   inspect.Shell
}

// An exam is one run of the checks.
type exam struct {
	Options
	*inspect.Index
	// unread is why some pools may be missing from the Index, or nil.
	unread     error
	kubernetes string

	check    string
	findings []Finding
}

// Run makes every check. It fails only if there is no cluster to ask.
func Run(ctx context.Context, o Options) ([]Finding, error) {
	index, err := inspect.Read(ctx, o.Source)
	if index == nil {
		return nil, err
	}
	e := &exam{Options: o, Index: index, unread: index.Forbidden}
	if err != nil && !errors.Is(err, kubeapi.ErrNotServed) {
		e.unread = err
	}
	for _, c := range []struct {
		name string
		live bool
		run  func(context.Context) error
	}{
		{"kubernetes", true, e.checkKubernetes},
		{"crossplane", true, e.checkCrossplane},
		{"unbounded", true, e.checkUnbounded},
		{"function", true, e.checkFunction},
		{"rbac", true, e.checkRights},
		{"guard", true, e.checkGuard},
		{"drain", true, e.checkDrain},
		{"classes", false, e.checkClasses},
		{"credentials", false, e.checkCredentials},
		{"hosts", false, e.checkHosts},
	} {
		e.check = c.name
		if c.live && o.Client == nil {
			e.say(Skipped, "", "this needs a live cluster")
		} else if err := c.run(ctx); err != nil {
			e.say(Unknown, "", "%v", err)
		}
	}
	return e.findings, ctx.Err()
}

func (e *exam) say(r Result, fix, format string, args ...any) {
	if f := (Finding{Check: e.check, Result: r, Message: fmt.Sprintf(format, args...), Fix: fix}); !slices.Contains(e.findings, f) {
		e.findings = append(e.findings, f)
	}
}

// otherwise passes a check that has found no fault.
func (e *exam) otherwise(format string, args ...any) error {
	if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == e.check && f.Result != Warning }) {
		e.say(OK, "", format, args...)
	}
	return nil
}

// Faults counts the findings that failed, or could not be made.
func Faults(findings []Finding) (n int) {
	for _, f := range findings {
		if f.Result == Failed || f.Result == Unknown {
			n++
		}
	}
	return n
}

// Text is the findings for a terminal.
func Text(findings []Finding) string {
	var rows [][]string
	for _, f := range findings {
		result := string(f.Result)
		if f.Result == Failed || f.Result == Unknown {
			result = strings.ToUpper(result)
		}
		rows = append(rows, []string{result, f.Check, f.Message})
		if f.Fix != "" {
			rows = append(rows, []string{"", "", "  " + f.Fix})
		}
	}
	return terminal.Columns("", rows)
}
