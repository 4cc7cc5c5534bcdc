// Package team serves a namespace's MachineRequests through its MachineTenant: it holds each
// to the tenant's rules, shares out the quota, and says which MachinePools there are to be.
// README.md has the reasons for its waits.
package team

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// The kinds, which all have one version.
const (
	APIVersion  = v1beta1.Group + "/v1alpha1"
	KindTenant  = "MachineTenant"
	KindRequest = "MachineRequest"
	KindPool    = "MachinePool"
)

// MaxRequests is the most requests that one tenant serves. Crossplane applies all of its pools
// every few seconds. It reads twice as many, and holds as many pools, those that are emptying included.
const (
	MaxRequests = 50
	maxRead     = 2 * MaxRequests
)

// Reasons of Granted, and of a tenant's NeedsOperator.
const (
	ReasonGranted         = "Granted"
	ReasonPending         = "Pending"
	ReasonQuotaExceeded   = "QuotaExceeded"
	ReasonTooManyRequests = "TooManyRequests"
	ReasonNoTenant        = "NoTenant"
	ReasonNoPool          = "NoPool"
	ReasonInvalidTenant   = "InvalidTenant"
	ReasonEmptying        = "Emptying"
	ReasonAwaitingRequest = "AwaitingRequest"
	ReasonRequestsUnknown = "RequestsUnknown"
)

// A Query is for objects of one kind: that of a name, or else those with some labels.
type Query struct {
	APIVersion, Kind, Namespace, Name string
	Labels                            map[string]string
}

// A Cluster returns the objects that match, and whether it has looked.
type Cluster func(Query) (found []*structpb.Struct, answered bool)

// A View is what a tenant or a request is given.
type View struct {
	Now       time.Time
	Composite *structpb.Struct
	// Composed are the pools that a tenant refers to.
	Composed []*structpb.Struct
	Cluster  Cluster
}

// rendered reports whether no API server holds the composite. There is then no cache to wait
// for, and no definition to look up.
func (v *View) rendered() bool { return tree.Get(v.Composite, "metadata", "managedFields") == nil }

// A Result is what a tenant or a request is to be.
type Result struct {
	Pools      []*structpb.Struct
	Status     *structpb.Struct
	Ready      bool
	Conditions []report.Condition
	Events     []report.Event
	TTL        time.Duration
	// Faults are those of a tenant's requests, by name.
	Faults map[string]field.ErrorList
}

// An object is a request, a pool or a tenant.
type object struct {
	Meta   unbounded.Meta `json:"metadata"`
	Status struct {
		v1beta1.MachinePoolStatus
		Conditions unbounded.Conditions `json:"conditions"`
	} `json:"status"`

	body *structpb.Struct
}

func read(body *structpb.Struct) *object {
	o := &object{body: body}
	_ = structs.Decode(body, o) // One bad field must not hide the object.
	return o
}

func (o *object) spec() *structpb.Struct { return request.Own(tree.Sub(o.body, "spec")) }

// version changes with each edit, and when the object is made again.
func (o *object) version() string {
	return o.Meta.UID[:min(len(o.Meta.UID), 8)] + "/" + strconv.FormatInt(o.Meta.Generation, 10)
}

// generationOf returns the generation in a version of this object, or -1 if that is another's.
func (o *object) generationOf(version string) int64 {
	uid, number, _ := strings.Cut(version, "/")
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || !strings.HasPrefix(o.Meta.UID, uid) {
		return -1
	}
	return n
}

// changedBy returns when one of the field managers that pass the test last changed the spec or the metadata.
func (o *object) changedBy(test func(manager string) bool) (last string) {
	for _, item := range tree.Items(o.body, "metadata", "managedFields") {
		if entry := item.GetStructValue(); tree.Text(entry, "subresource") != "status" && test(tree.Text(entry, "manager")) {
			last = max(last, tree.Text(entry, "time"))
		}
	}
	return last
}

// definition identifies the CRD or XRD of one of our kinds. It is empty while that is missing,
// dying or unanswered. To require a kind that is not served would hang the reconcile.
func (v *View) definition(apiVersion, kind, of string) (uid string, answered bool) {
	found, answered := v.Cluster(Query{APIVersion: apiVersion, Kind: kind, Name: strings.ToLower(of) + "s." + v1beta1.Group})
	if len(found) == 0 {
		return "", answered
	}
	if d := read(found[0]); !d.Meta.Deleting() && d.Status.Conditions.IsTrue("Established") {
		return d.Meta.UID, true
	}
	return "", true
}

func (v *View) served(kind string) (uid string, answered bool) {
	if v.rendered() {
		return "rendered", true
	}
	return v.definition("apiextensions.k8s.io/v1", "CustomResourceDefinition", kind)
}

// PoolName returns the name of a request's pool. A namespace has no dot, so no two share one.
func PoolName(namespace, name string) string {
	if whole := namespace + "." + name; len(whole) <= validation.LabelValueMaxLength {
		return whole
	}
	stem := strings.ReplaceAll(namespace+"-"+name, ".", "-")
	return strings.TrimRight(stem[:30], "-") + "-" + digest(namespace, name)
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

func condition(conditionType string, holds bool, reason, message string) report.Condition {
	c := report.Condition{Type: conditionType, Status: unbounded.False, Reason: reason, Message: text.Clip(message, maxMessage)}
	if holds {
		c.Status = unbounded.True
	}
	return c
}

const maxMessage = 1000
