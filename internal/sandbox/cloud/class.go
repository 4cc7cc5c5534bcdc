package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// What a Class has where it says nothing.
const (
	DefaultProvider = "Simulated"
	DefaultSite     = "sandbox"
	DefaultRevision = "v1"
)

// GPU is the extended resource that Offering.GPU counts.
const GPU = "nvidia.com/gpu"

// A Class describes a MachineClass and how the cloud behind it behaves.
type Class struct {
	Name     string            `json:"name"`
	Labels   map[string]string `json:"labels,omitempty"`
	Site     string            `json:"site,omitempty"`
	Provider string            `json:"provider,omitempty"`

	// Revision names the host image. Changing it outdates the class's machines.
	Revision string `json:"revision,omitempty"`
	// Defect is in every host launched while it is set.
	Defect Defect `json:"defect,omitempty"`
	// State is empty for a class that resolves.
	State ClassState `json:"state,omitempty"`
	// Quota is the most hosts the class may run. Absent: no limit.
	Quota *int `json:"quota,omitempty"`
	// Fail is Offering.Fail for every offering.
	Fail string `json:"fail,omitempty"`
	// Latency overrides the cloud's, field by field.
	Latency Latency `json:"latency,omitzero"`

	Offerings []Offering `json:"offerings"`
}

// A ClassState is a way in which a class fails to resolve.
type ClassState string

// The states of a class.
const (
	// ClassInvalid makes the class not Ready.
	ClassInvalid ClassState = "Invalid"
	// ClassStale leaves it Ready while its offerings expire.
	ClassStale ClassState = "Stale"
)

// A Defect is something wrong with a host from its first boot.
type Defect string

// The defects.
const (
	NeverJoins Defect = "NeverJoins"
	NeverReady Defect = "NeverReady"
	// NoGPU gives a Ready Node that advertises no extended resource.
	NoGPU              Defect = "NoGPU"
	KeepsStartupTaints Defect = "KeepsStartupTaints"
)

// An Offering is one kind of host that a class sells.
type Offering struct {
	// Name defaults to the instance type, zone and capacity type.
	Name string `json:"name,omitempty"`
	// InstanceType defaults to one made of the size.
	InstanceType string            `json:"instanceType,omitempty"`
	Zone         string            `json:"zone,omitempty"`
	Spot         bool              `json:"spot,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`

	// CPU (default 8) and Memory (default 4Gi a CPU) are the capacity. Reserved
	// is the part of it that pods cannot use, by default nothing.
	CPU      int           `json:"cpu,omitempty"`
	Memory   string        `json:"memory,omitempty"`
	GPU      int           `json:"gpu,omitempty"`
	Reserved api.Resources `json:"reserved,omitempty"`

	// Price is for an hour. Absent: unpriced. Currency defaults to USD.
	Price    string `json:"price,omitempty"`
	Currency string `json:"currency,omitempty"`

	// Unavailable lists the offering as such.
	Unavailable bool `json:"unavailable,omitempty"`
	// Stock is the most hosts the offering can run. It stays listed as Available
	// when they are taken; launches then fail. Absent: no limit.
	Stock *int `json:"stock,omitempty"`
	// Fail is what becomes of each launch: one of LaunchFaults.
	Fail string `json:"fail,omitempty"`
	// EvictAfter is how long after its launch each host is Evicted. Absent: never.
	EvictAfter metav1.Duration `json:"evictAfter,omitzero"`
}

// ReleaseConflict is the launch fault that ends in the hold ProviderConflict.
// The launch fault of that name is a plain failure.
const ReleaseConflict = "ReleaseConflict"

// LaunchFaults lists what can become of a launch: each failure reason, and each
// hold. The host of ReleaseFailed, ReleaseOperationMissing or ReleaseConflict
// works until it is released.
func LaunchFaults() []string {
	return append(api.FailureReasons(), api.OwnershipUnknown, api.BeginOutcomeUnknown, api.SnapshotMissing,
		api.MachineMissing, api.AllocateOperationMissing, api.ReleaseFailed, api.ReleaseOperationMissing, ReleaseConflict)
}

