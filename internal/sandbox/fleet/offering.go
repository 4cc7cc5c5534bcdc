package fleet

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/structs"
)

// Milli returns the amount of a resource in thousandths, or zero.
func Milli(r api.Resources, name string) int64 {
	amount, ok := r[name]
	if !ok {
		return 0
	}
	return milli(amount)
}

func milli(amount intstr.IntOrString) int64 {
	q, _ := structs.ParseQuantity(amount.String())
	return q.MilliValue()
}

// Allocatable returns what an offering has of a resource after overhead, in
// thousandths. A nil offering has nothing.
func Allocatable(o *api.Offering, name string) int64 {
	if o == nil {
		return 0
	}
	overhead := Milli(o.Overhead.KubeReserved, name) + Milli(o.Overhead.SystemReserved, name) + Milli(o.Overhead.EvictionThreshold, name)
	return max(Milli(o.Capacity, name)-overhead, 0)
}

// Domain returns an offering's value of a topology key, or "".
func Domain(key, class, site, provider string, o *api.Offering) string {
	switch key {
	case v1beta1.TopologyClass:
		return class
	case v1beta1.TopologySite:
		return site
	case v1beta1.TopologyProvider:
		return provider
	}
	return o.Labels[key]
}
