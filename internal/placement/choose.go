package placement

import "slices"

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
	// Fresh is how many of them, the last, were launched for what the pool now lacks. A plan
	// for capacity may break its rules partway, and the next then finishes the job.
	Fresh int
	// Billed is every machine that costs money, Have included.
	Billed []*Offer
	// Going are those of Billed that the plan replaces, or that will soon be gone.
	Going []*Offer
	// Room is the most launches for now. The whole deficit is planned whatever
	// it is.
	Room   int
	Limits Limits
	// Unswapped is a topology key between whose values the pool swaps no machine, or "".
	Unswapped string
	// MaxMachines is the most machines that may make up a target of capacity,
	// Have included. Zero stands for 1,000, unless Limited is set.
	MaxMachines int
	// Limited is set if that is the platform's limit. The plan then leaves Headroom
	// machines of it unused, where it can still meet the target.
	Limited  bool
	Headroom int
	// Earlier counts those of Have that were bought when the spread and the spot
	// share of a pool of capacity were measured in machines.
	Earlier int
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
	if p.settle() {
		return p.chooseHome()
	}
	have := takeCensus(p.Have)
	stock, lacks := p.shelf(have)
	if !lacks {
		return Choice{}
	}
	var offers []*Offer
	if p.replicas() {
		offers = p.planReplicas(have, stock)
	} else {
		offers = p.planCapacity(have, stock)
	}

	var choice Choice
	after := p.after(offers)
	if slices.Min(after.spare) < 0 {
		choice.Shortage = new(after.diagnose())
		if home := p.Catalog.home; home != "" {
			choice.Shortage.Message = "colocated in " + home + ", " + choice.Shortage.Message
		}
	} else if len(offers) > 1 && slices.ContainsFunc(offers, after.spares) {
		// A pool stops launching once it has its size, and may launch only part of a
		// batch. So what only its rules need is launched before the last machine is.
		p.Room = min(p.Room, len(offers)-1)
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

// shelf returns what there is to plan with, and whether the pool lacks anything.
func (p *Problem) shelf(have census) (s shelf, lacks bool) {
	s.names = p.Target.names()
	for _, name := range s.names {
		s.lack = append(s.lack, max(p.Target[name]-have.sum(name), 0))
	}
	if len(s.lack) == 0 || slices.Max(s.lack) == 0 {
		return s, false
	}
	if s.most = max(min(p.maxMachines()-len(p.Have), maxPlan), 0); p.replicas() {
		s.most = int(min(s.lack[0], maxPlan))
	}
	s.options, s.quotas = p.allowed()
	s.options, s.purse = measure(s.options, s.names), p.finalPurse()
	s.limitTypes(p.Catalog.policy.variety(p.Target, have))
	return s, true
}

func (p *Problem) replicas() bool { return p.Target.counts() }

func (p *Problem) maxMachines() int {
	if p.MaxMachines > 0 || p.Limited {
		return p.MaxMachines
	}
	return defaultMaxMachines
}

// Plan returns every machine that is planned, now and later.
func (c Choice) Plan() []*Offer { return slices.Concat(c.Launch, c.later) }
