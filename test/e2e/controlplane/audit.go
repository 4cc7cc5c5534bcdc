//go:build e2e

package controlplane

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	auditLog    = "audit.log"
	auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: Metadata
  userGroups: [system:serviceaccounts]
`
)

// A Request is one that a service account made.
type Request struct {
	Verb     string    `json:"verb"`
	URI      string    `json:"requestURI"`
	Received time.Time `json:"requestReceivedTimestamp"`
	Answered time.Time `json:"stageTimestamp"`
	User     struct {
		Name string `json:"username"`
	} `json:"user"`
	Object struct {
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Name        string `json:"name"`
	} `json:"objectRef"`
	Response struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"responseStatus"`
}

// IsApply reports whether the request is Crossplane's server-side apply of
// something that a function desired.
func (r *Request) IsApply() bool {
	return r.IsSweep() || r.managedBy("apiextensions.crossplane.io%2Fcompos")
}

// IsSweep reports whether the request is an Operation's server-side apply.
func (r *Request) IsSweep() bool { return r.managedBy("ops.crossplane.io") }

// CutOffBy reports whether the request was in flight at one of its client's
// crashes. The API server logs such a request as its own failure, mostly a 504,
// having judged nothing.
func (r *Request) CutOffBy(crashes []time.Time) bool {
	// A busy server reads a socket some time after its client has died.
	const backlog = 5 * time.Second
	return r.Response.Code >= http.StatusInternalServerError && slices.ContainsFunc(crashes, func(crash time.Time) bool {
		return r.Answered.After(crash) && r.Received.Before(crash.Add(backlog))
	})
}

func (r *Request) managedBy(prefix string) bool {
	return r.Verb == "patch" && r.User.Name == CrossplaneUser && strings.Contains(r.URI, "fieldManager="+prefix)
}

func (r *Request) String() string {
	return fmt.Sprintf("%s: %s %s: %d %s", r.User.Name, r.Verb, r.URI, r.Response.Code, r.Response.Message)
}

// An audit is as much of the audit log as has been read.
type audit struct {
	mu       sync.Mutex
	offset   int64
	requests []*Request
}

// Requests returns the audit log's requests that keep accepts, oldest first.
func (c *ControlPlane) Requests(keep func(*Request) bool) ([]*Request, error) {
	c.audit.mu.Lock()
	defer c.audit.mu.Unlock()
	if err := c.audit.catchUp(c.Path(auditLog)); err != nil {
		return nil, fmt.Errorf("cannot read the audit log: %w", err)
	}
	var kept []*Request
	for _, r := range c.audit.requests {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

func (a *audit) catchUp(path string) error {
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := log.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			// The last line may be half written.
			return nil
		}
		r := &Request{}
		if err := cmp.Or(err, json.Unmarshal(line, r)); err != nil {
			return err
		}
		a.requests, a.offset = append(a.requests, r), a.offset+int64(len(line))
	}
}
