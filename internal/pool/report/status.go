package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/teardown"
	"github.com/function-machines/function-machines/internal/text"
)

const maxListed = 20

func (r reader) status() v1beta1.MachinePoolStatus {
	s := v1beta1.MachinePoolStatus{Selector: stored.Selector(r.ID), DeletionPolicy: v1beta1.DeletionProtect, Machines: r.unsettled()}
	capacity := map[*placement.Offer]int64{}
	labelled := true
	for _, m := range r.Fleet {
		labelled = labelled && (m.Unseen || m.Object.Meta.Labels[v1beta1.LabelDeletionPolicy] == string(r.Spec.DeletionPolicy))
		if !m.Staying() {
			s.TerminatingReplicas += one(!m.Exit.Dropped)
			continue
		}
		s.Replicas++
		s.ReadyReplicas += one(m.Ready)
		s.UpdatedReplicas += one(m.Current())
		s.SpotReplicas += one(m.Offer.Spot)
		capacity[m.Offer] += int64(one(m.Ready))
	}
	// Stale view: the deletion guard must not take a pool for empty while a launch
	// that is no longer wanted may yet come into view.
	for _, l := range r.Order.Launches {
		s.TerminatingReplicas += one(l.Choice != "" && l.Idle != 0)
	}
	if labelled {
		s.DeletionPolicy = r.Spec.DeletionPolicy
	}
	if s.Capacity = formatCapacity(capacity); r.RolloutKept {
		s.Rollout = r.rollout()
	}
	if expires := r.Size.Life.Expires; r.ExpiryKept && !expires.IsZero() {
		s.ExpiresAt = expires.Format(time.RFC3339)
	}
	waiting := s.UpdatedReplicas < s.Replicas
	for i := range r.Operated.Entries {
		if e := &r.Operated.Entries[i]; e.Request != nil {
			s.Operations = append(s.Operations, r.operationStatus(e))
			waiting = waiting || (e.Active() && len(e.Pending) > 0)
		}
	}
	// With nothing to do in it, a window must not keep a settled pool writing.
	if next := r.Repairs.Gate.Next; waiting && r.Repairs.Gate.Refusal == reason.OutsideWindow {
		s.NextWindow = next.UTC().Format(time.RFC3339)
	}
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
func spending(fleet machine.Fleet) (sums []placement.Money, unpriced int32) {
	total, machines := map[string]placement.Money{}, map[string]int{}
	for _, m := range fleet {
		switch price := m.Offer.Price; {
		case !m.Billed():
		case price == nil:
			unpriced++
		default:
			total[price.Currency] = placement.Money{Amount: total[price.Currency].Amount.Add(price.Amount), Currency: price.Currency}
			machines[price.Currency]++
		}
	}
	return slices.SortedFunc(maps.Values(total), func(a, b placement.Money) int {
		return cmp.Or(cmp.Compare(machines[b.Currency], machines[a.Currency]), cmp.Compare(a.Currency, b.Currency))
	}), unpriced
}

// bill says what some machines cost.
func bill(fleet machine.Fleet) string {
	sums, unpriced := spending(fleet)
	var parts []string
	for _, sum := range sums {
		parts = append(parts, sum.String()+" an hour")
	}
	if unpriced > 0 {
		parts = append(parts, "the unknown price of "+count(int(unpriced)))
	}
	return join(" and ", parts...)
}

func cost(sums []placement.Money, unpriced int32) *v1beta1.HourlyCost {
	if len(sums) == 0 && unpriced == 0 {
		return nil
	}
	c := &v1beta1.HourlyCost{UnpricedMachines: unpriced}
	for i, sum := range sums {
		if i == 0 {
			c.Amount, c.Currency = sum.AmountString(), sum.Currency
		} else {
			c.OtherCurrencies = append(c.OtherCurrencies, v1beta1.Money{Amount: sum.AmountString(), Currency: sum.Currency})
		}
	}
	return c
}

// unsettled lists held machines first, and those that merely wait for a
// rollout last, so that a long list does not hide what matters.
func (r reader) unsettled() []v1beta1.MachineStatus {
	fleet := r.Fleet.Where(func(m *machine.Machine) bool {
		if m.Exit.Dropped || !m.Available() {
			return !m.Exit.Dropped
		}
		why, _ := r.explain(m)
		return why != ""
	})
	rank := func(m *machine.Machine) int32 { return one(m.Phase() != machine.Held) + one(m.Available()) }
	slices.SortStableFunc(fleet, func(a, b *machine.Machine) int { return cmp.Compare(rank(a), rank(b)) })
	var listed []v1beta1.MachineStatus
	for _, m := range fleet[:min(len(fleet), maxListed)] {
		why, message := r.explain(m)
		listed = append(listed, v1beta1.MachineStatus{
			Name: m.Name, Phase: m.Phase().String(), Reason: text.Clip(why, maxDetail), Message: text.Clip(message(), maxDetail),
		})
	}
	return listed
}

var stepReasons = map[machine.Step]string{
	machine.StepDraining: reasonDraining, machine.StepRunning: reasonRunning, machine.StepRecovering: reasonRecovering,
}

// explain gives the latest thing to have happened to a machine, or "" if it is
// settled. Few of a large pool's messages are needed, so each is made on demand.
func (r reader) explain(m *machine.Machine) (why string, message func() string) {
	say := func(prefix string, d reason.Detail) func() string {
		return func() string { return join(": ", prefix, words(d)) }
	}
	plain := func(s string) func() string { return func() string { return s } }
	v, op, status := &m.Verdict, &m.Operation, &m.Object.Status
	swap := slices.IndexFunc(r.Order.Swaps, func(s disrupt.Swap) bool { return s.Of.Seq == m.Seq })
	switch phase := m.Phase(); {
	case v.Preserved:
		return ReasonKeptForInspection, say("annotated "+v1beta1.AnnotationDoNotRepair, cmp.Or(m.Trouble, reason.Quote(string(m.Lack))))
	case phase == machine.Held:
		return m.Hold.Reason, plain(m.Hold.Message)
	case !m.Releasable() && (!phase.Staying() || v.Refusal == reason.Unreleasable || !m.Current()):
		return string(reason.CannotRelease), say("", m.Unreleasable)
	case !phase.Staying() && status.FailureReason != "":
		return string(v.Leaving), plain(status.FailureReason + ": " + status.FailureMessage)
	case phase == machine.Draining && m.Exit.Detaching != 0:
		return string(v.Leaving), plain("drained; it is released once its volumes have detached, or at " + m.Exit.Detaching.Plus(teardown.DetachPatience).Format(time.RFC3339))
	case !phase.Staying():
		return string(v.Leaving), plain("")
	case swap >= 0:
		return string(r.Order.Swaps[swap].Of.Cause), say("", r.Order.Swaps[swap].Detail)
	case op.Step == machine.StepUncordoning:
		return reasonUncordoning, plain("after operation " + op.Entry)
	case v.Withdrawn != 0 && v.Proposed == "":
		return reasonPlanWithdrawn, plain("")
	case v.Refusal == reason.AwaitingReady:
		return reasonAwaitingReady, plain("it leaves once enough other machines are ready")
	case v.Refusal == reason.DrainsBusy && v.Proposed.Leaves():
		return string(v.Proposed), plain("it leaves once an earlier drain ends or has had its turn")
	case v.Proposed.Leaves():
		return string(v.Proposed), say("about to leave", v.Detail)
	case v.Suspect:
		return ReasonZoneSilent, plain("")
	case v.Reboot.Open:
		return reasonRebooting, say("", m.Trouble)
	case m.Occupied():
		return stepReasons[op.Step], plain("for operation " + op.Entry)
	case m.Lack != "":
		return string(m.Lack), say("", m.LackDetail)
	case phase == machine.Ready && v.Reserve:
		return string(m.Outdated().Cause), say("it stays until its successor has soaked", m.Outdated().Detail)
	case phase == machine.Ready && !m.Current():
		return string(m.Outdated().Cause), say("", m.Outdated().Detail)
	}
	return "", plain("")
}
