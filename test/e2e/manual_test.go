//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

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

// follow runs the sh blocks under one heading of docs/install.md, and returns
// what they print.
func (e *env) follow(heading string, variables ...string) string {
	e.Helper()
	page, err := os.ReadFile(filepath.Join(checkout, "docs/install.md"))
	e.must(err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(section, -1) {
		script.WriteString(block[1])
	}
	if script.Len() == 0 {
		e.Fatalf("docs/install.md has no commands under %q", heading)
	}

	cmd := e.cp.Command("timeout", fmt.Sprint(patience.Seconds()), "bash", "-euo", "pipefail", "-c", script.String())
	cmd.Dir, cmd.Env = e.cp.Path("checkout"), append(cmd.Env, variables...)
	out, err := controlplane.Run(cmd)
	if err != nil {
		e.Fatalf("%v\n%s", err, out)
	}
	return out
}
