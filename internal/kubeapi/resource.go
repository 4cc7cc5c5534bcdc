// Package kubeapi reads objects from a live cluster or from an export of one, and writes
// to a live one. Its errors say what a person at a terminal can do about them.
package kubeapi

import (
	"cmp"
	"context"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Resource is a kind, and its name in the API's paths.
type Resource struct{ APIVersion, Kind, Plural string }

// The resources that more than one package reads.
var (
	Pools        = Resource{v1beta1.Group + "/v1alpha1", "MachinePool", "machinepools"}
	Tenants      = Resource{v1beta1.Group + "/v1alpha1", "MachineTenant", "machinetenants"}
	Requests     = Resource{v1beta1.Group + "/v1alpha1", "MachineRequest", "machinerequests"}
	Demands      = Resource{v1beta1.Group + "/v1alpha1", "MachineDemand", "machinedemands"}
	Compositions = Resource{"apiextensions.crossplane.io/v1", "Composition", "compositions"}
	Revisions    = Resource{"apiextensions.crossplane.io/v1", "CompositionRevision", "compositionrevisions"}
	Definitions  = Resource{"apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "compositeresourcedefinitions"}
	Classes      = Resource{unbounded.APIVersion, unbounded.KindClass, "machineclasses"}
	Credentials  = Resource{unbounded.APIVersion, unbounded.KindCredential, "machineoperationcredentials"}
	Allocations  = Resource{unbounded.APIVersion, unbounded.KindAllocation, "machineallocations"}
	Operations   = Resource{unbounded.APIVersion, unbounded.KindOperation, "machineoperations"}
	Nodes        = Resource{kube.NodeAPIVersion, kube.KindNode, "nodes"}
	Jobs         = Resource{kube.JobAPIVersion, kube.KindJob, "jobs"}
	Pods         = Resource{"v1", "Pod", "pods"}
	Budgets      = Resource{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"}
)

// Group is empty for the core API.
func (r Resource) Group() string { return r.APIVersion[:max(strings.Index(r.APIVersion, "/"), 0)] }

// String is the name by which kubectl knows the resource beyond doubt.
func (r Resource) String() string { return strings.TrimSuffix(r.Plural+"."+r.Group(), ".") }

func (r Resource) path(namespace, name string) string {
	root := "/apis"
	if r.Group() == "" {
		root = "/api"
	}
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join(root, r.APIVersion, namespace, r.Plural, name)
}

// A Query narrows a list by a label selector, a field selector and a namespace.
type Query struct{ Labels, Fields, Namespace string }

// Named returns the query for the objects of one name.
func Named(name string) Query {
	return Query{Fields: fields.OneTermEqualSelector("metadata.name", name).String()}
}

// A Source lists objects.
type Source interface {
	List(ctx context.Context, r Resource, q Query) ([]manifest.Document, error)
}

// An Export is the documents of files, as a Source. Of two copies of an object, the later counts.
type Export []manifest.Document

// List takes any version of the resource's group.
func (e Export) List(_ context.Context, r Resource, q Query) (found []manifest.Document, err error) {
	byLabels, err := labels.Parse(q.Labels)
	if err != nil {
		return nil, err
	}
	byFields, err := fields.ParseSelector(q.Fields)
	if err != nil {
		return nil, err
	}
	index := map[[2]string]int{}
	for _, d := range e {
		if d.Kind() != r.Kind || (Resource{APIVersion: d.APIVersion()}).Group() != r.Group() {
			continue
		}
		values := fields.Set{}
		for _, term := range byFields.Requirements() {
			values[term.Field] = tree.Text(d.Object, strings.Split(term.Field, ".")...)
		}
		if !byLabels.Matches(labels.Set(Meta(d).Labels)) || !byFields.Matches(values) || cmp.Or(q.Namespace, d.Namespace()) != d.Namespace() {
			continue
		}
		key := [2]string{d.Namespace(), d.Name()}
		if at, again := index[key]; again {
			found[at] = d
		} else {
			index[key], found = len(found), append(found, d)
		}
	}
	return found, nil
}

// Meta returns a document's metadata.
func Meta(d manifest.Document) (meta unbounded.Meta) {
	_ = structs.Decode(tree.Sub(d.Object, "metadata"), &meta) // One bad field must not hide the object.
	return meta
}

// ListAs lists objects, and decodes what it can of each.
func ListAs[T any](ctx context.Context, s Source, r Resource, q Query) ([]*T, error) {
	documents, err := s.List(ctx, r, q)
	objects := make([]*T, len(documents))
	for i, d := range documents {
		objects[i] = new(T)
		_ = structs.Decode(d.Object, objects[i]) // As in Meta.
	}
	return objects, err
}
