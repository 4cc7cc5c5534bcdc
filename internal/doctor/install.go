package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/preview"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

var (
	crds        = kubeapi.Resource{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"}
	deployments = kubeapi.Resource{APIVersion: "apps/v1", Kind: "Deployment", Plural: "deployments"}
	functions   = kubeapi.Resource{APIVersion: "pkg.crossplane.io/v1", Kind: "Function", Plural: "functions"}
)

const install = "see docs/install.md"

func (e *exam) checkKubernetes(ctx context.Context) (err error) {
	if e.kubernetes, err = e.Client.Version(ctx); err != nil {
		return err
	}
	v, err := version.ParseGeneric(e.kubernetes)
	if err != nil {
		return err
	}
	if !v.AtLeast(version.MajorMinor(1, 30)) {
		e.say(Failed, "upgrade the cluster", "Kubernetes is %s, and the guard needs 1.30", e.kubernetes)
	}
	return e.otherwise("Kubernetes %s", e.kubernetes)
}

// checkCrossplane goes by what Crossplane's API can do, since not every install says its version.
func (e *exam) checkCrossplane(ctx context.Context) error {
	found, err := e.Source.List(ctx, crds, kubeapi.Named(kubeapi.Definitions.String()))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		e.say(Failed, "install Crossplane 2.3 or later", "Crossplane is not installed")
		return nil
	}
	scales := false
	for _, v := range tree.Items(found[0].Object, "spec", "versions") {
		spec := tree.Sub(v.GetStructValue(), "schema", "openAPIV3Schema", "properties", "spec")
		scales = scales || tree.Get(spec, "properties", "versions", "items", "properties", "subresources") != nil
	}
	release := "2.3 or later"
	// The label is Helm's, and a lack of it or of the right to look is no fault.
	running, _ := e.Source.List(ctx, deployments, kubeapi.Query{Labels: "app=crossplane"})
	for _, d := range running {
		if v := kubeapi.Meta(d).Labels["app.kubernetes.io/version"]; v != "" {
			release = v
		}
		if d.Get("status", "availableReplicas").GetNumberValue() == 0 {
			e.say(Failed, e.Shell.Kubectl("describe", "deployment", d.Name(), "--namespace", d.Namespace()), "Crossplane has no pod that is available")
		}
	}
	if !scales {
		e.say(Failed, "upgrade Crossplane", "Crossplane is older than 2.3, which the shipped XRD needs")
	}
	return e.otherwise("Crossplane %s", release)
}

func (e *exam) checkUnbounded(ctx context.Context) error {
	for _, r := range []kubeapi.Resource{kubeapi.Classes, kubeapi.Credentials, kubeapi.Allocations, kubeapi.Operations} {
		if _, err := e.Source.List(ctx, r, kubeapi.Named("none")); errors.Is(err, kubeapi.ErrNotServed) {
			e.say(Failed, "install Unbounded's CRDs, and run it with --enable-capacity and --api-server-endpoint", "%v", err)
		} else if err != nil {
			return err
		}
	}
	return e.otherwise("its four kinds are served in %s", unbounded.APIVersion)
}

func conditions(d manifest.Document) unbounded.Conditions {
	var status struct {
		Conditions unbounded.Conditions `json:"conditions"`
	}
	_ = structs.Decode(tree.Sub(d.Object, "status"), &status) // What cannot be read is not True.
	return status.Conditions
}

func (e *exam) checkFunction(ctx context.Context) error {
	if e.unread != nil {
		return e.unread
	}
	if len(e.Compositions) == 0 {
		e.say(Failed, install, "no Composition has a step of function-machines")
		return nil
	}
	installed, err := e.Source.List(ctx, functions, kubeapi.Query{})
	if err != nil {
		return err
	}
	var packages []string
	for _, c := range e.Compositions {
		name := tree.Text(preview.Step(c), "functionRef", "name")
		switch i := slices.IndexFunc(installed, func(d manifest.Document) bool { return d.Name() == name }); {
		case i < 0:
			e.say(Failed, install, "the Function %s, which the Composition %s calls, is not installed", name, c.Name())
		case !conditions(installed[i]).IsTrue("Healthy"):
			e.say(Failed, e.Shell.Kubectl("describe", functions.String(), name), "the Function %s is not healthy: %s", name, conditions(installed[i]).Get("Healthy").Message)
		default:
			packages = append(packages, tree.Text(installed[i].Object, "spec", "package"))
		}
		e.checkDefinition(c)
	}
	for _, p := range e.Pools {
		if p.Guessed() {
			e.say(Failed, "put the step back", "the Composition %s of the pool %s is missing, or has no step of function-machines", p.Composition(), p.Meta.Name)
		}
	}
	slices.Sort(packages)
	return e.otherwise("%s is healthy", strings.Join(slices.Compact(packages), " and "))
}

// checkDefinition checks a Composition's Input, and that its XRD keeps what the function writes.
func (e *exam) checkDefinition(c manifest.Document) {
	in, errs := request.ReadInput(tree.Sub(preview.Step(c), "input"))
	if len(errs) > 0 {
		e.say(Failed, e.Shell.Kubectl("edit", "composition", c.Name()), "the Composition %s cannot be read: %v", c.Name(), errs.ToAggregate())
		return
	}
	kind, _ := e.KindOf(c)
	d := e.Definition(kind.Group(), kind.Kind)
	if d == nil {
		e.say(Failed, install, "no XRD defines the kind %s of the Composition %s", kind.Kind, c.Name())
		return
	}
	if !conditions(*d).IsTrue("Established") {
		e.say(Failed, e.Shell.Kubectl("describe", "xrd", d.Name()), "the XRD %s is not established", d.Name())
	}
	for _, v := range tree.Items(d.Object, "spec", "versions") {
		schema := tree.Sub(v.GetStructValue(), "schema", "openAPIV3Schema")
		if fmt.Sprint(kind.Group(), "/", tree.Text(v.GetStructValue(), "name")) != kind.APIVersion {
			continue
		}
		kept := false
		for _, field := range append(in.StatusPath, "memory") {
			kept = kept || (tree.Get(schema, "x-kubernetes-preserve-unknown-fields").GetBoolValue() && tree.Sub(schema, "properties", field) == nil)
			schema = tree.Sub(schema, "properties", field)
		}
		if !kept && schema == nil {
			e.say(Failed, "declare it, as a string", "the XRD %s does not keep %s.memory", d.Name(), strings.Join(in.StatusPath, "."))
		}
	}
}
