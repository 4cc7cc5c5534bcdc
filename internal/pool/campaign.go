package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/text"
)

// maxRemoved is how many entries are remembered after they are taken out of the
// request, so that putting one back repeats nothing.
const maxRemoved = 20

// progress is what memory holds of one entry of operations.
type progress struct {
	ID string `json:"id"`
	// Work identifies the kind and parameters. It is empty if the entry's
	// progress was lost, so that it must not run at all.
	Work string `json:"work,omitempty"`
	// Pending are the machines on which the operation has not completed. Asked
	// are those of them whose MachineOperation of this round has been seen.
	Pending seqSet `json:"pending,omitempty"`
	Asked   seqSet `json:"asked,omitempty"`
	// Recovering are the machines on which it has, and that are not yet ready.
	Recovering seqSet `json:"recovering,omitempty"`
	Completed  int    `json:"completed,omitempty"`
	// Skipped are the machines that did not match the query that Query identifies.
	Skipped seqSet `json:"skipped,omitempty"`
	Query   string `json:"query,omitempty"`
	// Timeout is the entry's, in seconds, for runs that outlive the entry.
	Timeout int64 `json:"timeout,omitempty"`

	// Round counts resumptions, and is part of each MachineOperation's name.
	// The attempt is not, since raising it mid-run would run that machine twice.
	Round   int      `json:"round,omitempty"`
	Attempt int      `json:"attempt,omitempty"`
	Resumed stamp    `json:"resumed,omitempty"`
	Failure *failure `json:"failure,omitempty"`
}

// A failure stops an entry until its attempt is raised above this one.
type failure struct {
	Attempt int    `json:"attempt,omitempty"`
	Machine string `json:"machine"`
	Message string `json:"message"`
}

// A campaign is an entry of operations, or the memory of one, in this pass.
type campaign struct {
	*progress
	// entry is nil once it has been taken out of the request.
	entry   *Operation
	refusal string
	// recalled is set once the list of its machines has been read back.
	recalled bool
}

// live reports whether the user still asks for the operation.
func (c *campaign) live() bool { return c.entry != nil && c.refusal == "" }

// active reports whether the operation may be started on more machines.
func (c *campaign) active() bool { return c.live() && c.recalled && c.Failure == nil }

// holds reports whether the machine is on loan to the entry.
func (c *campaign) holds(m *machine) bool {
	return m.staying() && m.record.Loan.Operation == c.ID && c.ID != ""
}

func (c *campaign) timeout() time.Duration {
	if c.live() {
		return c.entry.Timeout
	}
	return cmp.Or(time.Duration(max(c.Timeout, 0))*time.Second, DefaultOperationTimeout)
}

func workOf(o *Operation) string {
	if len(o.Parameters) == 0 {
		return digest(8, o.Kind)
	}
	return digest(8, o.Kind, marshal(o.Parameters))
}

// openCampaigns pairs the request's entries with memory. Present entries come
// first, then removed ones, latest first.
func (p *planner) openCampaigns() {
	unpaired := p.memory.Operations
	for i := range p.Spec.Operations {
		entry := &p.Spec.Operations[i]
		c := &campaign{entry: entry, refusal: entry.Refusal}
		if j := slices.IndexFunc(unpaired, func(o progress) bool { return o.ID == entry.ID }); j >= 0 {
			c.progress, c.recalled = new(unpaired[j]), true
			unpaired = slices.Delete(unpaired, j, j+1)
		} else {
			c.progress = p.enlist(entry)
		}
		c.refusal = cmp.Or(c.refusal, p.refusal(c))
		if c.live() {
			c.follow(entry)
		}
		if f := c.Failure; f != nil && c.live() && entry.Attempt > f.Attempt {
			c.resume(c.Round+1, entry.Attempt, p.Now)
		}
		p.campaigns = append(p.campaigns, c)
	}
	for _, o := range unpaired[:min(len(unpaired), maxRemoved)] {
		p.campaigns = append(p.campaigns, &campaign{progress: new(o), recalled: true})
	}
}

// follow takes in the fields that may change under one id. A new query gives the
// machines that the last one skipped another chance.
func (c *campaign) follow(entry *Operation) {
	c.Timeout = int64(entry.Timeout / time.Second)
	if query := digest(8, marshal(entry.Query)); query != c.Query {
		for _, seq := range c.Skipped {
			c.Pending.add(seq)
		}
		c.Skipped, c.Query = nil, query
	}
}

