package explore

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// Shrink returns a scenario that still fails, and from which no single step,
// field or item can be taken, nor any count lowered by one, without that ending.
func Shrink(s *scenario.Scenario, fails func(*scenario.Scenario) bool) (*scenario.Scenario, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var root object
	if err := json.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	k := shrinker{best: s, root: root, fails: fails}
	for before := new(scenario.Scenario); before != k.best; {
		before = k.best
		// Steps go first: every one that goes makes the other trials cheaper.
		k.value(root["steps"], func(v any) { root["steps"] = v }, true)
		k.fields(root)
	}
	return k.best, nil
}

// A shrinker edits root in place, and undoes each edit that loses the failure.
type shrinker struct {
	best  *scenario.Scenario
	root  object
	fails func(*scenario.Scenario) bool
}

func (k *shrinker) try() bool {
	s, err := decode(k.root)
	if err != nil || !k.fails(s) {
		return false
	}
	k.best = s
	return true
}

func (k *shrinker) value(v any, set func(any), shallow bool) {
	switch v := v.(type) {
	case object:
		k.fields(v)
	case list:
		for i := len(v) - 1; i >= 0; i-- {
			shorter := slices.Delete(slices.Clone(v), i, i+1)
			if set(shorter); k.try() {
				v = shorter
			}
			set(v)
		}
		for i := 0; i < len(v) && !shallow; i++ {
			k.value(v[i], func(item any) { v[i] = item }, false)
		}
	case float64:
		for ; v > 0; v-- {
			if set(v - 1); !k.try() {
				break
			}
		}
		set(v)
	}
}

func (k *shrinker) fields(o object) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		// Another seed is another history, and one without maxIdle a slower one.
		if name == "seed" || name == "name" || name == "maxIdle" {
			continue
		}
		v := o[name]
		if name == "crossplane" {
			k.value(v, nil, false)
			continue
		}
		if delete(o, name); !k.try() {
			o[name] = v
			k.value(v, func(smaller any) { o[name] = smaller }, false)
		}
	}
}
