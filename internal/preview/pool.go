package preview

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/ideal"
	"github.com/function-machines/function-machines/internal/structs"
	words "github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const exportAdvice = "export the pool together with machineclasses, machineoperationcredentials, machineallocations, machineoperations, nodes and jobs"

// A Pool is a composite, ready to be played.
type Pool struct {
	// request is the document that gave the spec: a composite, or its claim.
	request   manifest.Document
	composite *structpb.Struct
	pipeline  *pipeline
	// objects are shared with the other pools.
	objects objects
	notes   []string
	// guessed is set if the pipeline is not known to be the pool's.
	guessed bool
}

func (p *Pool) kind() string { return tree.Text(p.composite, "kind") }

func (p *Pool) name() string { return tree.Text(p.composite, "metadata", "name") }

func (p *Pool) key() crossplane.Key { return crossplane.KeyOf(p.composite) }

func (p *Pool) uid() string { return tree.Text(p.composite, "metadata", "uid") }

// versions are the documents that describe one pool.
type versions struct {
	composites, claims []manifest.Document
}

func (l *loader) pools() ([]*Pool, error) {
	var all []*versions
	byName := map[string]*versions{}
	find := func(name string) *versions {
		if byName[name] == nil {
			byName[name] = &versions{}
			all = append(all, byName[name])
		}
		return byName[name]
	}
	for _, d := range l.composites {
		v := find(d.Kind() + "/" + d.Name())
		v.composites = append(v.composites, d)
		if ref := tree.Sub(d.Object, "spec", "claimRef"); ref != nil {
			byName[claimName(tree.Text(ref, "kind"), tree.Text(ref, "namespace"), tree.Text(ref, "name"))] = v
		}
	}
	for _, d := range l.claims {
		v := find(claimName(d.Kind(), d.Namespace(), d.Name()))
		v.claims = append(v.claims, d)
	}
	var pools []*Pool
	var errs []error
	var names []string
	for _, v := range all {
		documents := slices.Concat(v.composites, v.claims)
		names = append(names, documents[0].Name())
		switch {
		case l.Pool != "" && !slices.ContainsFunc(documents, func(d manifest.Document) bool { return d.Name() == l.Pool }):
		case l.Pool == "" && l.Cluster != nil && !l.shared && !slices.ContainsFunc(documents, l.editsCluster):
		default:
			p, err := l.pool(v)
			if errs = append(errs, err); p != nil {
				pools = append(pools, p)
			}
		}
	}
	switch err := errors.Join(errs...); {
	case err != nil:
		return nil, err
	case len(pools) > 0 || l.Survey:
		return pools, nil
	case len(errs) > 0:
		return nil, errors.New("found no pool whose Composition has a step of function-machines")
	case l.Pool != "" && len(all) > 0:
		return nil, fmt.Errorf("found no pool named %q%s", l.Pool, Suggestion(l.Pool, names))
	}
	return nil, l.noPool()
}

// Suggestion ends a message about an unknown name with the names that were likely meant.
func Suggestion(name string, known []string) string {
	if meant := structs.Suggest(name, known); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	if len(known) == 0 {
		return "; there are no pools"
	}
	return "; the pools are " + words.List(slices.Sorted(slices.Values(known)), 10, ", ")
}

func claimName(kind, namespace, name string) string {
	return kind + "/" + cmp.Or(namespace, "default") + "/" + name
}

func (l *loader) noPool() error {
	if len(l.teams) > 0 {
		return errors.New(strings.Join(append([]string{"found no MachineRequest that gets a pool."}, l.notes...), " "))
	}
	for _, d := range l.strangers {
		if d.Get("spec", "replicas") != nil || d.Get("spec", "classes") != nil || l.definitions[d.Kind()] != nil {
			return d.Errorf("found no pool; if this %s is one, also give its Composition, and for a claim its XRD", d.Kind())
		}
	}
	return errors.New("found no pool; give a MachinePool, or a composite of your own with its Composition")
}

