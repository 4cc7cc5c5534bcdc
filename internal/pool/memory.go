package pool

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// memoryVersion is the format of status.memory. Raise it for any change that
// an older release would misread; that release then stands still.
const memoryVersion = 1

// A stamp is a time in Unix seconds. Zero is no time.
type stamp int64

func stampOf(t time.Time) stamp { return stamp(t.Unix()) }

func (s stamp) time() time.Time { return time.Unix(int64(s), 0).UTC() }

func (s stamp) plus(d time.Duration) time.Time { return s.time().Add(d) }

// Memory is what the function remembers of a pool as a whole.
type Memory struct {
	Version int `json:"version"`
	// Next is the first sequence number that has not been used.
	Next int `json:"next"`
	// Replicas is the size that the pool keeps if it is asked to pass the ceiling.
	Replicas int64 `json:"replicas,omitempty"`

	Launches []launch `json:"launches,omitempty"`
	// Choices and Templates hold what Launches refer to, each once.
	Choices   map[string]choice   `json:"choices,omitempty"`
	Templates map[string]Template `json:"templates,omitempty"`
	// Burst is the first sequence number of the launches that are making up
	// the present shortfall.
	Burst     *int       `json:"burst,omitempty"`
	Cooldowns []cooldown `json:"cooldowns,omitempty"`

	// Dipped is set while a rollout is spending maxUnavailable.
	Dipped     bool       `json:"dipped,omitempty"`
	Brake      *brake     `json:"brake,omitempty"`
	Operations []progress `json:"operations,omitempty"`

	// Discards are the objects to drop, by discardKey.
	Discards map[string]discard `json:"discards,omitempty"`
}

// A launch is a name that may have been given to an allocation which no cache
// has shown yet.
type launch struct {
	Seq int `json:"seq"`
	// Choice is empty for a name that another pass may have used.
	Choice string `json:"choice,omitempty"`
	At     stamp  `json:"at"`
	// Idle is since when the launch has not been asked for.
	Idle stamp `json:"idle,omitempty"`
	Swap *swap `json:"swap,omitempty"`
}

// A choice is all that is needed to repeat a launch to the letter.
type choice struct {
	Class    unbounded.Ref           `json:"class"`
	Offering string                  `json:"offering"`
	Price    string                  `json:"price,omitempty"`
	Pin      []unbounded.Requirement `json:"pin"`
	Template string                  `json:"template"`
}

// A swap says which machine a new one was launched to replace.
type swap struct {
	Seq   int   `json:"seq"`
	Cause Cause `json:"cause"`
}

type memoryState int

const (
	// memorySound includes the empty memory of a new pool.
	memorySound memoryState = iota
	memoryDamaged
	// memoryPruned is a memory that was written but not kept.
	memoryPruned
	memoryTooNew
)

func (p *planner) recall() {
	p.recalled, p.memoryState = parseMemory(p.Status.Memory)
	if p.Status.Memory == "" {
		old := func(a Seen[unbounded.Allocation]) bool {
			return p.Now.Sub(a.Object.Meta.CreationTimestamp) > 2*CacheLag
		}
		switch {
		case p.Reported:
			p.memoryState = memoryPruned
		case slices.ContainsFunc(p.Allocations, old):
			p.memoryState = memoryDamaged
		}
	}
	p.memory = p.recalled.clone()
	p.memory.Version = memoryVersion
}

func parseMemory(text string) (Memory, memoryState) {
	if text == "" {
		return Memory{}, memorySound
	}
	var m Memory
	err := json.Unmarshal([]byte(text), &m)
	switch {
	case m.Version > memoryVersion:
		return Memory{}, memoryTooNew
	case err != nil || !m.sound():
		return Memory{}, memoryDamaged
	}
	return m, memorySound
}

func (m *Memory) sound() bool {
	for i, l := range m.Launches {
		if l.Seq < 0 || l.Seq >= m.Next || (i > 0 && l.Seq <= m.Launches[i-1].Seq) {
			return false
		}
		c, chosen := m.Choices[l.Choice]
		if _, ok := m.Templates[c.Template]; l.Choice != "" && (!chosen || !ok) {
			return false
		}
	}
	return m.Version == memoryVersion && m.Next >= 0 && m.Next < maxSeq-maxAllocations
}

func (m *Memory) clone() Memory {
	c := *m
	c.Launches = slices.Clone(m.Launches)
	c.Choices = maps.Clone(m.Choices)
	c.Templates = maps.Clone(m.Templates)
	c.Cooldowns = slices.Clone(m.Cooldowns)
	if m.Brake != nil {
		c.Brake = new(*m.Brake)
	}
	c.Operations = slices.Clone(m.Operations)
	for i := range c.Operations {
		o := &c.Operations[i]
		o.Pending, o.Asked, o.Recovering = slices.Clone(o.Pending), slices.Clone(o.Asked), slices.Clone(o.Recovering)
		o.Skipped = slices.Clone(o.Skipped)
	}
	// Each pass states its discards afresh, which forgets what is gone.
	c.Discards = map[string]discard{}
	return c
}

// remember stores a choice, and returns the key by which a launch names it.
func (m *Memory) remember(c choice, t Template) string {
	if m.Choices == nil {
		m.Choices, m.Templates = map[string]choice{}, map[string]Template{}
	}
	c.Template = digest(8, marshal(t))
	key := digest(8, marshal(c))
	m.Choices[key], m.Templates[c.Template] = c, t
	return key
}

func (m *Memory) encode() string {
	choices, templates := map[string]choice{}, map[string]Template{}
	for _, l := range m.Launches {
		if c, ok := m.Choices[l.Choice]; ok {
			choices[l.Choice], templates[c.Template] = c, m.Templates[c.Template]
		}
	}
	m.Choices, m.Templates = choices, templates
	return marshal(m)
}

// acknowledged reports whether every pass from now on knows that the machine
// was launched. Until then it must not go, or a stale pass would launch it
// again.
func (p *planner) acknowledged(seq int) bool {
	if p.memoryState == memoryPruned {
		// No pass will ever know, and the pool must still be able to shrink.
		return true
	}
	inFlight := slices.ContainsFunc(p.recalled.Launches, func(l launch) bool { return l.Seq == seq })
	return seq < p.recalled.Next && !inFlight
}
