// Package request checks what users write, a pool's request and a step's Input,
// and turns it into the planner's values with every default filled in.
//
// Crossplane checks neither against our schema when a team brings its own XRD,
// so every rule of that schema is repeated here, but for its maxima of 1,000.
// Each fault is reported with its path, and one does not hide another.
package request

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	defaultImage          = "registry.k8s.io/kubectl:v1.34.3"
	defaultNamespace      = "function-machines"
	defaultServiceAccount = "drain"

	maxPathDepth = 16
	maxPrices    = 1024
)

// An Input is a step's Input, checked.
type Input struct {
	// SpecPath is empty if the request is in the context, or if it cannot be
	// told where it is.
	SpecPath       []string
	SpecContextKey string
	StatusPath     []string

	defaults *structpb.Struct
	// defaultFaults, by path and text, have been reported under input.defaults,
	// and are not reported again under the request's path.
	defaultFaults map[[2]string]bool
	maxReplicas   *int
	caps          []placement.Money
	prices        []placement.Price
	drainJob      v1beta1.DrainJob
}

// DrainJob returns the settings of drain Jobs, with their defaults.
func (in *Input) DrainJob() v1beta1.DrainJob { return in.drainJob }

// Prices returns the platform's own.
func (in *Input) Prices() []placement.Price { return in.prices }

var (
	inputPath    = field.NewPath("input")
	defaultsPath = inputPath.Child("defaults")
)

// ReadInput reads a step's Input, which may be nil. What it returns beside
// faults serves only to find more of them.
func ReadInput(s *structpb.Struct) (*Input, field.ErrorList) {
	var raw v1beta1.Input
	c := &checker{unreadable: structs.DecodeStrict(s, &raw, inputPath)}
	if raw.APIVersion != "" {
		oneOf(c, inputPath.Child("apiVersion"), raw.APIVersion, v1beta1.Group+"/v1beta1")
	}
	if raw.Kind != "" {
		oneOf(c, inputPath.Child("kind"), raw.Kind, "Input")
	}

	in := &Input{SpecContextKey: raw.SpecContextKey, defaults: s.GetFields()["defaults"].GetStructValue()}
	if raw.SpecContextKey == "" {
		in.SpecPath = c.dotted(inputPath.Child("specPath"), cmp.Or(raw.SpecPath, "spec"))
	} else if raw.SpecPath != "" {
		c.add(field.Forbidden(inputPath.Child("specPath"), "give specPath or specContextKey, not both"))
	}
	in.StatusPath = c.dotted(inputPath.Child("statusPath"), cmp.Or(raw.StatusPath, "status"))
	if p := in.StatusPath; len(p) > 0 && (p[0] != "status" || (len(p) > 1 && p[1] == "conditions")) {
		c.invalid(inputPath.Child("statusPath"), raw.StatusPath, "must be status, or a path below it such as status.workers")
	}

	if l := raw.Limits; l != nil {
		path := inputPath.Child("limits")
		if l.MaxReplicas != nil {
			in.maxReplicas = new(c.atLeast(path.Child("maxReplicas"), l.MaxReplicas, 0, 0))
		}
		in.caps = c.money(path.Child("maxHourlyCost"), l.MaxHourlyCost)
	}
	in.prices = c.prices(inputPath.Child("prices"), raw.Prices)
	in.drainJob = c.drainJob(inputPath.Child("drainJob"), valueOf(raw.DrainJob))

	if raw.Defaults != nil {
		c.partial(defaultsPath, raw.Defaults)
	}
	errs := c.all()
	in.defaultFaults = make(map[[2]string]bool, len(errs))
	for _, e := range errs {
		in.defaultFaults[[2]string{e.Field, e.ErrorBody()}] = true
	}
	return in, errs
}

// partial checks settings to which a request may yet add what they leave out.
func (c *checker) partial(path *field.Path, settings *v1beta1.Settings) *view.Spec {
	d, spec := &checker{}, &view.Spec{}
	d.settings(path, settings, spec)
	c.faults = append(c.faults, slices.DeleteFunc(d.faults, func(e *field.Error) bool { return e.Type == field.ErrorTypeRequired })...)
	return spec
}

