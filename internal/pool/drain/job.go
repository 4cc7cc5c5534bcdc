package drain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	// maxPreferred is how many it lists of those that it may use instead.
	maxPreferred = 20

	// leaving takes a Node out of load balancers, and gives it the annotation by which
	// Crossplane knows it. Crossplane refers to a Node before it annotates it, and cannot
	// observe it in between. A stop just there would last for good.
	leaving = `--patch={"metadata":{"labels":{"node.kubernetes.io/exclude-from-external-load-balancers":"true"},` +
		`"annotations":{"crossplane.io/composition-resource-name":%q}}}`

	// unmanagedCheck is the container that fails for a pod with no controller.
	unmanagedCheck = "check-unmanaged-pods"
)

var drainFlags = []string{"--ignore-daemonsets", "--delete-emptydir-data", "--skip-wait-for-delete-timeout=60", "--timeout=10m"}

// connectionFlags each make kubectl drop its in-cluster configuration.
var connectionFlags = []string{
	"--request-timeout", "--server", "--token", "--as", "--as-group", "--as-uid", "--as-user-extra", "--username", "--password",
	"--certificate-authority", "--client-certificate", "--client-key", "--insecure-skip-tls-verify", "--tls-server-name",
	"--disable-compression", "--kubeconfig", "--context", "--cluster", "--user",
}

// ConnectionFlag returns the flag, without its value, for which no drain Job may
// start; or "".
func ConnectionFlag(spec *view.Spec) string {
	for _, arg := range spec.DrainJob.ExtraArgs {
		// kubectl reads _ as -.
		if flag, _, _ := strings.Cut(arg, "="); spec.DrainMode == v1beta1.DrainModeJob && slices.Contains(connectionFlags, strings.ReplaceAll(flag, "_", "-")) {
			return flag
		}
	}
	return ""
}

func job(v *view.View, r Request, affinity kube.Affinity) kube.Job {
	settings, node := &v.Spec.DrainJob, r.Machine.NodeName()
	drain := func(name string, flags ...string) kube.Container {
		return kubectl(name, settings.Image, slices.Concat([]string{"drain", node}, drainFlags, settings.ExtraArgs, flags)...)
	}
	spec := kube.JobSpec{BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: jobDeadline, Template: kube.PodTemplate{Spec: kube.PodSpec{
		RestartPolicy:      "Never",
		ServiceAccountName: settings.ServiceAccountName,
		PriorityClassName:  settings.PriorityClassName,
		ImagePullSecrets:   settings.ImagePullSecrets,
		NodeSelector:       settings.NodeSelector,
		Tolerations:        settings.Tolerations,
		Affinity:           affinity,
		SecurityContext:    kube.PodSecurity{RunAsNonRoot: true, RunAsUser: nobody, SeccompProfile: kube.SeccompProfile{Type: "RuntimeDefault"}},
		Containers:         []kube.Container{drain("drain")},
	}}}
	pod := &spec.Template.Spec
	switch r.Task { //nolint:exhaustive // The other tasks only drain.
	case stored.TaskLeave:
		pod.InitContainers = []kube.Container{kubectl("mark", settings.Image, "patch", "node", node, "--type=merge", fmt.Sprintf(leaving, stored.NodeResourceName(node)))}
	case stored.TaskUncordon:
		pod.Containers = []kube.Container{kubectl("uncordon", settings.Image, "uncordon", node)}
	}
	if r.Retry && r.Task.Cordons() {
		// The function can read no log, and kubectl has one exit code for all failures. Of
		// two dry runs that differ only in --force, the second can fail for one cause alone.
		pod.InitContainers = append(pod.InitContainers,
			drain("check-access", "--dry-run=client", "--force"), drain(unmanagedCheck, "--dry-run=client"))
		spec.PodFailurePolicy.Rules = []kube.FailureRule{{Action: "FailJob", OnExitCodes: kube.ExitCodes{ContainerName: unmanagedCheck, Operator: "In", Values: []int32{1}}}}
	}
	return kube.Job{Meta: stored.JobMeta(v.ID, r.Machine.Seq, r.Task, r.Entry, r.Try, settings.Namespace, &spec), Spec: spec}
}

// kubectl requests no resources, so that it runs on a full cluster.
func kubectl(name, image string, args ...string) kube.Container {
	return kube.Container{
		Name:  name,
		Image: image,
		Args:  args,
		SecurityContext: kube.ContainerSecurity{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   true,
			Capabilities:             kube.Capabilities{Drop: []string{"ALL"}},
		},
	}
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
		named = named[:min(len(named), maxPreferred)]
	}
	var seqs []string
	for _, m := range named {
		seqs = append(seqs, strconv.Itoa(m.Seq))
	}
	if len(seqs) > 0 {
		terms = append(terms, term(v1beta1.LabelMachine, operator, seqs...))
	}
	return kube.Affinity{NodeAffinity: kube.NodeAffinity{Required: kube.NodeSelector{Terms: terms}}}
}
