package preview

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
)

func TestString(t *testing.T) {
	price := placement.Money{Amount: decimal.New(4, -1), Currency: "USD"}
	cases := map[string]struct {
		reason string
		report Report
		want   string
	}{
		"Nothing": {
			reason: "Conditions that are well go unmentioned.",
			report: Report{Pool: "MachinePool p", Conditions: []crossplane.Condition{
				{Type: v1beta1.ConditionMachinesHealthy, Status: "True"}, {Type: v1beta1.ConditionNeedsOperator, Status: "False"},
			}},
			want: `MachinePool p: no change

                 BEFORE  AFTER
  Machines       0       0
  Cost per hour  0       0
  Launched 0, released 0, replaced 0.
`,
		},
		"Everything": {
			reason: "Columns with nothing in them are left out, and others' text stays text.",
			report: Report{
				Pool:          "MachinePool p\n",
				Launched:      []Machine{{Name: "p-1", Class: "large", InstanceType: "\x1b[2J", Price: &price, Window: thursday}},
				Released:      []Machine{{Name: "p-0", Class: "small", Cause: "Outdated", Detail: "too small"}},
				OperationsRun: 2,
				Operations:    []v1beta1.OperationStatus{{ID: "kernel", Phase: "Waiting", Completed: 2, Pending: 1}},
				Before:        Total{Machines: 1, Unpriced: 1},
				After:         Total{Machines: 1, HourlyCost: []placement.Money{price}},
				Verdicts:      []placement.Verdict{{Class: "small", Offering: "o", Reason: "cpu"}},
				Conditions:    []crossplane.Condition{{Type: v1beta1.ConditionNeedsOperator, Status: "True", Reason: "Held", Message: "a\rb"}},
				Notes:         []string{"Look."},
			},
			want: `MachinePool p\n: launch 1 machine, release 1 machine, run 2 operations

   MACHINE  CLASS  TYPE     PER HOUR  FROM                  WHY
+  p-1      large  \x1b[2J  0.40 USD  2026-12-17T10:00:00Z
-  p-0      small           unpriced                        Outdated: too small

  OPERATION  ENDS AS  DONE  LEFT
  kernel     Waiting  2     1

                 BEFORE      AFTER
  Machines       1           1
  Cost per hour  1 unpriced  0.40 USD
  Launched 1, released 1, replaced 1.

  CLASS  OFFERING  PER HOUR  CHOSEN  WHY
  small  o         unpriced  0       cpu

NeedsOperator is True (Held): a\rb
Note: Look.
`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, tc.report.String()); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
