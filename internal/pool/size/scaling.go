package size

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Scaling is what autoscaling has chosen. The zero Scaling is for a pool that has none.
type Scaling struct {
	Memory *stored.Scaling
	// Size is the choice. Floor is the least that minReplicas and the schedules allow, and Wanted what
	// they and the pods call for, whatever maxReplicas says.
	Size, Floor, Wanted int
	// Spare are the machines by which Size has been lowered, and that have yet to begin to leave.
	Spare stored.SeqSet
	// Withheld is the part of Size that is no longer called for, and so is not to be bought.
	Withheld int
	// Holds is until when a pool with no pods keeps what it had at first.
	Holds time.Time
	// Err is what is wrong with a schedule. The pool then does not shrink.
	Err error
}

// Zones returns how many of the machines from next on must be in each.
func (s Scaling) Zones() (zones map[string]int, next int) {
	if s.Memory == nil {
		return nil, 0
	}
	return s.Memory.Zones, s.Memory.Next
}

// A scaler works on its own copy of the memory.
type scaler struct {
	*view.View
	Scaling
	log            *reason.Log
	recalled       *stored.Recalled
	fleet, staying machine.Fleet
}

func scalingOf(v *view.View, memory *stored.Recalled, fleet machine.Fleet, log *reason.Log) Scaling {
	a := v.Spec.Autoscaling
	s := &scaler{View: v, log: log, recalled: memory, fleet: fleet}
	// One that is kept for a look has been replaced.
	s.staying = fleet.Where(func(m *machine.Machine) bool { return m.Staying() && !m.Record.Kept })
	s.recall()
	s.schedule()
	m := s.Memory
	switch s.Wanted = s.Floor; {
	case a.Pods:
		s.follow()
	case s.Err != nil:
		m.Size = max(m.Size, int(min(memory.Replicas, view.MaxMachines)))
	case m.Size > 0 && !log.Passed(m.Since.Plus(a.ScaleDownAfter)):
		s.Holds = m.Since.Plus(a.ScaleDownAfter)
	default:
		m.Size, m.Since = 0, 0
	}
	if s.Size = min(max(m.Size, s.Floor), a.Max); len(s.Spare) > 0 {
		s.Size = len(s.staying) - len(s.Spare)
	}
	return s.Scaling
}

// recall starts from the machines that the pool has, so that to turn autoscaling on causes no dip.
func (s *scaler) recall() {
	if was := s.recalled.Scaling; was != nil && was.Pods == s.Spec.Autoscaling.Pods {
		s.Memory = new(*was)
		s.Memory.Size, s.Memory.Since = min(max(was.Size, 0), view.MaxMachines), min(was.Since, stored.StampOf(s.Now))
		return
	}
	present := len(s.staying) + len(s.recalled.Launches)
	if before := int(s.recalled.Replicas); before > 0 {
		// The rest is surge, or was to leave in any case.
		present = min(present, before)
	}
	s.Memory = &stored.Scaling{Size: present, Pods: s.Spec.Autoscaling.Pods}
	if !s.Memory.Pods {
		s.Memory.Since = stored.StampOf(s.Now)
	}
}

func (s *scaler) schedule() {
	s.Floor = s.Spec.Autoscaling.Min
	for i, schedule := range s.Spec.Autoscaling.Schedules {
		switch opens, err := schedule.Opening(s.Now); {
		case err != nil:
			s.Err = cmp.Or(s.Err, fmt.Errorf("autoscaling.schedules[%d]: %w", i, err))
		case s.log.Passed(opens):
			s.Floor = max(s.Floor, schedule.Min)
			s.log.Passed(opens.Add(schedule.Duration))
		}
	}
}

