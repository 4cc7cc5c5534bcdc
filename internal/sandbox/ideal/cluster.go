// Package ideal is a cluster at its best, around the stand-in for Crossplane.
// Its API server takes every write, and a launch, drain or operation succeeds
// the moment that it is served. Objects keep whatever fields they were given,
// so it can start from an export of a real cluster.
package ideal

import (
	"cmp"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// A Cluster is the API server and the Crossplane that writes to it.
type Cluster struct {
	*crossplane.Crossplane
	// Now is the time, which only the caller moves.
	Now time.Time
	// Stamp, if set, amends each version of an object before it is stored.
	Stamp func(*structpb.Struct) *structpb.Struct
	// Writes counts the changes to objects other than composites.
	Writes int
}

// New returns a cluster with nothing in it.
func New(now time.Time, o crossplane.Options) *Cluster {
	c := &Cluster{Now: now}
	c.Crossplane = crossplane.New(c, o)
	return c
}

// Create implements crossplane.Server. An object without a UID gets one that
// follows from its name.
func (c *Cluster) Create(body *structpb.Struct) error {
	o := crossplane.NewObject(body)
	uid := cmp.Or(o.UID, UID(o.Name))
	c.Put(tree.Patch(body, tree.With(nil, tree.Texts("uid", uid, "creationTimestamp", c.timestamp()), "metadata")))
	return nil
}

// Update implements crossplane.Server.
func (c *Cluster) Update(body *structpb.Struct) error {
	c.Put(body)
	return nil
}

// UpdateStatus implements crossplane.Server.
func (c *Cluster) UpdateStatus(body *structpb.Struct) error { return c.Update(body) }

// Delete implements crossplane.Server.
func (c *Cluster) Delete(key crossplane.Key) error {
	c.store(key, nil)
	return nil
}

// Put stores a version of an object, unless it is the stored one.
func (c *Cluster) Put(body *structpb.Struct) {
	key := crossplane.KeyOf(body)
	if old := c.Get(key); old != nil && old.Body == body {
		return
	}
	if c.Stamp != nil {
		body = c.Stamp(body)
	}
	c.store(key, crossplane.NewObject(body))
}

func (c *Cluster) store(key crossplane.Key, o *crossplane.Object) {
	c.Observe(c.Now, key, o)
	if key.Kind != c.Kind {
		c.Writes++
	}
}

func (c *Cluster) timestamp() string { return c.Now.UTC().Format(time.RFC3339) }

// UID returns a UID that is the same in every run.
func UID(parts ...string) string {
	return uuid.NewSHA1(uuid.Nil, []byte(strings.Join(parts, "/"))).String()
}

// Read decodes what it can of a version of an object, once. The result is
// shared, and must not be changed.
func Read[T any](o *crossplane.Object) *T {
	if crossplane.As[T](o) == nil {
		o.Source = new(T)
		_ = structs.Decode(o.Body, o.Source) // What the function makes of the rest is its affair.
	}
	return crossplane.As[T](o)
}
