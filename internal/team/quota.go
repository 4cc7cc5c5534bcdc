package team

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// settling is how long what a request gives back stays reserved, if its pool does not show
// sooner that it knows: a lag each for the pool, its launches and its status to be seen.
const settling = 3 * view.CacheLag

// quota returns the limit of each resource.
func (t *tenant) quota() amounts {
	emptying := 0
	for _, s := range t.seats {
		if s.pool != nil && s.request == nil && s.deleted {
			emptying++
		}
	}
	q := amounts{int64(min(MaxRequests, maxRead-emptying, *cmp.Or(t.Requests, new(MaxRequests)))), maxAmount, maxAmount}
	if t.Machines != nil {
		q[machines] = int64(*t.Machines)
	}
	if c := t.HourlyCost; c != nil {
		q[cost], _ = t.millionths(v1beta1.Money{Amount: c.Amount.String(), Currency: c.Currency})
	}
	return q
}

// applied changes whenever the tenant's writes change the pool.
func (s *seat) applied() string {
	if s.pool == nil {
		return ""
	}
	return cmp.Or(s.pool.changedBy(func(manager string) bool { return strings.HasPrefix(manager, "apiextensions.crossplane.io/composed") }), s.pool.version())
}

// within returns as much of what a seat asks for as any pass could grant it, whoever else waits.
func (t *tenant) within(s *seat) amounts {
	if t.faults != nil || t.witness == "" {
		return s.ask
	}
	room := t.quota()
	for _, other := range t.seats {
		for r, n := range least(other.charge(), other.ask) {
			if other != s {
				room[r] -= n
			}
		}
	}
	if room[requests] = 1; s.whole && room[machines] < s.ask[machines] {
		room[machines] = 0
	}
	return least(s.ask, most(room, s.charge()))
}

// follow keeps Peak at the most that any pass may have granted, and that the pool may have acted on unseen.
func (t *tenant) follow(s *seat) {
	reach := t.within(s)
	if s.Peak = most(s.Peak, reach, least(amounts{machines: s.grant.Machines}, amounts{machines: view.MaxMachines})); s.ask.covers(s.Peak) || t.rendered() {
		s.Peak, s.Recent, s.Frees, s.Applied = least(s.Peak, s.ask), amounts{}, 0, ""
		return
	}
	latest, kept := stored.StampOf(t.Now.Add(settling)), s.spec == nil && !s.deleted
	if s.Frees == 0 || s.Frees > latest || (kept && s.Applied != s.applied()) {
		s.Frees = latest
	}
	if s.Recent, s.Applied = most(s.Recent, reach), ""; kept {
		// Stale view: passes that each repeat another version of the pool show as changes to it.
		s.Applied = s.applied()
	}
	knows := s.pool != nil && s.pool.Status.ObservedGeneration == s.pool.Meta.Generation && s.grant.Version == s.Version
	if knows && !kept {
		s.Frees = min(s.Frees, stored.StampOf(t.Now.Add(view.CacheLag)))
	}
	if t.passed(s.Frees, 0) {
		s.Peak, s.Recent, s.Frees = s.Recent, amounts{}, 0
		t.follow(s)
	}
}

// reserved is what must be left for the seat.
func (s *seat) reserved(r resource) int64 {
	if s.Peak[r] > s.ask[r] {
		return max(s.charge()[r], s.Peak[r])
	}
	return s.charge()[r]
}

// share grants what fits. A rise is written before it is acted on: at once on reading it back if
// every request can have all that it asks for, and otherwise only once it has stood for a lag.
func (t *tenant) share() {
	old := t.memory.Deal
	for _, s := range t.seats {
		t.follow(s)
		if old != nil && t.passed(old.Since, view.CacheLag) {
			t.promise(s, s.was.Dealt)
			s.was.Promised = s.Promised
		}
		s.Dealt = amounts{}
	}
	if t.memory.Deal = nil; t.witness == "" || t.faults != nil {
		return
	}
	quota, waiting := t.quota(), false
	for _, r := range []resource{requests, machines, cost} {
		ample := t.deal(r, quota[r])
		for _, s := range t.seats {
			if s.Dealt[r] == s.Granted[r] {
				continue
			}
			readBack := s.was.Version == s.Version && s.was.Ask == s.Ask && s.was.Peak[r] >= s.ask[r] && s.was.Promised[r] >= s.Dealt[r]
			switch admitted := r == requests || s.Granted[requests] > 0; {
			case t.rendered() || (ample && readBack && admitted):
				s.Granted[r] = s.Dealt[r]
			case ample && (admitted || s.Promised[requests] > 0):
				var part amounts
				part[r], t.eager = s.Dealt[r], true
				t.promise(s, part)
			default:
				waiting = true
			}
		}
	}
	if waiting && t.ripen(old) {
		for _, s := range t.seats {
			s.Granted = s.Dealt
		}
	}
	for _, s := range t.seats {
		if s.Granted.covers(least(s.Promised, s.ask)) || (t.passed(s.Lapses, 0) && !waiting) {
			s.Promised, s.Lapses = amounts{}, 0
		}
	}
}

