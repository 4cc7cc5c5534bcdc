package compose

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// merge decodes the newest copy of each object, and sorts them by name.
func merge[T any](referenced, listed []*structpb.Struct, now time.Time) []view.Seen[T] {
	type copies struct {
		name, namespace    string
		newest             *structpb.Struct
		referenced, listed bool
	}
	all := make([]copies, 0, max(len(referenced), len(listed)))
	index := make(map[[2]string]int, cap(all))
	for i, s := range slices.Concat(referenced, listed) {
		key := [2]string{metaString(s, "name"), metaString(s, "namespace")}
		at, known := index[key]
		if !known {
			at, index[key] = len(all), len(all)
			all = append(all, copies{name: key[0], namespace: key[1], newest: s})
		}
		c := &all[at]
		if c.newest != s && versionOf(s) > versionOf(c.newest) {
			c.newest = s
		}
		c.referenced, c.listed = c.referenced || i < len(referenced), c.listed || i >= len(referenced)
	}
	all = slices.DeleteFunc(all, func(c copies) bool { return c.name == "" })
	slices.SortFunc(all, func(a, b copies) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.namespace, b.namespace))
	})

	decoded, seen := make([]T, len(all)), make([]view.Seen[T], len(all))
	for i, c := range all {
		// One bad field must not cost the pool the object.
		_ = structs.Decode(c.newest, &decoded[i])
		seen[i] = view.Seen[T]{Object: &decoded[i], Referenced: c.referenced, Listed: c.listed || olderThanLag(c.newest, now)}
	}
	return seen
}

// olderThanLag reports whether every cache has had time to learn of the object.
// If none lists it even so, it has lost its label.
func olderThanLag(s *structpb.Struct, now time.Time) bool {
	created, _ := time.Parse(time.RFC3339, metaString(s, "creationTimestamp"))
	return now.Sub(created) > view.CacheLag
}

func objects[T any](seen []view.Seen[T]) []*T {
	objects := make([]*T, len(seen))
	for i, s := range seen {
		objects[i] = s.Object
	}
	return objects
}

func metaString(s *structpb.Struct, name string) string {
	return tree.Text(s, "metadata", name)
}

func labelOf(s *structpb.Struct, key string) string {
	return tree.Text(s, "metadata", "labels", key)
}

func versionOf(s *structpb.Struct) uint64 {
	version, _ := strconv.ParseUint(metaString(s, "resourceVersion"), 10, 64)
	return version
}

func controllerOf(s *structpb.Struct) string {
	for _, owner := range tree.Items(s, "metadata", "ownerReferences") {
		if fields := owner.GetStructValue().GetFields(); fields["controller"].GetBoolValue() {
			return fields["uid"].GetStringValue()
		}
	}
	return ""
}

// hideUnlisted clears the status of objects that no cache holds yet. Crossplane
// read those from the API server, so a later pass may see an older status, and
// no step may rest on one that can be taken back.
func hideUnlisted[T any](seen []view.Seen[T], hide func(*T)) {
	for _, s := range seen {
		if !s.Listed {
			hide(s.Object)
		}
	}
}
