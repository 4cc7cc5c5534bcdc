package cloud

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// A Ledger records everything that the cloud ever created.
type Ledger struct {
	// Hosts are in order of creation.
	Hosts []*Host `json:"hosts"`
	// Outages holds the zones that are cut off.
	Outages map[string]bool `json:"outages,omitempty"`

	// byName and live cover the first len(byName) hosts.
	byName map[string]*Host
	live   []*Host
}

// A Host is what one launch created.
type Host struct {
	// Name is also that of its Machine and Node.
	Name          string `json:"name"`
	Allocation    string `json:"allocation"`
	AllocationUID string `json:"allocationUID"`
	Class         string `json:"class"`
	Revision      string `json:"revision"`
	Offering      string `json:"offering"`
	Zone          string `json:"zone,omitempty"`
	Spot          bool   `json:"spot,omitempty"`
	// Price is for an hour. Currency is empty if there is none.
	Price    decimal.Decimal `json:"price"`
	Currency string          `json:"currency,omitempty"`

	// Debris is no machine, only what a failed launch left behind. It costs
	// nothing, but it has to be released too.
	Debris bool `json:"debris,omitempty"`
	// Fail is the launch fault that it met, and Defect what is wrong with it.
	Fail   string `json:"fail,omitempty"`
	Defect Defect `json:"defect,omitempty"`

	// The bill runs from Created until it is Evicted or has Ended.
	Created time.Time `json:"created"`
	Evicted time.Time `json:"evicted,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`

	// Joined is set once its Node has registered.
	Joined bool `json:"joined,omitempty"`
	// SilentSince is zero while it answers. A reboot does not count.
	SilentSince time.Time `json:"silentSince,omitzero"`
	// DrainStarted is when a drain first ran on it, and Drained says that one
	// finished. An uncordon clears both.
	DrainStarted time.Time `json:"drainStarted,omitzero"`
	Drained      bool      `json:"drained,omitempty"`
	// NamesakeTouched is set once the Node that took its name has been cordoned,
	// adopted or deleted.
	NamesakeTouched bool `json:"namesakeTouched,omitempty"`
	// Runs are the operations that really ran on it.
	Runs []Run `json:"runs,omitempty"`

	Faults     map[Fault]bool       `json:"faults,omitempty"`
	Conditions map[string]Condition `json:"conditions,omitempty"`

	Schedule `json:"schedule"`
}

// A Schedule is the cloud's working state for a host.
type Schedule struct {
	// LaunchAt is when the launch ends, well or not, and ReleaseAt the release.
	LaunchAt  time.Time `json:"launchAt,omitzero"`
	ReleaseAt time.Time `json:"releaseAt,omitzero"`
	// EvictAt is when the cloud takes it back, if its offering is short-lived.
	EvictAt time.Time `json:"evictAt,omitzero"`
	// JoinAt is when it registers a Node, and zero while it has one. Its startup
	// taints go at UntaintAt.
	JoinAt    time.Time `json:"joinAt,omitzero"`
	UntaintAt time.Time `json:"untaintAt,omitzero"`
	// Its latest reboot takes the kubelet down at DownAt. It is back at UpAt,
	// and Ready at ReadyAt.
	DownAt  time.Time `json:"downAt,omitzero"`
	UpAt    time.Time `json:"upAt,omitzero"`
	ReadyAt time.Time `json:"readyAt,omitzero"`
	Boots   int       `json:"boots,omitempty"`

	Allocatable api.Resources `json:"allocatable,omitempty"`
}

// A Condition is a Node condition that a fault has set.
type Condition struct {
	Status string `json:"status"`
	// Stuck outlasts a reboot.
	Stuck bool `json:"stuck,omitempty"`
	// Restless keeps changing its reason and its time of transition.
	Restless bool `json:"restless,omitempty"`
}

// A Run is one operation on one host.
type Run struct {
	Kind      api.OperationKind `json:"kind"`
	Operation string            `json:"operation"`
	UID       string            `json:"uid"`
	// Annotations are the operation's. A provider does not see them, so only the
	// agent's kinds have them.
	Annotations map[string]string `json:"annotations,omitempty"`
	Started     time.Time         `json:"started"`
	Ends        time.Time         `json:"ends"`
	Finished    bool              `json:"finished,omitempty"`
	Failed      bool              `json:"failed,omitempty"`
}

// Has reports whether the host has a fault.
func (h *Host) Has(f Fault) bool { return h.Faults[f] }

// Answers reports whether the host's kubelet and agent can be reached.
func (h *Host) Answers(now time.Time) bool { return h.SilentSince.IsZero() && !h.UpAt.After(now) }

func (h *Host) set(f Fault) {
	if h.Faults == nil {
		h.Faults = map[Fault]bool{}
	}
	h.Faults[f] = true
}

func (h *Host) run(uid string) *Run {
	if i := slices.IndexFunc(h.Runs, func(r Run) bool { return r.UID == uid }); i >= 0 {
		return &h.Runs[i]
	}
	return nil
}

// running reports whether the host takes up stock and costs money.
func (h *Host) running() bool { return !h.Debris && h.Evicted.IsZero() && h.Ended.IsZero() }

func (l *Ledger) index() {
	if l.byName == nil {
		l.byName = map[string]*Host{}
	}
	for _, h := range l.Hosts[len(l.byName):] {
		l.byName[h.Name] = h
		if h.Ended.IsZero() {
			l.live = append(l.live, h)
		}
	}
}

func (l *Ledger) end(h *Host, now time.Time) {
	l.index()
	h.Ended = now
	l.live = slices.DeleteFunc(slices.Clone(l.live), func(other *Host) bool { return other == h })
}

// Host returns the host of that name, or nil.
func (l *Ledger) Host(name string) *Host {
	l.index()
	return l.byName[name]
}

// Behind returns the host behind the Node of that name, or nil. A host whose
// name another has taken is behind no Node.
func (l *Ledger) Behind(node string) *Host {
	if h := l.Host(node); h != nil && !h.Has(Namesake) {
		return h
	}
	return nil
}

// Live returns the hosts that have not been released. The slice is shared.
func (l *Ledger) Live() []*Host {
	l.index()
	return l.live
}

// Spent returns the bill up to now, by currency.
func (l *Ledger) Spent(now time.Time) map[string]decimal.Decimal {
	spent := map[string]decimal.Decimal{}
	for _, h := range l.Hosts {
		if h.Currency != "" && !h.Debris {
			ran := loop.Earliest(now, h.Evicted, h.Ended).Sub(h.Created)
			spent[h.Currency] = spent[h.Currency].Add(h.Price.Mul(decimal.NewFromInt(int64(ran))))
		}
	}
	for currency, amount := range spent {
		spent[currency] = amount.Div(decimal.NewFromInt(int64(time.Hour)))
	}
	return spent
}

// Hourly returns what the running hosts cost an hour, by currency.
func (l *Ledger) Hourly() map[string]decimal.Decimal {
	rate := map[string]decimal.Decimal{}
	for _, h := range l.Live() {
		if h.Currency != "" && h.running() {
			rate[h.Currency] = rate[h.Currency].Add(h.Price)
		}
	}
	return rate
}
