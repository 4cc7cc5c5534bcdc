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
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/team"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	kindPool        = "MachinePool"
	kindDemand      = "MachineDemand"
	kindInput       = "Input"
	kindComposition = "Composition"
	kindRevision    = "CompositionRevision"
	kindDefinition  = "CompositeResourceDefinition"

	crossplaneAPIVersion = "apiextensions.crossplane.io/v1"
)

// apiVersions holds every kind that means something here, apart from those
// that an XRD or a Composition names.
var apiVersions = map[string]string{
	kindPool:                 v1beta1.Group + "/v1alpha1",
	kindDemand:               team.APIVersion,
	team.KindTenant:          team.APIVersion,
	team.KindRequest:         team.APIVersion,
	kindInput:                v1beta1.Group + "/v1beta1",
	kindComposition:          crossplaneAPIVersion,
	kindRevision:             crossplaneAPIVersion,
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
	kindDemand:               func() any { return &view.Demand{} },
	kube.KindNode:            func() any { return &kube.Node{} },
	kube.KindJob:             func() any { return &kube.Job{} },
}

// A Scope says how documents are read.
type Scope struct {
	// Cluster holds what was read from a live cluster. The documents are then edits to it.
	Cluster []manifest.Document
	// Namespace is that of the claims in those edits that name none.
	Namespace string
	// Pool, if set, leaves out the pools of other names.
	Pool string
	// Survey is for looking at pools, and not playing them. It takes every pool as it is,
	// even one whose objects are missing or whose Composition is not ours, and none is no error.
	Survey bool
}

// Load returns the pools among the documents, each with the objects around it.
// Of two objects with one name the later counts, but two pools, or two classes, can be
// an export and an edit of it. Kinds that have nothing to do with pools are passed over.
// Errors give file and line.
func (s Scope) Load(documents []manifest.Document) ([]*Pool, error) {
	l := &loader{Scope: s, objects: objects{}, definitions: map[string]*definition{}, pipelines: map[string][]*pipeline{}, foreign: map[string]bool{}}
	l.shared = len(documents) == 0
	documents, err := l.expand(documents)
	errs := []error{err}
	var rest []manifest.Document
	for _, d := range slices.Concat(s.Cluster, documents) {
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
	l.resolveClasses()
	if err := l.serveTenants(); err != nil {
		return nil, err
	}
	return l.pools()
}

// A loader sorts documents by the part they play.
type loader struct {
	Scope
	objects objects
	// classes are those that have no status yet.
	classes []classEdit
	// shared is set if the files edit what any pool of the cluster may rest on.
	shared bool
	// foreign holds the names of the Compositions that have no step of ours.
	foreign map[string]bool
	// revisions are the pipelines of CompositionRevisions.
	revisions []*pipeline
	notes     []string
	// definitions and pipelines are keyed by the kind of their composite.
	definitions map[string]*definition
	pipelines   map[string][]*pipeline
	// input is an Input that stands alone, for pools without a Composition.
	input      *pipeline
	composites []manifest.Document
	claims     []manifest.Document
	// teams are the tenants and requests. answers are notes for their pools, by name.
	teams   []manifest.Document
	answers map[string][]string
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
	case (kind == kindComposition || kind == kindRevision) && !meantAsOurs(d):
		if l.passOver(d) && l.editsCluster(d) {
			return true, d.Errorf("this takes the step of function-machines out of the Composition %s; nothing would repair or release the machines of its pools", d.Name())
		}
		return true, nil
	case kind == kindDefinition && group(d.APIVersion()) == group(want):
		// Its two versions differ in nothing that matters here.
	case d.APIVersion() != want:
		return false, nil
	}

	if ofTeams(d.Object) {
		return true, l.readTeam(d)
	}
	l.shared = l.shared || d.Node != nil
	switch kind {
	case kindInput:
		l.input = &pipeline{document: d, input: d.Object}
		return true, nil
	case kindComposition, kindRevision:
		return true, l.readComposition(d)
	case kindDefinition:
		return true, l.readDefinition(d)
	}
	if err := malformed(d, readers[kind]()); err != nil {
		return true, err
	}
	switch old := l.objects.get(crossplane.KeyOf(d.Object)); {
	case kind == unbounded.KindClass && old != nil && (d.Get("status") == nil || l.editsCluster(d)):
		l.classes = append(l.classes, classEdit{body: d.Object})
	case kind == unbounded.KindClass && d.Get("status") == nil && l.editsCluster(d):
		return true, d.Errorf("the class %s is new, so its offerings are not known; apply it first, or give it in the short form of scenarios", d.Name())
	case kind == unbounded.KindCredential && old != nil && d.Get("metadata", "uid") == nil:
		// To apply a credential again keeps its UID, on which its hosts depend.
		l.objects.put(tree.With(old.Body, d.Get("spec"), "spec"))
	case l.editsCluster(d) && kind != unbounded.KindClass && kind != unbounded.KindCredential:
		// The cluster knows better what runs.
	default:
		l.objects.put(d.Object)
	}
	return true, nil
}

// editsCluster reports whether the document is from a file, beside a live cluster.
func (l *loader) editsCluster(d manifest.Document) bool { return l.Cluster != nil && d.Node != nil }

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
		if l.editsCluster(d) {
			// It may be an old export that was edited.
			d.Object = tree.With(tree.With(d.Object, nil, "metadata", "uid"), nil, "status")
		}
		if claimed[kind] && l.editsCluster(d) && d.Namespace() == "" {
			d.Object = tree.With(d.Object, text(l.Namespace), "metadata", "namespace")
		}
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
