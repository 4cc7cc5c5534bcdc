package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// fewNodes are asked for their pods one by one. For more, one request lists every pod.
const fewNodes = 5

// A Blocker is a pod that holds up a drain.
type Blocker struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Unmanaged is set for a pod with no controller.
	Unmanaged bool `json:"unmanaged,omitempty"`
	// Budgets are those that cover it, if they refuse its eviction. The API server
	// refuses it for any pod with two.
	Budgets []Budget `json:"podDisruptionBudgets,omitempty"`
}

// A Budget is a PodDisruptionBudget in the pod's namespace.
type Budget struct {
	Name               string `json:"name"`
	CurrentHealthy     int    `json:"currentHealthy"`
	DesiredHealthy     int    `json:"desiredHealthy"`
	DisruptionsAllowed int    `json:"disruptionsAllowed"`
}

type pod struct {
	Meta struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		Deleted     string            `json:"deletionTimestamp"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
		Owners      []struct {
			Kind       string `json:"kind"`
			Controller bool   `json:"controller"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		NodeName string `json:"nodeName"`
	} `json:"spec"`
	Status struct {
		Phase      string               `json:"phase"`
		Conditions unbounded.Conditions `json:"conditions"`
	} `json:"status"`
}

type budget struct {
	Meta unbounded.Meta `json:"metadata"`
	Spec struct {
		Selector        *metav1.LabelSelector `json:"selector"`
		UnhealthyPolicy string                `json:"unhealthyPodEvictionPolicy"`
	} `json:"spec"`
	Status Budget `json:"status"`
}

// blockers returns, for each Node that is being drained, the pods that cannot be evicted now.
func (x *Index) blockers(ctx context.Context, s *Status, o Options) (map[string][]Blocker, error) {
	draining := map[string]bool{}
	var queries []kubeapi.Query
	for i := range s.Machines {
		if m := &s.Machines[i]; m.Draining {
			draining[m.Node] = true
			queries = append(queries, kubeapi.Query{Fields: fields.OneTermEqualSelector("spec.nodeName", m.Node).String()})
		}
	}
	if len(queries) == 0 {
		return nil, nil
	}
	if len(queries) > fewNodes {
		queries = []kubeapi.Query{{Fields: "status.phase!=Succeeded,status.phase!=Failed"}}
	}
	var pods []*pod
	for _, q := range queries {
		found, err := kubeapi.ListAs[pod](ctx, x.source, kubeapi.Pods, q)
		if err != nil {
			return nil, x.forgo(err, "The pods that hold up a drain are not shown")
		}
		pods = append(pods, found...)
	}
	budgets, err := kubeapi.ListAs[budget](ctx, x.source, kubeapi.Budgets, kubeapi.Query{})
	if err = x.forgo(err, "The budgets that hold up a drain are not shown"); err != nil {
		return nil, err
	}
	if o.Export && (len(pods) == 0 || len(budgets) == 0) {
		x.Notes = append(x.Notes, "To see what holds up a drain, export pods and poddisruptionbudgets too, from all namespaces.")
	}

	forced := s.Spec != nil && slices.ContainsFunc(s.Spec.DrainJob.ExtraArgs, func(arg string) bool { return arg == "--force" || arg == "--force=true" })
	byNamespace, blockers := map[string][]*budget{}, map[string][]Blocker{}
	for _, b := range budgets {
		byNamespace[b.Meta.Namespace] = append(byNamespace[b.Meta.Namespace], b)
	}
	slices.SortFunc(pods, func(a, b *pod) int {
		return cmp.Or(strings.Compare(a.Meta.Namespace, b.Meta.Namespace), strings.Compare(a.Meta.Name, b.Meta.Name))
	})
	for _, p := range pods {
		if !draining[p.Spec.NodeName] || !p.drained() {
			continue
		}
		b := Blocker{Namespace: p.Meta.Namespace, Name: p.Meta.Name, Unmanaged: p.controller() == "" && !forced, Budgets: p.refusals(byNamespace[p.Meta.Namespace])}
		if b.Unmanaged || len(b.Budgets) > 0 {
			blockers[p.Spec.NodeName] = append(blockers[p.Spec.NodeName], b)
		}
	}
	return blockers, nil
}

// forgo turns a lack of permission into a note.
func (x *Index) forgo(err error, loss string) error {
	if !errors.Is(err, kubeapi.ErrForbidden) {
		return err
	}
	x.note(loss, err)
	return nil
}

func (p *pod) controller() (kind string) {
	for _, o := range p.Meta.Owners {
		if o.Controller {
			return o.Kind
		}
	}
	return ""
}

// drained reports whether a drain has yet to evict the pod, and could be refused that.
func (p *pod) drained() bool {
	_, mirror := p.Meta.Annotations["kubernetes.io/config.mirror"]
	return !mirror && p.Meta.Deleted == "" && p.controller() != "DaemonSet" && p.Status.Phase != "Succeeded" && p.Status.Phase != "Failed"
}

// refusals follows the rules of the eviction API.
func (p *pod) refusals(budgets []*budget) (covering []Budget) {
	evictable := true
	for _, b := range budgets {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err != nil || !selector.Matches(labels.Set(p.Meta.Labels)) {
			continue
		}
		status := b.Status
		status.Name = b.Meta.Name
		covering = append(covering, status)
		spare := b.Spec.UnhealthyPolicy == "AlwaysAllow" || (status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy)
		evictable = len(covering) == 1 && (status.DisruptionsAllowed > 0 || (spare && !p.Status.Conditions.IsTrue("Ready")))
	}
	if evictable || p.Status.Phase == "Pending" {
		return nil
	}
	slices.SortFunc(covering, func(a, b Budget) int { return strings.Compare(a.Name, b.Name) })
	return covering
}
