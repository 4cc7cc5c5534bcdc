package preview

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// A pipeline is the function's step in a Composition, or an Input on its own.
type pipeline struct {
	document   manifest.Document
	apiVersion string
	// input may be nil. inputPath is where it stands in the document.
	input     *structpb.Struct
	inputPath string
	// otherSteps are not run.
	otherSteps []string
}

// ourStep reports whether a step runs the function, which may be installed under any name.
func ourStep(step *structpb.Struct) bool {
	name, input := tree.Text(step, "functionRef", "name"), group(tree.Text(step, "input", "apiVersion"))
	named := strings.Contains(name, "function-machines") && (input == "" || strings.HasSuffix(name, "function-machines"))
	return named || similar(input, v1beta1.Group)
}

// Step returns the step of a Composition that runs the function for a pool, or nil.
func Step(d manifest.Document) *structpb.Struct {
	if ofTeams(tree.Sub(d.Object, "spec", "compositeTypeRef")) {
		return nil
	}
	for _, item := range tree.Items(d.Object, "spec", "pipeline") {
		if ourStep(item.GetStructValue()) {
			return item.GetStructValue()
		}
	}
	return nil
}

// meantAsOurs reports whether a Composition has a step of ours. One that a person wrote also
// counts if it has our Input, or the function's name and no pipeline: that is a mistake to report.
func meantAsOurs(d manifest.Document) bool {
	if Step(d) != nil || d.Get("metadata", "uid") != nil {
		return Step(d) != nil
	}
	written := d.Object.String()
	return strings.Contains(written, apiVersions[kindInput]) ||
		(d.Get("spec", "resources") == nil && tree.Items(d.Object, "spec", "pipeline") == nil && strings.Contains(written, "function-machines"))
}

// passOver notes a Composition that has no step of ours. It reports whether that takes the
// place of one that had.
func (l *loader) passOver(d manifest.Document) (replaces bool) {
	l.foreign[d.Name()] = true
	for kind, all := range l.pipelines {
		others := slices.DeleteFunc(slices.Clone(all), func(p *pipeline) bool { return p.document.Name() == d.Name() })
		if l.pipelines[kind], replaces = others, replaces || len(others) < len(all); len(others) == 0 {
			delete(l.pipelines, kind)
		}
	}
	return replaces
}

func (l *loader) readComposition(d manifest.Document) error {
	var spelling struct {
		Spec struct {
			CompositeTypeRef struct {
				APIVersion string `json:"apiVersion"`
				Kind       string `json:"kind"`
			} `json:"compositeTypeRef"`
			Pipeline []struct {
				FunctionRef struct {
					Name string `json:"name"`
				} `json:"functionRef"`
				Input struct{} `json:"input"`
			} `json:"pipeline"`
		} `json:"spec"`
	}
	if err := misspelt(d, &spelling); err != nil {
		return err
	}

	p := &pipeline{document: d, apiVersion: tree.Text(d.Object, "spec", "compositeTypeRef", "apiVersion")}
	for i, item := range tree.Items(d.Object, "spec", "pipeline") {
		step, path := item.GetStructValue(), field.NewPath("spec", "pipeline").Index(i)
		switch {
		case !ourStep(step):
			p.otherSteps = append(p.otherSteps, tree.Text(step, "step"))
		case p.inputPath != "":
			at, _ := d.Locate(path.String())
			return at.Errorf("a composite holds one pool, but this is a second step of function-machines; compose MachinePools instead")
		default:
			if err := misplaced(d, step, path, "step", "functionRef", "input", "credentials", "requirements"); err != nil {
				return err
			}
			p.input, p.inputPath = tree.Sub(step, "input"), path.Child("input").String()
		}
	}
	if p.inputPath != "" && d.Kind() == kindRevision {
		l.revisions = append(l.revisions, p)
	} else if p.inputPath != "" {
		delete(l.foreign, d.Name())
		kind := tree.Text(d.Object, "spec", "compositeTypeRef", "kind")
		if group(p.apiVersion) == v1beta1.Group && kind != kindPool && structs.Suggest(kind, []string{kindPool}) != "" {
			at, _ := d.Locate("spec.compositeTypeRef.kind")
			return at.Errorf("unknown kind %q; did you mean %q?", kind, kindPool)
		}
		others := slices.DeleteFunc(l.pipelines[kind], func(o *pipeline) bool { return o.document.Name() == d.Name() })
		l.pipelines[kind] = append(others, p)
	}
	return nil
}

// pipelineOf selects a composite's Composition as Crossplane would.
func (l *loader) pipelineOf(composite *structpb.Struct, at manifest.Position) (*pipeline, error) {
	pinned := PinnedRevision(composite)
	if i := slices.IndexFunc(l.revisions, func(p *pipeline) bool { return p.document.Name() == pinned }); i >= 0 {
		return l.revisions[i], nil
	}
	all := l.pipelines[tree.Text(composite, "kind")]
	if len(all) == 0 {
		if l.input != nil {
			return l.input, nil
		}
		return &pipeline{}, nil
	}

	name := machinery(composite, "compositionRef", "name").GetStringValue()
	labels := machinery(composite, "compositionSelector", "matchLabels").GetStructValue()
	var names []string
	var selected []*pipeline
	for _, p := range all {
		names = append(names, p.document.Name())
		has := tree.Sub(p.document.Object, "metadata", "labels")
		if name == p.document.Name() || (name == "" && tree.Equal(tree.Patch(has, labels), has)) {
			selected = append(selected, p)
		}
	}
	if len(selected) != 1 {
		return nil, at.Errorf("cannot tell which Composition this pool uses; give only that one, or set compositionRef.name to one of: %s", strings.Join(names, ", "))
	}
	return selected[0], nil
}

// PinnedRevision returns the CompositionRevision that a composite stays at, or "".
func PinnedRevision(composite *structpb.Struct) string {
	if machinery(composite, "compositionUpdatePolicy").GetStringValue() != "Manual" {
		return ""
	}
	return machinery(composite, "compositionRevisionRef", "name").GetStringValue()
}

// machinery returns one of Crossplane's own fields, wherever this version of
// Crossplane keeps them.
func machinery(composite *structpb.Struct, path ...string) *structpb.Value {
	if v := tree.Get(tree.Sub(composite, "spec", "crossplane"), path...); v != nil {
		return v
	}
	return tree.Get(tree.Sub(composite, "spec"), path...)
}

// path returns where the Input says that the request or the status is.
func (p *pipeline) path(key, fallback string) []string {
	if dotted := tree.Text(p.input, key); dotted != "" {
		return strings.Split(dotted, ".")
	}
	return []string{fallback}
}

func (p *pipeline) specPath() []string { return p.path("specPath", "spec") }

func (p *pipeline) statusPath() []string { return p.path("statusPath", "status") }

func (p *pipeline) contextKey() string { return tree.Text(p.input, "specContextKey") }
