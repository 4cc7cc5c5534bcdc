//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// An sh block of the tutorial may be followed by a text block of what it prints.
	tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	// These differ from run to run: the names that hold a hash, and ages.
	varying = regexp.MustCompile(`web-[0-9a-f]{6}-\d+|ub-[0-9a-f.]+|shop-[0-9a-z]+-[0-9a-z]+|\b(\d+[ms])+\b`)
)

func gist(line string) string {
	return strings.Join(strings.Fields(varying.ReplaceAllString(line, "*")), " ")
}

// TestTutorial pipes the tutorial's commands into the shell of make demo. Each must
// succeed, and print the lines that the page shows.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(checkout, "docs/tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	const mark = "--- end of step ---"
	steps, script := tutorialStep.FindAllStringSubmatch(string(page), -1), "set -euo pipefail\n"
	for _, step := range steps {
		script += "{\n" + step[1] + "} </dev/null\necho '" + mark + "'\n"
	}

	scratch := t.TempDir()
	demo := exec.CommandContext(t.Context(), "timeout", "30m", "bin/demo")
	demo.Dir, demo.Stdin, demo.Env = checkout, strings.NewReader(script), append(os.Environ(), "TMPDIR="+scratch)
	out, err := demo.CombinedOutput()
	printed := strings.Split(string(out), mark)
	if err != nil || len(steps) < 5 || len(printed) != len(steps)+1 {
		t.Fatalf("%v, after %d of %d steps:\n%s", err, len(printed)-1, len(steps), out)
	}
	for i, step := range steps {
		lines := map[string]bool{"": true, "...": true}
		for line := range strings.Lines(printed[i]) {
			lines[gist(line)] = true
		}
		for line := range strings.Lines(step[2]) {
			if !lines[gist(line)] {
				t.Errorf("the tutorial shows %q, but\n%sprinted:\n%s", line, step[1], printed[i])
				break
			}
		}
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}
