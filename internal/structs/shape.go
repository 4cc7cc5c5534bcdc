package structs

import "reflect"

// A Shape says which parts of a value matter: for each field of an object, or
// of each object in a list, the Shape of that field. In a nil Shape, everything
// does.
type Shape map[string]Shape

// ShapeOf returns the parts of a value that Decode can read into any of these
// types.
func ShapeOf(types ...reflect.Type) Shape {
	shape := Shape{}
	for _, t := range types {
		shape = merge(shape, shapeOf(planOf(t), map[*plan]bool{}))
	}
	return shape
}

// shapeOf takes everything below a type that is inside itself.
func shapeOf(p *plan, inside map[*plan]bool) Shape {
	if inside[p] {
		return nil
	}
	inside[p] = true
	defer delete(inside, p)
	switch p.form { //nolint:exhaustive // The other forms read all that they are given.
	case formPointer, formSlice:
		return shapeOf(p.elem, inside)
	case formStruct:
		shape := Shape{}
		for _, m := range p.members {
			shape[m.name] = shapeOf(m.plan, inside)
		}
		return shape
	}
	return nil
}

// merge may alter a.
func merge(a, b Shape) Shape {
	if a == nil || b == nil {
		return nil
	}
	for name, shape := range b {
		if other, ok := a[name]; ok {
			shape = merge(other, shape)
		}
		a[name] = shape
	}
	return a
}
