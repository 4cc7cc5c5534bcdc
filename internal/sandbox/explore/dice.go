package explore

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// A history is built as the JSON of a scenario file, so that it passes the
// same validation as a user's, and so that Shrink needs to know no field.
type (
	object = map[string]any
	list   = []any
)

// dice are one history's source of chance.
type dice struct{ *rand.Rand }

func newDice(seed uint32, stream uint64) dice {
	return dice{rand.New(rand.NewPCG(uint64(seed), stream))}
}

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) oneOf(values ...any) any { return pick(d, values...) }

func pick[T any](d dice, values ...T) T { return values[d.IntN(len(values))] }

// some keeps each field of an object with the same chance.
func (d dice) some(percent int, o object) object {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if !d.chance(percent) {
			delete(o, name)
		}
	}
	return o
}

// one keeps a single field of an object.
func (d dice) one(o object) object {
	name := pick(d, slices.Sorted(maps.Keys(o))...)
	return object{name: o[name]}
}

// merge adds the fields of more to an object, at any depth.
func merge(o, more object) object {
	for name, v := range more {
		inner, isObject := v.(object)
		if old, wasObject := o[name].(object); isObject && wasObject {
			v = merge(old, inner)
		}
		o[name] = v
	}
	return o
}

// with adds the fields of more to an object.
func with(o, more object) object {
	maps.Copy(o, more)
	return o
}
