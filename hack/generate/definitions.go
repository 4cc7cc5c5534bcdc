package main

import (
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// poolVersion is the version under which XRDs serve a pool.
const poolVersion = "v1alpha1"

// A definition is a CRD or XRD with no status.
type definition[Spec any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            Spec              `json:"spec"`
}

type xrdSpec struct {
	Scope      string                               `json:"scope,omitempty"`
	Group      string                               `json:"group"`
	Names      extv1.CustomResourceDefinitionNames  `json:"names"`
	ClaimNames *extv1.CustomResourceDefinitionNames `json:"claimNames,omitempty"`
	// Enforced keeps a team from choosing another Composition.
	Enforced *named       `json:"enforcedCompositionRef,omitempty"`
	Versions []xrdVersion `json:"versions"`
}

type named struct {
	Name string `json:"name"`
}

type xrdVersion struct {
	Name          string                                 `json:"name"`
	Served        bool                                   `json:"served"`
	Referenceable bool                                   `json:"referenceable"`
	Columns       []extv1.CustomResourceColumnDefinition `json:"additionalPrinterColumns"`
	Subresources  extv1.CustomResourceSubresources       `json:"subresources,omitzero"`
	Schema        *extv1.CustomResourceValidation        `json:"schema"`
}

func inputCRD(crd *extv1.CustomResourceDefinition) definition[extv1.CustomResourceDefinitionSpec] {
	return definition[extv1.CustomResourceDefinitionSpec]{
		TypeMeta: crd.TypeMeta,
		Metadata: metav1.ObjectMeta{Name: crd.Name},
		Spec:     crd.Spec,
	}
}

func demandCRD(crd *extv1.CustomResourceDefinition) definition[extv1.CustomResourceDefinitionSpec] {
	crd.Spec.Versions[0].Name = poolVersion
	return inputCRD(crd)
}

func shippedXRD(pool *extv1.CustomResourceDefinition) definition[xrdSpec] {
	return xrd("v2", pool, xrdSpec{
		Scope: string(pool.Spec.Scope),
		Group: pool.Spec.Group,
		Names: extv1.CustomResourceDefinitionNames{Kind: pool.Spec.Names.Kind, Plural: pool.Spec.Names.Plural},
	})
}

// requestXRD is shippedXRD for the kind that teams write.
func requestXRD(request *extv1.CustomResourceDefinition) definition[xrdSpec] {
	d := shippedXRD(request)
	d.Spec.Enforced = &named{d.Metadata.Name}
	return d
}

// claimXRD offers the same pool through a namespaced claim, which only a v1
// XRD can do.
func claimXRD(pool *extv1.CustomResourceDefinition) definition[xrdSpec] {
	// A claim would show its composite's generation, which is not its own.
	pool = pool.DeepCopy()
	delete(pool.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties, "observedGeneration")
	return xrd("v1", pool, xrdSpec{
		Group:      "example.org",
		Names:      extv1.CustomResourceDefinitionNames{Kind: "XNodeGroup", Plural: "xnodegroups"},
		ClaimNames: &extv1.CustomResourceDefinitionNames{Kind: "NodeGroup", Plural: "nodegroups"},
	})
}

// xrd completes spec with the pool's schema, columns and scale subresource.
func xrd(apiVersion string, pool *extv1.CustomResourceDefinition, spec xrdSpec) definition[xrdSpec] {
	version := pool.Spec.Versions[0]
	// Crossplane adds these itself.
	schema := version.Schema.DeepCopy()
	for _, field := range envelope {
		delete(schema.OpenAPIV3Schema.Properties, field)
	}
	spec.Versions = []xrdVersion{{
		Name:          poolVersion,
		Served:        true,
		Referenceable: true,
		Columns:       version.AdditionalPrinterColumns,
		Subresources:  extv1.CustomResourceSubresources{Scale: version.Subresources.Scale},
		Schema:        schema,
	}}
	return definition[xrdSpec]{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.crossplane.io/" + apiVersion, Kind: "CompositeResourceDefinition"},
		Metadata: metav1.ObjectMeta{Name: spec.Names.Plural + "." + spec.Group},
		Spec:     spec,
	}
}

// envelope lists the fields that every Kubernetes object has.
var envelope = []string{"apiVersion", "kind", "metadata"}
