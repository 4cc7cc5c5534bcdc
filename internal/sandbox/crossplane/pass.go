package crossplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/tree"
)

// A Pass is one reconcile of one composite.
type Pass struct {
	At time.Time
	// Composite is the version that the cache held.
	Composite *Object
	// Request and Response are those of the last call, or nil. Calls counts them all.
	Request  *fnv1.RunFunctionRequest
	Response *fnv1.RunFunctionResponse
	Calls    int
	// Seen holds every object in Request, observed or required.
	Seen map[Key]*Object
	// Behind gives, for each stale cache, the age of the oldest change it lacked.
	Behind map[string]time.Duration
	// Unanswered reports whether Request lacked an answer that Response wants.
	Unanswered bool
	// Desired holds the resources that Crossplane set out to apply, as the
	// function wrote them. It is nil when the pipeline failed.
	Desired map[Key]*structpb.Struct
	// Writes are those that changed something or were refused, in order.
	Writes []Write
	// Err is why the pass ended early.
	Err error
}

// Changed reports whether the pass wrote anything but Crossplane's own echo. The
// status that it applies carries the cached conditions, which it then corrects;
// while the composite's cache lags, those writes feed each other for ever,
// whatever the function returns.
func (p *Pass) Changed() bool {
	var first, last *Object
	for _, w := range p.Writes {
		if w.Verb != VerbStatus && w.Verb != VerbConditions {
			return true
		}
		first, last = cmp.Or(first, w.Old), w.New
	}
	if first == nil {
		return false
	}
	rest := func(o *Object) *structpb.Struct { return tree.With(tree.Sub(o.Body, "status"), nil, "conditions") }
	was := Conditions(first)
	return !tree.Equal(rest(first), rest(last)) || slices.ContainsFunc(Conditions(last), func(c Condition) bool { return !slices.Contains(was, c) })
}

// A Write is one request to the API server.
type Write struct {
	Verb Verb
	Key  Key
	// Old and New are the object before and after. Either may be nil.
	Old, New *Object
	// Err is the server's refusal.
	Err error
}

// A Verb is a kind of write.
type Verb string

// The writes of a pass, in their order.
const (
	VerbUnlabel    Verb = "unlabel"
	VerbDelete     Verb = "delete"
	VerbReference  Verb = "reference"
	VerbApply      Verb = "apply"
	VerbStatus     Verb = "status"
	VerbConditions Verb = "conditions"
)

// A resource is a desired composed resource with Crossplane's metadata added.
type resource struct {
	name string
	key  Key
	body *structpb.Struct
	// sent is what the function wrote.
	sent  *structpb.Struct
	ready bool
	// refused is set once the API server has found it invalid.
	refused bool
}

// A noOp is a resource whose apply left an object as it was. It holds until the
// object changes. Most of a pass's resources repeat one, and need no more work.
type noOp struct {
	resource
	owner string
}

func (c *Crossplane) reconcile(ctx context.Context, xr *composite) *Pass {
	p := &Pass{At: c.now, Composite: c.cache(xr.key.Kind).objects[xr.key], Seen: map[Key]*Object{}}
	for kind, informer := range c.caches {
		if len(informer.pending) > 0 {
			if p.Behind == nil {
				p.Behind = map[string]time.Duration{}
			}
			p.Behind[kind] = c.now.Sub(informer.pending[0].at)
		}
	}
	p.Err = c.compose(ctx, xr, p)
	if p.Err != nil && !errors.Is(p.Err, ErrStopped) && !errors.Is(p.Err, ErrConflict) {
		if err := c.reportFailure(p); errors.Is(err, ErrStopped) {
			p.Err = err
		}
	}
	return p
}

