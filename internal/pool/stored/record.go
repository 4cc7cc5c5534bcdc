package stored

import (
	"maps"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/pool/reason"
)

// A Stamp is a time in Unix seconds. Zero is no time.
type Stamp int64

// StampOf rounds a time down.
func StampOf(t time.Time) Stamp { return Stamp(t.Unix()) }

// Time returns the stamp in UTC.
func (s Stamp) Time() time.Time { return time.Unix(int64(s), 0).UTC() }

// Plus returns the time that long after the stamp.
func (s Stamp) Plus(d time.Duration) time.Time { return s.Time().Add(d) }

// A Record is what the function remembers of one machine, in an annotation of
// its allocation. Each group of fields is written by the stage named above it.
//
// Stale view: a settled machine's record holds no time that a pass chose. Two
// passes that had not seen each other's would keep overwriting it.
type Record struct {
	// UID keeps an allocation that was made again from inheriting the record,
	// a plan or a decision to leave.
	UID string `json:"uid,omitempty"`

	// By machine. Ready is set once it has been fit since FitSince for minReady.
	Joined   bool  `json:"joined,omitempty"`
	Ready    bool  `json:"ready,omitempty"`
	FitSince Stamp `json:"fitSince,omitempty"`

	// By disrupt.
	Swap *Swap `json:"swap,omitempty"`

	// By machine. Missing is since when a registered Node has been out of view,
	// and Unhealthy since when each type of its conditions has been unhealthy.
	// Conditions are those as they were last seen.
	Missing    Stamp                    `json:"missing,omitempty"`
	Unhealthy  map[string]Stamp         `json:"unhealthy,omitempty"`
	Conditions map[string]NodeCondition `json:"spells,omitempty"`

	// By disrupt. Suspect is set while repair blames the network.
	Suspect bool   `json:"suspect,omitempty"`
	Reboot  Reboot `json:"reboot,omitzero"`

	// By operate.
	Assignment Assignment `json:"loan,omitzero"`

	// By disrupt: since when the planned disruption has not been wanted.
	Withdrawn Stamp `json:"doubt,omitempty"`

	// By teardown; Draining is operate's while the machine stays.
	Leaving   Stamp `json:"leaving,omitempty"`
	Draining  Stamp `json:"draining,omitempty"`
	Releasing Stamp `json:"releasing,omitempty"`

	// By machine. Uncordoned is since when an External drain has been answered and
	// the Node no longer cordoned. Redrain is set once it is asked for again for that.
	// Cordoned is set once the Node has been, or may have been, so during the request.
	Cordoned   bool  `json:"cordoned,omitempty"`
	Uncordoned Stamp `json:"uncordoned,omitempty"`
	Redrain    bool  `json:"redrain,omitempty"`

	// By machine: how long each type of condition was unhealthy before it last recovered.
	Relapses map[string]Relapse `json:"relapses,omitempty"`

	// By machine: the Node was annotated do-not-repair when it was last seen.
	NoRepair bool `json:"noRepair,omitempty"`

	// By disrupt. Wait is that of the plan. Kept is set while a broken machine is
	// kept for do-not-repair.
	Wait Wait `json:"wait,omitzero"`
	Kept bool `json:"kept,omitempty"`
	// By disrupt: a HaltMark.
	Halt string `json:"halt,omitempty"`

	// By operate: when an operation that had an External drain gave it back, for as long
	// as a pass may not know that.
	Returned Stamp `json:"returned,omitempty"`

	// By teardown. Operated is set if such an operation's uncordon may cross the drain.
	// Failed is the try of a failed drain whose Job has made way for others. Stand is how many
	// seconds an External drain's answer must stand, and Earliest when it will have, if the
	// composite stays at the generation AsOf.
	Operated bool  `json:"operated,omitempty"`
	Failed   int   `json:"failed,omitempty"`
	Stand    int   `json:"stand,omitempty"`
	Earliest Stamp `json:"earliest,omitempty"`
	AsOf     int64 `json:"asOf,omitempty"`

	// By teardown. Unmanaged is set if that failed drain met a pod with no controller.
	// Detaching is since when the drained Node has had only its volumes left.
	Unmanaged bool  `json:"unmanaged,omitempty"`
	Detaching Stamp `json:"detaching,omitempty"`

	// Foreign is the record as it was read, if it holds fields of a later release.
	Foreign string `json:"-"`
}

