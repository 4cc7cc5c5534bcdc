package placement_test

import (
	"testing"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func describe(o unbounded.Offering) *placement.Offer {
	return placement.Describe("c", "west", "Cloud", &o)
}

func TestFamily(t *testing.T) {
	cases := map[string]struct{ reason, instanceType, want string }{
		"AWS":       {"The size follows a dot.", "m5.2xlarge", "m5"},
		"Google":    {"The size follows a dash.", "n2-standard-8", "n2"},
		"Azure":     {"The size is the first number, and the version stays.", "Standard_D8s_v5", "Standard_Ds_v5"},
		"LongSize":  {"All of that number goes.", "Standard_D96s_v5", "Standard_Ds_v5"},
		"FewerCPUs": {"So does a constrained count of CPUs.", "Standard_E8-4ds_v5", "Standard_Eds_v5"},
		"Oracle":    {"The size follows the last dot.", "VM.Standard2.4", "VM.Standard2"},
		"NoSize":    {"A type with no size is its own family.", "metal", "metal"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := describe(offering("a", "", instanceType(tc.instanceType))).Family(); got != tc.want {
				t.Errorf("%s\ngot %q, want %q", tc.reason, got, tc.want)
			}
		})
	}
}

func TestCostsWithin(t *testing.T) {
	cases := map[string]struct {
		reason string
		offer  unbounded.Offering
		want   bool
	}{
		"AtTheBound":    {"150% of the other's price is within 150%, whatever the size.", offering("b", "3", cpus(64)), true},
		"PastIt":        {"A cent more is not.", offering("b", "3.01"), false},
		"Unpriced":      {"With no price, CPUs stand in for it.", offering("b", "", cpus(12)), true},
		"OtherCurrency": {"So they do across currencies.", offering("b", "1 EUR", cpus(16)), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := describe(tc.offer).CostsWithin(150, describe(offering("a", "2"))); got != tc.want {
				t.Errorf("%s\ngot %t, want %t", tc.reason, got, tc.want)
			}
		})
	}
}

func TestStandsIn(t *testing.T) {
	cases := map[string]struct {
		reason string
		spread []placement.Spread
		offer  unbounded.Offering
		want   bool
	}{
		"Anywhere":    {"Without a spread, another zone will do.", nil, offering("b", "1"), true},
		"OtherDomain": {"With one, it will not.", relax(1), offering("b", "1"), false},
		"Smaller":     {"It must give as much of the target.", nil, offering("a-4", "1", cpus(4)), false},
		"LessOfOther": {"What the target does not name plays no part.", nil, offering("a-lean", "1", has("memory", "1Gi")), true},
		"Spot":        {"It must be of the same capacity type.", nil, offering("a-spot", "1", spot), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			other := offering("a", "1")
			c := survey(placement.Policy{Spread: tc.spread}, one(other, tc.offer))
			if got := c.StandsIn(describe(tc.offer), describe(other), cores(16)); got != tc.want {
				t.Errorf("%s\ngot %t, want %t", tc.reason, got, tc.want)
			}
		})
	}
}
