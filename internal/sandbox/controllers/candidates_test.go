package controllers

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

func amounts(pairs ...string) api.Resources {
	r := api.Resources{}
	for i := 0; i < len(pairs); i += 2 {
		r[pairs[i]] = intstr.FromString(pairs[i+1])
	}
	return r
}

func catalogue() []api.Offering {
	var all []api.Offering
	add := func(name string, edit func(*api.Offering)) {
		o := offering(name, start.Add(time.Second))
		o.Capacity = amounts("cpu", "8")
		edit(&o)
		all = append(all, o)
	}
	add("unpriced", func(o *api.Offering) {
		o.Overhead = api.Overhead{KubeReserved: amounts("cpu", "1"), SystemReserved: amounts("cpu", "500m"), EvictionThreshold: amounts("cpu", "500m")}
	})
	add("yen", func(o *api.Offering) {
		o.Price, o.Zone, o.Labels = &api.Price{Currency: "JPY", PerHour: "10"}, "a", map[string]string{"generation": "5"}
	})
	add("spot", func(o *api.Offering) {
		o.Price, o.Zone, o.CapacityType = &api.Price{Currency: "USD", PerHour: "9.0"}, "b", api.Spot
		o.Labels = map[string]string{"generation": "new"}
	})
	add("gpu", func(o *api.Offering) {
		o.Price, o.Zone, o.Capacity = &api.Price{Currency: "USD", PerHour: "9"}, "b", amounts("cpu", "8", "nvidia.com/gpu", "1")
	})
	add("expired", func(o *api.Offering) { o.ValidUntil = api.Time(start) })
	add("undated", func(o *api.Offering) { o.ValidUntil = nil })
	add("unavailable", func(o *api.Offering) { o.Availability = api.Unavailable })
	add("contradictory", func(o *api.Offering) { o.Zone, o.Labels = "a", map[string]string{api.LabelZone: "b"} })
	return all
}

func TestCandidates(t *testing.T) {
	is := func(key, operator string, values ...string) []api.Requirement {
		return []api.Requirement{{Key: key, Operator: operator, Values: values}}
	}
	const malformed = "malformed"
	for name, tc := range map[string]struct {
		resources    api.Resources
		requirements []api.Requirement
		want         string
	}{
		"ByPriceThenName":      {nil, nil, "gpu spot yen unpriced"},
		"FitsAfterOverhead":    {amounts("cpu", "6"), nil, "gpu spot yen unpriced"},
		"OverheadTakesTooMuch": {amounts("cpu", "6001m"), nil, "gpu spot yen"},
		"UnlistedNeverFits":    {amounts("nvidia.com/gpu", "0"), nil, "gpu"},
		"In":                   {nil, is(api.LabelZone, "In", "a"), "yen"},
		"NotInMatchesMissing":  {nil, is(api.LabelZone, "NotIn", "b"), "yen unpriced"},
		"CapacityType":         {nil, is(api.LabelCapacityType, "In", api.Spot), "spot"},
		"InstanceType":         {nil, is(api.LabelInstanceType, "NotIn", "c8"), ""},
		"Exists":               {nil, is("generation", "Exists"), "spot yen"},
		"DoesNotExist":         {nil, is(api.LabelZone, "DoesNotExist"), "unpriced"},
		"Gt":                   {nil, is("generation", "Gt", "4"), "yen"},
		"GtIsStrict":           {nil, is("generation", "Gt", "5"), ""},
		"Lt":                   {nil, is("generation", "Lt", "6"), "yen"},
		"LtIsStrict":           {nil, is("generation", "Lt", "5"), ""},
		"EnoughValues":         {nil, []api.Requirement{{Key: api.LabelZone, Operator: "Exists", MinValues: new(int32(2))}}, "gpu spot yen"},
		"TooFewValues":         {nil, []api.Requirement{{Key: api.LabelZone, Operator: "Exists", MinValues: new(int32(3))}}, "too few"},
		"InWithoutValues":      {nil, is("a", "In"), malformed},
		"ExistsWithValues":     {nil, is("a", "Exists", "b"), malformed},
		"GtOfText":             {nil, is("a", "Gt", "b"), malformed},
		"GtOfTwo":              {nil, is("a", "Gt", "1", "2"), malformed},
		"UnknownOperator":      {nil, is("a", "Like", "b"), malformed},
		"NegativeAmount":       {amounts("cpu", "-1"), nil, malformed},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := Candidates(catalogue(), tc.resources, tc.requirements, start)
			var got []string
			for _, o := range found {
				got = append(got, o.Name)
			}
			if errors.Is(err, ErrTooFewValues) {
				got = append(got, "too few")
			} else if err != nil {
				got = append(got, malformed)
			}
			if diff := cmp.Diff(tc.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}
