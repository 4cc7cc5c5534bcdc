package crossplane

import (
	"cmp"
	"errors"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/tree"
)

// The metadata by which Crossplane marks what it composes.
const (
	AnnotationResourceName = "crossplane.io/composition-resource-name"
	LabelComposite         = "crossplane.io/composite"
)

// A Key names an object.
type Key struct{ Kind, Namespace, Name string }

// KeyOf returns the key of an object.
func KeyOf(s *structpb.Struct) Key {
	meta := tree.Sub(s, "metadata")
	return Key{Kind: tree.Text(s, "kind"), Namespace: tree.Text(meta, "namespace"), Name: tree.Text(meta, "name")}
}

// Referent returns the key that an entry of a composite's references names.
func Referent(v *structpb.Value) Key {
	ref := v.GetStructValue()
	return Key{Kind: tree.Text(ref, "kind"), Namespace: tree.Text(ref, "namespace"), Name: tree.Text(ref, "name")}
}

func (k Key) String() string { return k.Kind + " " + k.Name }

// Compare orders keys by kind, namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// An Object is one version of a Kubernetes object. Its Body never changes, so
// every request that holds this version shares it.
type Object struct {
	Key
	UID  string
	Body *structpb.Struct
	// Source is the typed value that Body was made from, if any.
	Source any

	labels, annotations *structpb.Struct
}

// NewObject wraps a version of an object.
func NewObject(body *structpb.Struct) *Object {
	meta := tree.Sub(body, "metadata")
	return &Object{
		Key: KeyOf(body), UID: tree.Text(meta, "uid"), Body: body,
		labels: tree.Sub(meta, "labels"), annotations: tree.Sub(meta, "annotations"),
	}
}

// Label returns the value of a label, or "". A nil Object has none.
func (o *Object) Label(key string) string {
	if o == nil {
		return ""
	}
	return tree.Text(o.labels, key)
}

// Annotation returns the value of an annotation, or "". A nil Object has none.
func (o *Object) Annotation(key string) string {
	if o == nil {
		return ""
	}
	return tree.Text(o.annotations, key)
}

// Controller returns the UID of the object's controlling owner, or "".
func (o *Object) Controller() string {
	for _, ref := range tree.Items(o.Body, "metadata", "ownerReferences") {
		if tree.Get(ref.GetStructValue(), "controller").GetBoolValue() {
			return tree.Text(ref.GetStructValue(), "uid")
		}
	}
	return ""
}

// Deleting reports whether only finalizers keep the object.
func (o *Object) Deleting() bool { return tree.Text(o.Body, "metadata", "deletionTimestamp") != "" }

// As returns the object's Source if that is a *T, and otherwise nil.
func As[T any](o *Object) *T {
	if o == nil {
		return nil
	}
	v, _ := o.Source.(*T)
	return v
}

// A Server is the API server that Crossplane writes to. Before a write that
// changes anything returns, the new version must have reached
// Crossplane.Observe.
type Server interface {
	Create(body *structpb.Struct) error
	// Update replaces an object's metadata and spec.
	Update(body *structpb.Struct) error
	// UpdateStatus replaces an object's status.
	UpdateStatus(body *structpb.Struct) error
	Delete(key Key) error
}

// Errors that end a pass, or that a Server wraps.
var (
	// ErrInvalid is a write that the API server refuses, such as one to an
	// immutable field. The pass goes on.
	ErrInvalid = errors.New("invalid")
	// ErrConflict is a write from a version that is no longer the latest.
	ErrConflict = errors.New("the object has been modified")
	// ErrStopped is the end of the Crossplane process.
	ErrStopped = errors.New("the Crossplane process stopped")
	// ErrFunctionDown is a call that no function answered.
	ErrFunctionDown = errors.New("the function is unavailable")
	// ErrUnstable is a function whose requirements keep changing.
	ErrUnstable = errors.New("requirements did not stabilize in six calls")
)

// A CallError is an error from Options.Function itself.
type CallError struct{ Cause error }

func (e *CallError) Error() string { return "cannot run the function: " + e.Cause.Error() }

func (e *CallError) Unwrap() error { return e.Cause }

// A FatalError is a result of Fatal severity.
type FatalError struct{ Message string }

func (e *FatalError) Error() string { return "the function returned a fatal result: " + e.Message }

// An UnnamedError is a referenced object without AnnotationResourceName. It
// fails every pass, before any function runs, until the object is gone.
type UnnamedError struct{ Key Key }

func (e *UnnamedError) Error() string {
	return "composed resource " + e.Key.String() + " has no " + AnnotationResourceName + " annotation"
}
