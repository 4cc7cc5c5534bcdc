// Package preview works out what the function would do to a pool that is given
// in files. It has the sandbox's Crossplane reconcile the pool until it is at
// rest, in a cluster where every launch, drain and operation succeeds at once.
package preview

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	kindPool        = "MachinePool"
	kindInput       = "Input"
	kindComposition = "Composition"
	kindDefinition  = "CompositeResourceDefinition"

	crossplaneAPIVersion = "apiextensions.crossplane.io/v1"
)

// apiVersions holds every kind that means something here, apart from those
// that an XRD or a Composition names.
var apiVersions = map[string]string{
	kindPool:                 v1beta1.Group + "/v1alpha1",
	kindInput:                v1beta1.Group + "/v1beta1",
	kindComposition:          crossplaneAPIVersion,
	kindDefinition:           crossplaneAPIVersion,
	unbounded.KindClass:      unbounded.APIVersion,
	unbounded.KindCredential: unbounded.APIVersion,
	unbounded.KindAllocation: unbounded.APIVersion,
	unbounded.KindOperation:  unbounded.APIVersion,
	kube.KindNode:            kube.NodeAPIVersion,
	kube.KindJob:             kube.JobAPIVersion,
}

// readers give, for each kind of object in a cluster, what the function reads of it.
var readers = map[string]func() any{
	unbounded.KindClass:      func() any { return &unbounded.Class{} },
	unbounded.KindCredential: func() any { return &unbounded.Credential{} },
	unbounded.KindAllocation: func() any { return &unbounded.Allocation{} },
	unbounded.KindOperation:  func() any { return &unbounded.Operation{} },
	kube.KindNode:            func() any { return &kube.Node{} },
	kube.KindJob:             func() any { return &kube.Job{} },
}

// Load returns the pools among the documents, each with the objects around it.
// Of two objects with one name the later counts, but two pools are an export
// and an edit of it. Kinds that have nothing to do with pools are passed over.
// Errors give file and line.
func Load(documents []manifest.Document) ([]*Pool, error) {
	l := &loader{objects: objects{}, definitions: map[string]*definition{}, pipelines: map[string][]*pipeline{}}
	var errs []error
	var rest []manifest.Document
	for _, d := range documents {
		known, err := l.readKnown(d)
		errs = append(errs, err)
		if !known {
			rest = append(rest, d)
		}
	}
	for _, d := range rest {
		errs = append(errs, l.readOther(d))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return l.pools()
}

// A loader sorts documents by the part they play.
type loader struct {
	objects objects
	// definitions and pipelines are keyed by the kind of their composite.
	definitions map[string]*definition
	pipelines   map[string][]*pipeline
	// input is an Input that stands alone, for pools without a Composition.
	input      *pipeline
	composites []manifest.Document
	claims     []manifest.Document
	// strangers are of kinds that nothing here explains.
	strangers []manifest.Document
}

// readKnown takes a document whose meaning depends on no other.
func (l *loader) readKnown(d manifest.Document) (known bool, err error) {
	kind := d.Kind()
	if kind == "" || d.APIVersion() == "" {
		return true, untyped(d)
	}
	want, ok := apiVersions[kind]
	switch {
	case !ok, kind == kindPool:
		return false, nil
	case kind == kindDefinition && group(d.APIVersion()) == group(want):
		// Its two versions differ in nothing that matters here.
	case d.APIVersion() != want:
		return false, nil
	}

	switch kind {
	case kindInput:
		l.input = &pipeline{document: d, input: d.Object}
		return true, nil
	case kindComposition:
		return true, l.readComposition(d)
	case kindDefinition:
		return true, l.readDefinition(d)
	}
	if err := malformed(d, readers[kind]()); err != nil {
		return true, err
	}
	l.objects.put(d.Object)
	return true, nil
}

// readOther takes a composite or a claim, or checks that the document is not a
// misspelling of something that matters.
func (l *loader) readOther(d manifest.Document) error {
	kinds := maps.Clone(apiVersions)
	for kind, pipelines := range l.pipelines {
		kinds[kind] = pipelines[0].apiVersion
	}
	claimed := map[string]bool{}
	for kind, def := range l.definitions {
		if kinds[kind] != "" && def.claimKind != "" {
			kinds[def.claimKind], claimed[def.claimKind] = kinds[kind], true
		}
	}

	kind := d.Kind()
	want, known := kinds[kind]
	ours := kind == kindPool || l.pipelines[kind] != nil || claimed[kind]
	// An XRD of one's own may serve several versions.
	if ours && (d.APIVersion() == want || (kind != kindPool && group(d.APIVersion()) == group(want))) {
		if claimed[kind] {
			l.claims = append(l.claims, d)
		} else {
			l.composites = append(l.composites, d)
		}
		return malformed(d, &envelope{})
	}

	if known && similar(group(d.APIVersion()), group(want)) {
		return d.Errors(field.ErrorList{field.NotSupported(field.NewPath("apiVersion"), d.APIVersion(), []string{want})})
	}
	if meant := structs.Suggest(kind, slices.Collect(maps.Keys(kinds))); !known && meant != "" && kinds[meant] == d.APIVersion() {
		at, _ := d.Locate("kind")
		return at.Errorf("unknown kind %q; did you mean %q?", kind, meant)
	}
	l.strangers = append(l.strangers, d)
	return nil
}

// group returns the API group of an apiVersion, which is empty for v1.
func group(apiVersion string) string {
	return apiVersion[:max(strings.LastIndex(apiVersion, "/"), 0)]
}

func similar(a, b string) bool { return a == b || structs.Suggest(a, []string{b}) != "" }

func text(s string) *structpb.Value { return structpb.NewStringValue(s) }
