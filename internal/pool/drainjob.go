package pool

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// jobDeadline is longer than kubectl's own timeout, in drainFlags.
	jobDeadline = 900
	// nobody is the user that a Job's containers run as.
	nobody = 65534
	// maxAvoided is how many machines a Job's affinity may list.
	maxAvoided = 100

	annotationResourceName = "crossplane.io/composition-resource-name"
)

var drainFlags = []string{"--ignore-daemonsets", "--delete-emptydir-data", "--skip-wait-for-delete-timeout=60", "--timeout=10m"}

// job returns a new Job. Its name covers its spec, which is immutable and which
// another pass may fill in differently.
func (p *planner) job(r jobRequest, affinity kube.Affinity) kube.Job {
	settings, node := &p.Spec.DrainJob, r.machine.nodeName()
	pod := kube.PodSpec{
		RestartPolicy:      "Never",
		ServiceAccountName: settings.ServiceAccountName,
		ImagePullSecrets:   settings.ImagePullSecrets,
		NodeSelector:       settings.NodeSelector,
		Tolerations:        settings.Tolerations,
		Affinity:           affinity,
		SecurityContext:    kube.PodSecurity{RunAsNonRoot: true, RunAsUser: nobody, SeccompProfile: kube.SeccompProfile{Type: "RuntimeDefault"}},
		Containers:         []kube.Container{p.kubectl("drain", slices.Concat([]string{node}, drainFlags, settings.ExtraArgs)...)},
	}
	switch r.task { //nolint:exhaustive // The other tasks only drain.
	case taskLeave:
		// Crossplane refers to the Node before it annotates it, and cannot
		// observe it in between. A stop just there would last for good.
		pod.InitContainers = []kube.Container{p.kubectl("annotate", "node", node, "--overwrite", annotationResourceName+"="+NodeResourceName(node))}
	case taskUncordon:
		pod.Containers = []kube.Container{p.kubectl("uncordon", node)}
	}

	spec := kube.JobSpec{BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: jobDeadline, Template: kube.PodTemplate{Spec: pod}}
	try := strconv.Itoa(r.try)
	meta := unbounded.Meta{
		Name:        r.machine.name + "-" + string(r.task) + "-" + digest(6, r.operation, try, settings.Namespace, marshal(spec)),
		Namespace:   settings.Namespace,
		Labels:      p.labels(r.machine.seq),
		Annotations: map[string]string{v1beta1.AnnotationTask: string(r.task), v1beta1.AnnotationTry: try},
	}
	if r.operation != "" {
		meta.Annotations[v1beta1.AnnotationOperation] = r.operation
	}
	return kube.Job{Meta: meta, Spec: spec}
}

func (p *planner) kubectl(verb string, args ...string) kube.Container {
	return kube.Container{
		Name:      verb,
		Image:     p.Spec.DrainJob.Image,
		Args:      append([]string{verb}, args...),
		Resources: kube.Resources{Requests: unbounded.Quantities{"cpu": intstr.FromString("10m"), "memory": intstr.FromString("64Mi")}},
		SecurityContext: kube.ContainerSecurity{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   true,
			Capabilities:             kube.Capabilities{Drop: []string{"ALL"}},
		},
	}
}

// avoid keeps a pod off the Nodes of these machines, from which a drain would
// evict it.
func (p *planner) avoid(ms []*machine) kube.Affinity {
	if len(ms) == 0 {
		return kube.Affinity{}
	}
	term := func(key, operator string, values ...string) kube.NodeSelectorTerm {
		return kube.NodeSelectorTerm{MatchExpressions: []unbounded.Requirement{{Key: key, Operator: operator, Values: values}}}
	}
	terms, operator := []kube.NodeSelectorTerm{term(v1beta1.LabelPool, "NotIn", p.ID)}, "NotIn"
	if len(ms) > maxAvoided {
		// Name some that it may use instead, those that are ready first.
		joining := func(m *machine) bool { return m.kept() && !m.record.Joined }
		ms, operator = slices.Concat(p.where((*machine).available), p.where(joining)), "In"
	}
	var seqs []string
	for _, m := range ms[:min(len(ms), maxAvoided)] {
		seqs = append(seqs, strconv.Itoa(m.seq))
	}
	if len(seqs) > 0 {
		terms = append(terms, term(v1beta1.LabelMachine, operator, seqs...))
	}
	return kube.Affinity{NodeAffinity: kube.NodeAffinity{Required: kube.NodeSelector{Terms: terms}}}
}
