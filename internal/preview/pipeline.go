package preview

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/tree"
	"github.com/function-machines/function-machines/internal/structs"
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

// readComposition passes over a Composition that does not use the function.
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
		// A function may be installed under any name.
		ours := group(tree.Text(step, "input", "apiVersion")) == v1beta1.Group ||
			strings.Contains(tree.Text(step, "functionRef", "name"), "function-machines")
		switch {
		case !ours:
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
	if p.inputPath != "" {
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
