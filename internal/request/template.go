package request

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const maxValues = 256

var effects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

func (c *checker) template(path *field.Path, t v1beta1.Template, spec *view.Spec) {
	spec.Policy.Resources = c.resources(path.Child("resources"), t.Resources, maxItems)
	for name, amount := range spec.Policy.Resources {
		if spec.Template.Resources == nil {
			spec.Template.Resources = unbounded.Quantities{}
		}
		// One spelling for each amount, so that 16384Mi launches what 16Gi does.
		spec.Template.Resources[name] = intstr.FromString(placement.Format(name, amount))
	}
	for i, r := range bounded(c, path.Child("requirements"), t.Requirements, maxItems) {
		c.requirement(path.Child("requirements").Index(i), r)
		spec.Policy.Requirements = append(spec.Policy.Requirements, unbounded.Requirement(r))
	}

	node, path := valueOf(t.Node), path.Child("node")
	c.nodeLabels(path.Child("labels"), node.Labels)
	spec.Policy.NodeLabels = node.Labels
	taints := c.taints(path.Child("taints"), node.Taints, nil)
	spec.Template.Node = unbounded.NodeTemplate{
		Labels:        node.Labels,
		Taints:        taints,
		StartupTaints: c.taints(path.Child("startupTaints"), node.StartupTaints, taints),
	}
}

func (c *checker) resources(path *field.Path, quantities map[string]resource.Quantity, limit int) placement.Resources {
	amounts := placement.Resources{}
	for _, name := range keys(c, path, quantities, limit) {
		q, at := quantities[name], path.Key(text.Clip(name, maxQuoted))
		c.rule(at, name, validation.IsQualifiedName)
		switch {
		case name == placement.Machines:
			c.invalid(at, name, "is not a resource; replicas gives a number of machines")
		case q.Sign() < 0:
			c.invalid(at, q.String(), "must not be negative")
		default:
			amounts[name] = placement.Amount(name, q)
		}
	}
	return amounts
}

func (c *checker) requirement(path *field.Path, r v1beta1.Requirement) {
	c.rule(path.Child("key"), r.Key, validation.IsQualifiedName)
	exactlyOneOf(c, path.Child("operator"), r.Operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
	path = path.Child("values")
	switch r.Operator {
	case "In", "NotIn":
		if len(r.Values) == 0 {
			c.add(field.Required(path, "In and NotIn need at least one value"))
		}
		for i, v := range bounded(c, path, r.Values, maxValues) {
			c.rule(path.Index(i), v, validation.IsValidLabelValue)
		}
	case "Exists", "DoesNotExist":
		if len(r.Values) > 0 {
			c.add(field.Forbidden(path, "Exists and DoesNotExist take no values"))
		}
	case "Gt", "Lt":
		values := strings.Join(r.Values, ", ")
		if _, err := strconv.ParseInt(values, 10, 64); err != nil {
			c.invalid(path, values, "Gt and Lt need exactly one integer")
		}
	}
}

// kubeletLabels are the keys under kubernetes.io that a kubelet may set, beside
// those under kubelet.kubernetes.io and node.kubernetes.io.
var kubeletLabels = []string{
	"kubernetes.io/hostname", "kubernetes.io/arch", "kubernetes.io/os",
	"topology.kubernetes.io/region", "topology.kubernetes.io/zone",
	"beta.kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/instance-type",
	"failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone",
}

func (c *checker) nodeLabels(path *field.Path, labels map[string]string) {
	c.labels(path, labels)
	for key := range labels {
		prefix, _, prefixed := strings.Cut(key, "/")
		under := func(domain string) bool {
			return prefixed && (prefix == domain || strings.HasSuffix(prefix, "."+domain))
		}
		switch at := path.Key(text.Clip(key, maxQuoted)); {
		case under(v1beta1.Group):
			c.add(field.Forbidden(at, "labels under "+v1beta1.Group+" are the function's own"))
		case under("kubelet.kubernetes.io") || under("node.kubernetes.io") || slices.Contains(kubeletLabels, key):
		case under("kubernetes.io") || under("k8s.io"):
			c.add(field.Forbidden(at, "a kubelet may not set this label, so the Node would not get it; use a key under a domain of your own, or under node.kubernetes.io"))
		}
	}
}

// taints refuses two with one key and effect, as the API server would refuse the
// Node. The others are those of the list beside this one.
func (c *checker) taints(path *field.Path, raw []v1beta1.Taint, others []unbounded.Taint) []unbounded.Taint {
	var taints []unbounded.Taint
	for i, t := range bounded(c, path, raw, maxItems) {
		at := path.Index(i)
		c.rule(at.Child("key"), t.Key, validation.IsQualifiedName)
		c.rule(at.Child("value"), t.Value, validation.IsValidLabelValue)
		exactlyOneOf(c, at.Child("effect"), t.Effect, effects...)
		same := func(o unbounded.Taint) bool { return o.Key == t.Key && o.Effect == t.Effect }
		if slices.ContainsFunc(taints, same) || slices.ContainsFunc(others, same) {
			c.invalid(at, t.Key+":"+t.Effect, "a key and effect may appear once among taints and startupTaints")
		}
		taints = append(taints, unbounded.Taint(t))
	}
	slices.SortFunc(taints, func(a, b unbounded.Taint) int { return strings.Compare(a.Key+":"+a.Effect, b.Key+":"+b.Effect) })
	return taints
}
