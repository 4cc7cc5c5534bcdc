package scenariotest_test

import (
	"testing"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/scenariotest"
)

func TestExamples(t *testing.T) {
	scenariotest.Run(t, compose.Function{}.RunFunction, "../../../example/scenarios")
}

// The end-to-end tests play these on a real Crossplane too.
func TestTwins(t *testing.T) {
	scenariotest.Run(t, compose.Function{}.RunFunction, "../../../test/e2e/twins")
}
