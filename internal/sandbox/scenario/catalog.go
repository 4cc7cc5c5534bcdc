package scenario

import (
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// A Catalog follows the classes of a scenario through its steps. It remembers
// a class that has been deleted, so that naming it brings it back.
type Catalog struct {
	classes []cloud.Class
	deleted map[string]bool
}

// NewCatalog starts from a scenario's classes.
func NewCatalog(classes []cloud.Class) *Catalog {
	return &Catalog{classes: slices.Clone(classes), deleted: map[string]bool{}}
}

// Classes returns the classes that exist.
func (c *Catalog) Classes() []cloud.Class {
	return slices.DeleteFunc(slices.Clone(c.classes), func(class cloud.Class) bool { return c.deleted[class.Name] })
}

// Apply takes a step, and returns the classes that it made or changed. The
// errors lie below path, which may be nil.
func (c *Catalog) Apply(s *Step, path *field.Path) ([]cloud.Class, field.ErrorList) {
	switch {
	case s.Class != nil:
		return c.editClass(s.Class, path.Child("class"))
	case s.Offerings != nil:
		return c.editOfferings(s.Offerings, path.Child("offerings"))
	case s.DeleteClass != "":
		c.deleted[s.DeleteClass] = true
		return nil, oneOf(path.Child("deleteClass"), s.DeleteClass, c.names())
	}
	return nil, nil
}

func (c *Catalog) names() []string {
	names := make([]string, len(c.classes))
	for i := range c.classes {
		names[i] = c.classes[i].Name
	}
	return names
}

func (c *Catalog) editClass(patch *structpb.Struct, path *field.Path) ([]cloud.Class, field.ErrorList) {
	name := tree.Text(patch, "name")
	i := slices.Index(c.names(), name)
	var class cloud.Class
	switch {
	case name == "":
		return nil, field.ErrorList{field.Required(path.Child("name"), "say which class")}
	case i >= 0:
		class = c.classes[i]
	case tree.Get(patch, "offerings") == nil:
		return nil, oneOf(path.Child("name"), name, c.names())
	}
	next, errs := patched(class, patch, path)
	if errs = append(errs, validateClass(&next, path)...); len(errs) > 0 {
		return nil, errs
	}
	if was, is := class.WithDefaults(), next.WithDefaults(); i >= 0 && !c.deleted[name] && (was.Site != is.Site || was.Provider != is.Provider) {
		return nil, field.ErrorList{field.Forbidden(path, "a class's site and provider cannot change; delete it first")}
	}
	delete(c.deleted, name)
	if i < 0 {
		c.classes = append(c.classes, next)
	} else {
		c.classes[i] = next
	}
	return []cloud.Class{next}, nil
}

func (c *Catalog) editOfferings(o *Offerings, path *field.Path) ([]cloud.Class, field.ErrorList) {
	if o.Set == nil {
		return nil, field.ErrorList{field.Required(path.Child("set"), "say what changes, such as {stock: 0}")}
	}
	var changed []cloud.Class
	var names, zones, types []string
	found := false
	for i, class := range c.classes {
		class.Offerings = slices.Clone(class.Offerings)
		touched := false
		for j, listed := range class.WithDefaults().Offerings {
			names, zones, types = append(names, listed.Name), append(zones, listed.Zone), append(types, listed.InstanceType)
			if differs(o.Class, class.Name) || differs(o.Name, listed.Name) || differs(o.Zone, listed.Zone) ||
				differs(o.InstanceType, listed.InstanceType) || (o.Spot != nil && *o.Spot != listed.Spot) {
				continue
			}
			var errs field.ErrorList
			if class.Offerings[j], errs = patched(class.Offerings[j], o.Set, path.Child("set")); len(errs) > 0 {
				return nil, errs
			}
			touched, found = true, true
		}
		if err := class.Validate(); touched && err != nil {
			return nil, field.ErrorList{problem(path.Child("set"), "class "+class.Name+": "+err.Error())}
		}
		if c.classes[i] = class; touched && !c.deleted[class.Name] {
			changed = append(changed, class)
		}
	}
	if found {
		return changed, nil
	}
	errs := slices.Concat(
		oneOf(path.Child("class"), o.Class, c.names()), oneOf(path.Child("name"), o.Name, names),
		oneOf(path.Child("zone"), o.Zone, zones), oneOf(path.Child("instanceType"), o.InstanceType, types),
	)
	if len(errs) == 0 {
		errs = append(errs, problem(path, "no offering matches"))
	}
	return nil, errs
}

func differs(want, got string) bool { return want != "" && want != got }

func patched[T any](old T, patch *structpb.Struct, path *field.Path) (T, field.ErrorList) {
	var next T
	errs := structs.DecodeStrict(tree.Patch(structs.Encode(&old), patch), &next, path)
	return next, errs
}