func (c *checker) prices(path *field.Path, entries []v1beta1.Price) (prices []placement.Price) {
	for i, p := range bounded(c, path, entries, maxPrices) {
		at := path.Index(i)
		if p.Class != "" {
			c.rule(at.Child("class"), p.Class, validation.IsDNS1123Subdomain)
		}
		c.rule(at.Child("instanceType"), p.InstanceType, validation.IsValidLabelValue)
		oneOf(c, at.Child("capacityType"), p.CapacityType, unbounded.OnDemand, unbounded.Spot)
		if p.Price == nil {
			c.add(field.Required(at.Child("price"), `the price of an hour, such as {amount: "0.40", currency: USD}`))
			continue
		}
		prices = append(prices, placement.Price{Class: p.Class, InstanceType: p.InstanceType, CapacityType: p.CapacityType, Money: c.money(at.Child("price"), p.Price)[0]})
	}
	return prices
}

func (c *checker) dotted(path *field.Path, text string) []string {
	names := strings.Split(text, ".")
	if slices.Contains(names, "") || strings.ContainsAny(text, "[] ") || len(names) > maxPathDepth {
		c.invalid(path, text, "must be field names joined by dots, such as spec.workers")
		return nil
	}
	return names
}

func (c *checker) drainJob(path *field.Path, j v1beta1.DrainJob) v1beta1.DrainJob {
	j.Image = cmp.Or(j.Image, defaultImage)
	j.Namespace = cmp.Or(j.Namespace, defaultNamespace)
	j.ServiceAccountName = cmp.Or(j.ServiceAccountName, defaultServiceAccount)
	if len(j.Image) > maxText || strings.ContainsFunc(j.Image, func(r rune) bool { return r <= ' ' || r > '~' }) {
		c.invalid(path.Child("image"), j.Image, "must be an image reference, such as "+defaultImage)
	}
	c.rule(path.Child("namespace"), j.Namespace, validation.IsDNS1123Label)
	c.rule(path.Child("serviceAccountName"), j.ServiceAccountName, validation.IsDNS1123Subdomain)
	if j.PriorityClassName != "" {
		c.rule(path.Child("priorityClassName"), j.PriorityClassName, validation.IsDNS1123Subdomain)
	}
	c.labels(path.Child("nodeSelector"), j.NodeSelector)

	for i, secret := range bounded(c, path.Child("imagePullSecrets"), j.ImagePullSecrets, maxItems) {
		c.rule(path.Child("imagePullSecrets").Index(i).Child("name"), secret.Name, validation.IsDNS1123Subdomain)
	}
	for i, t := range bounded(c, path.Child("tolerations"), j.Tolerations, maxItems) {
		c.toleration(path.Child("tolerations").Index(i), t)
	}
	for i, arg := range bounded(c, path.Child("extraArgs"), j.ExtraArgs, maxItems) {
		switch at := path.Child("extraArgs").Index(i); {
		// Anything but a flag would be taken for another Node to drain.
		case !strings.HasPrefix(arg, "--") || arg == "--" || len(arg) > maxText || strings.ContainsFunc(arg, unicode.IsControl):
			c.invalid(at, arg, "must be one flag with its value, such as --force or --grace-period=60")
		case strings.HasPrefix(arg, "--dry-run"):
			c.invalid(at, arg, "would drain nothing; use disruption.drain.mode None for that")
		}
	}
	return j
}

func (c *checker) toleration(path *field.Path, t v1beta1.Toleration) {
	operator := oneOf(c, path.Child("operator"), t.Operator, "Equal", "Exists")
	if t.Key != "" || operator != "Exists" {
		c.rule(path.Child("key"), t.Key, validation.IsQualifiedName)
	}
	if operator == "Exists" && t.Value != "" {
		c.invalid(path.Child("value"), t.Value, "must be empty when operator is Exists")
	}
	c.rule(path.Child("value"), t.Value, validation.IsValidLabelValue)
	oneOf(c, path.Child("effect"), t.Effect, effects...)
	if t.TolerationSeconds != nil && t.Effect != "NoExecute" {
		c.add(field.Forbidden(path.Child("tolerationSeconds"), "only effect NoExecute takes it"))
	}
}
