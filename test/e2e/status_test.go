//go:build e2e

package e2e

import (
	"regexp"
	"strings"
)

func testWaitAfterEdit(e *env) {
	p := e.readyPool("awaited", 3)
	for _, replicas := range []int{6, 4} {
		e.follow("Wait for a pool", "POOL="+p.name)
		p.scale(replicas)
		e.follow("Wait for a pool", "POOL="+p.name)
		s := p.status()
		e.expect("machines, ready ones and leaving ones when the wait ended", []int{replicas, replicas, 0},
			[]int{int(s.Replicas), int(s.ReadyReplicas), int(s.TerminatingReplicas)})
	}

	events := e.kubectl("get", "events", "--field-selector=involvedObject.name="+p.name, `--output=jsonpath={range .items[*]}{.reason}: {.message}{"\n"}{end}`)
	for _, a := range p.hosts() {
		for _, reason := range []string{"MachineLaunching", "MachineReady"} {
			if !regexp.MustCompile(reason + ": .*" + a.Allocation + `\b`).MatchString(events) {
				e.Errorf("no event %s names %s:\n%s", reason, a.Allocation, events)
			}
		}
	}
	if strings.Contains(events, "not yet ready") {
		e.Errorf("Crossplane's events take up the pool's budget:\n%s", events)
	}
	p.remove()
}

// The package may be upgraded before the XRD is.
func testEarlierXRD(e *env) {
	const definition = "machinepools.machines.fn.crossplane.io"
	const field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/observedGeneration"
	awaitDeclared := func(want bool) {
		e.await("the CRD", func() error {
			path := strings.NewReplacer("/0/", "[0].", "/", ".").Replace(field)
			return equal(want, e.kubectl("get", "crd/"+definition, "--output=jsonpath={"+path+"}") != "")
		})
	}
	e.kubectl("patch", "xrd/"+definition, "--type=json", "--patch", `[{"op":"remove","path":"`+field+`"}]`)
	awaitDeclared(false)
	p := e.readyPool("earlier", 2)
	e.expect("its observedGeneration", int64(0), p.status().ObservedGeneration)

	e.kubectl("patch", "xrd/"+definition, "--type=json", "--patch", `[{"op":"add","path":"`+field+`","value":{"type":"integer","default":0}}]`)
	awaitDeclared(true)
	p.awaitPasses(2)
	e.await("its observedGeneration", func() error { return equal(p.object().GetGeneration(), p.status().ObservedGeneration) })
	p.expectUntouched(2)
	p.remove()
}
