package report_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/team"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// constants returns the values of a source file's string constants, so that a
// new one cannot be left out of a list.
func constants(t *testing.T, file string) []string {
	t.Helper()
	f, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	var values []string
	for _, decl := range f.Decls {
		if d, ok := decl.(*ast.GenDecl); ok && d.Tok == token.CONST {
			for node := range ast.Preorder(d) {
				if lit, ok := node.(*ast.BasicLit); ok && lit.Kind == token.STRING {
					value, _ := strconv.Unquote(lit.Value)
					values = append(values, value)
				}
			}
		}
	}
	return values
}

// tabled returns the names in the first column of a page's tables of reasons.
func tabled(t *testing.T, page string) []string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	quoted := regexp.MustCompile("`([^`]+)`")
	var names []string
	inTable := false
	for line := range strings.Lines(string(text)) {
		inTable = strings.HasPrefix(line, "| Reason |") || (inTable && strings.HasPrefix(line, "|"))
		if !inTable {
			continue
		}
		cells := strings.Split(strings.Trim(line, "|\n"), "|")
		if slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) == "" }) {
			t.Errorf("%s: a cell is empty in %s", page, line)
		}
		for _, match := range quoted.FindAllStringSubmatch(cells[0], -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return names
}

func TestRunbookGivesEveryReasonOnce(t *testing.T) {
	want := slices.Concat(constants(t, "reasons.go"), constants(t, "../reason/reason.go"), constants(t, "../reason/cause.go"), placement.Reasons(), unbounded.Holds())
	want = append(want, team.ReasonGranted, team.ReasonPending, team.ReasonQuotaExceeded, "InvalidRequest", team.ReasonTooManyRequests, team.ReasonNoTenant, team.ReasonInvalidTenant)
	slices.Sort(want)
	if diff := cmp.Diff(want, tabled(t, "../../../docs/runbook.md")); diff != "" {
		t.Errorf("-in the code, +in the runbook:\n%s", diff)
	}
}

func TestManualGivesEveryEvent(t *testing.T) {
	documented := tabled(t, "../../../docs/decisions.md")
	for _, event := range constants(t, "../reason/log.go") {
		if !slices.Contains(documented, event) {
			t.Errorf("docs/decisions.md lacks the event %s", event)
		}
	}
}
