// Package servertest has what tests of the function's server share.
package servertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc/credentials"
)

// An Authority signs certificates for clients and servers on loopback.
type Authority struct {
	t    testing.TB
	root *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewAuthority returns an authority that nobody else trusts.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{t: t}
	root := a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "authority"}, NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	a.root, a.key = root.Leaf, root.PrivateKey.(*ecdsa.PrivateKey)
	return a
}

// Issue returns a certificate that lasts so long. A negative life gives one
// that has expired.
func (a *Authority) Issue(life time.Duration) tls.Certificate {
	return a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "loopback"}, NotAfter: time.Now().Add(life),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

// Write puts a server's files in a folder, as Crossplane mounts them, and
// returns the folder.
func (a *Authority) Write(dir string) string {
	leaf := a.Issue(time.Hour)
	key, err := x509.MarshalPKCS8PrivateKey(leaf.PrivateKey)
	a.check(err)
	for name, block := range map[string]*pem.Block{
		"ca.crt":  {Type: "CERTIFICATE", Bytes: a.root.Raw},
		"tls.crt": {Type: "CERTIFICATE", Bytes: leaf.Leaf.Raw},
		"tls.key": {Type: "PRIVATE KEY", Bytes: key},
	} {
		a.check(os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	return dir
}

// Client returns the credentials of a client that trusts the authority and has
// a valid certificate from it.
func (a *Authority) Client() credentials.TransportCredentials {
	return a.Presenting(a.Issue(time.Hour))
}

// Presenting returns the credentials of a client that trusts the authority,
// and presents that certificate whatever the server asks for.
func (a *Authority) Presenting(c tls.Certificate) credentials.TransportCredentials {
	roots := x509.NewCertPool()
	roots.AddCert(a.root)
	return credentials.NewTLS(&tls.Config{
		RootCAs:              roots,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c, nil },
	})
}

// sign gives a template a new key. The first certificate signs itself.
func (a *Authority) sign(template *x509.Certificate) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.check(err)
	parent, signer := a.root, a.key
	if parent == nil {
		parent, signer = template, key
	}
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	a.check(err)
	leaf, err := x509.ParseCertificate(der)
	a.check(err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

func (a *Authority) check(err error) {
	if err != nil {
		a.t.Fatal(err)
	}
}