// follow grows at once by what a fresh summary needs. All waits to shrink run on the summaries' own
// times, so that none ends while the controller is gone.
func (s *scaler) follow() {
	m, most := s.Memory, s.Spec.Autoscaling.Max
	was, unwanted := m.Unneeded, m.Unwanted
	// Stale view: it goes by the machines that have left, whichever pass sent them.
	left := s.fleet.Count(func(o *machine.Machine) bool {
		return o.Verdict.Leaving == reason.ScaleDown && was[strconv.Itoa(o.Seq)] != 0
	})
	m.Size, m.Unneeded, m.Unwanted = max(m.Size-left, min(m.Size, len(s.staying))), nil, 0
	// Stale view: a pass may have grown the pool and been stopped before it wrote that down.
	sound := s.staying.Where(func(o *machine.Machine) bool { return o.Drift.Cause == "" && o.Record.Swap == nil && !o.Sick() })
	m.Size = max(m.Size, min(len(sound), m.Size+sound.Count(func(o *machine.Machine) bool { return o.Seq >= s.recalled.Next })))

	summary, observed := s.Summary()
	needed := 0
	if summary != nil {
		s.log.Passed(observed.Add(view.SummaryLife + time.Second))
		needed = s.read(summary, observed)
	}
	if m.Size = min(max(m.Size, s.Wanted), most); summary == nil || s.Err != nil {
		return
	}
	at, has := stored.StampOf(observed), max(len(s.staying), s.Wanted)
	// A machine that has gone ahead of its replacement is still wanted.
	if m.Size > has && !s.fleet.Any((*machine.Machine).MakingWay) {
		if m.Unwanted = cmp.Or(min(unwanted, at), at); !observed.Before(m.Unwanted.Plus(view.CacheLag)) {
			m.Size, m.Unwanted = has, 0
		}
		s.Withheld = m.Size - has
	}
	if m.Size <= s.Floor {
		return
	}
	var ripe machine.Fleet
	for _, o := range s.staying.Where(func(o *machine.Machine) bool { return o.Emptiness > 0 && !o.Protected() }) {
		if m.Unneeded == nil {
			m.Unneeded = map[string]stored.Stamp{}
		}
		since := max(cmp.Or(min(was[strconv.Itoa(o.Seq)], at), at), stored.StampOf(o.Object.Meta.CreationTimestamp))
		if m.Unneeded[strconv.Itoa(o.Seq)] = since; !observed.Before(since.Plus(s.Spec.Autoscaling.ScaleDownAfter)) && o.Releasable() && !o.Busy && o.Record.Assignment.Entry == "" {
			ripe = append(ripe, o)
		}
	}
	// The pods were found room on Nodes that are all there, and that stay. Those that wait for another zone have no use for these.
	for _, n := range m.Zones {
		needed -= n
	}
	changed := func(o *machine.Machine) bool {
		return !o.Ready && !slices.ContainsFunc(slices.Collect(maps.Values(o.Record.Unhealthy)), func(since stored.Stamp) bool { return since.Plus(view.CacheLag).Before(observed) })
	}
	if whole := len(s.staying) == m.Size || (len(s.staying) < m.Size && len(m.Zones) > 0); needed == 0 && whole && !s.staying.Any(changed) {
		s.spare(ripe, len(s.staying)-s.Floor)
	}
}

// read sets what the summary calls for, and returns how many machines that is beyond those that it counts.
func (s *scaler) read(summary *v1beta1.MachineDemandStatus, observed time.Time) (needed int) {
	next, zones := max(s.recalled.Next, after(s.fleet)), map[string]int{}
	if i := slices.IndexFunc(s.fleet, func(m *machine.Machine) bool {
		return m.Object.Meta.CreationTimestamp.After(observed.Add(-time.Second))
	}); summary.Next != nil {
		next = int(*summary.Next)
	} else if i >= 0 {
		next = s.fleet[i].Seq
	}
	for _, need := range summary.Needed {
		n := min(max(int(need.Machines), 0), view.MaxMachines)
		if needed += n; need.Zone != "" && n > 0 {
			zones[need.Zone] += n
		}
	}
	if s.Memory.Zones, s.Memory.Next = nil, 0; len(zones) > 0 {
		s.Memory.Zones, s.Memory.Next = zones, next
	}
	if needed > 0 {
		counted := s.staying.Count(func(m *machine.Machine) bool { return m.Seq < next })
		for _, l := range s.recalled.Launches {
			if l.Seq < next && s.fleet.Find(l.Seq) == nil {
				counted++
			}
		}
		// What is past the size is surge.
		s.Wanted = max(s.Wanted, min(counted, s.Memory.Size)+needed)
	}
	return needed
}

// spare picks at most n of the machines, the emptiest first, that the spreads and a rollout's gate let go.
func (s *scaler) spare(ripe machine.Fleet, n int) {
	ripe, rest := ripe.ByEmptiness(), slices.Clone(s.staying)
	slices.Reverse(ripe)
	for len(s.Spare) < n {
		i := slices.IndexFunc(ripe, func(m *machine.Machine) bool { return s.keepsSpread(rest, m) && s.keepsGate(rest, m) })
		if i < 0 {
			return
		}
		s.Spare.Add(ripe[i].Seq)
		rest = slices.DeleteFunc(rest, func(m *machine.Machine) bool { return m == ripe[i] })
		ripe = slices.Delete(ripe, i, i+1)
	}
}

// keepsSpread reports whether the machine's domains stay within maxSkew of the fullest without it.
func (s *scaler) keepsSpread(fleet machine.Fleet, m *machine.Machine) bool {
	return !slices.ContainsFunc(s.Spec.Policy.Spread, func(spread placement.Spread) bool {
		counts, fullest := map[string]int{}, 0
		for _, o := range fleet {
			if domain := o.Offer.Domain(spread.Key); o != m && domain != "" {
				counts[domain]++
				fullest = max(fullest, counts[domain])
			}
		}
		own := m.Offer.Domain(spread.Key)
		return own != "" && fullest-counts[own] > spread.MaxSkew
	})
}

// keepsGate takes back what growth has added to a rollout that is held, before any outdated machine or canary.
func (s *scaler) keepsGate(fleet machine.Fleet, m *machine.Machine) bool {
	outdated := func(m *machine.Machine) bool { return m.Drift.Cause == reason.Outdated }
	r := s.recalled.Rollout
	switch paused, ok := s.recalled.Paused[placement.Machines]; {
	case !fleet.Any(outdated):
		return true
	case ok && outdated(m) && int64(len(fleet)) > paused:
		return false
	case r == nil || r.Allowed == nil:
		return true
	}
	isNew := func(m *machine.Machine) bool { return m.Seq >= r.From && !outdated(m) }
	return isNew(m) == (fleet.Count(isNew) > *r.Allowed)
}
