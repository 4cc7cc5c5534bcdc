package inspect

import (
	"regexp"
	"slices"
	"strings"
)

// A Shell writes commands that reach the same cluster as the one that is running.
type Shell struct {
	// Program is how this one was called: machines, or kubectl machines.
	Program string
	// Flags choose the cluster and the user.
	Flags []string
}

// Machines returns a command of this program.
func (s Shell) Machines(args ...string) string { return s.line(s.Program, args) }

// Kubectl returns one of kubectl.
func (s Shell) Kubectl(args ...string) string { return s.line("kubectl", args) }

var bareWord = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// line quotes its arguments, since a name in a file can be anything.
func (s Shell) line(program string, args []string) string {
	words := []string{program}
	for _, arg := range slices.Concat(args, s.Flags) {
		if !bareWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}
