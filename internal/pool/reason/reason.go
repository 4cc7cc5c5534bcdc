// Package reason holds the typed reasons that stages give for their decisions.
// Package report alone turns them into text.
package reason

// A Lack is what keeps a machine from being ready. Before a host is allocated,
// it may also be a reason of Unbounded's.
type Lack string

// What a machine can lack.
const (
	Requested       Lack = "Requested"
	NotCreated      Lack = "NotCreated"
	NotRegistered   Lack = "NotRegistered"
	NodeNotReady    Lack = "NodeNotReady"
	NodeMissing     Lack = "NodeMissing"
	StartupTaint    Lack = "StartupTaint"
	ResourceMissing Lack = "ResourceMissing"
	MinReady        Lack = "MinReady"
)

// A Need is something for which a machine waits on an operator.
type Need string

// The needs.
const (
	DrainBlocked          Need = "DrainBlocked"
	DrainCannotStart      Need = "DrainCannotStart"
	UnmanagedPod          Need = "UnmanagedPod"
	AwaitingExternalDrain Need = "AwaitingExternalDrain"
	ReleaseSlow           Need = "ReleaseSlow"
)

// A Bar is why Unbounded cannot release a host for the pool.
type Bar string

// The bars.
const (
	CannotRelease    Bar = "CannotRelease"
	Restored         Bar = "Restored"
	PredecessorAlive Bar = "PredecessorAlive"
)

// A Refusal is why the arbiter lets a disruption wait. Of several for one entry
// of operations, the greatest is the most telling.
type Refusal uint8

// The refusals.
const (
	Granted Refusal = iota
	// Protected is a machine annotated do-not-disrupt.
	Protected
	// Unreleasable is a machine whose host Unbounded could not release.
	Unreleasable
	// Unavailable is a machine that is down already.
	Unavailable
	// BudgetSpent is maxUnavailable or maxConcurrent.
	BudgetSpent
	// TooManyRuns is the bound on MachineOperations.
	TooManyRuns
	// Shrinking is a scale-down, which goes first.
	Shrinking
	// AwaitingReady is a surplus machine without which too few would be ready.
	AwaitingReady
	// Unconfirmed is a plan that has yet to be read back.
	Unconfirmed
	// DrainsBusy is a machine whose drain would have to queue.
	DrainsBusy
	Paused
	OutsideWindow
	InvalidWindow
	InvalidRollout
)

// A Detail gives the particulars of a reason. The zero Detail gives none.
type Detail struct {
	Kind DetailKind
	// Again is set when the trouble has come back after a reboot.
	Again bool
	// Subject and Value are as each kind says.
	Subject, Value string
}

// A DetailKind says what a Detail is about.
type DetailKind uint8

// The kinds of detail.
const (
	NoDetail DetailKind = iota
	// Quoted is someone else's word or name, in Subject, and message, in Value.
	Quoted

	// NodeGone is a Node that has vanished, and NodeCondition one whose condition
	// Subject has the status Value.
	NodeGone
	NodeCondition
	// TaintLeft is the startup taint Subject, and DeviceLacking the amount Value of
	// the resource Subject.
	TaintLeft
	DeviceLacking

	RebootIgnored
	RebootUnfinished
	RebootFailed
	RebootUseless
	RebootsSpent
	// ZoneLost names the zone in Subject.
	ZoneLost

	AnnotatedReplace
	Aged
	LabelsChanged
	TaintsChanged
	// OfferingUnfit has placement's account in Subject.
	OfferingUnfit
	// These are about the class Subject. Value is its revision or its offering.
	ClassDeselected
	ClassRemade
	ClassRevised
	ClassOffering
	// ReplacedBy names the new machine in Subject.
	ReplacedBy

	// AwayFromHome has the machine's values for the colocated keys in Subject, and the pool's
	// in Value. Moving has the pool's in Subject, and those that it is to have in Value.
	AwayFromHome
	Moving
	// GrowthLate has allOrNothing's within in Subject. Expires and HasExpired have a time.
	GrowthLate
	Expires
	HasExpired
	// Died names new machines in Subject. It and AtGate, which has a step in Subject, have a token in Value.
	Died
	AtGate
	Unneeded
	PastGrant

	HostReleased
	HostAbandoned

	// These are about the credential Subject of a launch. Value names those that match now.
	CredentialGone
	CredentialRemade
	CredentialDoubled
	// CredentialEdited has the site and provider that it served in Value.
	CredentialEdited
	// These are about its Site, Subject. Value is a class's reason.
	SiteGone
	SiteRemade
)

// Because returns a detail of a kind that needs no particulars.
func Because(kind DetailKind) Detail { return Detail{Kind: kind} }

// Quote returns a detail that repeats someone else's word.
func Quote(word string) Detail { return Detail{Kind: Quoted, Subject: word} }

// Mendable reports whether the credential of a launch still exists, and can be made to
// serve again. That is soon done, and no reason to give up its hosts, or others for them.
func (d Detail) Mendable() bool { return d.Kind == CredentialDoubled || d.Kind == CredentialEdited }
