//go:build e2e && scale

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

var (
	machines = flag.Int("machines", 1000, "size of the fleet that TestScale measures")
	restless = flag.Bool("restless", false, "empty each fleet as soon as it is full, and do not measure it settled")
)

const (
	smallPool     = 20
	quietSpell    = 5 * time.Minute
	scalePatience = time.Hour

	// Crossplane's limit on a response, and ours on a composite.
	maxResponse  = 4 << 20
	maxComposite = 256 << 10
)

// fairShare lets Crossplane have three requests in the API server at a time, and
// queues the rest. That keeps two cores busy. Without it, each busy pool takes as
// large a share as the whole stand-in for Unbounded, which writes one object at a
// time, and the run measures how that starves.
const fairShare = `
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: crossplane}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 1
    borrowingLimitPercent: 0
    limitResponse: {type: Queue, queuing: {queues: 1, handSize: 1, queueLengthLimit: 500}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: crossplane}
spec:
  matchingPrecedence: 8000
  priorityLevelConfiguration: {name: crossplane}
  rules:
  - subjects: [{kind: ServiceAccount, serviceAccount: {name: crossplane, namespace: crossplane-system}}]
    resourceRules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"], clusterScope: true, namespaces: ["*"]}]
`

// TestScale takes one fleet up and down as many pools, and then as one. Crossplane
// has its default settings.
func TestScale(t *testing.T) {
	e := start(t)
	e.Logf("%d cores, load %s", runtime.NumCPU(), load())
	e.must(e.cp.Apply(fairShare))
	// The scheduler looks at only some of so many Nodes, and would put the drains of one
	// pool on the Nodes that another is about to drain.
	e.compose("machinepools.machines.fn.crossplane.io", ourStep("nodeSelector: {kubernetes.io/hostname: "+infra.SystemNode+"}"))
	e.setClass(class("scale", "0.40"))

	// The small go first, since sizes and memory are high-water marks.
	t.Run("ManyPools", func(t *testing.T) { e.in(t).measure("small", max(1, *machines/smallPool), smallPool) })
	t.Run("OnePool", func(t *testing.T) { e.in(t).measure("large", 1, *machines) })

	e.expectNoHostLeft()
	e.expectNothingRejected()
}

// A fleet is a number of pools that are measured together.
type fleet struct {
	*env
	pools []*pool
	// largest is the size of the largest composite seen, as JSON.
	largest int
	// throttled holds the pools whose watch breaker was seen open.
	throttled map[string]bool
	// reconciles holds Crossplane's readings during the present phase.
	reconciles []reading
}

func (e *env) measure(name string, pools, size int) {
	f := &fleet{env: e, throttled: map[string]bool{}}
	var manifests []string
	for i := range pools {
		manifests = append(manifests, poolManifest(fmt.Sprint(name, "-", i), "replicas: 0, classes: [{name: scale}]",
			`template: {resources: {cpu: "6", memory: 24Gi}, node: {labels: {example.org/team: batch}}}`))
	}
	e.must(e.cp.Apply(strings.Join(manifests, "---\n")))
	for i := range pools {
		f.pools = append(f.pools, e.track(machinePools, fmt.Sprint(name, "-", i), "status"))
	}

	up := f.phase("up", func() { f.resize(size) })
	if size > smallPool {
		// The figures are meant to be those of a pool that has to do without events.
		f.expect("open breakers", 1, len(f.throttled))
	}
	if !*restless {
		f.expectQuiet()
	}
	down := f.phase("down", func() { f.resize(0) })
	e.Logf("RESULT it empties in %.2f times its time to fill", down.Seconds()/up.Seconds())

	e.expect("hosts launched", size, len(f.pools[0].hosts()))
	for _, p := range f.pools {
		p.expectDrainedBeforeRelease(size)
	}
	e.kubectl("delete", "machinepools", "--all")
}

func (f *fleet) resize(size int) {
	f.kubectl("scale", "machinepools", "--all", fmt.Sprint("--replicas=", size))
	began, reported := time.Now(), time.Now()
	for {
		var ready, leaving int
		for _, p := range f.pools {
			s := f.observe(p)
			ready, leaving = ready+int(s.ReadyReplicas), leaving+int(s.TerminatingReplicas)
		}
		if ready == size*len(f.pools) && leaving == 0 && count(f.pools, func(p *pool) bool { return p.settled(size) != nil }) == 0 {
			return
		}
		if time.Since(reported) > time.Minute {
			reported = time.Now()
			f.Logf("%s: %d ready, %d leaving", time.Since(began).Round(time.Second), ready, leaving)
		}
		if time.Since(began) > scalePatience {
			f.Fatalf("gave up with %d ready and %d leaving", ready, leaving)
		}
		f.rest()
	}
}

func (f *fleet) observe(p *pool) status {
	composite := p.object().Object
	encoded, err := json.Marshal(composite)
	f.must(err)
	f.largest = max(f.largest, len(encoded))
	s, err := statusOf(composite, "status")
	f.must(err)
	if s.conditions.Get("Responsive").Status == api.False {
		f.throttled[p.name] = true
	}
	return s
}

