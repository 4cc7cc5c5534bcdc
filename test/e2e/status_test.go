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
		// The API server takes up a new schema a moment after it has stored the CRD.
		e.await("the schema", func() error {
			err := e.cp.Apply(poolManifest("probe", "replicas: 0")+"status: {observedGeneration: 1}", "--dry-run=server", "--validate=strict")
			if err != nil && !strings.Contains(err.Error(), "status.observedGeneration") {
				return err
			}
			return equal(want, err == nil)
		})
	}
	e.kubectl("patch", "xrd/"+definition, "--type=json", "--patch", `[{"op":"remove","path":"`+field+`"}]`)
	awaitDeclared(false)
	// A watch from before goes on filling in the default, which an earlier XRD never had.
	e.must(e.cp.Crossplane.Crash())
	p := e.readyPool("earlier", 2)
	e.expect("its observedGeneration", int64(0), p.status().ObservedGeneration)

	e.kubectl("patch", "xrd/"+definition, "--type=json", "--patch", `[{"op":"add","path":"`+field+`","value":{"type":"integer","default":0}}]`)
	awaitDeclared(true)
	// For a second more, Crossplane's watch is served by the old schema, which prunes the field.
	// What it cached then stands until the pool next changes, as it does by any edit.
	e.await("its observedGeneration", func() error {
		p.nudge()
		return equal(p.object().GetGeneration(), p.status().ObservedGeneration)
	})
	p.expectUntouched(2)
	p.remove()
}
