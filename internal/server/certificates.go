package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/crossplane/function-sdk-go/logging"
)

// certificates follow the files in a folder. They are read at each handshake:
// Crossplane keeps its connections for long, and a watch can miss the way a
// kubelet swaps a mounted Secret.
type certificates struct {
	dir string
	log logging.Logger

	mu     sync.Mutex
	files  pemFiles // What config was made from.
	config *tls.Config
}

type pemFiles struct{ cert, key, ca string }

func loadCertificates(dir string, log logging.Logger) (*certificates, error) {
	c := &certificates{dir: dir, log: log}
	if _, err := c.reload(); err != nil {
		return nil, fmt.Errorf("cannot load certificates from %s: %w", dir, err)
	}
	return c, nil
}

func (c *certificates) serverConfig() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: c.current}
}

func (c *certificates) current(*tls.ClientHelloInfo) (*tls.Config, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch changed, err := c.reload(); {
	case err != nil:
		// A rotation may be half written.
		c.log.Info("Cannot reload certificates; using the last good ones", "dir", c.dir, "error", err)
	case changed:
		c.log.Info("Reloaded certificates", "dir", c.dir)
	}
	return c.config, nil
}

func (c *certificates) reload() (changed bool, err error) {
	files, err := readPEMFiles(c.dir)
	if err != nil || c.config != nil && files == c.files {
		return false, err
	}
	pair, err := tls.X509KeyPair([]byte(files.cert), []byte(files.key))
	if err != nil {
		return false, fmt.Errorf("tls.crt and tls.key are not a certificate and its key: %w", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM([]byte(files.ca)) {
		return false, errors.New("ca.crt holds no PEM certificate")
	}
	c.files, c.config = files, &tls.Config{
		MinVersion:   tls.VersionTLS12,
		NextProtos:   []string{"h2"},
		Certificates: []tls.Certificate{pair},
		ClientCAs:    authorities,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		// Every client must face the authority of the day.
		SessionTicketsDisabled: true,
	}
	return true, nil
}

func readPEMFiles(dir string) (pemFiles, error) {
	var first error
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name)) //nolint:gosec // The operator names the folder.
		if first == nil {
			first = err
		}
		return string(data)
	}
	files := pemFiles{cert: read("tls.crt"), key: read("tls.key"), ca: read("ca.crt")}
	return files, first
}
