package crossplane

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
)

// Reconcile runs a pass of a composite that exists, whether or not one is due.
// It is for a caller that keeps its own schedule, in place of Step.
func (c *Crossplane) Reconcile(ctx context.Context, now time.Time, key Key) *Pass {
	c.catchUp(now)
	if i := slices.IndexFunc(c.composites, func(xr *composite) bool { return xr.key == key }); i >= 0 {
		return c.reconcile(ctx, c.composites[i])
	}
	return c.reconcile(ctx, &composite{key: key})
}

// Call calls the function as the first pass of this composite would, and writes
// nothing. The composite need not be stored.
func (c *Crossplane) Call(ctx context.Context, now time.Time, xr *Object) *Pass {
	c.catchUp(now)
	p := &Pass{At: now, Composite: xr, Seen: map[Key]*Object{}}
	observed, err := c.observe(p)
	if err == nil {
		err = c.call(ctx, &composite{key: xr.Key}, p, observed)
	}
	p.Err = err
	return p
}

// Own records that Crossplane applied these fields of an object before it was
// started. It removes them once the function no longer desires them.
func (c *Crossplane) Own(key Key, fields *structpb.Struct) { c.applied[key] = fields }
