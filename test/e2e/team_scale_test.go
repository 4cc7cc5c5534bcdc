//go:build e2e && scale

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// TestTenantDelay measures how long an edit takes to reach its pool, with Crossplane's watch breaker as it ships.
func TestTenantDelay(t *testing.T) {
	const requests = 20
	e := start(t)
	e.follow("Install the kinds for teams")
	c := e.newCrew("busy")
	c.serve(fmt.Sprintf("quota: {machines: %d}", 2*requests))
	for i := range requests {
		c.ask(fmt.Sprint("r", i), "replicas: 1")
	}
	var pools []*pool
	for i := range requests {
		pools = append(pools, c.poolOf(fmt.Sprint("r", i), 1))
	}
	var delays []time.Duration
	for i, p := range pools {
		c.runs(fmt.Sprint("kubectl scale --replicas=2 machinerequests/r", i))
		began := time.Now()
		for limit := int64(0); limit != 3; limit, _, _ = unstructured.NestedInt64(p.object().Object, "spec", "limits", "maxReplicas") {
			if time.Sleep(100 * time.Millisecond); time.Since(began) > patience {
				t.Fatal("the edit never reached ", p.name)
			}
		}
		delays = append(delays, time.Since(began).Round(100*time.Millisecond))
	}
	slices.Sort(delays)
	t.Logf("An edit reached its pool in %s to %s, with a median of %s. The tenant's watches: %s", delays[0], delays[requests-1], delays[requests/2],
		e.kubectl("get", "machinetenants/busy", `--output=jsonpath={.status.conditions[?(@.type=="Responsive")].reason}`))
}