// pool takes identity and status from an export, and the spec from the edit. It returns
// nil for a composite that the function does not serve.
func (l *loader) pool(v *versions) (*Pool, error) {
	p := &Pool{objects: l.objects, notes: l.notes}
	if l.Survey && len(v.composites) == 0 {
		return nil, nil
	}
	if len(v.claims) > 0 {
		p.request = prefer(v.claims, false)
		p.composite = l.compositeFor(p.request)
	} else {
		p.request = prefer(v.composites, false)
	}
	if len(v.composites) > 0 {
		p.composite = prefer(v.composites, true).Object
	}

	if l.Survey {
		return l.surveyed(p), nil
	}
	if l.editsCluster(p.request) {
		p.request.Object = applied(p.request.Object, prefer(v.of(p.request.Kind()), true).Object)
	}
	spec, err := l.definitions[p.kind()].admit(p.request)
	if err != nil {
		return nil, err
	}
	for _, name := range crossplaneFields {
		// An edit may choose another Composition, but knows nothing of references.
		kept := tree.Patch(only(p.composite, name), only(p.request.Object, name))
		if v := tree.Get(kept, name); v != nil && name != "resourceRef" && name != "compositeDeletePolicy" {
			spec = tree.With(spec, v, name)
		}
	}
	if spec != nil {
		p.composite = tree.With(p.composite, structpb.NewStructValue(spec), "spec")
	}

	if !l.serves(p.composite) {
		return nil, nil
	}
	for _, key := range []string{v1beta1.AnnotationRetry, v1beta1.AnnotationGrant} {
		if value := p.request.Get("metadata", "annotations", key); value != nil {
			p.composite = tree.With(p.composite, value, "metadata", "annotations", key)
		}
	}
	p.notes = slices.Concat(p.notes, l.answers[p.name()])
	if p.pipeline, err = l.pipelineOf(p.composite, p.request.Position); err != nil {
		return nil, err
	}
	if err := p.CheckComplete(); err != nil && l.Cluster == nil {
		return nil, err
	}
	if p.uid() == "" {
		p.composite = tree.With(p.composite, text(ideal.UID(p.kind(), p.name())), "metadata", "uid")
	}
	return p, nil
}

func (v *versions) of(kind string) []manifest.Document {
	if len(v.claims) > 0 && v.claims[0].Kind() == kind {
		return v.claims
	}
	return v.composites
}

// serves reports whether the composite's Composition may be ours.
func (l *loader) serves(composite *structpb.Struct) bool {
	return !l.foreign[machinery(composite, "compositionRef", "name").GetStringValue()]
}

// only returns one field of an object's spec, as an object.
func only(object *structpb.Struct, name string) *structpb.Struct {
	return tree.With(nil, tree.Get(object, "spec", name), name)
}

// prefer returns the last document that came from a cluster, or the last that
// did not. If there is no such document, it returns the last of all.
func prefer(documents []manifest.Document, exported bool) manifest.Document {
	for _, d := range slices.Backward(documents) {
		if (d.Get("metadata", "uid") != nil) == exported {
			return d
		}
	}
	return documents[len(documents)-1]
}

// compositeFor returns the composite that Crossplane would make for a claim,
// without the claim's spec. Its real name would have a random ending.
func (l *loader) compositeFor(claim manifest.Document) *structpb.Struct {
	composite := tree.With(nil, text(claim.Name()), "metadata", "name")
	for kind, def := range l.definitions {
		if def.claimKind == claim.Kind() {
			composite = tree.Patch(composite, tree.Texts("apiVersion", claim.APIVersion(), "kind", kind).GetStructValue())
		}
	}
	ref := tree.Texts("apiVersion", claim.APIVersion(), "kind", claim.Kind(), "namespace", cmp.Or(claim.Namespace(), "default"), "name", claim.Name())
	return tree.With(composite, ref, "spec", "claimRef")
}

// CheckComplete refuses half an export. It would show the loss of everything
// that was left out.
func (p *Pool) CheckComplete() error {
	if bound := tree.Text(p.request.Object, "spec", "resourceRef", "name"); bound != "" && p.uid() == "" {
		return p.request.Errorf("this claim is bound to the %s %s, which is not among the files; export it too", p.kind(), bound)
	}
	allocations := p.objects[unbounded.KindAllocation]
	for _, a := range allocations {
		consumer := tree.Sub(a.Body, "spec", "consumerRef")
		if tree.Text(consumer, "kind") != p.kind() || tree.Text(consumer, "name") != p.name() {
			continue
		}
		switch {
		case p.uid() == "":
			return p.request.Errorf("this pool's allocations are among the files, but the pool as it is in the cluster is not; %s", exportAdvice)
		case tree.Text(a.Body, "status", "nodeRef", "name") != "" && tree.Text(a.Body, "spec", "lifecycle") != unbounded.LifecycleReleased && len(p.objects[kube.KindNode]) == 0:
			return p.request.Errorf("this pool has Nodes, but none is among the files; %s", exportAdvice)
		}
	}
	if running := tree.Get(p.composite, append(p.pipeline.statusPath(), "readyReplicas")...).GetNumberValue(); running > 0 && len(allocations) == 0 {
		return p.request.Errorf("this pool has machines, but no MachineAllocation is among the files; %s", exportAdvice)
	}
	for _, ref := range slices.Concat(tree.Items(p.composite, "spec", "crossplane", "resourceRefs"), tree.Items(p.composite, "spec", "resourceRefs")) {
		if tree.Text(ref.GetStructValue(), "kind") == unbounded.KindOperation && len(p.objects[unbounded.KindOperation]) == 0 {
			return p.request.Errorf("this pool has MachineOperations, but none is among the files; %s", exportAdvice)
		}
	}
	return nil
}

func (p *Pool) String() string {
	if namespace := p.request.Namespace(); namespace != "" {
		return fmt.Sprintf("%s %s/%s", p.request.Kind(), namespace, p.request.Name())
	}
	return p.request.Kind() + " " + p.request.Name()
}
