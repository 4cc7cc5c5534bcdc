package placement

import (
	"maps"
	"slices"
)

// A Limit holds launches back from an offering, or a class, that has failed.
type Limit struct {
	// Max is how many launches it may take: 0 while it cools, 1 for a probe.
	Max int
	// Last puts it after everything that has not been tried.
	Last bool
	// Reason is for messages, and Untried is set where it is another offering's failure.
	Reason  string
	Untried bool
}

// Limits are by offering, or by class.
type Limits = map[Key]Limit

// A Problem is a pool that may need machines.
type Problem struct {
	Catalog *Catalog
	// Target is either a number of Machines or amounts of other resources.
	Target Resources
	// Have counts toward Target, spread and the spot share.
	Have []*Offer
	// Billed is every machine that costs money, Have included.
	Billed []*Offer
	// Going are those of Billed that the plan replaces, or that will soon be gone.
	Going []*Offer
	// Room is the most launches for now. The whole deficit is planned whatever
	// it is.
	Room   int
	Limits Limits
	// MaxMachines is the most machines that may make up a target of capacity,
	// Have included. Zero stands for 1,000.
	MaxMachines int
}

const (
	defaultMaxMachines = 1000
	// maxPlan keeps a target that nobody has checked from exhausting memory.
	maxPlan = 2000
)

// A Choice is what to buy.
type Choice struct {
	// Launch holds at most Room offers.
	Launch []*Offer
	// Later counts the machines that are planned beyond Room.
	Later int
	// Shortage is nil when Have, Launch and Later cover the target, and the cap has
	// room for the next of them.
	Shortage *Shortage

	// later holds the offers that Later counts.
	later []*Offer
}

// Choose plans the machines that the pool lacks.
//
// The plan keeps within caps, limits, waiting spreads and the spot share. Among
// such plans it prefers, in this order: the most of the target; the fewest
// offers marked Last; the least lean; the least fallback from spot; the better
// tiers; the lowest cost; and class order.
func Choose(p Problem) Choice {
	s := p.search()
	if s == nil {
		return Choice{}
	}
	order := s.undercut(s.plan(), p.Catalog.policy)

	var choice Choice
	b := s.basket()
	offers := make([]*Offer, len(order))
	for n, i := range order {
		offers[n] = s.options[i].Offer
		b.take(i)
	}
	if !b.covered() {
		why := p.diagnose(b, offers)
		choice.Shortage = &why
	}
	offers, unaffordable := p.affordable(offers)
	if len(offers) == 0 && len(unaffordable) > 0 {
		choice.Shortage = new(p.pastCap(unaffordable[0]))
	}
	now := min(len(offers), max(p.Room, 0))
	if now > 0 {
		choice.Launch = offers[:now:now]
	}
	choice.later = slices.Concat(offers[now:], unaffordable)
	choice.Later = len(choice.later)
	return choice
}

// search sets up the search for what the pool lacks, or returns nil if it lacks
// nothing.
func (p *Problem) search() *search {
	have := takeCensus(p.Have)
	s := &search{names: slices.Sorted(maps.Keys(p.Target))}
	for _, name := range s.names {
		s.lack = append(s.lack, max(p.Target[name]-have.sum(name), 0))
	}
	if len(s.lack) == 0 || slices.Max(s.lack) == 0 {
		return nil
	}
	s.most = max(min(p.maxMachines()-len(p.Have), maxPlan), 0)
	if p.replicas() {
		s.most = int(min(s.lack[0], maxPlan))
		s.size = len(p.Have) + s.most
	}

	s.options, s.quotas = p.options()
	s.options = measure(s.options, s.names)
	onSale := func(spot bool) bool {
		return slices.ContainsFunc(s.options, func(o option) bool { return o.Spot == spot && !o.limited() })
	}
	l := p.Catalog.layout(have)
	if p.replicas() {
		s.onDemandFirst, s.seekSpot = onSale(false), true
	} else {
		// With no spot on sale, the gap could narrow only by buying few
		// machines, however dear.
		s.onDemandFirst, s.seekSpot = true, onSale(true)
		l.ignoreClosed(s.options)
		priceBySize(s.options, s.names, p.Target)
	}
	s.purse, s.have = p.finalPurse(), l.tally(have)
	s.options, s.reserves = l.shortlist(s.purse.filter(s.options), s.lack, s.purse.capped)
	return s
}

func (p *Problem) replicas() bool { return len(p.Target) == 1 && p.Target[Machines] > 0 }

func (p *Problem) maxMachines() int {
	if p.MaxMachines > 0 {
		return p.MaxMachines
	}
	return defaultMaxMachines
}

// ignoreClosed leaves out of each relaxed spread the domains in which little or
// nothing can be bought. To stay near their count, a pool of capacity would
// otherwise buy a few huge machines at any price.
func (l *layout) ignoreClosed(options []option) {
	for i, a := range l.axes {
		if a.Wait {
			continue
		}
		open := map[string]int32{}
		for j := range options {
			if domain := options[j].Domain(a.Key); domain != "" && !options[j].limited() {
				open[domain] = 0
			}
		}
		l.axes[i] = newAxis(a.Spread, open)
	}
}

// priceBySize gives each unpriced option its share of the target as a price, so
// that the plan which overshoots least is the cheapest.
func priceBySize(options []option, names []string, target Resources) {
	for i := range options {
		if o := &options[i]; o.Price == nil {
			for r, name := range names {
				if want := target[name]; want > 0 {
					o.price += float64(o.gives[r]) / float64(want)
				}
			}
		}
	}
}

// plan runs the search, and returns options in the order of their launch.
func (s *search) plan() []int {
	if len(s.options) == 0 {
		return nil
	}
	s.run(s.first())
	order := s.sequence()
	if s.size == 0 && s.best.scores[0] > 0 {
		if part := s.planOneType(); len(part) > len(order) {
			return part
		}
	}
	return order
}

// planOneType is for a pool of capacity that can buy only one capacity type. It
// cannot know its final count of machines, so it plans the whole target from
// that type and buys that type's share of the plan.
func (s *search) planOneType() []int {
	rule, spot := s.have.spot, s.options[0].at.spot
	if rule == nil || (rule.Fallback && !spot) || slices.ContainsFunc(s.options, func(o option) bool { return o.at.spot != spot }) {
		return nil
	}
	whole := *s
	whole.have = s.have.clone()
	whole.have.layout = &layout{axes: s.have.axes}
	whole.run(whole.first())
	order := whole.sequence()

	size := s.have.size + len(order)
	room := size - rule.share(size) - (s.have.size - s.have.spots)
	if spot {
		room = rule.share(size) - s.have.spots
	}
	order = order[:max(min(room, len(order)), 0)]

	// With several spreads that wait, a part of a plan may break one.
	counts := make([]int, len(whole.options))
	for _, i := range order {
		counts[i]++
	}
	for len(order) > 0 && !whole.keepsWaiting(whole.judge(counts)) {
		counts[order[len(order)-1]]--
		order = order[:len(order)-1]
	}
	// The order may name reserves, which only ever follow the options.
	if len(whole.options) > len(s.options) {
		s.options = whole.options
	}
	return order
}

// Plan returns every machine that is planned, now and later.
func (c Choice) Plan() []*Offer { return slices.Concat(c.Launch, c.later) }
