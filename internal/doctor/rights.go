package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorization "k8s.io/api/authorization/v1"
	rbac "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/preview"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/tree"
)

var (
	roleBindings    = kubeapi.Resource{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRoleBinding", Plural: "clusterrolebindings"}
	accounts        = kubeapi.Resource{APIVersion: "v1", Kind: "ServiceAccount", Plural: "serviceaccounts"}
	priorityClasses = kubeapi.Resource{APIVersion: "scheduling.k8s.io/v1", Kind: "PriorityClass", Plural: "priorityclasses"}
	evictions       = kubeapi.Resource{APIVersion: "v1", Plural: "pods/eviction"}
	daemonSets      = kubeapi.Resource{APIVersion: "apps/v1", Plural: "daemonsets"}
)

// A need is some verbs on a resource, in one namespace or in all.
type need struct {
	resource         kubeapi.Resource
	verbs, namespace string
}

const reads, writes = "get list watch", "create update patch delete"

// lacks returns, in words, the rights that an account does not have.
func (e *exam) lacks(ctx context.Context, account string, needs ...need) (missing []string, _ error) {
	namespace, name, _ := strings.Cut(account, "/")
	for _, n := range needs {
		var verbs []string
		for verb := range strings.FieldsSeq(n.verbs) {
			right := authorization.ResourceAttributes{Verb: verb, Group: n.resource.Group(), Namespace: n.namespace}
			right.Resource, right.Subresource, _ = strings.Cut(n.resource.Plural, "/")
			allowed, err := e.Client.Allows(ctx, namespace, name, right)
			if err != nil {
				return nil, err
			}
			if !allowed {
				verbs = append(verbs, verb)
			}
		}
		if len(verbs) > 0 {
			missing = append(missing, strings.Join(verbs, ", ")+" "+n.resource.Plural)
		}
	}
	return missing, nil
}

// crossplane returns Crossplane's account: the one to which its chart binds its role.
func (e *exam) crossplane(ctx context.Context) (string, error) {
	if e.Account != "" {
		return e.Account, nil
	}
	type binding struct {
		Subjects []rbac.Subject `json:"subjects"`
	}
	bindings, err := kubeapi.ListAs[binding](ctx, e.Source, roleBindings, kubeapi.Named("crossplane"))
	for _, b := range bindings {
		for _, s := range b.Subjects {
			if s.Kind == rbac.ServiceAccountKind {
				e.Account = s.Namespace + "/" + s.Name
				return e.Account, nil
			}
		}
	}
	if err == nil {
		err = fmt.Errorf("no %s is named crossplane", roleBindings.Kind)
	}
	return "", fmt.Errorf("cannot tell Crossplane's account, so give it with --crossplane-account: %w", err)
}

func (e *exam) checkRights(ctx context.Context) error {
	account, err := e.crossplane(ctx)
	if err != nil {
		return err
	}
	const all = reads + " " + writes
	missing, err := e.lacks(ctx, account, need{resource: kubeapi.Classes, verbs: reads}, need{resource: kubeapi.Credentials, verbs: reads},
		need{resource: kubeapi.Allocations, verbs: all}, need{resource: kubeapi.Operations, verbs: all},
		need{resource: kubeapi.Nodes, verbs: all}, need{resource: kubeapi.Jobs, verbs: reads})
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		e.say(Failed, "apply deploy/rbac.yaml", "Crossplane's account %s may not %s", account, strings.Join(missing, "; "))
	}
	return e.otherwise("Crossplane's account %s has the rights that pools need", account)
}

func (e *exam) checkDrain(ctx context.Context) error {
	if e.unread != nil {
		return e.unread
	}
	var checked []string
	for _, c := range e.Compositions {
		in, errs := request.ReadInput(tree.Sub(preview.Step(c), "input"))
		if len(errs) > 0 {
			continue
		}
		job, edit := in.DrainJob(), e.Shell.Kubectl("edit", "composition", c.Name())
		if flag := drain.ConnectionFlag(&view.Spec{DrainMode: v1beta1.DrainModeJob, DrainJob: job}); flag != "" {
			e.say(Failed, edit, "no drain starts, since drainJob.extraArgs of the Composition %s has %s", c.Name(), flag)
		}
		client, clientErr := version.ParseGeneric(job.Image[strings.LastIndex(job.Image, ":")+1:])
		server, serverErr := version.ParseGeneric(e.kubernetes)
		if clientErr == nil && serverErr == nil && max(client.Minor(), server.Minor())-min(client.Minor(), server.Minor()) > 1 {
			e.say(Warning, edit, "drainJob.image %s is more than one minor version from Kubernetes %s", job.Image, e.kubernetes)
		}
		if name := job.PriorityClassName; name != "" {
			found, err := e.Source.List(ctx, priorityClasses, kubeapi.Named(name))
			if err != nil {
				return err
			}
			if len(found) == 0 {
				e.say(Failed, "apply deploy/drain.yaml", "no drain pod can be made, since the PriorityClass %s does not exist", name)
			}
		}
		if account := job.Namespace + "/" + job.ServiceAccountName; !slices.Contains(checked, account) {
			checked = append(checked, account)
			if err := e.checkDrainAccount(ctx, job.Namespace, job.ServiceAccountName); err != nil {
				return err
			}
		}
	}
	if len(checked) == 0 {
		e.say(Skipped, "", "no Composition says how to drain")
	}
	return e.otherwise("the account %s can drain Nodes", strings.Join(checked, " and "))
}

func (e *exam) checkDrainAccount(ctx context.Context, namespace, name string) error {
	const fix = "apply deploy/drain.yaml"
	account := namespace + "/" + name
	found, err := e.Source.List(ctx, accounts, kubeapi.Query{Fields: kubeapi.Named(name).Fields + ",metadata.namespace=" + namespace})
	if err != nil {
		return err
	}
	if len(found) == 0 {
		e.say(Failed, fix, "the drain's account %s does not exist", account)
	}
	missing, err := e.lacks(ctx, account, need{resource: kubeapi.Nodes, verbs: "get patch"}, need{resource: kubeapi.Pods, verbs: "get list"},
		need{resource: evictions, verbs: "create"}, need{resource: daemonSets, verbs: "get"})
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		e.say(Failed, fix, "the drain's account %s may not %s", account, strings.Join(missing, "; "))
	}
	crossplane, err := e.crossplane(ctx)
	if err != nil {
		return err
	}
	if missing, err = e.lacks(ctx, crossplane, need{kubeapi.Jobs, writes, namespace}); len(missing) > 0 {
		e.say(Failed, fix+", with its last binding naming that account", "Crossplane's account %s may not %s in the namespace %s", crossplane, missing[0], namespace)
	}
	return err
}
