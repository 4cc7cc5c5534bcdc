package server

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/function-machines/function-machines/internal/server/servertest"
)

func (s *running) codeFor(t *testing.T, creds credentials.TransportCredentials) codes.Code {
	t.Helper()
	_, err := servertest.Dial(t, s.address, creds).Run(servertest.Tagged("t"))
	return status.Code(err)
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestMutualTLS(t *testing.T) {
	ours, theirs := servertest.NewAuthority(t), servertest.NewAuthority(t)
	s := start(t, function{}, Options{CertsDir: ours.Write(t.TempDir())})
	cases := map[string]struct {
		reason string
		creds  credentials.TransportCredentials
		want   codes.Code
	}{
		"Valid":          {reason: "Crossplane's certificate is signed by ca.crt.", creds: ours.Client(), want: codes.OK},
		"NoTLS":          {reason: "The port speaks only TLS.", want: codes.Unavailable},
		"NoCertificate":  {reason: "Trusting the server is not enough.", creds: ours.Presenting(tls.Certificate{}), want: codes.Unavailable},
		"OtherAuthority": {reason: "Only ca.crt vouches for clients.", creds: ours.Presenting(theirs.Issue(time.Hour)), want: codes.Unavailable},
		"Expired":        {reason: "A certificate must be current.", creds: ours.Presenting(ours.Issue(-time.Hour)), want: codes.Unavailable},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := s.codeFor(t, tc.creds); got != tc.want {
				t.Errorf("%s\ngot %s, want %s", tc.reason, got, tc.want)
			}
		})
	}
}

func TestRotation(t *testing.T) {
	before, after := servertest.NewAuthority(t), servertest.NewAuthority(t)
	dir := before.Write(t.TempDir())
	s := start(t, function{}, Options{CertsDir: dir})
	s.Client = servertest.Dial(t, s.address, before.Client())
	s.mustAnswer(t)

	write(t, dir, "tls.key", "half written")
	if got := s.codeFor(t, before.Client()); got != codes.OK {
		t.Errorf("in the middle of a rotation: got %s; want the last good certificates to serve", got)
	}
	s.log.Await(t, "Cannot reload certificates")

	after.Write(dir)
	if got := s.codeFor(t, after.Client()); got != codes.OK {
		t.Errorf("a client of the new authority: got %s, want OK", got)
	}
	if got := s.codeFor(t, after.Presenting(before.Issue(time.Hour))); got != codes.Unavailable {
		t.Errorf("a client of the old authority: got %s, want it refused", got)
	}
	// A connection from before the rotation goes on.
	s.mustAnswer(t)
}

func TestBadCertificatesStopTheStart(t *testing.T) {
	cases := map[string]struct {
		reason string
		spoil  func(dir string)
		want   string
	}{
		"Missing":     {reason: "The error names the file.", spoil: func(dir string) { os.Remove(filepath.Join(dir, "ca.crt")) }, want: "ca.crt"},
		"NotAKey":     {reason: "The pair is checked at once.", spoil: func(dir string) { write(t, dir, "tls.key", "text") }, want: "tls.crt and tls.key are not"},
		"NoAuthority": {reason: "An empty ca.crt would refuse everyone.", spoil: func(dir string) { write(t, dir, "ca.crt", "") }, want: "ca.crt holds no PEM certificate"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			dir := servertest.NewAuthority(t).Write(t.TempDir())
			tc.spoil(dir)
			err := Serve(t.Context(), listen(t), function{}, Options{CertsDir: dir})
			if err == nil || !strings.Contains(err.Error(), tc.want) || !strings.Contains(err.Error(), dir) {
				t.Errorf("%s\ngot %v; want the folder and %q", tc.reason, err, tc.want)
			}
		})
	}
}
