package main

import (
	"encoding/base64"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/function-machines/function-machines/internal/server/servertest"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/version"
)

// asProgram makes the test binary run main, so that tests can give it flags and
// signals.
const asProgram = "FUNCTION_MACHINES_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type program struct {
	*exec.Cmd
	log *servertest.Log
}

// command keeps the program on loopback, unless a later flag says otherwise.
func command(t *testing.T, args ...string) program {
	t.Helper()
	args = append([]string{"--address=127.0.0.1:0", "--metrics-address=127.0.0.1:0"}, args...)
	p := program{Cmd: exec.CommandContext(t.Context(), os.Args[0], args...), log: &servertest.Log{}}
	p.Env = append(os.Environ(), asProgram+"=true", "TLS_SERVER_CERTS_DIR=")
	p.Stdout, p.Stderr = p.log, p.log
	return p
}

func (p program) serve(t *testing.T) program {
	t.Helper()
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = p.Wait(); t.Failed() {
			t.Log(p.log)
		}
	})
	p.log.Await(t, `"health"`)
	return p
}

// listening returns an address from the line that the program logs on starting.
func (p program) listening(name string) string {
	return regexp.MustCompile(`"` + name + `": ?"([^"]*)"`).FindStringSubmatch(p.log.String())[1]
}

func (p program) terminate(t *testing.T) {
	t.Helper()
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	p.log.Await(t, "Stopping")
}

func TestTLSFlags(t *testing.T) {
	authority := servertest.NewAuthority(t)
	dir := authority.Write(t.TempDir())
	cases := map[string]struct {
		reason string
		args   []string
		env    string
		mtls   bool
	}{
		"Flag":         {reason: "--tls-certs-dir turns on mTLS.", args: []string{"--tls-certs-dir", dir}, mtls: true},
		"Environment":  {reason: "Crossplane sets only the variable.", env: dir, mtls: true},
		"FlagWins":     {reason: "The flag overrides the variable.", args: []string{"--tls-certs-dir", dir}, env: t.TempDir(), mtls: true},
		"Insecure":     {reason: "--insecure needs no certificates.", args: []string{"--insecure"}},
		"InsecureWins": {reason: "--insecure overrides certificates.", args: []string{"--insecure", "--tls-certs-dir", dir}, env: dir},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := command(t, tc.args...)
			p.Env = append(p.Env, "TLS_SERVER_CERTS_DIR="+tc.env)
			address := p.serve(t).listening("address")
			_, secure := servertest.Dial(t, address, authority.Client()).Run(servertest.Tagged("t"))
			_, plain := servertest.Dial(t, address, nil).Run(servertest.Tagged("t"))
			if (secure == nil) != tc.mtls || (plain == nil) == tc.mtls {
				t.Errorf("%s\nwith mTLS: %v\nwithout: %v", tc.reason, secure, plain)
			}
		})
	}
}

func TestUnixSocket(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	command(t, "--insecure", "--network=unix", "--address", socket).serve(t)
	if rsp, err := servertest.Dial(t, "unix://"+socket, nil).Run(servertest.Tagged("t")); rsp.GetMeta().GetTag() != "t" {
		t.Errorf("got %v, %v; want the tag echoed", rsp, err)
	}
}

func TestSidePorts(t *testing.T) {
	on := command(t, "--tls-certs-dir", servertest.NewAuthority(t).Write(t.TempDir()), "--health-address=127.0.0.1:0").serve(t)
	servertest.AwaitMetric(t, on.listening("metrics"), "function_machines_calls_running 0")
	if got := servertest.Dial(t, on.listening("health"), nil).Health(""); got != "SERVING" {
		t.Errorf("health without a certificate: %s", got)
	}

	off := command(t, "--insecure", "--metrics-address=").serve(t)
	if metrics, health := off.listening("metrics"), off.listening("health"); metrics != "off" || health != "off" {
		t.Errorf("metrics are %s and health is %s; want both off", metrics, health)
	}
}

func TestMaxRecvMessageSizeIsInMB(t *testing.T) {
	client := servertest.Dial(t, command(t, "--insecure", "--max-recv-message-size=2").serve(t).listening("address"), nil)
	for size, want := range map[int]codes.Code{2<<20 - 100: codes.OK, 2 << 20: codes.ResourceExhausted} {
		_, err := client.Run(&fnv1.RunFunctionRequest{Input: structs.Encode(map[string]string{"text": strings.Repeat("x", size)})})
		if status.Code(err) != want {
			t.Errorf("%d bytes: got %v, want %s", size, err, want)
		}
	}
}

