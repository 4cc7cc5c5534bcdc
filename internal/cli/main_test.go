package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/version"
)

// A result is what a user sees of one command.
type result struct {
	Code     int
	Out, Err string
}

func machines(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	var out, errOut strings.Builder
	code := run(t.Context(), args, &streams{In: strings.NewReader(stdin), Out: &out, Err: &errOut, Program: "machines"})
	return result{Code: code, Out: out.String(), Err: errOut.String()}
}

// succeeds returns the output of a command that must succeed.
func succeeds(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	got := machines(t, stdin, args...)
	if got.Code != exitOK {
		t.Fatalf("machines %s: exit code %d\n%s", strings.Join(args, " "), got.Code, got.Err)
	}
	return got.Out
}

// A refusal is a command that must fail, and print nothing but its reason.
type refusal struct {
	reason string
	stdin  string
	args   []string
	code   int
	want   string
}

func checkRefusals(t *testing.T, cases map[string]refusal) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := machines(t, tc.stdin, tc.args...); got.Code != tc.code || got.Out != "" || !strings.Contains(got.Err, tc.want) {
				t.Errorf("%s\nwant exit code %d and %q, got %+v", tc.reason, tc.code, tc.want, got)
			}
		})
	}
}

// saved returns the path of a new file.
func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const examples = "../../example/"

func exampleText(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(examples + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestVersion(t *testing.T) {
	if diff := cmp.Diff(result{Out: version.String() + "\n"}, machines(t, "", "--version")); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestNoArgumentsGiveHelp(t *testing.T) {
	if out := succeeds(t, ""); !strings.HasPrefix(out, "Usage: machines <command>") {
		t.Errorf("got %q", out)
	}
}

func TestWrongCommandLines(t *testing.T) {
	checkRefusals(t, map[string]refusal{
		"Command": {reason: "A misspelt command gets a suggestion.", args: []string{"pln"}, code: exitUsage, want: `did you mean "plan"`},
		"Flag":    {reason: "So does a flag.", args: []string{"plan", "--explian", "-"}, code: exitUsage, want: `did you mean "--explain"`},
		"Shell":   {reason: "The shells are listed.", args: []string{"completion", "csh"}, code: exitUsage, want: `"bash","zsh","fish"`},
		"Escape":  {reason: "What was typed stays text.", args: []string{"\x1b[2J"}, code: exitUsage, want: `\x1b[2J`},
	})
}

func TestCompletion(t *testing.T) {
	for shell := range completionScripts {
		if script := succeeds(t, "", "completion", shell); !strings.Contains(script, "complete ") {
			t.Errorf("%s: got %q", shell, script)
		}
	}
	t.Chdir(examples)
	for line, want := range map[string]string{
		"machines pl":         "plan",
		"machines plan --onc": "--once",
		"machines plan -o y":  "yaml",
		"machines sandbox ap": "apply",
		"machines plan xr.y":  "xr.yaml",
	} {
		t.Setenv("COMP_LINE", line)
		if diff := cmp.Diff(result{Out: want + "\n"}, machines(t, "")); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", line, diff)
		}
	}
}