// Latency is how long things take. A zero field has its default.
type Latency struct {
	// Launch (1m) runs until the host exists, Failure (30s) until a launch fails.
	Launch  metav1.Duration `json:"launch,omitzero"`
	Failure metav1.Duration `json:"failure,omitzero"`
	// Join (90s) runs from there until the Node registers, and Startup (20s) from
	// there until its startup taints are gone.
	Join    metav1.Duration `json:"join,omitzero"`
	Startup metav1.Duration `json:"startup,omitzero"`
	// Release takes 1m, Reboot 2m, and the Drain of a live Node 30s.
	Release metav1.Duration `json:"release,omitzero"`
	Reboot  metav1.Duration `json:"reboot,omitzero"`
	Drain   metav1.Duration `json:"drain,omitzero"`
	// Silence (40s) is how long a Node stays as it was after its host goes quiet.
	Silence metav1.Duration `json:"silence,omitzero"`
}

// Or returns l with its zero fields taken from defaults.
func (l Latency) Or(defaults Latency) Latency {
	return Latency{
		Launch: cmp.Or(l.Launch, defaults.Launch), Failure: cmp.Or(l.Failure, defaults.Failure),
		Join: cmp.Or(l.Join, defaults.Join), Startup: cmp.Or(l.Startup, defaults.Startup),
		Release: cmp.Or(l.Release, defaults.Release), Reboot: cmp.Or(l.Reboot, defaults.Reboot),
		Drain: cmp.Or(l.Drain, defaults.Drain), Silence: cmp.Or(l.Silence, defaults.Silence),
	}
}

// Validate refuses a negative latency.
func (l Latency) Validate() error {
	for _, d := range []metav1.Duration{l.Launch, l.Failure, l.Join, l.Startup, l.Release, l.Reboot, l.Drain, l.Silence} {
		if d.Duration < 0 {
			return fmt.Errorf("latency: %s is negative", d.Duration)
		}
	}
	return nil
}

// Uniform returns latencies that are all d.
func Uniform(d time.Duration) Latency {
	m := metav1.Duration{Duration: d}
	return Latency{m, m, m, m, m, m, m, m}
}

func seconds(n int) metav1.Duration { return metav1.Duration{Duration: time.Duration(n) * time.Second} }

var defaultLatency = Latency{
	Launch: seconds(60), Failure: seconds(30), Join: seconds(90), Startup: seconds(20),
	Release: seconds(60), Reboot: seconds(120), Drain: seconds(30), Silence: seconds(40),
}

// DefaultLatency is that of a cloud that gives none.
func DefaultLatency() Latency { return defaultLatency }

// WithDefaults returns the class with every default filled in. Its offerings
// are a copy, which the caller may edit.
func (c Class) WithDefaults() Class {
	c.Site, c.Provider, c.Revision = cmp.Or(c.Site, DefaultSite), cmp.Or(c.Provider, DefaultProvider), cmp.Or(c.Revision, DefaultRevision)
	c.Offerings = slices.Clone(c.Offerings)
	for i := range c.Offerings {
		o := &c.Offerings[i]
		o.CPU, o.Currency = cmp.Or(o.CPU, 8), cmp.Or(o.Currency, "USD")
		o.Memory = cmp.Or(o.Memory, strconv.Itoa(4*o.CPU)+"Gi")
		if o.InstanceType == "" {
			o.InstanceType = "c" + strconv.Itoa(o.CPU)
			if o.GPU > 0 {
				o.InstanceType += "g" + strconv.Itoa(o.GPU)
			}
		}
		if o.Name == "" {
			o.Name = o.InstanceType
			if o.Zone != "" {
				o.Name += "-" + o.Zone
			}
			if o.Spot {
				o.Name += "-spot"
			}
		}
	}
	return c
}

var (
	pricePattern    = regexp.MustCompile(`^[0-9]{1,12}(\.[0-9]{1,12})?$`)
	currencyPattern = regexp.MustCompile(`^[A-Z]{3}$`)
	quantityPattern = regexp.MustCompile(`^[0-9]{1,15}(\.[0-9]{1,9})?([KMGTP]i|[mkMGTP])?$`)
)

func oneOf[T ~string](field string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, a := range allowed {
		names[i] = string(a)
	}
	return fmt.Errorf("%s: %q is not one of %s", field, value, strings.Join(names, ", "))
}

