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

// Silence is the network's when it takes in all the on-demand machines of a zone
// or of the pool, and they are two or more. Spot hosts prove nothing, since a cloud
// takes many back at once; but those beside such machines are cut off with them.

// networkPatience is how long they are left alone, from when the last fell silent.
const networkPatience = time.Hour

// A Zone has its site too, since two clouds may give their zones the same name.
type Zone struct{ Name, Site string }

func zoneOf(m *machine.Machine) Zone {
	return Zone{Name: m.Offer.Domain(unbounded.LabelZone), Site: m.Offer.Domain(v1beta1.TopologySite)}
}

// An Outage is a zone that has gone silent as one, and is left alone until then.
// The zero Zone stands for the whole pool.
type Outage struct {
	Zone
	Until time.Time
}

// A silence says what is to blame for that of one machine.
type silence uint8

const (
	ownSilence silence = iota
	// poolLost has outlasted the patience while nothing else answers, so the fault may
	// well be on our side.
	poolLost
	// zoneLost has outlasted it while other zones answer.
	zoneLost
	suspected
)

type outages struct {
	suspected []Outage
	of        map[*machine.Machine]silence
}

// findOutages also marks the machines for which the network is suspected.
func findOutages(joined machine.Fleet, now time.Time, log *reason.Log) (found outages) {
	if !joined.Any(func(m *machine.Machine) bool { return m.Sick() || m.Verdict.Suspect }) {
		return found
	}
	found.of = map[*machine.Machine]silence{}
	judge := func(zone Zone, fleet machine.Fleet, lost silence) {
		until, verdict := silentUntil(fleet), lost
		if until.IsZero() {
			return
		}
		if !log.Passed(until) {
			verdict = suspected
			if fleet.Any(func(m *machine.Machine) bool { return m.Silent() && found.of[m] != suspected }) {
				found.suspected = append(found.suspected, Outage{Zone: zone, Until: until})
			}
		}
		for _, m := range fleet.Where(func(m *machine.Machine) bool { return m.Silent() }) {
			found.of[m] = max(found.of[m], verdict)
		}
	}

	zones := map[Zone]machine.Fleet{}
	for _, m := range joined {
		zones[zoneOf(m)] = append(zones[zoneOf(m)], m)
	}
	byName := func(a, b Zone) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Site, b.Site)) }
	for _, zone := range slices.SortedFunc(maps.Keys(zones), byName) {
		lost := poolLost
		if joined.Any(func(m *machine.Machine) bool { return !m.Silent() && zoneOf(m) != zone }) {
			lost = zoneLost
		}
		if zone.Name != "" {
			judge(zone, zones[zone], lost)
		}
	}
	judge(Zone{}, joined, poolLost)

	for _, m := range joined {
		since, sick := m.Record.Unhealthy[kube.ConditionReady]
		suspect := found.of[m] == suspected
		if m.Verdict.Suspect && !suspect && sick && now.Before(since.Plus(networkPatience)) && found.of[m] == ownSilence {
			// The network is coming back. Stragglers get their tolerance anew.
			m.Verdict.Pardoned = stored.StampOf(now)
		}
		m.Verdict.Suspect = suspect
	}
	return found
}

// silentUntil returns the end of the network's hour, or zero if the silence does not
// take in all the on-demand machines, or an operation accounts for all of it.
func silentUntil(fleet machine.Fleet) time.Time {
	var last stored.Stamp
	onDemand := fleet.Where(func(m *machine.Machine) bool { return !m.Offer.Spot })
	for _, m := range onDemand {
		if !m.Silent() {
			return time.Time{}
		}
		if m.Sick() {
			last = max(last, m.Record.Unhealthy[kube.ConditionReady])
		}
	}
	if len(onDemand) < 2 || last == 0 {
		return time.Time{}
	}
	return last.Plus(networkPatience)
}
