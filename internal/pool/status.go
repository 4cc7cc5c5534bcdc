package pool

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	shortestTTL = 5 * time.Second
	// busyTTL keeps a changing pool moving when its watch events are dropped.
	busyTTL    = 15 * time.Second
	longestTTL = time.Minute

	maxListed = 20
)

// report says how the pool stands once this pass's decisions are applied.
func (p *planner) report() {
	if p.memoryState == memoryDamaged {
		p.events.add(eventMemoryRebuilt, true, "it was lost or damaged, and is rebuilt from the allocations", "status.memory")
	}
	p.plan.Ready = p.ready()
	for i := range p.plan.Allocations {
		a := &p.plan.Allocations[i]
		m := p.bySeq[seqOf(&a.Meta)]
		a.Awaited = !p.plan.Ready && m.staying() && !m.ready
	}
	p.plan.Status = p.status()
	p.plan.Conditions = p.conditions()
	p.plan.Events = p.events.events()
	p.plan.TTL = p.ttl()
}

// ready reports whether the size is ready, less what a running rollout or
// operation is allowed to take.
func (p *planner) ready() bool {
	replacing := func(m *machine) bool {
		return (m.staying() && (m.taken || !m.record.Joined)) || (m.counted() && m.leaving.replacement()) || p.due(m)
	}
	starved := p.findings.choice.Shortage != nil && !slices.ContainsFunc(p.machines, (*machine).moving)
	if p.memory.Dipped && (p.sum((*machine).available).Covers(p.target) || !slices.ContainsFunc(p.machines, replacing) || starved || p.halt() != nil) {
		p.memory.Dipped = false
	}
	floor := p.target
	if p.memory.Dipped {
		floor = p.floor(p.Spec.MaxUnavailable)
	}
	have := p.sum(func(m *machine) bool { return m.staying() && (m.ready || m.operating) })
	return have.Covers(floor) && !p.findings.tooLarge
}

// moving reports whether the machine is on its way in or out.
func (m *machine) moving() bool {
	if m.staying() {
		return m.taken || !m.record.Joined
	}
	return m.counted()
}

func (p *planner) status() v1beta1.MachinePoolStatus {
	s := v1beta1.MachinePoolStatus{Selector: Selector(p.ID), HourlyCost: p.cost(), DeletionPolicy: v1beta1.DeletionProtect}
	capacity := map[*placement.Offer]int64{}
	labelled := true
	for _, m := range p.machines {
		labelled = labelled && (m.launching || m.Object.Meta.Labels[v1beta1.LabelDeletionPolicy] == string(p.Spec.DeletionPolicy))
		if !m.staying() {
			s.TerminatingReplicas += one(m.desired)
			continue
		}
		s.Replicas++
		s.ReadyReplicas += one(m.ready)
		s.UpdatedReplicas += one(m.outdated == "")
		s.SpotReplicas += one(m.offer.Spot)
		capacity[m.offer] += int64(one(m.ready))
	}
	// The deletion guard must not take a pool for empty while a launch that is
	// no longer wanted may yet come into view.
	for _, l := range p.memory.Launches {
		s.TerminatingReplicas += one(l.Choice != "" && p.bySeq[l.Seq] == nil)
	}
	if labelled {
		s.DeletionPolicy = p.Spec.DeletionPolicy
	}
	s.Capacity = formatCapacity(capacity)
	s.Machines = p.unsettled()
	waiting := s.UpdatedReplicas < s.Replicas
	for _, c := range p.campaigns {
		if c.entry != nil {
			s.Operations = append(s.Operations, p.operationStatus(c))
			waiting = waiting || (c.active() && len(c.Pending) > 0)
		}
	}
	// With nothing to do in it, a window must not keep a settled pool writing.
	if waiting && !p.gate.next.IsZero() {
		s.NextWindow = p.gate.next.UTC().Format(time.RFC3339)
	}
	s.Memory = p.memory.encode()
	return s
}

func one(yes bool) int32 {
	if yes {
		return 1
	}
	return 0
}

