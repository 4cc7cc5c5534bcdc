package drain

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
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

func job(v *view.View, r Request, affinity kube.Affinity) kube.Job {
	settings, node := &v.Spec.DrainJob, r.Machine.NodeName()
	pod := kube.PodSpec{
		RestartPolicy:      "Never",
		ServiceAccountName: settings.ServiceAccountName,
		ImagePullSecrets:   settings.ImagePullSecrets,
		NodeSelector:       settings.NodeSelector,
		Tolerations:        settings.Tolerations,
		Affinity:           affinity,
		SecurityContext:    kube.PodSecurity{RunAsNonRoot: true, RunAsUser: nobody, SeccompProfile: kube.SeccompProfile{Type: "RuntimeDefault"}},
		Containers:         kubectl(settings.Image, "drain", slices.Concat([]string{node}, drainFlags, settings.ExtraArgs)...),
	}
	switch r.Task { //nolint:exhaustive // The other tasks only drain.
	case stored.TaskLeave:
		// Crossplane refers to the Node before it annotates it, and cannot
		// observe it in between. A stop just there would last for good.
		pod.InitContainers = kubectl(settings.Image, "annotate", "node", node, "--overwrite", annotationResourceName+"="+stored.NodeResourceName(node))
	case stored.TaskUncordon:
		pod.Containers = kubectl(settings.Image, "uncordon", node)
	}
	spec := kube.JobSpec{BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: jobDeadline, Template: kube.PodTemplate{Spec: pod}}
	return kube.Job{Meta: stored.JobMeta(v.ID, r.Machine.Seq, r.Task, r.Entry, r.Try, settings.Namespace, &spec), Spec: spec}
}

func kubectl(image, verb string, args ...string) []kube.Container {
	return []kube.Container{{
		Name:      verb,
		Image:     image,
		Args:      append([]string{verb}, args...),
		Resources: kube.Resources{Requests: unbounded.Quantities{"cpu": intstr.FromString("10m"), "memory": intstr.FromString("64Mi")}},
		SecurityContext: kube.ContainerSecurity{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   true,
			Capabilities:             kube.Capabilities{Drop: []string{"ALL"}},
		},
	}}
}

// avoid keeps a pod off the Nodes from which a drain would evict it.
func avoid(id string, fleet machine.Fleet) kube.Affinity {
	named := fleet.Where(func(m *machine.Machine) bool { return m.Node != nil && (!m.Kept() || m.Occupied()) })
	if len(named) == 0 {
		return kube.Affinity{}
	}
	term := func(key, operator string, values ...string) kube.NodeSelectorTerm {
		return kube.NodeSelectorTerm{MatchExpressions: []unbounded.Requirement{{Key: key, Operator: operator, Values: values}}}
	}
	terms, operator := []kube.NodeSelectorTerm{term(v1beta1.LabelPool, "NotIn", id)}, "NotIn"
	if len(named) > maxAvoided {
		// Name some that it may use instead, those that are ready first.
		arriving := func(m *machine.Machine) bool { return m.Kept() && m.Arriving() }
		named, operator = slices.Concat(fleet.Where((*machine.Machine).Available), fleet.Where(arriving)), "In"
	}
	var seqs []string
	for _, m := range named[:min(len(named), maxAvoided)] {
		seqs = append(seqs, strconv.Itoa(m.Seq))
	}
	if len(seqs) > 0 {
		terms = append(terms, term(v1beta1.LabelMachine, operator, seqs...))
	}
	return kube.Affinity{NodeAffinity: kube.NodeAffinity{Required: kube.NodeSelector{Terms: terms}}}
}
