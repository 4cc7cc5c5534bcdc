package preview

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// crossplaneFields are those that Crossplane adds to the spec of a composite or
// a claim.
var crossplaneFields = []string{
	"claimRef", "compositeDeletePolicy", "compositionRef", "compositionRevisionRef", "compositionRevisionSelector",
	"compositionSelector", "compositionUpdatePolicy", "crossplane", "publishConnectionDetailsTo", "resourceRef",
	"resourceRefs", "writeConnectionSecretToRef",
}

// A definition is an XRD.
type definition struct {
	claimKind string
	// specs holds the schema of the spec, by apiVersion.
	specs map[string]*structpb.Struct
}

func (l *loader) readDefinition(d manifest.Document) error {
	spec := tree.Sub(d.Object, "spec")
	kind := tree.Text(spec, "names", "kind")
	if kind == "" {
		return d.Errors(field.ErrorList{field.Required(field.NewPath("spec", "names", "kind"), "")})
	}
	def := &definition{claimKind: tree.Text(spec, "claimNames", "kind"), specs: map[string]*structpb.Struct{}}
	for _, item := range tree.Items(spec, "versions") {
		version := item.GetStructValue()
		def.specs[tree.Text(spec, "group")+"/"+tree.Text(version, "name")] = tree.Sub(version, "schema", "openAPIV3Schema", "properties", "spec")
	}
	l.definitions[kind] = def
	return nil
}

// admit returns the part of a spec that is the user's, with the schema's
// defaults filled in. Like kubectl apply, it refuses a field that the schema
// lacks, which the function would never get to see. Values are the function's
// to judge. A nil definition admits anything.
func (def *definition) admit(d manifest.Document) (*structpb.Struct, error) {
	spec := tree.Sub(d.Object, "spec")
	for _, name := range crossplaneFields {
		spec = tree.With(spec, nil, name)
	}
	if def == nil || spec == nil {
		return spec, nil
	}
	var errs field.ErrorList
	admitted := conform(structpb.NewStructValue(spec), def.specs[d.APIVersion()], field.NewPath("spec"), &errs)
	return admitted.GetStructValue(), d.Errors(errs)
}

func conform(v *structpb.Value, schema *structpb.Struct, path *field.Path, errs *field.ErrorList) *structpb.Value {
	if list := v.GetListValue(); list != nil {
		items := make([]*structpb.Value, len(list.GetValues()))
		for i, item := range list.GetValues() {
			items[i] = conform(item, tree.Sub(schema, "items"), path.Index(i), errs)
		}
		return tree.List(items...)
	}
	if v.GetStructValue() == nil || tree.Text(schema, "type") != "object" {
		return v
	}

	properties := tree.Sub(schema, "properties").GetFields()
	fields := map[string]*structpb.Value{}
	for name, property := range properties {
		if fallback := tree.Get(property.GetStructValue(), "default"); fallback != nil {
			fields[name] = fallback
		}
	}
	maps.Copy(fields, v.GetStructValue().GetFields())

	rest := tree.Get(schema, "additionalProperties")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case properties[name] != nil:
			fields[name] = conform(fields[name], properties[name].GetStructValue(), path.Child(name), errs)
		case rest != nil:
			fields[name] = conform(fields[name], rest.GetStructValue(), path.Key(name), errs)
		case !tree.Get(schema, "x-kubernetes-preserve-unknown-fields").GetBoolValue():
			detail := "the XRD has no such field"
			if meant := structs.Suggest(name, slices.Collect(maps.Keys(properties))); meant != "" {
				detail += fmt.Sprintf("; did you mean %q?", meant)
			}
			*errs = append(*errs, field.Forbidden(path.Child(name), detail))
		}
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: fields})
}
