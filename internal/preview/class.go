package preview

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/ideal"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// editedRevision stands for the revision that Unbounded would give an edited class.
const editedRevision = "(edited)"

// A classEdit is a class as a person writes it: a MachineClass with no status, or the
// short form that scenarios use.
type classEdit struct {
	body  *structpb.Struct
	short *cloud.Class
}

// expand takes the classes in short form out of the documents. Those stand alone, or under
// the key classes, as in a scenario, whose pool and input then count too.
func (l *loader) expand(documents []manifest.Document) (rest []manifest.Document, err error) {
	var errs []error
	part := func(d manifest.Document, key string) []manifest.Document {
		parts, err := d.Part(key)
		errs = append(errs, err)
		return parts
	}
	for _, d := range documents {
		switch {
		case d.Kind() != "" || d.APIVersion() != "":
			rest = append(rest, d)
		case d.Get("classes") != nil && d.Get("replicas") == nil && d.Get("capacity") == nil && d.Get("autoscaling") == nil:
			errs = append(errs, misplaced(d, d.Object, nil, "name", "description", "seed", "start", "classes", "pool", "input", "steps", "crossplane", "cloud"))
			for _, class := range part(d, "classes") {
				errs = append(errs, l.readShort(class))
			}
			for _, spec := range part(d, "pool") {
				rest = append(rest, spec.Under("spec", tree.With(typed(kindPool), text("pool"), "metadata", "name")))
			}
			for _, input := range part(d, "input") {
				input.Object = tree.Patch(input.Object, typed(kindInput))
				rest = append(rest, input)
			}
			if d.Get("steps") != nil {
				l.notef("The steps of a scenario are not played; machines simulate plays them.")
			}
		case d.Get("offerings") != nil || (d.Get("name") != nil && d.Get("metadata") == nil):
			errs = append(errs, l.readShort(d))
		default:
			rest = append(rest, d)
		}
	}
	return rest, errors.Join(errs...)
}

func typed(kind string) *structpb.Struct {
	return tree.Texts("apiVersion", apiVersions[kind], "kind", kind).GetStructValue()
}

func (l *loader) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(l.notes, note) {
		l.notes = append(l.notes, note)
	}
}

func (l *loader) readShort(d manifest.Document) error {
	class := &cloud.Class{}
	if err := d.Decode(class); err != nil {
		return err
	}
	if err := class.Validate(); err != nil {
		return d.Errorf("%w", err)
	}
	if faults := validation.IsDNS1123Subdomain(class.Name); len(faults) > 0 {
		return d.Errors(field.ErrorList{field.Invalid(field.NewPath("name"), class.Name, faults[0])})
	}
	troubled := func(o cloud.Offering) bool { return o.Stock != nil || o.Fail != "" || o.EvictAfter.Duration != 0 }
	if class.Quota != nil || class.Fail != "" || class.Defect != "" || slices.ContainsFunc(class.Offerings, troubled) {
		l.notef("Every launch succeeds here, whatever stock, quota or fault a class is given; machines simulate plays those.")
	}
	l.classes, l.shared = append(l.classes, classEdit{short: class}), true
	return nil
}

// resolveClasses gives each edited class the status that Unbounded would.
func (l *loader) resolveClasses() {
	for _, edit := range l.classes {
		if edit.short != nil {
			l.resolveShort(*edit.short)
			continue
		}
		old := l.objects.get(crossplane.KeyOf(edit.body))
		body := l.revise(old, merged(old.Body, edit.body, "spec"))
		if tree.Text(body, "status", "resolvedRevision") != tree.Text(old.Body, "status", "resolvedRevision") {
			l.notef("Class %s gets a new revision. Its offerings and prices are taken to stay as they are.", old.Name)
		}
		l.objects.put(tree.With(body, structpb.NewStructValue(merged(old.Body, edit.body, "metadata", "labels")), "metadata", "labels"))
	}
}

// revise returns a class with another spec. All of a spec is among the inputs of a launch, so
// any change makes a new revision.
func (l *loader) revise(old *crossplane.Object, spec *structpb.Struct) *structpb.Struct {
	if tree.Equal(tree.Sub(old.Body, "spec"), spec) {
		return old.Body
	}
	body := tree.With(tree.With(old.Body, structpb.NewStructValue(spec), "spec"), text(editedRevision), "status", "resolvedRevision")
	if c := l.credential(tree.Text(spec, "siteRef", "name"), tree.Text(spec, "provider")); c != nil {
		body = tree.With(body, tree.Texts("name", c.Name, "uid", c.UID), "status", "credential")
	}
	return body
}

func (l *loader) credential(site, provider string) (first *crossplane.Object) {
	for _, c := range l.objects[unbounded.KindCredential] {
		if tree.Text(c.Body, "spec", "siteName") == site && tree.Text(c.Body, "spec", "provider") == provider && (first == nil || c.Name < first.Name) {
			first = c
		}
	}
	return first
}

// resolveShort makes a class, or changes what the short form gives of one that exists.
func (l *loader) resolveShort(class cloud.Class) {
	var body *structpb.Struct
	switch old := l.objects.get(crossplane.Key{Kind: unbounded.KindClass, Name: class.Name}); {
	case old == nil:
		body = l.newClass(class.WithDefaults())
	case class.Revision == "":
		body = old.Body
	default:
		config := structs.Encode(infra.MachineClass(class).Spec.ProviderConfigRef)
		body = l.revise(old, tree.With(tree.Sub(old.Body, "spec"), structpb.NewStructValue(config), "providerConfigRef"))
	}
	if class.Labels != nil {
		body = tree.With(body, structpb.NewStructValue(structs.Encode(class.Labels)), "metadata", "labels")
	}
	if class.Offerings != nil {
		until := time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
		if class.State == cloud.ClassStale {
			until = time.Unix(0, 0).UTC()
		}
		var offerings []*structpb.Value
		for _, o := range class.Listings() {
			offerings = append(offerings, structpb.NewStructValue(tree.With(structs.Encode(o), text(until.Format(time.RFC3339)), "validUntil")))
		}
		body = tree.With(body, tree.List(offerings...), "status", "offerings")
	}
	l.objects.put(body)
}

// newClass brings a credential with it, if its site and provider have none.
func (l *loader) newClass(class cloud.Class) *structpb.Struct {
	if l.credential(class.Site, class.Provider) == nil {
		uid := ideal.UID(class.Site, class.Provider)
		l.objects.put(tree.Patch(typed(unbounded.KindCredential), structs.Encode(unbounded.Credential{
			Meta: unbounded.Meta{Name: "credential-" + uid[:8], UID: uid}, Spec: unbounded.CredentialSpec{SiteName: class.Site, Provider: class.Provider},
		})))
	}
	credential, ready := l.credential(class.Site, class.Provider), unbounded.Condition{Type: "Ready", Status: unbounded.True}
	if class.State == cloud.ClassInvalid {
		ready.Status, ready.Reason = unbounded.False, string(cloud.ClassInvalid)
	}
	body := structs.Encode(unbounded.Class{
		Meta: unbounded.Meta{Name: class.Name, UID: ideal.UID(unbounded.KindClass, class.Name)},
		Status: unbounded.ClassStatus{
			ResolvedRevision: class.Revision, Credential: unbounded.Ref{Name: credential.Name, UID: credential.UID},
			Conditions: unbounded.Conditions{ready},
		},
	})
	return tree.With(tree.Patch(typed(unbounded.KindClass), body), structpb.NewStructValue(structs.Encode(infra.MachineClass(class).Spec)), "spec")
}
