package pool

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Many machines that fail at once are more often cut off than broken, and
// replacing them then destroys workloads that are still running.

const (
	// together is the time within which a zone's machines must go silent.
	together     = 5 * time.Minute
	zonePatience = time.Hour
	brakePause   = 5 * time.Minute
	// brakeTurn is the longest that one leaving machine holds up the others.
	brakeTurn = 30 * time.Minute
)

// suspectZones marks the machines of each zone that has gone silent as one.
func (p *planner) suspectZones(joined []*machine) {
	if !slices.ContainsFunc(joined, func(m *machine) bool { return m.sick() || m.record.Suspect }) {
		return
	}
	zones := map[string][]*machine{}
	for _, m := range joined {
		zone := m.offer.Domain(unbounded.LabelZone)
		if zone != "" {
			// Two clouds may give their zones the same name.
			zone += " of site " + m.offer.Domain(v1beta1.TopologySite)
		}
		zones[zone] = append(zones[zone], m)
	}
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		until := silentUntil(zones[zone])
		suspect := zone != "" && !until.IsZero() && !p.passed(until)
		if suspect {
			p.findings.silentZones = append(p.findings.silentZones, fmt.Sprintf("%s (until %s)", zone, until.Format(time.RFC3339)))
		}
		for _, m := range zones[zone] {
			since, sick := m.record.Unhealthy[kube.ConditionReady]
			if m.record.Suspect && !suspect && sick && p.Now.Before(since.plus(zonePatience)) {
				// The zone is coming back. Stragglers get their tolerance anew.
				m.record.Unhealthy[kube.ConditionReady], m.overdue = stampOf(p.Now), ""
			}
			if m.record.Suspect = suspect && !m.evicted(); m.record.Suspect {
				m.explain(ReasonZoneSilent, "")
			}
		}
	}
}

// silentUntil returns the end of the zone's hour, or zero if its machines did
// not all go silent together.
func silentUntil(ms []*machine) time.Time {
	var sightings []stamp
	for _, m := range ms {
		if !m.silent() {
			return time.Time{}
		}
		if since, ok := m.record.Unhealthy[kube.ConditionReady]; ok && m.sick() && !m.evicted() && !m.record.Reboot.Open {
			sightings = append(sightings, since)
		}
	}
	if len(sightings) < 2 || slices.Max(sightings).time().After(slices.Min(sightings).plus(together)) {
		return time.Time{}
	}
	return slices.Max(sightings).plus(zonePatience)
}

// A brake slows repair to one machine at a time. It stays on until no machine
// is unhealthy, or the last few would all be taken at once.
type brake struct {
	// Until is the end of the pause. It is zero while a machine is in repair.
	Until stamp `json:"until,omitempty"`
}

// applyBrake returns those of the waiting machines whose repair may start.
func (p *planner) applyBrake(rest, waiting []*machine) []*machine {
	sick := 0
	for _, m := range rest {
		if m.sick() {
			sick++
		}
	}
	switch {
	case sick == 0:
		p.memory.Brake = nil
	case p.memory.Brake == nil && sick > p.Spec.MaxUnhealthy.of(len(rest)):
		p.memory.Brake = &brake{Until: 1}
	}
	b := p.memory.Brake
	if b == nil {
		return waiting
	}

	var lastReboot stamp
	for _, m := range p.machines {
		rebooting := m.staying() && m.record.Reboot.Open && !m.record.Suspect
		leaving := m.leaving == CauseRepair && m.billed() && (m.record.Leaving == 0 || !p.passed(m.record.Leaving.plus(brakeTurn)))
		if rebooting || (leaving && m.hold == nil) {
			b.Until = 0
			return nil
		}
		lastReboot = max(lastReboot, m.record.Reboot.At)
	}
	if b.Until == 0 {
		b.Until = stampOf(p.Now.Add(brakePause))
	}
	// The second test holds when memory is too stale for the first.
	if !p.passed(b.Until.time()) || !p.passed(lastReboot.plus(brakePause)) {
		return nil
	}
	return waiting[:min(len(waiting), 1)]
}