// Validate reports every field of the class that is wrong.
func (c Class) Validate() error {
	c = c.WithDefaults()
	errs := []error{
		oneOf("defect", c.Defect, NeverJoins, NeverReady, NoGPU, KeepsStartupTaints),
		oneOf("state", c.State, ClassInvalid, ClassStale),
		oneOf("fail", c.Fail, LaunchFaults()...),
		c.Latency.Validate(),
	}
	if c.Name == "" {
		errs = append(errs, errors.New("name: is required"))
	}
	if c.Quota != nil && *c.Quota < 0 {
		errs = append(errs, errors.New("quota: must not be negative"))
	}
	named := make(map[string]bool, len(c.Offerings))
	for i, o := range c.Offerings {
		err := o.validate()
		if named[o.Name] {
			err = fmt.Errorf("name: an earlier offering is also named %q", o.Name)
		}
		named[o.Name] = true
		if err != nil {
			errs = append(errs, fmt.Errorf("offerings[%d].%w", i, err))
		}
	}
	return errors.Join(errs...)
}

func (o *Offering) validate() error {
	switch {
	case o.CPU < 0:
		return errors.New("cpu: must not be negative")
	case o.GPU < 0:
		return errors.New("gpu: must not be negative")
	case o.Stock != nil && *o.Stock < 0:
		return errors.New("stock: must not be negative")
	case o.EvictAfter.Duration < 0:
		return errors.New("evictAfter: must not be negative")
	case !quantityPattern.MatchString(o.Memory):
		return fmt.Errorf("memory: %q is not a quantity such as 32Gi", o.Memory)
	case o.Price != "" && !pricePattern.MatchString(o.Price):
		return fmt.Errorf("price: %q is not a decimal number such as \"0.40\"", o.Price)
	case !currencyPattern.MatchString(o.Currency):
		return fmt.Errorf("currency: %q is not a code such as USD", o.Currency)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Reserved)) {
		if amount := o.Reserved[name]; !quantityPattern.MatchString(amount.String()) {
			return fmt.Errorf("reserved.%s: %q is not a quantity such as 200m", name, amount.String())
		}
	}
	return oneOf("fail", o.Fail, LaunchFaults()...)
}

// Listings returns the offerings as the class publishes them, less their times.
func (c Class) Listings() []api.Offering {
	var listed []api.Offering
	for _, o := range c.WithDefaults().Offerings {
		listed = append(listed, o.listing())
	}
	return listed
}

// listing returns the offering as a class publishes it, less its times.
func (o *Offering) listing() api.Offering {
	l := api.Offering{
		Name: o.Name, InstanceType: o.InstanceType, Zone: o.Zone, CapacityType: api.OnDemand, Availability: api.Available,
		Labels:   map[string]string{"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", api.LabelInstanceType: o.InstanceType},
		Overhead: api.Overhead{KubeReserved: o.Reserved},
		Capacity: api.Resources{"cpu": intstr.FromString(strconv.Itoa(o.CPU)), "memory": intstr.FromString(o.Memory), "pods": intstr.FromString("110")},
	}
	if o.Spot {
		l.CapacityType = api.Spot
	}
	l.Labels[api.LabelCapacityType] = l.CapacityType
	if o.Zone != "" {
		l.Labels[api.LabelZone] = o.Zone
	}
	maps.Copy(l.Labels, o.Labels)
	if o.GPU > 0 {
		l.Capacity[GPU] = intstr.FromString(strconv.Itoa(o.GPU))
	}
	if o.Unavailable {
		l.Availability = api.Unavailable
	}
	if o.Price != "" {
		l.Price = &api.Price{Currency: o.Currency, PerHour: o.Price}
	}
	return l
}

// allocatable returns what a Node of a listed offering has for pods.
func allocatable(o *api.Offering) api.Resources {
	if len(o.Overhead.KubeReserved) == 0 {
		return o.Capacity
	}
	left := maps.Clone(o.Capacity)
	for name, reserved := range o.Overhead.KubeReserved {
		capacity := left[name]
		have, err1 := resource.ParseQuantity(capacity.String())
		less, err2 := resource.ParseQuantity(reserved.String())
		if err1 == nil && err2 == nil {
			have.Sub(less)
			left[name] = intstr.FromString(have.String())
		}
	}
	return left
}
