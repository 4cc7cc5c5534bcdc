//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

// interruption is the message of a write that a test has had refused.
const interruption = "interrupted by the test"

// A refused write ends Crossplane's pass, as a crash at that point would.
const refuseAdoption = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [nodes]}]
    objectSelector: {matchLabels: {` + v1beta1.LabelPool + `: %[1]s}}
  validations:
  - expression: request.userInfo.username != '` + controlplane.CrossplaneUser + `'
    reason: Forbidden
    message: ` + interruption + `
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// interruptAdoption scales a pool of two to one, and stops Crossplane after it has
// referred to the released machine's Node and before it has written to it.
func (e *env) interruptAdoption(name, drainMode string) *pool {
	e.Helper()
	p := e.readyPool(name, 2, "disruption: {drain: {mode: "+drainMode+"}}")
	e.must(e.cp.Apply(fmt.Sprintf(refuseAdoption, p.id)))
	e.await("the policy", func() error {
		return e.refusal(interruption, "label", "nodes", "--selector", p.status().Selector, "example.org/a=b", "--as="+controlplane.CrossplaneUser)
	})
	p.scale(1)
	e.await("the interruption", func() error {
		if message := p.status().conditions.Get("Synced").Message; !strings.Contains(message, interruption) && !strings.Contains(message, "composition-resource-name") {
			return fmt.Errorf("Synced says %q", message)
		}
		return nil
	})
	e.kubectl("delete", "validatingadmissionpolicybinding/"+p.id, "validatingadmissionpolicy/"+p.id)
	return p
}

func testInterruptedCleanUp(e *env) {
	p := e.interruptAdoption("interrupted", "Job")
	p.awaitSettled(1)
	p.remove()
}

func testInterruptedCleanUpWithoutDrain(e *env) {
	p := e.interruptAdoption("interrupted-bare", "None")
	p.awaitSettled(1)
	p.remove()
}
