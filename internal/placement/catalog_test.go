package placement_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestUnusableClass(t *testing.T) {
	cases := map[string]struct {
		edit        func(*unbounded.Class)
		credentials string
		want        placement.Shortage
	}{
		"NoCredential": {
			want: short("CredentialMissing", `class c needs a MachineOperationCredential for site "west" and provider "Cloud": if one was edited, edit it back; otherwise create one`),
		},
		"TwoCredentials": {
			credentials: "spare key",
			want:        short("CredentialAmbiguous", `class c is matched by the MachineOperationCredentials key, spare: keep one for site "west" and provider "Cloud", and if hosts run, the one that launched them`),
		},
		"CredentialRecreated": {
			edit: func(c *unbounded.Class) { c.Status.Credential.UID = "earlier" }, credentials: "key",
			want: short("ClassNotReady", "class c is not ready (its controller has not resolved it with credential key)"),
		},
		"EarlierGeneration": {
			edit: func(c *unbounded.Class) { c.Meta.Generation++ }, credentials: "key",
			want: short("ClassNotReady", "class c is not ready (its controller has not resolved its latest spec)"),
		},
		"NotReadyAndListsNothing": {
			edit: func(c *unbounded.Class) {
				c.Status.Offerings, c.Status.Conditions = nil, unbounded.Conditions{{Type: "Ready", Status: unbounded.False, Reason: "Invalid", Message: "no image"}}
			},
			credentials: "key",
			want:        short("ClassNotReady", "class c is not ready (Invalid: no image)"),
		},
		"Deleting": {
			edit: func(c *unbounded.Class) { c.Meta.DeletionTimestamp = now }, credentials: "key",
			want: short("ClassNotReady", "class c is being deleted"),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			classes := threeZones()
			if tc.edit != nil {
				tc.edit(classes[0])
			}
			var credentials []*unbounded.Credential
			for name := range strings.FieldsSeq(tc.credentials) {
				credentials = append(credentials, credential(name))
			}
			catalog := placement.Survey(&placement.Policy{Classes: []placement.Selector{{Name: "c"}}}, classes, credentials, now)
			if diff := cmp.Diff(&tc.want, placement.Choose(placement.Problem{Catalog: catalog, Target: replicas(1)}).Shortage); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestMalformedOfferingIsNamedAndSkipped(t *testing.T) {
	cases := map[string][]unbounded.Offering{
		`price: "cheap" must be a decimal`:     {offering("a", "cheap")},
		`price: "-1" must be a decimal`:        {offering("a", "-1")},
		`price: "1e999999" must be a decimal`:  {offering("a", "1e999999")},
		`price: "usd" must be a currency code`: {offering("a", "0.1 usd")},
		`capacity.cpu: "many"`:                 {offering("a", "0.1", has("cpu", "many"))},
		`overhead.kubeReserved.cpu: "-1"`:      {offering("a", "0.1", reserved("cpu", "-1"))},
		`instanceType: must not be empty`:      {offering("a", "0.1", instanceType(""))},
		`capacityType: "Reserved"`:             {offering("a", "0.1", func(o *unbounded.Offering) { o.CapacityType = "Reserved" })},
		`labels.` + zoneKey + `: "z"`:          {offering("a", "0.1", label(zoneKey, "z"))},
		`name: another offering has it too`:    {offering("a", "0.1"), offering("a", "0.2")},
	}
	for want, bad := range cases {
		catalog := survey(placement.Policy{}, one(append(bad, offering("b", "0.40"))...))
		if diff := cmp.Diff(fleet{"b": 1}, fleetOf(catalog.Candidates)); diff != "" {
			t.Errorf("%s: candidates -want, +got:\n%s", want, diff)
		}
		if len(catalog.Skipped) == 0 || !strings.HasPrefix(catalog.Skipped[0], "offering a of class c is skipped: "+want) {
			t.Errorf("want %s, got %q", want, catalog.Skipped)
		}
	}
}

func TestOnlyEqualLabelsMakeTwins(t *testing.T) {
	metal := instanceType("metal")
	catalog := survey(placement.Policy{}, one(
		offering("a-dear", "0.50", metal, label("rack", "1"), label("row", "2")),
		offering("a-cheap", "0.40", metal, label("rack", "1"), label("row", "2")),
		offering("a-swapped", "0.60", metal, label("rack", "2"), label("row", "1")),
		offering("a-fewer", "0.60", metal, label("rack", "1")),
		offering("a-empty", "0.60", metal, label("rack", "1"), label("row", "")),
	))
	if diff := cmp.Diff(fleet{"a-cheap": 1, "a-swapped": 1, "a-fewer": 1, "a-empty": 1}, fleetOf(catalog.Candidates)); diff != "" {
		t.Errorf("candidates -want, +got:\n%s", diff)
	}
}
