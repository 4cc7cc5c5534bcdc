package scenariotest_test

import (
	"testing"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/scenariotest"
)

var function = compose.Function{}.RunFunction

func TestExamples(t *testing.T) {
	scenariotest.Run(t, function, "../../../example/scenarios", "testdata/examples")
}

// These say what a pool's user gets: how soon, and for how much.
func TestOutcomes(t *testing.T) {
	scenariotest.Run(t, function, "../../../example/scenarios/outcomes", "testdata/outcomes")
}

// These say what a pool buys, and with which of the choices on that.
func TestBuying(t *testing.T) {
	scenariotest.Run(t, function, "../../../example/scenarios/buying", "testdata/buying")
}

// These say how a rollout is paced, and when it halts.
func TestRollouts(t *testing.T) {
	scenariotest.Run(t, function, "../../../example/scenarios/rollouts", "testdata/rollouts")
}

// These have a tenant and its requests.
func TestTeams(t *testing.T) {
	scenariotest.Run(t, function, "../../../example/scenarios/teams", "testdata/teams")
}

// These follow schedules and pods.
func TestAutoscaling(t *testing.T) {
	scenariotest.Run(t, function, "../../../example/scenarios/autoscaling", "testdata/autoscaling")
}

// The end-to-end tests play these on a real Crossplane too.
func TestTwins(t *testing.T) {
	scenariotest.Run(t, function, "../../../test/e2e/twins", "testdata/twins")
}

// These are histories in which the explorer once found a fault.
func TestFindings(t *testing.T) {
	scenariotest.Run(t, function, "../explore/testdata", "testdata/findings")
}
