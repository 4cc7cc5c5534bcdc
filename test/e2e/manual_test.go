//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// prepareManual gives the manual's commands a checkout that they may edit.
func (e *env) prepareManual() {
	e.must(os.CopyFS(e.cp.Path("checkout/deploy"), os.DirFS(filepath.Join(checkout, "deploy"))))
	dist, err := filepath.Abs(filepath.Join(checkout, "dist"))
	e.must(err)
	e.must(os.Symlink(dist, e.cp.Path("checkout/dist")))
}

// pages are those whose commands the tests run.
var pages = []string{"docs/install.md", "docs/how-to/delete-a-pool.md", "docs/how-to/serve-teams.md", "docs/how-to/autoscale.md"}

// commands returns the sh blocks under one heading of those pages.
func commands(t *testing.T, heading string) string {
	t.Helper()
	var text strings.Builder
	for _, name := range pages {
		page, err := os.ReadFile(filepath.Join(checkout, name))
		if err != nil {
			t.Fatal(err)
		}
		text.Write(page)
	}
	_, section, _ := strings.Cut(text.String(), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(section, -1) {
		script.WriteString(block[1])
	}
	if script.Len() == 0 {
		t.Fatalf("the manual has no commands under %q", heading)
	}
	return script.String()
}

// follow runs the commands under a heading, each of which must succeed, and
// returns what they print.
func (e *env) follow(heading string, variables ...string) string {
	e.Helper()
	cmd := e.cp.Command("timeout", fmt.Sprint(patience.Seconds()), "bash", "-euo", "pipefail", "-c", commands(e.T, heading))
	cmd.Dir, cmd.Env = e.cp.Path("checkout"), append(cmd.Env, variables...)
	out, err := controlplane.Run(cmd)
	if err != nil {
		e.Fatalf("%v\n%s", err, out)
	}
	return out
}

// A reader's shell goes on after a failure, so the steps must stop by themselves.
func TestManualDeletesNothingWhileHostsRun(t *testing.T) {
	const standIn = `kubectl() { echo "kubectl $1" >&2; [ "$1" != wait ]; }` + "\n"
	for _, heading := range []string{"Uninstall", "Release hosts that a deleted pool left"} {
		calls, err := exec.Command("bash", "-c", standIn+commands(t, heading)).CombinedOutput()
		if err == nil || !strings.HasSuffix(string(calls), "kubectl wait\n") {
			t.Errorf("%s goes on after a wait that fails:\n%s", heading, calls)
		}
	}
}