func TestSIGTERMFailsNoCall(t *testing.T) {
	p := command(t, "--insecure", "--max-concurrent-calls=2").serve(t)
	client, errs := servertest.Dial(t, p.listening("address"), nil), make(chan error)
	calls := []func(*fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error){client.Open(), client.Open(), client.Open(), client.Open(), client.Open()}
	servertest.AwaitMetric(t, p.listening("metrics"), "function_machines_calls_running 2")
	servertest.AwaitMetric(t, p.listening("metrics"), "function_machines_calls_waiting 3")

	p.terminate(t)
	for _, send := range calls {
		go func() {
			_, err := send(servertest.Tagged("t"))
			errs <- err
		}()
	}
	for range calls {
		if err := <-errs; err != nil {
			t.Error(err)
		}
	}
	if err := p.Wait(); err != nil {
		t.Errorf("the program ended with %v", err)
	}
}

func TestLogging(t *testing.T) {
	const secret = "made-up-token-4711"
	req := servertest.Tagged("the-tag")
	req.Credentials = map[string]*fnv1.Credentials{"cloud": {Source: &fnv1.Credentials_CredentialData{
		CredentialData: &fnv1.CredentialData{Data: map[string][]byte{"token": []byte(secret)}},
	}}}
	for flag, logsCalls := range map[string]bool{"--debug": true, "-d": true, "--debug=false": false} {
		t.Run(flag, func(t *testing.T) {
			p := command(t, "--insecure", flag).serve(t)
			rsp, err := servertest.Dial(t, p.listening("address"), nil).Run(req)
			if err != nil {
				t.Fatal(err)
			}
			p.terminate(t)
			if got := strings.Contains(p.log.String(), "the-tag"); got != logsCalls {
				t.Errorf("the call is in the log: %t, want %t", got, logsCalls)
			}
			sent, _ := proto.Marshal(rsp)
			for _, form := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
				if strings.Contains(p.log.String()+string(sent), form) {
					t.Errorf("the credential is in the log or in the response %v", rsp)
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	taken := l.Addr().String()
	cases := map[string]struct {
		reason string
		args   []string
		want   string
	}{
		"NoCertificates":   {reason: "TLS is never dropped silently.", want: "give --tls-certs-dir or TLS_SERVER_CERTS_DIR, or --insecure"},
		"EmptyFolder":      {reason: "The missing file is named.", args: []string{"--tls-certs-dir", t.TempDir()}, want: "tls.crt"},
		"PortInUse":        {reason: "The error says what to change.", args: []string{"--insecure", "--address", taken}, want: "choose another with --address"},
		"MetricsPortInUse": {reason: "Metrics do not fail silently.", args: []string{"--insecure", "--metrics-address", taken}, want: "choose another with --metrics-address"},
		"HealthPortInUse":  {reason: "Nor do probes.", args: []string{"--insecure", "--health-address", taken}, want: "choose another with --health-address"},
		"NoPort":           {reason: "A bad address names its flag.", args: []string{"--insecure", "--address=127.0.0.1"}, want: "given by --address"},
		"Network":          {reason: "The allowed networks are listed.", args: []string{"--insecure", "--network=udp"}, want: `"unix"`},
		"SizeInBytes":      {reason: "The unit is easily mistaken.", args: []string{"--insecure", "--max-recv-message-size=4194304"}, want: "is in MB"},
		"NoCalls":          {reason: "Every call would wait for ever.", args: []string{"--insecure", "--max-concurrent-calls=0"}, want: "must be at least 1"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := command(t, tc.args...)
			if _, failed := errors.AsType[*exec.ExitError](p.Run()); !failed || !strings.Contains(p.log.String(), tc.want) {
				t.Errorf("%s\nwant a failure with %q; got %v and:\n%s", tc.reason, tc.want, p.ProcessState, p.log)
			}
		})
	}
}

func TestVersion(t *testing.T) {
	p := command(t, "--version")
	if err := p.Run(); err != nil || p.log.String() != version.String()+"\n" {
		t.Errorf("got %q, %v; want %s", p.log, err, version.String())
	}
}

func TestDefaultAddresses(t *testing.T) {
	p := command(t, "--help")
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`--network="tcp"`, `--address=":9443"`, `--metrics-address=":8080"`} {
		if !strings.Contains(p.log.String(), want) {
			t.Errorf("Crossplane counts on %s, which is not in:\n%s", want, p.log)
		}
	}
}

func TestBinaryIsLean(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "/internal/compose\n") {
		t.Fatalf("cannot list the program's packages: %v", err)
	}
	unwanted := regexp.MustCompile(`(?m)^(.*function-machines/(internal/(sandbox|state|fixture)|proto)\b.*|k8s\.io/(api|client-go)/.*)$`)
	if found := unwanted.FindAllString(string(out), -1); found != nil {
		t.Errorf("the function links %v", found)
	}
}