func (c *Crossplane) compose(ctx context.Context, xr *composite, p *Pass) error {
	observed, err := c.observe(p)
	if err != nil {
		return err
	}
	if err := c.call(ctx, xr, p, observed); err != nil {
		return err
	}
	desired, err := c.render(p, observed)
	if err != nil {
		return err
	}
	if err := c.collect(p, observed); err != nil {
		return err
	}
	if err := c.reference(p, desired); err != nil {
		return err
	}
	for _, i := range c.Rand.Perm(len(desired)) {
		err := c.apply(p, &desired[i])
		if desired[i].refused = errors.Is(err, ErrInvalid); err != nil && !desired[i].refused {
			return err
		}
	}
	if err := c.applyStatus(p); err != nil {
		return err
	}
	xr.composed = make(map[Key]bool, len(desired))
	for _, r := range desired {
		xr.composed[r.key] = true
	}
	xr.required = c.remembered(p.Response.GetRequirements())
	return c.reportSuccess(p, desired)
}

// ReferencesPath is where a composite lists its composed resources.
func (c *Crossplane) ReferencesPath() []string {
	if c.V1 {
		return []string{"spec", "resourceRefs"}
	}
	return []string{"spec", "crossplane", "resourceRefs"}
}

// observe reads what the cached composite refers to, by resource name.
func (c *Crossplane) observe(p *Pass) (map[string]*Object, error) {
	refs := tree.Items(p.Composite.Body, c.ReferencesPath()...)
	observed := make(map[string]*Object, len(refs))
	for _, v := range refs {
		key := Referent(v)
		o := c.cache(key.Kind).objects[key]
		if o == nil {
			o = c.latest[key] // Crossplane tries again without the cache.
		}
		if o == nil {
			continue
		}
		if owner := o.Controller(); owner != "" && owner != p.Composite.UID {
			continue
		}
		name := o.Annotation(AnnotationResourceName)
		if name == "" {
			return nil, &UnnamedError{Key: key}
		}
		observed[name] = o
	}
	return observed, nil
}

// render adds Crossplane's metadata to each desired resource.
func (c *Crossplane) render(p *Pass, observed map[string]*Object) ([]resource, error) {
	xr := p.Composite
	owner := tree.Texts("apiVersion", tree.Text(xr.Body, "apiVersion"), "kind", xr.Kind, "name", xr.Name, "uid", xr.UID)
	owner.GetStructValue().Fields["controller"] = structpb.NewBoolValue(true)
	owner.GetStructValue().Fields["blockOwnerDeletion"] = structpb.NewBoolValue(true)
	owners, label := tree.List(owner), structpb.NewStringValue(xr.Name)

	all := p.Response.GetDesired().GetResources()
	desired, sent := make([]resource, 0, len(all)), make(map[Key]*structpb.Struct, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		body := all[name].GetResource()
		key := KeyOf(body)
		if o := observed[name]; o != nil {
			key.Namespace, key.Name = o.Namespace, o.Name
		} else if problems := validation.IsDNS1123Subdomain(key.Name); len(problems) > 0 {
			return nil, fmt.Errorf("composed resource %q has the invalid name %q: %s", name, key.Name, problems[0])
		}
		sent[key] = body
		ready := all[name].GetReady() == fnv1.Ready_READY_TRUE
		if last, ok := c.noOps[key]; ok && last.name == name && last.owner == xr.UID && tree.Equal(last.sent, body) {
			desired = append(desired, resource{name: name, key: key, body: last.body, sent: last.sent, ready: ready})
			continue
		}

		meta := &structpb.Struct{Fields: make(map[string]*structpb.Value, 5)}
		maps.Copy(meta.Fields, tree.Sub(body, "metadata").GetFields())
		meta.Fields["name"] = structpb.NewStringValue(key.Name)
		if key.Namespace != "" {
			meta.Fields["namespace"] = structpb.NewStringValue(key.Namespace)
		}
		meta.Fields["ownerReferences"] = owners
		meta.Fields["labels"] = structpb.NewStructValue(tree.With(tree.Sub(meta, "labels"), label, LabelComposite))
		meta.Fields["annotations"] = structpb.NewStructValue(tree.With(tree.Sub(meta, "annotations"), structpb.NewStringValue(name), AnnotationResourceName))
		// Status is a subresource, which an apply of the object does not reach.
		body = tree.With(tree.With(body, structpb.NewStructValue(meta), "metadata"), nil, "status")
		desired = append(desired, resource{name: name, key: key, body: body, sent: sent[key], ready: ready})
	}
	p.Desired = sent
	return desired, nil
}

