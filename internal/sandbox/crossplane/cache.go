package crossplane

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/tree"
)

// MaxLag is the furthest that a cache may fall behind.
const MaxLag = 60 * time.Second

// A cache is one kind's informer. Changes reach it in order, each after the
// lag, so it can be stale but never runs backwards.
type cache struct {
	lag     time.Duration
	objects map[Key]*Object
	sorted  []*Object // nil when objects has changed
	pending []change
}

// A change is a write on its way to a cache. A nil object is a deletion.
type change struct {
	at     time.Time
	key    Key
	object *Object
}

// due returns when the next change arrives, or the zero time.
func (c *cache) due() time.Time {
	if len(c.pending) == 0 {
		return time.Time{}
	}
	return c.pending[0].at.Add(c.lag)
}

// deliver takes in every change made up to a time, and reports each.
func (c *cache) deliver(upTo time.Time, report func(old, current *Object)) {
	for len(c.pending) > 0 && !c.pending[0].at.After(upTo) {
		next := c.pending[0]
		c.pending = c.pending[1:]
		old := c.objects[next.key]
		if next.object == nil {
			delete(c.objects, next.key)
		} else {
			c.objects[next.key] = next.object
		}
		c.sorted = nil
		report(old, next.object)
	}
}

func (c *cache) list() []*Object {
	if c.sorted == nil {
		c.sorted = sortedObjects(c.objects)
	}
	return c.sorted
}

func sortedObjects(objects map[Key]*Object) []*Object {
	out := make([]*Object, 0, len(objects))
	for _, o := range objects {
		out = append(out, o)
	}
	slices.SortFunc(out, func(a, b *Object) int { return a.Compare(b.Key) })
	return out
}

// selects reports whether a function's requirement covers an object.
func selects(sel *fnv1.ResourceSelector, o *Object) bool {
	if o == nil || sel.GetKind() != o.Kind || sel.GetApiVersion() != tree.Text(o.Body, "apiVersion") {
		return false
	}
	if byName, ok := sel.GetMatch().(*fnv1.ResourceSelector_MatchName); ok {
		return o.Name == byName.MatchName && o.Namespace == sel.GetNamespace()
	}
	if sel.GetNamespace() != "" && sel.GetNamespace() != o.Namespace {
		return false
	}
	for key, want := range sel.GetMatchLabels().GetLabels() {
		if got, ok := tree.Get(o.labels, key).GetKind().(*structpb.Value_StringValue); !ok || got.StringValue != want {
			return false
		}
	}
	return true
}
