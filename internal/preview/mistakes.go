package preview

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// An envelope is what every composite and claim has.
type envelope struct {
	Meta   unbounded.Meta `json:"metadata"`
	Spec   struct{}       `json:"spec"`
	Status struct{}       `json:"status"`
}

// malformed reports what an API server would refuse in an object of any kind.
func malformed(d manifest.Document, into any) error {
	err := misspelt(d, into)
	if err == nil {
		err = misplaced(d, d.Object, nil, "apiVersion", "kind", "metadata", "spec", "status")
	}
	return errors.Join(err, misnamed(d))
}

// misplaced reports the fields of an object that can have no others than those
// given. To pass over a block that is indented too little would drop a cap or a
// limit without a word.
func misplaced(d manifest.Document, object *structpb.Struct, path *field.Path, fields ...string) error {
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(object.GetFields())) {
		if !slices.Contains(fields, name) {
			errs = append(errs, field.Forbidden(path.Child(name), "there is no such field at this level; check its indentation"))
		}
	}
	return d.Errors(errs)
}

// misspelt reports the values of the wrong type, and the unknown fields that
// are close to known ones. Other unknown fields are most likely real ones that
// the function does not read. What came from an API server is taken as it is.
func misspelt(d manifest.Document, into any) error {
	if d.Get("metadata", "resourceVersion") != nil {
		return nil
	}
	return d.Errors(slices.DeleteFunc(structs.DecodeStrict(d.Object, into, nil), func(e *field.Error) bool {
		return e.Type == field.ErrorTypeForbidden && !strings.Contains(e.Detail, "did you mean")
	}))
}

// misnamed refuses a name that an API server would, so the function never sees one.
func misnamed(d manifest.Document) error {
	path := field.NewPath("metadata", "name")
	switch {
	case d.Name() == "":
		return d.Errors(field.ErrorList{field.Required(path, "")})
	case len(validation.IsDNS1123Subdomain(d.Name())) > 0:
		return d.Errors(field.ErrorList{field.Invalid(path, d.Name(), `must be at most 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end`)})
	}
	return nil
}

func untyped(d manifest.Document) error {
	var header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	}
	if err := misspelt(d, &header); err != nil {
		return err
	}
	return d.Errorf("this object needs an apiVersion and a kind")
}
