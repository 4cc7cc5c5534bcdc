package launch

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

// Stale view: all of this file. A pass that this one cannot see may have given the
// same names to dearer or larger machines. Our writes to those names are then
// refused, but the names beyond them are launched, on a sum that is too low.
//
// So a batch is launched at once only as far as it would fit even then, which is
// at least one machine. The rest is announced in memory first, and waits as a
// planned disruption does.

// exposed reports whether the pool has a bound that depends on what each machine is.
func (b *buyer) exposed() bool { return len(b.Spec.Policy.Caps) > 0 || !b.size.Counts() }

// extremes returns the most that another pass can have paid for a machine, and got.
// It may have chosen from offerings that are gone by now.
func (b *buyer) extremes() (dearest float64, largest placement.Resources) {
	currency := ""
	if caps := b.Spec.Policy.Caps; len(caps) > 0 {
		currency, dearest = caps[0].Currency, max(b.Dearest, 0)
	}
	listed, largest := b.Catalog.Extremes(currency, b.size.Target)
	for name := range largest {
		largest[name] = max(largest[name], min(b.Largest[name], b.size.Target[name]))
	}
	return max(dearest, listed.InexactFloat64()), largest
}

// noteBounds keeps what safeAnyway needs to know of earlier passes.
func (b *buyer) noteBounds(madeUp bool) {
	if madeUp || !b.exposed() {
		b.LastGeneration, b.Dearest, b.Largest = 0, 0, nil
	}
	if b.exposed() {
		b.LastGeneration = b.Generation
		if b.Dearest, b.Largest = b.extremes(); b.size.Counts() {
			b.Largest = nil
		}
	}
}

// safeAnyway returns how many of the launches keep the caps and the surge, whatever
// another pass has made of their names.
func (b *buyer) safeAnyway(launches []*placement.Offer) int {
	switch {
	case len(launches) < 2 || !b.exposed() || b.Created.IsZero() || b.Now.Sub(b.Created) < 2*time.Second:
		// In the last case, no pass has come before this one.
		return len(launches)
	case b.Generation > b.LastGeneration+1 || len(b.Catalog.Missing) > 0:
		// A request that we never saw may have chosen from classes that we cannot see.
		return 1
	}
	most, largest := b.extremes()
	safe := b.budget().Fits(launches, largest)
	for _, limit := range b.Spec.Policy.Caps {
		dearest := decimal.NewFromFloat(most)
		spent := placement.Spend(b.fleet.Where((*machine.Machine).Billed).Offers(), limit.Currency)
		for i := 1; i < safe; i++ {
			if spent = spent.Add(dearest); spent.Add(launches[i].Price.Amount).GreaterThan(limit.Amount) {
				safe = i
			}
		}
	}
	return max(safe, 1)
}

// quote returns how many of the first launches of a choice may be made now, and the
// quote to store.
func (b *buyer) quote(c placement.Choice, wanted int, memory stored.State) (int, *stored.Quote) {
	switch {
	case len(c.Launch)+c.Later == 0 || !b.exposed():
		return wanted, nil
	case wanted == 0:
		return 0, b.Quote
	}
	fresh := &stored.Quote{Plan: stored.QuoteOf(b.Spec, c.Plan()), Wait: stored.Wait{Since: stored.StampOf(b.Now)}}
	if b.Quote == nil {
		safe := b.safeAnyway(c.Launch[:wanted])
		if safe == wanted || memory == stored.Pruned {
			return safe, nil
		}
		// The next pass plans without the machines that this one launches.
		fresh.Plan = stored.QuoteOf(b.Spec, c.Plan()[safe:])
		return safe, fresh
	}
	// Another pass may be acting on the quote, so nothing else is bought meanwhile.
	if since := b.Quote.Wait.Since; b.Quote.Plan != fresh.Plan || since > fresh.Wait.Since+stored.Stamp(time.Hour/time.Second) {
		b.log.Soon()
		return 0, fresh
	}
	q := &stored.Quote{Plan: fresh.Plan, Wait: disrupt.ReadBack(b.Quote.Wait, b.Now)}
	if !b.log.Passed(min(q.Wait.Until, q.Wait.Since+disrupt.MaxWait).Time()) {
		return 0, q
	}
	if wanted == len(c.Launch)+c.Later {
		return wanted, nil
	}
	q.Plan = stored.QuoteOf(b.Spec, c.Plan()[wanted:])
	return wanted, q
}
