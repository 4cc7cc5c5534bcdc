package workload_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/workload"
)

var start = time.Date(2030, time.January, 7, 0, 0, 0, 0, time.UTC)

// A scene builds a cluster. Machines have 8 CPUs, and what is made later is newer.
type scene struct {
	testing.TB
	workload.Cluster
	made int
}

// over reads more fields into an object.
func over[T any](s *scene, object *T, fields ...string) *T {
	s.Helper()
	for _, text := range fields {
		if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), object); err != nil {
			s.Fatal(err)
		}
	}
	return object
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	s.made++
	return metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(start.Add(time.Duration(s.made-1e6) * time.Second))}
}

// pool adds one that follows pods, with more fields of its growth.
func (s *scene) pool(name string, growth ...string) {
	g := &v1beta1.Growth{Allocatable: map[string]string{"cpu": "8", "memory": "32Gi"}, Labels: map[string]string{v1beta1.LabelPool: name}, Zones: []string{"a", "b"}, Room: 100}
	s.Demands = append(s.Demands, v1beta1.MachineDemand{ObjectMeta: s.meta(name), Spec: v1beta1.MachineDemandSpec{Pool: name, Growth: over(s, g, growth...)}})
}

// node adds one that is named for its pool and its number, such as p-0.
func (s *scene) node(name string, fields ...string) {
	pool, number, _ := strings.Cut(name, "-")
	n := &corev1.Node{ObjectMeta: s.meta(name), Status: corev1.NodeStatus{
		Allocatable: corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi"), "pods": resource.MustParse("110")},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}
	n.Labels = map[string]string{v1beta1.LabelPool: pool, v1beta1.LabelMachine: number, corev1.LabelTopologyZone: "a", corev1.LabelHostname: name}
	s.Nodes = append(s.Nodes, *workload.TrimNode(over(s, n, fields...)))
}

// pods adds some of an app, on a Node or else pending.
func (s *scene) pods(n int, app, cpu, node string, fields ...string) {
	for range n {
		p := &corev1.Pod{ObjectMeta: s.meta(fmt.Sprint(app, "-", len(s.Pods))), Spec: corev1.PodSpec{
			NodeName:   node,
			Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse("100Mi")}}}},
		}}
		p.Namespace, p.Labels = "default", map[string]string{"app": app}
		p.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", UID: types.UID(app), Controller: new(true)}}
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
		s.Pods = append(s.Pods, *workload.TrimPod(over(s, p, fields...)))
	}
}

func (s *scene) volume(claim, key, value string) {
	s.Volumes = append(s.Volumes, *over(s, &corev1.PersistentVolume{}, fmt.Sprintf(`status: {phase: Bound}, spec: {claimRef: {namespace: default, name: %s},
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}`, claim, key, value)))
}

// said puts the summaries in a few words.
func (s *scene) said(summaries map[string]v1beta1.MachineDemandStatus) string {
	var words []string
	for _, d := range s.Demands {
		status := summaries[d.Name]
		for _, need := range status.Needed {
			words = append(words, strings.TrimSuffix(fmt.Sprintf("%s needs %d in %s", d.Name, need.Machines, need.Zone), " in "))
		}
		if len(status.Removable) > 0 {
			words = append(words, "remove "+strings.Join(status.Removable, " "))
		}
		if len(status.Protected) > 0 {
			words = append(words, "keep "+strings.Join(status.Protected, " "))
		}
		if u := status.Unhelped; u != nil {
			words = append(words, fmt.Sprintf("%s fails %d: %s", d.Name, u.Count, u.Pods[0]))
		}
	}
	return strings.Join(words, "; ")
}

const (
	alone     = "spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}}"
	spreadOut = "spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}]}"
	inB       = "spec: {nodeSelector: {topology.kubernetes.io/zone: b}}"
	claims    = "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}"
	daemon    = "metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}"
)

