package workload

import (
	corev1 "k8s.io/api/core/v1"
)

// amounts has thousandths of each resource, at the place that a units gives it. What is past its end is zero.
type amounts []int64

// units numbers the resources of one summary.
type units map[corev1.ResourceName]int

// Every amounts has these.
const (
	cpu = iota
	memory
	podSlots
	storage
)

const (
	one = 1000
	// plenty is more than any pod asks for, and small enough to add up a thousand of.
	plenty = 1 << 52
)

func newUnits() units {
	return units{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory, corev1.ResourcePods: podSlots, corev1.ResourceEphemeralStorage: storage}
}

func (u units) of(list corev1.ResourceList) amounts {
	a := make(amounts, storage+1)
	for name, q := range list {
		at, known := u[name]
		if !known {
			at = len(u)
			u[name] = at
		}
		if a = a.padded(at + 1); q.AsApproximateFloat64() > plenty/one {
			a[at] = plenty
		} else {
			a[at] = q.MilliValue()
		}
	}
	return a
}

func (a amounts) padded(n int) amounts {
	if len(a) >= n {
		return a
	}
	return append(a, make(amounts, n-len(a))...)
}

func (a amounts) at(i int) int64 {
	if i < len(a) {
		return a[i]
	}
	return 0
}

func (a *amounts) add(b amounts, times int64) {
	*a = a.padded(len(b))
	for i, n := range b {
		(*a)[i] += times * n
	}
}

func (a amounts) within(room amounts) bool {
	for i, n := range a {
		if n > 0 && n > room.at(i) {
			return false
		}
	}
	return true
}

// share is the largest part that a takes of any resource of whole.
func (a amounts) share(whole amounts) (most float64) {
	for i, n := range a {
		if has := whole.at(i); has > 0 {
			most = max(most, float64(n)/float64(has))
		}
	}
	return most
}
