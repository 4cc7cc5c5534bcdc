package pooltest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/google/go-cmp/cmp/cmpopts"
)

// Watch returns a function that fails the test if the values have changed since.
func Watch(t testing.TB, values ...any) func() {
	t.Helper()
	before := JSON(values)
	if before == "" {
		t.Fatal("the inputs cannot be encoded")
	}
	return func() {
		t.Helper()
		if diff := cmp.Diff(before, JSON(values)); diff != "" {
			t.Errorf("the stage changed its inputs: -before, +after:\n%s", diff)
		}
	}
}

// Unchanged fails the test if any of the inputs differs at its end.
func Unchanged(t testing.TB, inputs ...any) {
	t.Helper()
	t.Cleanup(Watch(t, inputs...))
}

// Check fails the test if the values differ, and says why they should not. Empty equals nil.
func Check[T any](t testing.TB, why string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s\n-want, +got:\n%s", why, diff)
	}
}
