package doctor

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/unbounded"
)

var (
	policies = kubeapi.Resource{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingAdmissionPolicy", Plural: "validatingadmissionpolicies"}
	bindings = kubeapi.Resource{APIVersion: policies.APIVersion, Kind: "ValidatingAdmissionPolicyBinding", Plural: "validatingadmissionpolicybindings"}
)

const labelGuard = v1beta1.Group + "/guard"

type policy struct {
	Meta unbounded.Meta `json:"metadata"`
	Spec struct {
		ParamKind struct {
			Kind string `json:"kind"`
		} `json:"paramKind"`
		Match struct {
			Rules []struct {
				Groups    []string `json:"apiGroups"`
				Resources []string `json:"resources"`
			} `json:"resourceRules"`
		} `json:"matchConstraints"`
		Conditions []struct {
			Expression string `json:"expression"`
		} `json:"matchConditions"`
	} `json:"spec"`
}

type policyBinding struct {
	Spec struct {
		Policy  string   `json:"policyName"`
		Actions []string `json:"validationActions"`
	} `json:"spec"`
}

func (p *policy) covers(r kubeapi.Resource) bool {
	for _, rule := range p.Spec.Match.Rules {
		if slices.Contains(rule.Groups, r.Group()) && slices.Contains(rule.Resources, r.Plural) {
			return true
		}
	}
	return false
}

// userPattern finds the pattern by which the guard knows Crossplane.
var userPattern = regexp.MustCompile(`username\.matches\('([^']+)'\)`)

func (e *exam) checkGuard(ctx context.Context) error {
	const fix = "kubectl apply -k deploy/guard"
	all, err := kubeapi.ListAs[policy](ctx, e.Source, policies, kubeapi.Query{})
	if err != nil {
		return err
	}
	bound, err := kubeapi.ListAs[policyBinding](ctx, e.Source, bindings, kubeapi.Query{})
	if err != nil {
		return err
	}
	// An overlay gives its copies a prefix or a suffix.
	inForce := func(name string, test func(*policy) bool) *policy {
		i := slices.IndexFunc(all, func(p *policy) bool {
			return strings.Contains(p.Meta.Name, name) && test(p) && slices.ContainsFunc(bound, func(b *policyBinding) bool {
				return b.Spec.Policy == p.Meta.Name && slices.Contains(b.Spec.Actions, "Deny")
			})
		})
		if i < 0 {
			return nil
		}
		return all[i]
	}

	if p := inForce("machine-pool-allocations", func(p *policy) bool { return p.covers(kubeapi.Allocations) }); p == nil {
		e.say(Failed, fix, "the policy machine-pool-allocations is not in force, so removing the function's step would drain every pool")
	} else if account, err := e.crossplane(ctx); err == nil {
		for _, c := range p.Spec.Conditions {
			for _, m := range userPattern.FindAllStringSubmatch(c.Expression, 1) {
				if known, _ := regexp.MatchString(m[1], "system:serviceaccount:"+strings.Replace(account, "/", ":", 1)); !known {
					e.say(Failed, "change its condition by-crossplane", "the policy %s does not know %s for Crossplane", p.Meta.Name, account)
				}
			}
		}
	}
	for _, c := range e.Compositions {
		kind, claim := e.KindOf(c)
		if kind.Plural == "" {
			continue
		}
		fix := fix
		if kind != kubeapi.Pools {
			fix = "adapt and apply an overlay such as example/own-xrd/guard"
		}
		for _, r := range []kubeapi.Resource{kind, claim} {
			if r.Kind != "" && inForce("machine-pools", func(p *policy) bool { return p.covers(r) }) == nil {
				e.say(Failed, fix, "no policy machine-pools is in force for %s, so deleting one would leave its hosts running", r)
			}
		}
		for _, name := range []string{"machine-pool-definitions", "machine-pool-parents"} {
			if inForce(name, func(p *policy) bool { return p.Spec.ParamKind.Kind == kind.Kind }) == nil {
				e.say(Failed, fix, "no policy %s is in force for %s", name, kind)
			}
		}
	}
	for _, p := range e.Pools {
		if p.Meta.Labels[labelGuard] == "off" {
			e.say(Warning, "", "the pool %s is labelled %s=off, and can be deleted while its hosts run", p.Meta.Name, labelGuard)
		}
	}
	if e.unread != nil {
		return e.unread
	}
	return e.otherwise("deletions that would leave hosts running are refused")
}