// expectQuiet fails if an object of a settled pool changes. The pool first gets
// time to forget its launches, and Crossplane to close its breakers.
func (f *fleet) expectQuiet() {
	f.awaitWithin(scalePatience, "closed breakers", func() error {
		time.Sleep(5 * time.Second)
		return equal(0, count(f.pools, func(p *pool) bool { return f.observe(p).conditions.Get("Responsive").Status == api.False }))
	})
	time.Sleep(2 * time.Minute)

	versions := func() map[string]string {
		all := map[string]string{}
		for _, p := range f.pools {
			all[p.ref()] = p.object().GetResourceVersion()
		}
		for _, kind := range []api.Kind{api.KindAllocation, api.KindOperation, api.KindNode, api.KindJob} {
			for _, o := range f.objects.List(kind) {
				all[kind.String()+"/"+api.Key(o)] = o.Meta().ResourceVersion
			}
		}
		return all
	}
	before, since := versions(), time.Now()
	f.phase("settled", func() {
		for time.Since(since) < quietSpell {
			f.rest()
		}
	})
	f.expect("resource versions", before, versions())

	writes, err := f.cp.Requests(func(r *controlplane.Request) bool {
		return r.Received.After(since) && r.Object.Resource == "events"
	})
	f.must(err)
	f.Logf("%d objects compared", len(before))
	f.expect("events written", 0, len(writes))
}

// phase runs one part of the measurement, logs its figures, and returns how long it took.
func (f *fleet) phase(name string, run func()) time.Duration {
	function, _ := f.runtime.Function()
	began, cpu := time.Now(), f.cp.CPU()
	before, err := scrape(controlplane.FunctionMetrics)
	f.must(err)
	f.reconciles = nil
	f.readReconciles()
	run()
	took := time.Since(began)
	f.readReconciles()
	f.profile(began, cpu)
	ours, err := scrape(controlplane.FunctionMetrics)
	f.must(err)

	const handling = "grpc_server_handling_seconds"
	passes, calls := growth(f.reconciles), growth([]reading{readingOf(before, handling), readingOf(ours, handling)})
	response := ours["function_machines_largest_response_bytes"]
	f.Logf("RESULT %s: %s; %.0f reconciles of %s; %.0f calls of %s; the function used %.1f s of CPU; load %s",
		name, took.Round(time.Second), passes.Count, passes.mean(), calls.Count, calls.mean(),
		ours["process_cpu_seconds_total"]-before["process_cpu_seconds_total"], load())
	f.Logf("RESULT so far: largest request %.0f KiB, response %.0f KiB, composite %d KiB; peak memory of the function %s, of Crossplane %s; %d breakers opened",
		ours["function_machines_largest_request_bytes"]/1024, response/1024, f.largest/1024,
		peakMemory(function), peakMemory(f.cp.Crossplane), len(f.throttled))

	if response == 0 || response > maxResponse {
		f.Errorf("the largest response has %.0f bytes; want 1 to %d", response, maxResponse)
	}
	if f.largest > maxComposite {
		f.Errorf("the largest composite has %d bytes; want at most %d", f.largest, maxComposite)
	}
	return took
}

// profile logs where the processors' time went, and what Crossplane asked of the API server.
func (f *fleet) profile(since time.Time, before map[string]time.Duration) {
	seconds, calls := map[string]int{}, map[string]int{}
	for name, used := range f.cp.CPU() {
		if s := int((used - before[name]).Seconds()); s > 0 {
			seconds[name] = s
		}
	}
	requests, err := f.cp.Requests(func(r *controlplane.Request) bool {
		return r.Received.After(since) && r.User.Name == controlplane.CrossplaneUser && r.Verb != "watch"
	})
	f.must(err)
	for _, r := range requests {
		calls[r.Verb+" "+r.Object.Resource]++
	}
	f.Logf("PROFILE seconds of CPU: %v", seconds)
	f.Logf("PROFILE Crossplane's requests: %v", calls)
}

func (f *fleet) readReconciles() {
	metrics, err := scrape(controlplane.CrossplaneMetrics, `controller="composite/machinepools`)
	f.must(err)
	f.reconciles = append(f.reconciles, readingOf(metrics, "controller_runtime_reconcile_time_seconds"))
}

// rest waits a moment. It also reads Crossplane's count of reconciles, of which a
// reset then loses little.
func (f *fleet) rest() {
	time.Sleep(3 * time.Second)
	f.readReconciles()
}

func peakMemory(p *controlplane.Process) string {
	return firstMatch(fmt.Sprintf("/proc/%d/status", p.PID()), `VmHWM:\s*(.*)`)
}

func load() string { return firstMatch("/proc/loadavg", `^(\S+ \S+ \S+)`) }

func firstMatch(file, pattern string) string {
	text, _ := os.ReadFile(file) // Nothing then matches.
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return "unknown"
}