func (c *campaign) resume(round, attempt int, now time.Time) {
	c.Round, c.Attempt, c.Resumed = round, attempt, stampOf(now)
	c.Failure, c.Asked = nil, nil
}

// enlist fixes the machines of an entry that has just appeared.
func (p *planner) enlist(entry *Operation) *progress {
	o := &progress{ID: entry.ID, Attempt: entry.Attempt}
	if p.memoryState != memorySound || entry.Refusal != "" {
		return o
	}
	o.Work = workOf(entry)
	for _, m := range p.where((*machine).staying) {
		o.Pending.add(m.seq)
	}
	p.soon()
	return o
}

func (p *planner) refusal(c *campaign) string {
	switch {
	case p.memoryState == memoryPruned:
		return "operations need status.memory, which the XRD does not keep"
	case c.Work == "":
		return "status.memory was lost, so it is not known where this has run; give it a new id to run it on every machine"
	case c.Work != workOf(c.entry):
		return "kind and parameters cannot change under one id; restore them, or give it a new id"
	}
	return ""
}

// closeCampaigns puts their progress back into memory.
func (p *planner) closeCampaigns() {
	p.memory.Operations = nil
	for _, c := range p.campaigns {
		// An entry that was refused from the start first appears once corrected.
		if c.recalled || c.entry.Refusal == "" || p.memoryState == memoryDamaged {
			if len(c.Pending) == 0 {
				c.Resumed = 0
			}
			if len(c.Asked)+len(c.Recovering) == 0 && !slices.ContainsFunc(p.machines, c.holds) {
				c.Timeout = 0
			}
			if len(c.Skipped) == 0 || c.entry == nil {
				c.Skipped, c.Query = nil, ""
			}
			p.memory.Operations = append(p.memory.Operations, *c.progress)
		}
	}
}

func (p *planner) campaign(id string) *campaign {
	if i := slices.IndexFunc(p.campaigns, func(c *campaign) bool { return c.ID == id }); i >= 0 {
		return p.campaigns[i]
	}
	return nil
}

// The phases of an entry of operations.
const (
	phaseWaiting  = "Waiting"
	phaseRunning  = "Running"
	phaseComplete = "Complete"
	phaseFailed   = "Failed"
	phaseRefused  = "Refused"
)

func (p *planner) operationStatus(c *campaign) v1beta1.OperationStatus {
	s := v1beta1.OperationStatus{ID: text.Clip(c.ID, maxDetail), Completed: int32(c.Completed)}
	var pending []*machine
	for _, m := range p.machines {
		switch {
		case c.holds(m):
			s.Running++
		case c.Pending.has(m.seq):
			pending = append(pending, m)
		}
	}
	s.Pending = int32(len(pending))
	switch {
	case c.refusal != "":
		s.Phase, s.Message = phaseRefused, c.refusal
	case c.Failure != nil:
		s.Phase, s.Message = phaseFailed, c.Failure.Machine+": "+c.Failure.Message+"; raise attempt to resume"
	case s.Running > 0 || len(c.Recovering) > 0:
		s.Phase = phaseRunning
	case s.Pending > 0:
		s.Phase, s.Message = phaseWaiting, p.whyWaiting(c, pending)
	case c.Completed == 0 && len(c.Skipped) > 0:
		s.Phase, s.Message = phaseComplete, "no machine matched the query"
	default:
		s.Phase = phaseComplete
	}
	s.Message = text.Clip(s.Message, maxDetail)
	return s
}

func (p *planner) whyWaiting(c *campaign, pending []*machine) string {
	starting := func(m *machine) bool { return m.wish == planOperation+c.ID }
	free := slices.DeleteFunc(slices.Clone(pending), (*machine).protected)
	switch {
	case !p.gate.open():
		return p.gate.message
	case !c.recalled || slices.ContainsFunc(pending, starting) || p.findings.gaveBack:
		return "about to start"
	case len(free) == 0:
		return "annotated " + v1beta1.AnnotationDoNotDisrupt + ": " + list(names(pending))
	case !slices.ContainsFunc(free, (*machine).available):
		return "waiting for these to be ready: " + list(names(free))
	case p.findings.shrinking:
		return "waiting for a scale-down to finish"
	case p.runs() >= maxRuns:
		return "waiting for earlier MachineOperations to be cleared away"
	case !p.sum((*machine).staying).Covers(p.target):
		return "the pool is short of its size, and missing machines count against maxConcurrent; raise that, or lower the size"
	}
	return "taking a machine would leave more than maxConcurrent down"
}
