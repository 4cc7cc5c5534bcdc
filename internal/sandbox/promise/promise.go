// Package promise checks the function's promises against what happens in the
// sandbox. It shares no arithmetic with the planner, and takes no decision's
// stated cause on trust.
//
// A pass is judged by what it could see of the request, the classes and the
// health of Nodes, since a cache may lag. The pool's own earlier actions are
// judged by the truth, since remembering them is the function's job.
package promise

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/tree"
)

// A Promise is something that the function must always do.
type Promise string

// The promises. Spread and Tenancy are not among the nine in docs/promises.md, but are checked alike.
const (
	NoLeak          Promise = "no leak"
	NoSurpriseLoss  Promise = "no surprise loss"
	NoRejectedWrite Promise = "no rejected write"
	NoOvershoot     Promise = "no overshoot"
	NoOutage        Promise = "no outage of our making"
	AtMostOnce      Promise = "at most once"
	Quiet           Promise = "quiet and deterministic"
	Progress        Promise = "progress, or a reason"
	Enough          Promise = "enough, soon, and not for more"
	Spread          Promise = "spread"
	Tenancy         Promise = "tenancy"
)

// A Violation is a broken promise.
type Violation struct {
	Promise Promise `json:"promise"`
	// Rule names the part of the check that failed.
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

// A Checker follows one pool.
type Checker struct {
	// Excused counts the refused writes that no function could have avoided.
	Excused int
	// Waivers counts the uses of each named allowance. It is nil until one is used.
	Waivers map[string]int

	violations []Violation
	// requests are those that passes saw, and trueRequests the latest.
	requests, trueRequests requestCache

	upsets upsets
	// foreign holds the allocations that someone else released or deleted.
	foreign map[string]bool
	// asked holds the allocations that some pass has desired.
	asked map[string]bool
	// abandoned holds the allocations whose hosts are an operator's business.
	abandoned map[types.UID]bool
	sickness  map[types.UID]*sickness
	// relied holds the machines that were released because they had been drained.
	relied map[types.UID]bool
	// strangers holds the Nodes that took the name of a machine's host.
	strangers map[types.UID]bool
	// firstReady is when a pass first saw each machine fit for work.
	firstReady map[types.UID]time.Time
	// proven holds the machines that a pass saw ready for minReady and two lags more.
	proven map[types.UID]bool
	// marked holds those whose Node was last shown annotated do-not-repair.
	marked map[types.UID]bool
	// reboots are those for repair, within a day of each machine's last.
	reboots map[types.UID][]time.Time
	// askedReboot and askedLeave hold what a pass set out to do before it was stopped.
	askedReboot, askedLeave map[types.UID]bool
	pause                   pause

	life       life
	scaling    scaling
	growth     growth
	rollout    rollout
	departures departures
	clock      clock
	watches    watches
	waste      waste
	cooling    cooling
	// failed holds the machines whose failure cooling has counted, and cutOff those
	// of a lost zone.
	failed, cutOff map[types.UID]bool
	// barren is the revision of each class whose defect last kept a host from being ready.
	barren map[string]string

	entries  map[string]*entry
	operated map[run]bool
	started  map[types.UID]bool
	// restless counts the passes that wrote since anyone else did.
	restless     int
	wasOpen      bool
	lastRestless time.Time
	// chatter is the last pass that wrote, or emitted nothing. Chattered is set if
	// the last pass of all emitted an event.
	chatter   time.Time
	chattered bool
}

// NewChecker returns a Checker for a pool that has no history.
func NewChecker() *Checker {
	return &Checker{
		upsets: upsets{cordon: map[string]time.Time{}, erased: map[string]time.Time{}, uncordon: map[string]time.Time{},
			planned: map[string]time.Time{}, waited: map[string]bool{}, shown: map[string]span{}, node: map[string]time.Time{}, phase: map[string]time.Time{}, witnessed: map[string]bool{}, overwritten: map[string]bool{}},
		foreign: map[string]bool{}, asked: map[string]bool{}, abandoned: map[types.UID]bool{},
		sickness: map[types.UID]*sickness{}, entries: map[string]*entry{}, started: map[types.UID]bool{},
		firstReady: map[types.UID]time.Time{}, proven: map[types.UID]bool{}, marked: map[types.UID]bool{}, operated: map[run]bool{},
		relied: map[types.UID]bool{}, strangers: map[types.UID]bool{}, reboots: map[types.UID][]time.Time{},
		askedReboot: map[types.UID]bool{}, askedLeave: map[types.UID]bool{},
		growth:  growth{whole: map[types.UID]bool{}},
		waste:   waste{rolled: map[types.UID]bool{}, needed: map[types.UID]time.Time{}, draining: map[types.UID]bool{}},
		cooling: cooling{streaks: map[offeringKey]*streak{}}, failed: map[types.UID]bool{}, cutOff: map[types.UID]bool{}, barren: map[string]string{},
	}
}

// Drain returns the violations found since the last call.
func (c *Checker) Drain() []Violation {
	found := c.violations
	c.violations = nil
	return found
}

func (c *Checker) failf(p Promise, rule, format string, args ...any) {
	c.violations = append(c.violations, Violation{Promise: p, Rule: rule, Message: fmt.Sprintf(format, args...)})
}

// Edited notes that a user changed the request or a class.
func (c *Checker) Edited(now time.Time) { c.upsets.edited, c.restless, c.watches = now, 0, watches{} }

// Retried notes that the user has ended the pool's cool-downs, which then excuse nothing.
func (c *Checker) Retried(now time.Time) {
	c.Edited(now)
	clear(c.cooling.streaks)
	c.growth.times = 0
}

// Stirred notes that something other than Crossplane changed a machine.
func (c *Checker) Stirred() { c.restless = 0 }

// Meddled notes that someone else released or deleted an allocation.
func (c *Checker) Meddled(allocation string) { c.foreign[allocation] = true }

// Pass checks one pass, given the fleet before it and the truth after it.
func (c *Checker) Pass(p *crossplane.Pass, before *fleet.Fleet, t Truth) {
	if c.clock.tick(p); p.Desired == nil {
		c.watches, c.waste.troubled = watches{}, p.At
		return
	}
	v := c.view(p, before, t.Fleet)
	c.checkScaling(v)
	c.checkLifetime(v, t)
	c.noteSickness(v)
	c.noteGrowth(v)
	c.notePause(v)
	c.noteRollout(v, t)
	c.departures.note(v)
	if t.Pool != nil {
		c.noteFailures(v, t)
		c.checkEnough(v, t)
	}
	c.checkWaste(v)
	c.checkNeglect(v)
	c.upsets.notePass(c, v)
	c.noteEntries(v)
	c.checkDesired(v)
	c.checkEcho(v)
	c.checkQuiet(v)
	if len(p.Writes) > 0 {
		c.checkWrites(v)
		c.checkGuard(v)
		c.checkLaunches(v)
		c.checkRemovals(v)
		c.checkGrant(v)
		c.checkGates(v)
		c.checkOperations(c.reached(v))
		c.checkReleases(v)
		c.checkStrangers(v)
	}
	c.noteAsked(v)
}

// noteAsked remembers what a pass set out to make. That has started, and may
// finish, even if Crossplane was stopped before it got there.
func (c *Checker) noteAsked(v *view) {
	for key, body := range v.pass.Desired {
		if key.Kind == kindAllocation {
			c.asked[key.Name] = true
			if m := v.before.Machine(key.Name); m != nil && v.pass.Err != nil && tree.Text(body, "metadata", "annotations", v1beta1.AnnotationLeaving) != "" {
				c.askedLeave[m.UID] = true
			}
		} else if v.pass.Err != nil && v.pass.Seen[key] == nil && key.Kind != kindDemand {
			o := crossplane.NewObject(body)
			if m := v.before.Machine(o.Label(v1beta1.LabelPool) + "-" + o.Label(v1beta1.LabelMachine)); m != nil {
				c.operated[run{machine: m.UID, entry: o.Annotation(v1beta1.AnnotationOperation)}] = true
				c.askedReboot[m.UID] = c.askedReboot[m.UID] || (key.Kind == kindOperation && o.Annotation(v1beta1.AnnotationOperation) == "")
			}
		}
	}
}
