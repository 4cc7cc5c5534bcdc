package size_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

func ago(d time.Duration) stored.Stamp { return stored.StampOf(pooltest.Now.Add(-d)) }

// of sizes a pool as the planner does.
func of(t *testing.T, s pooltest.Sketch) (size.Size, machine.Fleet) {
	t.Helper()
	v := s.View()
	memory := stored.Recall(v)
	defer pooltest.Watch(t, v.Spec, memory)()
	v = size.Asked(v, memory).Surveyed()
	fleet, _ := machine.Join(v)
	return size.Of(v.At(machine.Home(v, fleet)), memory, fleet), fleet
}

func events(s size.Size) (kinds []reason.EventKind) {
	for _, e := range s.Notes.Events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

func TestLifetime(t *testing.T) {
	type outcome struct {
		Left   time.Duration
		Empty  bool
		Events []reason.EventKind
	}
	const h = time.Hour
	lived := func(l stored.Life) pooltest.Change { return pooltest.Remembers(func(m *stored.Memory) { m.Life = &l }) }
	memory := func(text string, age time.Duration) pooltest.Change {
		return func(v *view.View) { v.Status.Memory, v.Created = text, pooltest.Now.Add(-age) }
	}
	cases := map[string]struct {
		reason string
		change pooltest.Change
		want   outcome
	}{
		"Added":      {"It counts from when the field is first seen.", func(*view.View) {}, outcome{Left: 8 * h}},
		"NewPool":    {"Every first pass counts from the pool's creation.", memory("", time.Minute), outcome{Left: 8*h - time.Minute}},
		"Running":    {"Memory keeps the start.", lived(stored.Life{Since: ago(3 * h)}), outcome{Left: 5 * h}},
		"Warning":    {"A tenth of it is left.", lived(stored.Life{Since: ago(8*h - 48*time.Minute)}), outcome{Left: 48 * time.Minute, Events: []reason.EventKind{reason.LifetimeEnding}}},
		"Warned":     {"The warning comes once.", lived(stored.Life{Since: ago(7*h + h/2), Warned: ago(-h / 2)}), outcome{Left: h / 2}},
		"Ends":       {"The pool empties at the second.", lived(stored.Life{Since: ago(8 * h)}), outcome{Empty: true, Events: []reason.EventKind{reason.LifetimeEnded}}},
		"Ended":      {"It stays empty, and quiet.", lived(stored.Life{Since: ago(9 * h), Ended: ago(h)}), outcome{Left: -h, Empty: true}},
		"Raised":     {"That it once ended counts for nothing.", lived(stored.Life{Since: ago(3 * h), Ended: ago(h)}), outcome{Left: 5 * h}},
		"StatusLost": {"It starts again, and not from the pool's creation.", memory("", 24*h), outcome{Left: 8 * h}},
		"Damaged":    {"A start before the pool's would end it early.", lived(stored.Life{Since: 1}), outcome{Left: 8 * h}},
		"Future":     {"One to come would end it never.", lived(stored.Life{Since: ago(-100 * h)}), outcome{Left: 8 * h}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, _ := of(t, pooltest.Sketched(2).With(func(v *view.View) { v.Spec.Lifetime, v.Created = 8*h, pooltest.Yesterday }, tc.change))
			check(t, tc.reason, tc.want, outcome{got.Life.Expires.Sub(pooltest.Now), got.Empty(), events(got)})
		})
	}
}
