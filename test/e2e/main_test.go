//go:build e2e

// Package e2e tests the package that make xpkg builds, on a real Crossplane and
// API server. Unbounded, the cloud and kubelets are the sandbox's stand-ins.
package e2e

import (
	"flag"
	"log"
	"os"
	"testing"

	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

var keep = flag.Bool("keep", false, "keep the logs of a run that passes")

func TestMain(m *testing.M) {
	if err := controlplane.Isolate(); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

func TestEndToEnd(t *testing.T) {
	t.Parallel()
	// A small pool goes through its changes in seconds here, where a cloud takes
	// minutes. That would open the watch breaker, and make every step wait for the
	// response's TTL. TestScale leaves the breaker as it is.
	e := start(t, "--circuit-breaker-burst=5000")

	e.serveEcho()
	// Some tests add Compositions of their own, of which Crossplane would pick any.
	const shipped = "machinepools.machines.fn.crossplane.io"
	e.kubectl("patch", "xrd/"+shipped, "--type=merge", "--patch", `{"spec":{"defaultCompositionRef":{"name":"`+shipped+`"}}}`)

	run := func(t *testing.T, name string, test func(*env)) {
		t.Run(name, func(t *testing.T) { test(e.in(t)) })
	}
	e.follow("Install the kinds for teams")
	run(t, "Doctor", testDoctor)
	t.Run("Together", func(t *testing.T) {
		for name, test := range map[string]func(*env){
			"Package":                        testPackage,
			"Render":                         testRender,
			"Rights":                         testRights,
			"Schema":                         testSchema,
			"Monitoring":                     testMonitoring,
			"ScaleUpAndDown":                 testScaleUpAndDown,
			"DisruptionBudget":               testDisruptionBudget,
			"Stockout":                       testStockout,
			"DeletedAllocation":              testDeletedAllocation,
			"InterruptedCleanUp":             testInterruptedCleanUp,
			"InterruptedCleanUpWithoutDrain": testInterruptedCleanUpWithoutDrain,
			"GuardPool":                      testGuardPool,
			"Lifetime":                       testLifetime,
			"GuardClaim":                     testGuardClaim,
			"GuardOwnXRD":                    testGuardOwnXRD,
			"GuardBypassed":                  testGuardBypassed,
			"Sweeper":                        testSweeper,
			"Rollout":                        testRollout,
			"Canary":                         testCanary,
			"FleetReboot":                    testFleetReboot,
			"DeadNode":                       testDeadNode,
			"Workloads":                      testWorkloads,
			"BarePod":                        testBarePod,
			"DrainPodLost":                   testDrainPodLost,
			"DiskStillAttached":              testDiskStillAttached,
			"FullCluster":                    testFullCluster,
			"FailingKubectl":                 testFailingKubectl,
			"ConnectionFlag":                 testConnectionFlag,
			"StepRemoved":                    testStepRemoved,
			"Restored":                       testRestored,
			"ParentDeleted":                  testParentDeleted,
			"TwoCredentials":                 testTwoCredentials,
			"NewCredential":                  testNewCredential,
			"WaitAfterEdit":                  testWaitAfterEdit,
			"BlockedDrain":                   testBlockedDrain,
			"Steering":                       testSteering,
			"Teams":                          testTeams,
			"Twins":                          testTwins,
		} {
			run(t, name, func(e *env) { e.Parallel(); test(e) })
		}
	})
	run(t, "Autoscaling", testAutoscaling)
	e.expectNoPodLeft()
	run(t, "EarlierXRD", testEarlierXRD)
	run(t, "Upgrade", testUpgrade)
	run(t, "Uninstall", testUninstall)

	e.expectNoHostLeft()
	e.expectNothingRejected()
}