func TestSummarize(t *testing.T) {
	cases := map[string]struct {
		build func(*scene)
		want  string
	}{
		"LargestFirst": {func(s *scene) { s.pool("p"); s.pods(4, "small", "3", ""); s.pods(4, "large", "5", "") }, "p needs 4"},
		"InitContainer": {func(s *scene) {
			s.pool("p")
			s.pods(3, "web", "1", "", `spec: {initContainers: [{resources: {requests: {cpu: 5}}}]}`)
		}, "p needs 3"},
		"PodSlots":    {func(s *scene) { s.pool("p"); s.pods(111, "web", "0", "") }, "p needs 2"},
		"NotYetTried": {func(s *scene) { s.pool("p"); s.pods(3, "web", "5", "", "status: {conditions: []}") }, ""},
		"Nominated": {func(s *scene) {
			s.pool("p")
			s.node("q-0")
			s.pods(1, "old", "8", "q-0")
			s.pods(1, "web", "5", "", "status: {nominatedNodeName: q-0}")
		}, ""},
		"DaemonSet": {func(s *scene) {
			s.pool("p")
			s.DaemonSets = append(s.DaemonSets, *over(s, &appsv1.DaemonSet{}, `spec: {template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}`),
				*over(s, &appsv1.DaemonSet{}, `spec: {template: {spec: {nodeSelector: {gpu: some}, containers: [{resources: {requests: {cpu: 7}}}]}}}`))
			s.pods(4, "web", "4", "")
		}, "p needs 4"},
		"HostPort": {func(s *scene) {
			s.pool("p")
			s.pods(3, "web", "1", "", "spec: {containers: [{ports: [{hostPort: 80}]}]}")
		}, "p needs 3"},
		"AntiAffinity": {func(s *scene) { s.pool("p"); s.pods(3, "web", "1", "", alone) }, "p needs 3"},
		"Repelled": {func(s *scene) {
			s.pool("p")
			s.node("q-0")
			s.pods(1, "db", "1", "q-0", alone)
			s.pods(2, "web", "1", "")
		}, "p needs 1"},
		"OnTheirWay": {func(s *scene) {
			s.pool("p", "arriving: [{zone: a, machines: [0, 1]}]")
			s.node("p-0")
			s.pods(1, "web", "5", "p-0")
			s.pods(2, "web", "5", "")
		}, "p needs 1"},
		"OnItsWayElsewhere": {func(s *scene) { s.pool("p", "arriving: [{zone: a, machines: [0]}]"); s.pods(1, "web", "1", "", inB) }, "p needs 1 in b"},
		"Volume": {func(s *scene) {
			s.pool("p")
			s.volume("data", "topology.disk.example.org/zone", "b")
			s.pods(1, "db", "5", "", claims)
			s.pods(1, "web", "5", "")
		}, "p needs 1; p needs 1 in b"},
		"Taint": {func(s *scene) {
			s.pool("p", "taints: [{key: gpu, effect: NoSchedule}]")
			s.pool("q")
			s.pods(1, "web", "1", "")
		}, "q needs 1"},
		"Priority":        {func(s *scene) { s.pool("p"); s.pool("q", "priority: 1"); s.pods(3, "web", "5", "") }, "q needs 3"},
		"AtMaximum":       {func(s *scene) { s.pool("p"); s.pool("q", "priority: 1, room: 1"); s.pods(3, "web", "5", "") }, "p needs 2; q needs 1"},
		"AllAtMaximum":    {func(s *scene) { s.pool("p", "room: 0"); s.pool("q", "priority: 1, room: 0"); s.pods(3, "web", "5", "") }, "q needs 3"},
		"SoldOut":         {func(s *scene) { s.pool("p"); s.pool("q", "priority: 1, soldOut: [b]"); s.pods(1, "web", "5", "", inB) }, "p needs 1 in b"},
		"SoldOutTiesNone": {func(s *scene) { s.pool("p", "soldOut: [a]"); s.pods(2, "web", "5", "") }, "p needs 2"},
		"DeviceIsMissing": {func(s *scene) { s.pool("p", `headroom: 1, allocatable: {nvidia.com/gpu: "1"}`); s.node("p-0") }, ""},
		"Cordoned":        {func(s *scene) { s.pool("p"); s.node("p-0", "spec: {unschedulable: true}") }, "remove p-0"},
		"TooLarge":        {func(s *scene) { s.pool("p"); s.pods(2, "web", "9", "") }, "p fails 2: default/web-0"},
		"Huge":            {func(s *scene) { s.pool("p"); s.pods(1, "web", "1e30", "") }, "p fails 1: default/web-0"},
		"Headroom":        {func(s *scene) { s.pool("p", "headroom: 2"); s.node("p-0"); s.pods(1, "web", "4", "p-0") }, "p needs 2"},
		"HeadroomStays":   {func(s *scene) { s.pool("p", "headroom: 1"); s.node("p-0"); s.node("p-1") }, "remove p-0"},
		"EmptiestFirst": {func(s *scene) {
			s.pool("p")
			for i, cpu := range []string{"4", "2", "0", "3"} {
				s.node(fmt.Sprint("p-", i))
				s.pods(1, "web", cpu, fmt.Sprint("p-", i))
			}
		}, "remove p-2 p-1"},
		"OnlyResidents": {func(s *scene) {
			s.pool("p")
			s.node("p-0")
			s.pods(1, "agent", "1", "p-0", daemon)
			s.pods(1, "job", "1", "p-0", "status: {phase: Succeeded}")
		}, "remove p-0"},
		"Unmodelled": {func(s *scene) { s.pool("p"); s.node("q-0"); s.node("p-0"); s.pods(1, "web", "1", "p-0", spreadOut) }, ""},
		"BarePod": {func(s *scene) {
			s.pool("p")
			s.node("q-0")
			s.node("p-0")
			s.pods(1, "web", "1", "p-0", "metadata: {ownerReferences: []}")
		}, ""},
		"LocalVolume": {func(s *scene) {
			s.pool("p")
			s.node("q-0")
			s.node("p-0")
			s.volume("data", corev1.LabelHostname, "p-0")
			s.pods(1, "db", "1", "p-0", claims)
		}, ""},
		"RoomForADrain": {func(s *scene) {
			s.pool("p")
			s.node("p-0")
			s.node("p-1", "spec: {unschedulable: true}")
			s.pods(1, "web", "1", "p-1")
		}, ""},
		"RoomOnlyOnce": {func(s *scene) {
			s.node("r-0")
			for _, name := range []string{"p", "q"} {
				s.pool(name)
				s.node(name + "-0")
				s.pods(1, "web", "5", name+"-0")
			}
		}, "remove q-0"},
		"Protected": {func(s *scene) {
			s.pool("p")
			for i, annotation := range []string{
				v1beta1.AnnotationDoNotDisrupt + `: "true"`, `karpenter.sh/do-not-disrupt: "true"`,
				`cluster-autoscaler.kubernetes.io/safe-to-evict: "false"`, `cluster-autoscaler.kubernetes.io/safe-to-evict: "true"`,
			} {
				s.node(fmt.Sprint("p-", i))
				s.pods(1, "job", "1", fmt.Sprint("p-", i), "metadata: {annotations: {"+annotation+"}}")
			}
		}, "remove p-3; keep p-0 p-1 p-2"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := &scene{TB: t}
			tc.build(s)
			if got := s.said(new(workload.Observer).Summarize(&s.Cluster, start)); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

// Each story is summed up twice, two minutes apart, before the summary that counts.
func TestPodsThatNeverBind(t *testing.T) {
	cases := map[string]struct {
		build func(*scene)
		want  string
	}{
		"OldNodeRefuses": {func(s *scene) { s.node("q-0"); s.pods(1, "web", "1", "") }, "p needs 1"},
		"NewNodeRefuses": {func(s *scene) { s.pods(1, "web", "1", ""); s.node("p-0") }, "remove p-0; p fails 1: default/web-0"},
		"NextPoolTries":  {func(s *scene) { s.pool("q"); s.pods(1, "web", "1", ""); s.node("p-0") }, "remove p-0; q needs 1"},
		"NodeIsSmaller":  {func(s *scene) { s.pods(1, "web", "8", ""); s.node("p-0", "status: {allocatable: {cpu: 7}}") }, "remove p-0; p fails 1: default/web-0"},
		"NodeIsFull":     {func(s *scene) { s.pods(1, "web", "5", ""); s.node("p-0"); s.pods(1, "web", "5", "p-0") }, "p needs 1"},
		"NodeElsewhere":  {func(s *scene) { s.pods(1, "web", "5", "", inB); s.node("p-0") }, "p needs 1 in b; remove p-0"},
		"SiblingBound": {func(s *scene) {
			s.pods(1, "web", "1", "", spreadOut)
			s.node("p-0")
			s.pods(1, "web", "1", "p-0", spreadOut)
		}, "p needs 1"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s, o := &scene{TB: t}, &workload.Observer{}
			s.pool("p")
			tc.build(s)
			o.Summarize(&s.Cluster, start)
			o.Summarize(&s.Cluster, start.Add(2*time.Minute))
			summaries := o.Summarize(&s.Cluster, start.Add(3*time.Minute))
			if got := s.said(summaries); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			if summaries["p"].Unhelped != nil {
				s.Demands[0].Status, s.Nodes = summaries["p"], nil
				if diff := cmp.Diff("p fails 1: default/web-0", s.said(new(workload.Observer).Summarize(&s.Cluster, start.Add(time.Hour)))); diff != "" {
					t.Errorf("after a restart, with the Node gone (-want +got):\n%s", diff)
				}
			}
		})
	}
}

func TestDue(t *testing.T) {
	const last = `observedAt: "2030-01-07T00:00:00Z", next: 4, needed: [{machines: 3}]`
	cases := map[string]struct {
		next  string
		after time.Duration
		want  bool
	}{
		"SignOfLife":       {last, time.Minute, true},
		"Less":             {"next: 4, needed: [{machines: 2}], removable: [a], protected: [b]", 59 * time.Second, false},
		"AllOnTheirWay":    {"next: 7", time.Second, false},
		"More":             {"next: 4, needed: [{machines: 4}]", time.Second, true},
		"InAZone":          {"next: 4, needed: [{machines: 1, zone: a}]", time.Second, true},
		"BeyondWhatCame":   {"next: 7, needed: [{machines: 1}]", time.Second, true},
		"ClockWasPutRight": {last, -time.Hour, true},
	}
	for name, tc := range cases {
		s := &scene{TB: t}
		if got := workload.Due(over(s, &v1beta1.MachineDemandStatus{}, last), over(s, &v1beta1.MachineDemandStatus{}, tc.next), start.Add(tc.after)); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
