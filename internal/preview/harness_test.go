package preview

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/manifest"
)

// thursday is when every test starts.
var thursday = time.Date(2026, 12, 17, 10, 0, 0, 0, time.UTC)

// A function is called without gRPC, which the command's tests cover.
type function func(*fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse

func (f function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest, _ ...grpc.CallOption) (*fnv1.RunFunctionResponse, error) {
	return f(req), nil
}

func builtIn(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	return compose.Run(req, time.Time{})
}

// class has one offering, which expires as soon as Azure's do.
func class(name string, cpu int, price string) string {
	if amount, currency, priced := strings.Cut(price, " "); priced {
		price = fmt.Sprintf("price: {perHour: %q, currency: %s}", amount, currency)
	}
	return fmt.Sprintf(`---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineClass
metadata: {name: %[1]s, uid: %[1]s, generation: 1}
spec: {siteRef: {name: west}, provider: Cloud}
status:
  resolvedRevision: r1
  credential: {name: west, uid: west}
  conditions: [{type: Ready, status: "True", observedGeneration: 1}]
  offerings:
  - name: o
    instanceType: %[1]s-type
    zone: z1
    capacityType: OnDemand
    capacity: {cpu: %[2]d}
    availability: Available
    validUntil: 2026-12-17T10:15:00Z
    %[3]s
`, name, cpu, price)
}

var classes = `---
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineOperationCredential
metadata: {name: west, uid: west}
spec: {siteName: west, provider: Cloud}
` + class("small", 2, "0.10 USD") + class("large", 8, "0.40 USD") + class("euro", 2, "0.25 EUR") + class("unpriced", 2, "")

// pool is a MachinePool whose spec holds these fields.
func pool(fields string) string {
	return "apiVersion: machines.fn.crossplane.io/v1alpha1\nkind: MachinePool\nmetadata: {name: p}\nspec: {" + fields + "}\n"
}

// load calls its files a.yaml, b.yaml and so on.
func load(t *testing.T, files ...string) ([]*Pool, error) {
	t.Helper()
	var documents []manifest.Document
	for i, text := range files {
		found, err := manifest.Parse(string(rune('a'+i))+".yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, found...)
	}
	return Scope{}.Load(documents)
}

func onlyPool(t *testing.T, files ...string) *Pool {
	t.Helper()
	pools, err := load(t, files...)
	if err != nil || len(pools) != 1 {
		t.Fatalf("got %d pools, %v", len(pools), err)
	}
	return pools[0]
}

func plan(t *testing.T, o Options, files ...string) *Report {
	t.Helper()
	o.Function = function(builtIn)
	if o.Now.IsZero() {
		o.Now = thursday
	}
	report, err := onlyPool(t, files...).Plan(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// export returns what kubectl would print of a pool, made an hour ago, as the
// function last saw it. Each edit may change the objects of one kind.
func export(t *testing.T, edits map[string]func(*structpb.Struct) *structpb.Struct, files ...string) string {
	t.Helper()
	var last *fnv1.RunFunctionRequest
	spy := function(func(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
		last = req
		return builtIn(req)
	})
	if _, err := onlyPool(t, append(files, classes)...).Plan(t.Context(), Options{Function: spy, Now: thursday.Add(-time.Hour)}); err != nil {
		t.Fatal(err)
	}

	all := objects{}
	all.put(last.GetObserved().GetComposite().GetResource())
	for _, answer := range last.GetRequiredResources() {
		for _, r := range answer.GetItems() {
			all.put(r.GetResource())
		}
	}

	var text strings.Builder
	for kind, ofKind := range all {
		for _, o := range ofKind {
			body := o.Body
			if edit := edits[kind]; edit != nil {
				body = edit(body)
			}
			line, err := body.MarshalJSON()
			if err != nil {
				t.Fatal(err)
			}
			text.Write(append(line, '\n'))
		}
	}
	return text.String()
}

// An outcome is a report in brief. Machines go by their numbers.
type outcome struct {
	Launched, Released []string
	Before, After      string
	// Remarks holds the reasons of the conditions that are printed.
	Remarks []string
}

func outcomeOf(r *Report) outcome {
	brief := func(m Machine) string {
		s := m.Name[strings.LastIndex(m.Name, "-")+1:] + " " + m.Class + prefixed(" ", m.Cause)
		if !m.Window.IsZero() {
			s += " " + m.Window.Format("Mon 15:04")
		}
		return s
	}
	o := outcome{Before: fmt.Sprintf("%d for %s", r.Before.Machines, r.Before.cost()), After: fmt.Sprintf("%d for %s", r.After.Machines, r.After.cost())}
	for _, m := range r.Launched {
		o.Launched = append(o.Launched, brief(m))
	}
	for _, m := range r.Released {
		o.Released = append(o.Released, brief(m))
	}
	for _, c := range r.Conditions {
		if noteworthy(c) {
			o.Remarks = append(o.Remarks, c.Reason)
		}
	}
	return o
}