func formatCapacity(machines map[*placement.Offer]int64) map[string]string {
	total := placement.Resources{}
	for offer, n := range machines {
		for name, amount := range offer.Allocatable {
			total[name] += n * amount
		}
	}
	formatted := map[string]string{}
	for name, amount := range total {
		if name != placement.Machines && amount > 0 {
			formatted[name] = placement.Format(name, amount)
		}
	}
	return formatted
}

// spending returns the billed machines' cost in each currency, the one with the
// most machines first.
func (p *planner) spending() (sums []placement.Money, unpriced int32) {
	total, machines := map[string]placement.Money{}, map[string]int{}
	for _, m := range p.where((*machine).billed) {
		price := m.offer.Price
		if price == nil {
			unpriced++
			continue
		}
		total[price.Currency] = placement.Money{Amount: total[price.Currency].Amount.Add(price.Amount), Currency: price.Currency}
		machines[price.Currency]++
	}
	return slices.SortedFunc(maps.Values(total), func(a, b placement.Money) int {
		return cmp.Or(cmp.Compare(machines[b.Currency], machines[a.Currency]), cmp.Compare(a.Currency, b.Currency))
	}), unpriced
}

func (p *planner) cost() *v1beta1.HourlyCost {
	sums, unpriced := p.spending()
	p.findings.spending = sums
	if len(sums) == 0 && unpriced == 0 {
		return nil
	}
	cost := &v1beta1.HourlyCost{UnpricedMachines: unpriced}
	for i, sum := range sums {
		if i == 0 {
			cost.Amount, cost.Currency = sum.AmountString(), sum.Currency
		} else {
			cost.OtherCurrencies = append(cost.OtherCurrencies, v1beta1.Money{Amount: sum.AmountString(), Currency: sum.Currency})
		}
	}
	return cost
}

// unsettled lists held machines first, and those that merely wait for a
// rollout last, so that a long list does not hide what matters.
func (p *planner) unsettled() []v1beta1.MachineStatus {
	ms := p.where(func(m *machine) bool { return m.desired && (!m.available() || m.reason != "" || m.outdated != "") })
	rank := func(m *machine) int32 { return one(m.hold == nil) + one(m.available()) }
	slices.SortStableFunc(ms, func(a, b *machine) int { return cmp.Compare(rank(a), rank(b)) })
	var listed []v1beta1.MachineStatus
	for _, m := range ms[:min(len(ms), maxListed)] {
		s := m.status()
		s.Reason, s.Message = text.Clip(s.Reason, maxDetail), text.Clip(s.Message, maxDetail)
		listed = append(listed, s)
	}
	return listed
}

func (m *machine) status() v1beta1.MachineStatus {
	s := v1beta1.MachineStatus{Name: m.name, Reason: m.reason, Message: m.message}
	if !m.staying() {
		s.Reason, s.Message = string(m.leaving), ""
		if status := &m.Object.Status; status.FailureReason != "" {
			s.Message = status.FailureReason + ": " + status.FailureMessage
		}
	}
	switch {
	case m.hold != nil:
		s.Phase, s.Reason, s.Message = "Held", m.hold.Reason, m.hold.Message
	case m.Object.Released():
		s.Phase = "Cleaning"
	case m.release:
		s.Phase = "Releasing"
	case !m.staying():
		s.Phase = "Draining"
	case m.record.Loan.Operation != "" || m.record.Reboot.Open:
		s.Phase = "Operating"
	case m.ready:
		s.Phase = "Ready"
		if s.Reason == "" {
			s.Reason, s.Message = string(m.outdated), m.outdatedDetail
		}
	case m.record.Joined:
		s.Phase = "Unready"
	case m.Object.Status.Conditions.IsTrue(unbounded.ConditionAllocated):
		s.Phase = "Joining"
	default:
		s.Phase = "Launching"
	}
	return s
}

// ttl is at most half the time to the nearest deadline, since a response may be
// reused for as long again.
func (p *planner) ttl() time.Duration {
	ttl := longestTTL
	busy := func(m *machine) bool { return m.moving() || (m.staying() && m.down) || (m.desired && !m.billed()) }
	if slices.ContainsFunc(p.machines, busy) {
		ttl = busyTTL
	}
	if !p.deadline.IsZero() {
		ttl = min(ttl, (p.deadline.Sub(p.Now) / 2).Truncate(time.Second))
	}
	return max(ttl, shortestTTL)
}