// clockSlack is how far two clocks may differ before a stamp is taken for damage.
const clockSlack = time.Hour

// bound restarts each wait that began outside the machine's life. It would end at
// once, or never.
func (r *Record) bound(created, now time.Time) {
	possible := func(s Stamp) bool { return s >= StampOf(created.Add(-clockSlack)) && s <= StampOf(now.Add(clockSlack)) }
	for _, s := range []*Stamp{
		&r.FitSince, &r.Missing, &r.Reboot.At, &r.Reboot.Done, &r.Assignment.Started, &r.Assignment.Ending,
		&r.Withdrawn, &r.Leaving, &r.Draining, &r.Releasing, &r.Uncordoned, &r.Wait.Since, &r.Wait.Until, &r.Returned, &r.Earliest, &r.Detaching,
	} {
		if *s != 0 && !possible(*s) {
			*s = StampOf(now)
		}
	}
	maps.DeleteFunc(r.Relapses, func(_ string, l Relapse) bool { return !possible(l.Recovered) || l.Seconds < 0 })
	maps.DeleteFunc(r.Unhealthy, func(_ string, s Stamp) bool { return !possible(s) })
}

// A Wait is the time from when a plan is written until it may be acted on. Until
// is zero before the plan has been read back.
type Wait struct {
	Since Stamp `json:"since"`
	Until Stamp `json:"until,omitempty"`
}

// A Relapse is what the next bad stretch of a Node condition adds to.
type Relapse struct {
	// Seconds is how long it has had Status, or another bad one, in all.
	Seconds int64  `json:"seconds"`
	Status  string `json:"status,omitempty"`
	// Recovered is when the last stretch ended.
	Recovered Stamp `json:"recovered"`
}

// A Swap says which machine a new one was launched to replace.
type Swap struct {
	Seq   int          `json:"seq"`
	Cause reason.Cause `json:"cause"`
}

// A NodeCondition is a condition's status, and since when the Node says it has held.
type NodeCondition struct {
	Status string `json:"status"`
	Since  Stamp  `json:"since"`
}

// A Reboot is the last one that repair asked of a machine.
type Reboot struct {
	Try int `json:"try"`
	// At is when, by the operation's own clock once it has been seen.
	At Stamp `json:"at"`
	// Done is when the operation finished, and Failed how. It goes soon after.
	Done   Stamp `json:"done,omitempty"`
	Failed bool  `json:"failed,omitempty"`
	// Open is set until the machine has recovered.
	Open bool `json:"open,omitempty"`
	// Earlier are the times of the two before, the later first.
	Earlier [2]Stamp `json:"earlier,omitzero"`
}

// An Assignment says that an entry of operations has taken a machine, and what
// must be undone before the machine counts as available again. It outlives the
// entry, so that removing one leaves no Node cordoned.
type Assignment struct {
	Entry string `json:"operation"`
	// Drain is the task of its drain Job, once that is chosen.
	Drain Task `json:"drain,omitempty"`
	// External is set once an External drain has been asked for.
	External bool `json:"external,omitempty"`
	// Started is when its MachineOperation was made, which may go before the
	// machine has recovered.
	Started Stamp `json:"started,omitempty"`
	// Ending is since when the entry has had no use for the machine.
	Ending Stamp `json:"ending,omitempty"`
}

// MissesNode reports whether an allocation's record says that the last pass
// could not find its Node by the pool's label. It may only have lost that label.
func MissesNode(record string) bool { return strings.Contains(record, `"missing":`) }
