package cli

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"
)

// Each script has the shell call the program with the unfinished command line
// in COMP_LINE, so completions always fit the installed version.
var completionScripts = map[string]string{
	"bash": "complete -o default -C machines machines\n",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C machines machines\n",
	"fish": "complete --command machines --arguments '(env COMP_LINE=(commandline --current-process --cut-at-cursor) machines)'\n",
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of bash, zsh and fish."`
}

func (c *completionCmd) Run(s *streams) error {
	_, err := fmt.Fprint(s.Out, completionScripts[c.Shell])
	return err
}

// completeCommandLine answers a shell that asks for completions, and then
// calls the parser's Exit. Otherwise it does nothing.
func completeCommandLine(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*")))
}