func (t *tenant) promise(s *seat, part amounts) {
	if !s.Promised.covers(part) {
		s.Promised, s.Lapses = most(s.Promised, part), stored.StampOf(t.Now.Add(2*view.CacheLag))
	}
}

// deal gives each seat in turn as much of a resource as fits. It reports whether there is enough for
// all that any pass may grant.
func (t *tenant) deal(r resource, quota int64) (ample bool) {
	var taken, wanted int64
	for _, s := range t.seats {
		taken += s.reserved(r)
	}
	for _, s := range t.seats {
		own := s.reserved(r)
		if s.Dealt[r] = s.Granted[r]; r == requests || s.Dealt[requests] > 0 {
			s.Dealt[r] = min(s.ask[r], max(quota-(taken-own), s.due()[r]))
			if r == machines && s.whole && s.Dealt[r] < s.ask[r] {
				s.Dealt[r] = min(s.Dealt[r], s.due()[r])
			}
		}
		taken += max(s.Dealt[r]-own, 0)
		if r == requests || s.Dealt[requests]+s.Promised[requests] > 0 {
			own = max(own, s.ask[r])
		}
		wanted += own
	}
	return wanted <= quota
}

// ripen writes the deal, and reports whether it is time to act on it.
func (t *tenant) ripen(old *deal) bool {
	var outcome, pools []any
	for _, s := range t.seats {
		if !s.Granted.covers(s.ask) {
			outcome, pools = append(outcome, s.name, fmt.Sprint(s.Dealt)), append(pools, s.applied())
		}
	}
	d := deal{Outcome: digest(outcome...)[:12], Pools: digest(pools...)[:12], Since: t.now}
	t.memory.Deal = &d
	// Stale view: a pass that has granted otherwise keeps changing one of these pools.
	if old == nil || old.Outcome != d.Outcome || old.Since > t.now || (!old.Ripe && old.Pools != d.Pools) {
		t.eager = true
		return false
	}
	d = *old
	d.Seen, d.Ripe = cmp.Or(d.Seen, t.now), t.passed(d.Since, view.CacheLag)
	return d.Ripe && t.passed(d.Seen, view.CacheLag)
}

var quotaFields = []string{requests: "quota.requests", machines: "quota.machines", cost: "quota.hourlyCost"}

// explain answers a valid request.
func (t *tenant) explain(s *seat, used amounts) {
	quota := t.quota()
	var short []string
	for _, r := range []resource{requests, machines, cost} {
		own := s.due()[r]
		fits := max(quota[r]-(used[r]-s.charge()[r]), own)
		// What older requests are about to be granted does not fit either.
		for _, other := range t.seats {
			if other != s {
				fits = max(fits-max(other.Dealt[r]-other.charge()[r], 0), own)
			}
		}
		switch {
		case fits >= s.ask[r] || (r != requests && len(short) > 0 && s.Granted[requests] == 0):
		case r == requests && (t.Requests == nil || int64(*t.Requests) > quota[r]):
			s.refuse(ReasonTooManyRequests, tooMany)
			return
		default:
			short = append(short, fmt.Sprintf("%s is %s, with %s used; this request asks for %s, has %s, and %s would fit",
				quotaFields[r], t.amount(r, quota[r]), t.amount(r, used[r]), t.amount(r, s.ask[r]), t.amount(r, s.Granted[r]), t.amount(r, fits)))
		}
	}
	switch {
	case len(short) > 0:
		s.refuse(ReasonQuotaExceeded, strings.Join(short, "; "))
	case s.Granted.covers(s.ask):
		s.refuse(ReasonGranted, "")
	case s.Dealt.covers(s.ask):
		s.refuse(ReasonPending, "the grant is written, and acted on once no other can be under way: at once, or in about a minute where requests contend")
	default:
		s.refuse(ReasonPending, "another request has just given quota back, which is free again in a minute or two")
	}
}

var tooMany = fmt.Sprintf("a tenant serves at most %d requests, and holds at most %d pools with those that are emptying", MaxRequests, maxRead)

func (t *tenant) amount(r resource, n int64) string {
	if r != cost {
		return strconv.FormatInt(n, 10)
	}
	m := t.money(n)
	return m.Amount + " " + m.Currency
}
