package ideal

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
)

func parse(t *testing.T, text string) *structpb.Struct {
	t.Helper()
	s := &structpb.Struct{}
	if err := yaml.Unmarshal([]byte(text), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestServe(t *testing.T) {
	const (
		class = `{kind: MachineClass, metadata: {name: c}, status: {offerings: [{name: o, zone: z}]}}`
		node  = `{kind: Node, metadata: {name: host}, spec: {unschedulable: false}}`
	)
	allocation := func(annotation, rest string) string {
		return `{kind: MachineAllocation, metadata: {name: a, uid: 1-2, annotations: {machines.fn.crossplane.io/` + annotation + `}}, ` + rest + `}`
	}
	job := func(pod, status string) string {
		return `{kind: Job, metadata: {name: j}, spec: {template: {spec: ` + pod + `}}, status: ` + status + `}`
	}
	cases := map[string]struct {
		reason, object string
		// want is a part of some object afterwards. Without one, nothing may be written.
		want string
	}{
		"Launch": {
			"The Node has the offering's labels.", allocation("offering: o", "spec: {classRef: {name: c}}"),
			`{kind: Node, metadata: {name: ub-12, labels: {topology.kubernetes.io/zone: z}}}`,
		},
		"OfferingIsGone": {"There is nothing to launch.", allocation("offering: other", "spec: {classRef: {name: c}}"), ""},
		"LaunchFailed":   {"A failure is final.", allocation("offering: o", "spec: {classRef: {name: c}}, status: {failureReason: NoStock}"), ""},
		"ExternalDrain": {
			"Whoever answers cordons the Node.", allocation(`drain-requested: "true"`, "status: {nodeRef: {name: host}}"),
			`{kind: Node, metadata: {name: host}, spec: {unschedulable: true}}`,
		},
		"DrainJob": {
			"Each of its commands has its effect.", job("{initContainers: [{args: [annotate, node, host, --overwrite, k=v]}], containers: [{args: [drain, host]}]}", "{}"),
			`{kind: Node, metadata: {name: host, annotations: {k: v}}, spec: {unschedulable: true}}`,
		},
		"FailedJob": {"It is not run again.", job("{containers: [{args: [drain, host]}]}", `{conditions: [{type: Failed, status: "True"}]}`), ""},
		"Operation": {
			"It completes.", `{kind: MachineOperation, metadata: {name: r}, spec: {machineRef: host}}`,
			`{kind: MachineOperation, metadata: {name: r}, status: {phase: Complete, completedAt: "2030-01-01T00:00:00Z"}}`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			c := New(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC), crossplane.Options{})
			for _, text := range []string{class, node, tc.object} {
				c.Put(parse(t, text))
			}
			before := c.Writes
			c.Serve(crossplane.KeyOf(parse(t, tc.object)))
			if wrote := c.Writes > before; wrote != (tc.want != "") {
				t.Fatalf("%s\n%d writes", tc.reason, c.Writes-before)
			}
			if tc.want == "" {
				return
			}
			want := parse(t, tc.want)
			got := c.Get(crossplane.KeyOf(want)).Body
			if diff := cmp.Diff(tree.Patch(got, want).AsMap(), got.AsMap()); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
