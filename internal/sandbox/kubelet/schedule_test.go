package kubelet

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

func TestWhichNodeTakesAPod(t *testing.T) {
	const (
		tainted  = "spec: {taints: [{key: gpu, value: a100, effect: NoSchedule}]}"
		cordoned = "spec: {unschedulable: true}"
	)
	terms := func(list string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + list + "]}}}"
	}
	label := func(requirement string) string { return terms("{matchExpressions: [{" + requirement + "}]}") }
	for name, tc := range map[string]struct {
		node, pod string
		want      bool
	}{
		"Plain":            {"", "", true},
		"NotReady":         {"status: {conditions: [{type: Ready, status: Unknown}]}", "", false},
		"Cordoned":         {cordoned, "", false},
		"CordonTolerated":  {cordoned, "tolerations: [{operator: Exists}]", true},
		"Tainted":          {tainted, "", false},
		"OnlyPreferred":    {"spec: {taints: [{key: gpu, effect: PreferNoSchedule}]}", "", true},
		"ToleratedByValue": {tainted, "tolerations: [{key: gpu, value: a100}]", true},
		"ToleratedByKey":   {tainted, "tolerations: [{key: gpu, operator: Exists}]", true},
		"OtherValue":       {tainted, "tolerations: [{key: gpu, value: h100}]", false},
		"OtherKey":         {tainted, "tolerations: [{key: spot, operator: Exists}]", false},
		"OtherEffect":      {tainted, "tolerations: [{operator: Exists, effect: NoExecute}]", false},
		"OtherNodeName":    {"", "nodeName: other", false},
		"Selected":         {"", "nodeSelector: {size: '5'}", true},
		"NotSelected":      {"", "nodeSelector: {role: ''}", false},
		"In":               {"", label("key: size, operator: In, values: ['4', '5']"), true},
		"InOfMissing":      {"", label("key: role, operator: In, values: ['']"), false},
		"NotIn":            {"", label("key: size, operator: NotIn, values: ['5']"), false},
		"NotInOfMissing":   {"", label("key: role, operator: NotIn, values: [a]"), true},
		"Exists":           {"", label("key: role, operator: Exists"), false},
		"DoesNotExist":     {"", label("key: size, operator: DoesNotExist"), false},
		"Gt":               {"", label("key: size, operator: Gt, values: ['4']"), true},
		"LtOfEqual":        {"", label("key: size, operator: Lt, values: ['5']"), false},
		"Lt":               {"", label("key: size, operator: Lt, values: ['6']"), true},
		"AvoidedByName":    {"", terms("{matchFields: [{key: metadata.name, operator: NotIn, values: [node]}]}"), false},
		"EmptyTerm":        {"", terms("{}"), false},
		"AnyTermWillDo":    {"", terms("{}, {matchExpressions: [{key: size, operator: Exists}]}"), true},
	} {
		t.Run(name, func(t *testing.T) {
			var node api.Node
			var pod corev1.PodSpec
			for _, d := range []struct {
				text string
				into any
			}{
				{"{metadata: {name: node, labels: {size: '5'}}, status: {conditions: [{type: Ready, status: 'True'}]}}", &node},
				{tc.node, &node},
				{tc.pod, &pod},
			} {
				if err := yaml.UnmarshalStrict([]byte(d.text), d.into); err != nil {
					t.Fatal(err)
				}
			}
			if got := takes(&node, &pod); got != tc.want {
				t.Errorf("takes(...) = %t, want %t", got, tc.want)
			}
		})
	}
}
