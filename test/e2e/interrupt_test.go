//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

const (
	// interruption is the message of a write that a test has had refused.
	interruption = "interrupted by the test"
	// unobservable is Crossplane's complaint about a Node that it refers to and
	// has not annotated.
	unobservable = `composed resource without required "crossplane.io/composition-resource-name" annotation`
)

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
		refused, err := e.cp.Requests(func(r *controlplane.Request) bool {
			return r.IsApply() && strings.Contains(r.Response.Message, "'"+p.id+"'")
		})
		if err == nil && len(refused) == 0 {
			return errors.New("no write has been refused")
		}
		return err
	})
	e.kubectl("delete", "validatingadmissionpolicybinding/"+p.id, "validatingadmissionpolicy/"+p.id)
	return p
}

// The drain Job has annotated the Node, so Crossplane carries on.
func testInterruptedCleanUp(e *env) {
	p := e.interruptAdoption("interrupted", "Job")
	p.awaitSettled(1)
	p.remove()
}

// With no drain Job, Crossplane no longer calls the function. The runbook's
// remedy is to delete the Node.
func testInterruptedCleanUpWithoutDrain(e *env) {
	p := e.interruptAdoption("interrupted-bare", "None")
	p.awaitUnsynced(unobservable)
	e.kubectl("delete", "node", e.kubectl("get", p.ref(), `--output=jsonpath={.spec.crossplane.resourceRefs[?(@.kind=="Node")].name}`))
	p.awaitSettled(1)
	p.remove()
}