// collect deletes what is observed, controlled and no longer desired.
func (c *Crossplane) collect(p *Pass, observed map[string]*Object) error {
	var unwanted []*Object
	for name, o := range observed {
		if _, ok := p.Response.GetDesired().GetResources()[name]; !ok && o.Controller() != "" {
			unwanted = append(unwanted, o)
		}
	}
	slices.SortFunc(unwanted, func(a, b *Object) int { return a.Compare(b.Key) })
	for _, i := range c.Rand.Perm(len(unwanted)) {
		o := unwanted[i]
		switch latest := c.latest[o.Key]; {
		case latest == nil:
			continue
		case latest != o:
			return fmt.Errorf("cannot remove the labels of %s: %w", o.Key, ErrConflict)
		}
		if err := c.write(p, VerbUnlabel, o.Key, tree.With(o.Body, nil, "metadata", "labels", LabelComposite), c.server.Update); err != nil {
			return err
		}
		if o.Deleting() {
			continue
		}
		if err := c.write(p, VerbDelete, o.Key, nil, func(*structpb.Struct) error { return c.server.Delete(o.Key) }); err != nil {
			return err
		}
	}
	return nil
}

// reference replaces the composite's references, whatever its version.
func (c *Crossplane) reference(p *Pass, desired []resource) error {
	xr := c.latest[p.Composite.Key]
	if xr == nil || xr.UID != p.Composite.UID {
		return fmt.Errorf("cannot write the references of %s: %w", p.Composite.Key, ErrConflict)
	}
	old := tree.Items(xr.Body, c.ReferencesPath()...)
	if slices.EqualFunc(old, desired, func(v *structpb.Value, r resource) bool { return r.key == Referent(v) }) {
		return nil
	}
	refs := make([]*structpb.Value, len(desired))
	for i, r := range desired {
		refs[i] = tree.Texts("apiVersion", tree.Text(r.body, "apiVersion"), "kind", r.key.Kind, "namespace", r.key.Namespace, "name", r.key.Name)
	}
	return c.write(p, VerbReference, xr.Key, tree.With(xr.Body, tree.List(refs...), c.ReferencesPath()...), c.server.Update)
}

// apply is a forced server-side apply. It makes again what has been deleted.
func (c *Crossplane) apply(p *Pass, r *resource) error {
	if c.noOps[r.key].body == r.body {
		return nil
	}
	delete(c.noOps, r.key)
	current := c.latest[r.key]
	if uid := tree.Text(r.body, "metadata", "uid"); uid != "" && (current == nil || current.UID != uid) {
		return fmt.Errorf("cannot apply %s: the UID does not match", r.key)
	}
	var err error
	switch {
	case current == nil:
		err = c.write(p, VerbApply, r.key, r.body, c.server.Create)
	case current.Controller() != "" && current.Controller() != p.Composite.UID:
		err = c.write(p, VerbApply, r.key, r.body, func(*structpb.Struct) error {
			return fmt.Errorf("%w: only one owner may be the controller", ErrInvalid)
		})
	default:
		next := tree.Apply(current.Body, c.applied[r.key], r.body)
		if next == current.Body {
			c.noOps[r.key] = noOp{resource: *r, owner: p.Composite.UID}
		}
		err = c.write(p, VerbApply, r.key, next, c.server.Update)
	}
	if err == nil {
		c.applied[r.key] = r.body
	}
	return err
}

// write sends one request, unless it would change nothing or the process
// stops first.
func (c *Crossplane) write(p *Pass, verb Verb, key Key, body *structpb.Struct, send func(*structpb.Struct) error) error {
	old := c.latest[key]
	if old != nil && old.Body == body {
		return nil
	}
	if len(c.Stops) > 0 && len(p.Writes) >= c.Stops[0].AfterWrites {
		return ErrStopped
	}
	err := send(body)
	if current := c.latest[key]; err != nil || current != old {
		p.Writes = append(p.Writes, Write{Verb: verb, Key: key, Old: old, New: current, Err: err})
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", key, err)
	}
	return nil
}
