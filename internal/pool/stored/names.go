// Package stored is the only code that knows a stored format: names, labels,
// annotations, each machine's record and the pool's memory. Every later release
// must read what it writes, so keys and words here never change their spelling.
package stored

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// maxStem leaves room, within a Job's 63 characters, for the pool's hash, a
// sequence number, a task and a try.
const maxStem = 26

// MaxSeq keeps a sequence number within seven digits of a name, and far from
// overflow when a label or a record is damaged.
const MaxSeq = 9_999_999

// ID returns the identity of the pool of a composite.
func ID(name, uid string) string {
	stem := strings.ReplaceAll(name, ".", "-")
	stem = strings.TrimRight(stem[:min(len(stem), maxStem)], "-")
	return stem + "-" + digest(6, uid)
}

// NameLabel returns a composite's name as a label's value.
func NameLabel(name string) string {
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	return ID(name, name)
}

// Selector returns the label selector of a pool's objects.
func Selector(id string) string { return v1beta1.LabelPool + "=" + id }

// ParseSelector returns the identity of the pool that Selector was given.
func ParseSelector(selector string) (id string, ok bool) {
	id, ok = strings.CutPrefix(selector, v1beta1.LabelPool+"=")
	if !ok || len(id) > len(ID("", ""))+maxStem || len(validation.IsDNS1123Label(id)) > 0 {
		return "", false
	}
	return id, true
}

// NodeResourceName is the composition resource name under which a Node is
// desired. Every other object goes by its own name.
func NodeResourceName(node string) string { return "node-" + node }

// MachineName is the name of a machine's allocation.
func MachineName(id string, seq int) string { return id + "-" + strconv.Itoa(seq) }

// AllocationSeq reads an allocation's sequence number from its name, which no
// one can edit. It returns -1 if the name is not one of that pool's.
func AllocationSeq(id, name string) int {
	rest, ok := strings.CutPrefix(name, id+"-")
	if !ok {
		return -1
	}
	return parseSeq(rest)
}

// Labels are those of every object that belongs to a machine.
func Labels(id string, seq int) map[string]string {
	return map[string]string{v1beta1.LabelPool: id, v1beta1.LabelMachine: strconv.Itoa(seq)}
}

// SeqOf returns the sequence number of the machine that an object serves, or -1.
func SeqOf(m *unbounded.Meta) int { return parseSeq(m.Labels[v1beta1.LabelMachine]) }

// parseSeq returns -1 for what is not a sequence number.
func parseSeq(s string) int {
	seq, err := strconv.Atoi(s)
	if err != nil || seq < 0 || seq > MaxSeq || strconv.Itoa(seq) != s {
		return -1
	}
	return seq
}

// digest returns n hex digits that depend on the parts.
func digest(n int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])[:n]
}

// marshal encodes a value that holds nothing but strings, numbers and their
// collections, which cannot fail.
func marshal(v any) string {
	b, _ := json.Marshal(v) //nolint:errchkjson // See above.
	return string(b)
}

// Repeat returns the part of an object's metadata that the function wrote.
func Repeat(m *unbounded.Meta) unbounded.Meta {
	return unbounded.Meta{Name: m.Name, Namespace: m.Namespace, Labels: ours(m.Labels), Annotations: ours(m.Annotations)}
}

// Ours reports whether a label or annotation is the function's own.
func Ours(key string) bool {
	switch key {
	case v1beta1.AnnotationDoNotDisrupt, v1beta1.AnnotationReplace, v1beta1.AnnotationRemoveFirst,
		v1beta1.AnnotationDrained, v1beta1.AnnotationAbandon, v1beta1.AnnotationDoNotRepair, v1beta1.AnnotationForceRelease:
		// These are the user's. Repeating one would make it ours to remove.
		return false
	}
	return strings.HasPrefix(key, v1beta1.Group+"/")
}

// ours returns the function's own entries among labels or annotations.
func ours(all map[string]string) map[string]string {
	own := make(map[string]string, len(all))
	for k, v := range all {
		if Ours(k) {
			own[k] = v
		}
	}
	return own
}

// Stem returns a pool's id but for its hash: the part that a restored pool still has.
func Stem(id string) string { return id[:strings.LastIndex(id, "-")+1] }
