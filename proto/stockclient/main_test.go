package stockclient

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/protobuf/client"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// program is the CLI, built from this checkout.
var program string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "stockclient")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "machines")
	if out, err := exec.CommandContext(context.Background(), "go", "build", "-C", "../..", "-o", program, "./cmd/machines").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the CLI: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// serve runs a sandbox for the length of the test.
func serve(t *testing.T) state.State {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, "sandbox", "serve", "--address", "127.0.0.1:0", "--speed", "300")
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test kills it.

	out := bufio.NewReader(stdout)
	greeting, err := out.ReadString('\n')
	require.NoError(t, err)
	go io.Copy(io.Discard, out) //nolint:errcheck // It ends with the process.

	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(greeting)
	require.NotEmpty(t, address, greeting)
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return state.WrapCore(client.NewAdapter(v1alpha1.NewStateClient(conn)))
}
