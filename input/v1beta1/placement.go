package v1beta1

// Placement says which offerings a pool prefers.
type Placement struct {
	// Strategy is LowestPrice (the default: price, then class order) or
	// Prioritized (class order, then price).
	// +optional
	Strategy Strategy `json:"strategy,omitempty"`

	// Spread keeps machines balanced over the values of offering labels.
	// +kubebuilder:validation:MaxItems=4
	// +optional
	Spread []Spread `json:"spread,omitempty"`

	// Colocate has all machines share one value of each of these keys, which
	// are as a spread's. The pool looks for values that have all of its size,
	// and stays there while it holds machines that have worked.
	// +kubebuilder:validation:MaxItems=4
	// +optional
	Colocate []string `json:"colocate,omitempty"`

	// AllOrNothing gives back growth that is not all ready in time, and tries
	// again later. Absent: the pool keeps what it can get.
	// +optional
	AllOrNothing *AllOrNothing `json:"allOrNothing,omitempty"`

	// Spot buys a share of the pool as spot capacity. Absent: on-demand only,
	// unless a requirement names unbounded-cloud.io/capacity-type.
	// +optional
	Spot *Spot `json:"spot,omitempty"`

	// MaxHourlyCost stops launches that would take the pool past it, counting
	// surge, failed and held machines. Under a cap, an offering with no price
	// or in another currency is not used. It releases nothing.
	// +optional
	MaxHourlyCost *Money `json:"maxHourlyCost,omitempty"`

	// Consolidation replaces machines with cheaper ones. Absent: off.
	// +optional
	Consolidation *Consolidation `json:"consolidation,omitempty"`
}

// AllOrNothing gives back growth that is not all ready in time.
type AllOrNothing struct {
	// Within is how long growth may take, from its first launch. At least 1m.
	// +required
	Within Duration `json:"within,omitempty"`
}

// A Strategy ranks offerings.
// +kubebuilder:validation:Enum=LowestPrice;Prioritized
type Strategy string

// Strategies.
const (
	StrategyLowestPrice Strategy = "LowestPrice"
	StrategyPrioritized Strategy = "Prioritized"
)

// A Spread balances machines over the values of one label.
type Spread struct {
	// TopologyKey is an offering label, such as topology.kubernetes.io/zone,
	// or machines.fn.crossplane.io/site, /provider or /class for the class's
	// own site, provider or name.
	// +kubebuilder:validation:MinLength=1
	TopologyKey string `json:"topologyKey"`

	// MaxSkew is the largest allowed difference, in machines, between the
	// fullest and the emptiest value. In a pool of capacity, one machine is as
	// much as its largest gives. Default: 1.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxSkew *int32 `json:"maxSkew,omitempty"`

	// WhenUnsatisfiable is Relax (the default: buy elsewhere, and rebalance
	// later) or Wait (stay short).
	// +optional
	WhenUnsatisfiable Unsatisfiable `json:"whenUnsatisfiable,omitempty"`
}

// Unsatisfiable says what to do when a spread cannot be kept.
// +kubebuilder:validation:Enum=Relax;Wait
type Unsatisfiable string

// What to do when a spread cannot be kept.
const (
	UnsatisfiableRelax Unsatisfiable = "Relax"
	UnsatisfiableWait  Unsatisfiable = "Wait"
)

// Spot buys a share of a pool as spot capacity.
type Spot struct {
	// Percent of the machines above onDemandBase that are spot, rounded
	// toward on-demand. In a pool of capacity, it is the most of each resource
	// asked for that the on-demand machines may leave to spot.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +required
	Percent *int32 `json:"percent,omitempty"`

	// OnDemandBase is the number of machines that are always on-demand.
	// Default: 0.
	// +kubebuilder:validation:Minimum=0
	// +optional
	OnDemandBase *int32 `json:"onDemandBase,omitempty"`

	// Fallback buys missing spot capacity on demand, and trades it back when
	// spot returns. It has no default, since either answer can be costly.
	// +required
	Fallback *bool `json:"fallback,omitempty"`

	// MaxPercentPerType is the most of the spot share, rounded down, that may be
	// one instance type. One machine of a type is always allowed. Absent: any.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	MaxPercentPerType *int32 `json:"maxPercentPerType,omitempty"`
}

// Consolidation replaces machines with cheaper ones.
type Consolidation struct {
	// MinSavingsPercent is how much cheaper a replacement must be.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=99
	// +required
	MinSavingsPercent *int32 `json:"minSavingsPercent,omitempty"`

	// MinAge is how old a machine must be before it is traded for price.
	// Default: 0s.
	// +optional
	MinAge Duration `json:"minAge,omitempty"`
}

// Money is a decimal amount of one currency.
type Money struct {
	// Amount is a decimal number in quotes, such as "5.00".
	// +kubebuilder:validation:Pattern=`^[0-9]{1,12}(\.[0-9]{1,12})?$`
	Amount string `json:"amount"`

	// Currency is an ISO 4217 code, such as USD.
	// +kubebuilder:validation:Pattern=`^[A-Z]{3}$`
	Currency string `json:"currency"`
}
