package disrupt

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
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

// A Zone has its site too, since two clouds may give their zones the same name.
type Zone struct{ Name, Site string }

// An Outage is a zone that has gone silent as one, and is left alone until then.
type Outage struct {
	Zone
	Until time.Time
}

// suspectZones marks the machines of each zone that has gone silent as one.
func suspectZones(joined machine.Fleet, now time.Time, log *reason.Log) (outages []Outage) {
	if !joined.Any(func(m *machine.Machine) bool { return m.Sick() || m.Verdict.Suspect }) {
		return nil
	}
	zones := map[Zone]machine.Fleet{}
	for _, m := range joined {
		zone := Zone{Name: m.Offer.Domain(unbounded.LabelZone), Site: m.Offer.Domain(v1beta1.TopologySite)}
		zones[zone] = append(zones[zone], m)
	}
	byName := func(a, b Zone) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Site, b.Site)) }
	for _, zone := range slices.SortedFunc(maps.Keys(zones), byName) {
		until := silentUntil(zones[zone])
		suspect := zone.Name != "" && !until.IsZero() && !log.Passed(until)
		if suspect {
			outages = append(outages, Outage{Zone: zone, Until: until})
		}
		for _, m := range zones[zone] {
			since, sick := m.Record.Unhealthy[kube.ConditionReady]
			if m.Verdict.Suspect && !suspect && sick && now.Before(since.Plus(zonePatience)) {
				// The zone is coming back. Stragglers get their tolerance anew.
				m.Verdict.Pardoned = stored.StampOf(now)
			}
			m.Verdict.Suspect = suspect && !m.Evicted()
		}
	}
	return outages
}

// silentUntil returns the end of the zone's hour, or zero if its machines did
// not all go silent together.
func silentUntil(zone machine.Fleet) time.Time {
	var sightings []stored.Stamp
	for _, m := range zone {
		if !m.Silent() {
			return time.Time{}
		}
		if since, ok := m.Record.Unhealthy[kube.ConditionReady]; ok && m.Sick() && !m.Evicted() && !m.Verdict.Reboot.Open {
			sightings = append(sightings, since)
		}
	}
	if len(sightings) < 2 || slices.Max(sightings).Time().After(slices.Min(sightings).Plus(together)) {
		return time.Time{}
	}
	return slices.Max(sightings).Plus(zonePatience)
}

// setBrake returns the brake, if it is on.
func (r *repairer) setBrake(was *stored.Brake, rest machine.Fleet) *stored.Brake {
	switch sick := rest.Count((*machine.Machine).Sick); {
	case sick == 0:
	case was != nil:
		return new(*was)
	case r.budget.tooSick(sick, len(rest)):
		return &stored.Brake{Until: 1}
	}
	return nil
}

// turns returns how many repairs the brake lets start now, and times its pause.
func (r *repairer) turns(b *stored.Brake) int {
	var lastReboot stored.Stamp
	for _, m := range r.fleet {
		v, left := &m.Verdict, m.Record.Leaving
		rebooting := m.Staying() && v.Reboot.Open && !v.Suspect
		leaving := v.Leaving == reason.Repair && m.Billed() && (left == 0 || !r.log.Passed(left.Plus(brakeTurn)))
		if rebooting || (leaving && m.Hold == nil) {
			b.Until = 0
			return 0
		}
		lastReboot = max(lastReboot, v.Reboot.At)
	}
	b.Until = cmp.Or(b.Until, stored.StampOf(r.Now.Add(brakePause)))
	// Stale view: the second test holds when memory is too old for the first.
	if !r.log.Passed(b.Until.Time()) || !r.log.Passed(lastReboot.Plus(brakePause)) {
		return 0
	}
	return 1
}
