package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/state/remote"
	"github.com/function-machines/function-machines/internal/structs"
)

const defaultSandbox = "127.0.0.1:9450"

type sandboxCmd struct {
	Serve    serveCmd    `cmd:"" help:"Run the world live, and serve its COSI State on loopback."`
	Apply    applyCmd    `cmd:"" help:"Create or replace objects in a running sandbox."`
	Get      getCmd      `cmd:"" help:"List or watch the objects of a running sandbox."`
	Delete   deleteCmd   `cmd:"" help:"Delete objects from a running sandbox."`
	Provider providerCmd `cmd:"" help:"Run the simulated Unbounded against a scratch cluster."`
}

// sandboxClient is the flag that the commands of a running sandbox share.
type sandboxClient struct {
	Address string `default:"${sandbox}" env:"MACHINES_SANDBOX" placeholder:"HOST:PORT" help:"Where the sandbox listens. Default: ${default}."`
}

// A session is a connection to a sandbox, and the types that it has published.
type session struct {
	*remote.Client
	definitions []state.Definition
	close       func()
}

func (c sandboxClient) connect(ctx context.Context) (*session, error) {
	conn, err := dial(c.Address, "--address", "start a sandbox with: machines sandbox serve --address "+c.Address)
	if err != nil {
		return nil, err
	}
	s := &session{Client: remote.NewClient(conn), close: func() { conn.Close() }}
	if s.definitions, err = s.Definitions(ctx); err != nil {
		s.close()
		return nil, fmt.Errorf("cannot list the sandbox's types: %w", err)
	}
	return s, nil
}

// resolve finds a type by its full name or any alias, in either case.
func (s *session) resolve(name string) (state.Definition, error) {
	var found, all []string
	var definition state.Definition
	for _, d := range s.definitions {
		if strings.EqualFold(d.Type, name) {
			return d, nil
		}
		if slices.Contains(d.AllAliases, strings.ToLower(name)) {
			definition, found = d, append(found, d.Type)
		}
		all = append(all, d.AllAliases...)
	}
	switch meant := structs.Suggest(strings.ToLower(name), all); {
	case len(found) == 1:
		return definition, nil
	case len(found) > 1:
		return definition, fmt.Errorf("%q could mean any of %s", name, strings.Join(found, ", "))
	case meant != "":
		return definition, fmt.Errorf("the sandbox has no type %q; did you mean %q?", name, meant)
	}
	return definition, fmt.Errorf("the sandbox has no type %q; list its types with: machines sandbox get rd", name)
}

func kindOf(d state.Definition) state.Kind {
	return state.Kind{Namespace: d.DefaultNamespace, Type: d.Type}
}
