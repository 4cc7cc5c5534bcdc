package stored

import (
	"encoding/json"
	"reflect"
	"strings"

	kjson "sigs.k8s.io/json"
)

// A later release may store more than this one knows. After a rollback, or while
// two versions answer side by side, that must not be erased.

// decode reads stored text. It returns the text again if that holds fields which
// the value has no place for.
func decode(written string, value any) (foreign string, err error) {
	unknown, err := kjson.UnmarshalStrict([]byte(written), value, kjson.DisallowUnknownFields)
	if len(unknown) > 0 {
		foreign = written
	}
	return foreign, err
}

// encode returns the text of a value, with the unknown fields of foreign. Each
// stays for as long as the object that holds it does.
func encode[T any](value *T, foreign string) string {
	if foreign == "" {
		return marshal(value)
	}
	return string(carry(reflect.TypeFor[T](), []byte(foreign), []byte(marshal(value))))
}

type object = map[string]json.RawMessage

// carry returns next, which encodes a value of type t, with what only old has.
func carry(t reflect.Type, old, next json.RawMessage) json.RawMessage {
	var from, to object
	var olds, nexts []json.RawMessage
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return carry(t.Elem(), old, next)
	case kind == reflect.Slice && json.Unmarshal(old, &olds) == nil && json.Unmarshal(next, &nexts) == nil:
		items := make(map[identity]json.RawMessage, len(olds))
		for _, item := range olds {
			items[identify(item)] = item
		}
		for i, item := range nexts {
			nexts[i] = carry(t.Elem(), items[identify(item)], item)
		}
		return []byte(marshal(nexts))
	case (kind == reflect.Struct || kind == reflect.Map) && json.Unmarshal(old, &from) == nil && json.Unmarshal(next, &to) == nil:
		for key, value := range from {
			if field := fieldType(t, key); field == nil {
				to[key] = value
			} else if to[key] != nil {
				to[key] = carry(field, value, to[key])
			}
		}
		return []byte(marshal(to))
	}
	return next
}

// fieldType returns the type of what a struct or map holds under a key, or nil.
func fieldType(t reflect.Type, key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name == key && name != "" && name != "-" {
			return f.Type
		}
	}
	return nil
}

// An identity tells the items of any stored list apart.
type identity struct {
	Seq                              int
	ID, Class, Offering, Key, Effect string
}

func identify(item json.RawMessage) (id identity) {
	_ = json.Unmarshal(item, &id) // What is no object has nothing to carry.
	return id
}
