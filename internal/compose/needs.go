package compose

import (
	"maps"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A kind is a type of object that the function reads or composes.
type kind struct{ apiVersion, name string }

var (
	kindClass      = kind{unbounded.APIVersion, unbounded.KindClass}
	kindCredential = kind{unbounded.APIVersion, unbounded.KindCredential}
	kindAllocation = kind{unbounded.APIVersion, unbounded.KindAllocation}
	kindOperation  = kind{unbounded.APIVersion, unbounded.KindOperation}
	kindNode       = kind{kube.NodeAPIVersion, kube.KindNode}
	kindJob        = kind{kube.JobAPIVersion, kube.KindJob}
)

func kindOf(s *structpb.Struct) kind {
	return kind{s.GetFields()["apiVersion"].GetStringValue(), s.GetFields()["kind"].GetStringValue()}
}

// needs are the resources that a call requires. A key spells out its selector,
// so an answer that Crossplane kept from an earlier call is never mistaken for
// the answer to another question.
type needs map[string]*fnv1.ResourceSelector

func (n needs) byName(k kind, name string) string {
	key := k.name + " " + name
	if k.apiVersion != unbounded.APIVersion && k != kindNode {
		key += " in " + k.apiVersion
	}
	n[key] = &fnv1.ResourceSelector{ApiVersion: k.apiVersion, Kind: k.name, Match: &fnv1.ResourceSelector_MatchName{MatchName: name}}
	return key
}

func (n needs) byLabels(k kind, match map[string]string) { n.within("", k, match) }

// within is byLabels for one namespace, or with "" for all.
func (n needs) within(namespace string, k kind, match map[string]string) string {
	key := "every " + k.name
	selector := &fnv1.ResourceSelector{
		ApiVersion: k.apiVersion, Kind: k.name,
		Match: &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: match}},
	}
	if len(match) > 0 {
		key += " with " + labels.Set(match).String()
	}
	if namespace != "" {
		key, selector.Namespace = key+" in "+namespace, &namespace
	}
	n[key] = selector
	return key
}

// requirements asks in one form only. Asking Crossplane 2.4 in the old one
// would take a second call, with every object sent twice.
func (n needs) requirements(req *fnv1.RunFunctionRequest) *fnv1.Requirements {
	if slices.Contains(req.GetMeta().GetCapabilities(), fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES) {
		return &fnv1.Requirements{Resources: n}
	}
	return &fnv1.Requirements{ExtraResources: n}
}

// answer returns the objects that Crossplane found for a key, and whether it has
// looked.
func answer(req *fnv1.RunFunctionRequest, key string) ([]*fnv1.Resource, bool) {
	found, ok := req.GetRequiredResources()[key]
	if !ok {
		found, ok = req.GetExtraResources()[key] //nolint:staticcheck // Crossplane 1.x answers here.
	}
	return found.GetItems(), ok
}

// answers returns the objects found for each kind, and the keys that are still
// unanswered, classes first.
func (n needs) answers(req *fnv1.RunFunctionRequest) (found map[kind][]*structpb.Struct, awaited []string) {
	found = map[kind][]*structpb.Struct{}
	keys := slices.SortedFunc(maps.Keys(n), func(a, b string) int {
		if classA, classB := n[a].GetKind() == kindClass.name, n[b].GetKind() == kindClass.name; classA != classB {
			if classA {
				return -1
			}
			return 1
		}
		return strings.Compare(a, b)
	})
	for _, key := range keys {
		items, ok := answer(req, key)
		if !ok {
			awaited = append(awaited, key)
		}
		k := kind{n[key].GetApiVersion(), n[key].GetKind()}
		for _, item := range items {
			found[k] = append(found[k], item.GetResource())
		}
	}
	return found, awaited
}
