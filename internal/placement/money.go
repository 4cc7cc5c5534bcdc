package placement

import (
	"fmt"
	"math"
	"strings"

	"github.com/shopspring/decimal"
)

// Money is an amount of one currency. Amounts of different currencies are
// never compared.
type Money struct {
	Amount   decimal.Decimal
	Currency string
}

// The most digits before and after the point. A provider that prints a binary
// float in full needs more than a person would write.
const (
	maxWholeDigits    = 12
	maxFractionDigits = 24
)

// ParseMoney reads a plain decimal that is not negative, such as "0.384", and
// a currency code, such as "USD".
func ParseMoney(amount, currency string) (Money, error) {
	whole, fraction, dotted := strings.Cut(amount, ".")
	if !spelt(whole, '0', '9', 1, maxWholeDigits) || (dotted && !spelt(fraction, '0', '9', 1, maxFractionDigits)) {
		return Money{}, fmt.Errorf(`%s must be a decimal number such as "0.40", with at most %d digits before the point and %d after`,
			quote(amount), maxWholeDigits, maxFractionDigits)
	}
	if !spelt(currency, 'A', 'Z', 3, 3) {
		return Money{}, fmt.Errorf("%s must be a currency code such as USD", quote(currency))
	}
	d, err := decimal.NewFromString(amount)
	if err != nil {
		return Money{}, fmt.Errorf("cannot read %s: %w", quote(amount), err)
	}
	return Money{Amount: d, Currency: currency}, nil
}

// spelt reports whether s has from shortest to longest bytes, all from lo to hi.
func spelt(s string, lo, hi byte, shortest, longest int) bool {
	for i := range len(s) {
		if s[i] < lo || s[i] > hi {
			return false
		}
	}
	return len(s) >= shortest && len(s) <= longest
}

// String writes the amount and its currency: "0.384 USD".
func (m Money) String() string { return m.AmountString() + " " + m.Currency }

// AmountString writes the amount exactly, with at least two decimals.
func (m Money) AmountString() string {
	whole, fraction, _ := strings.Cut(m.Amount.String(), ".")
	return whole + "." + fraction + "00"[min(len(fraction), 2):]
}

// cap returns the tightest of the policy's caps, or nil. Caps in different
// currencies admit no offering at all, so then any of them will do.
func (p *Policy) cap() *Money {
	var tightest *Money
	for i := range p.Caps {
		if c := &p.Caps[i]; tightest == nil || (c.Currency == tightest.Currency && c.Amount.LessThan(tightest.Amount)) {
			tightest = c
		}
	}
	return tightest
}

// countable reports whether every cap can count the offer's price.
func (p *Policy) countable(o *Offer) bool {
	for _, c := range p.Caps {
		if o.Price == nil || o.Price.Currency != c.Currency {
			return false
		}
	}
	return true
}

// Spend adds up the prices that are in the currency.
func Spend(offers []*Offer, currency string) decimal.Decimal {
	counts := map[*Money]int64{}
	for _, o := range offers {
		if o.Price != nil && o.Price.Currency == currency {
			counts[o.Price]++
		}
	}
	var total decimal.Decimal
	for price, n := range counts {
		total = total.Add(price.Amount.Mul(decimal.NewFromInt(n)))
	}
	return total
}

// float returns the nearest float64. Distinct prices of up to 15 digits keep
// their order, and equal ones stay equal however they were written.
func (m Money) float() float64 {
	// Decimal's own conversion goes through a big.Rat, which costs far
	// more. Both operands here are exact, so the quotient is correctly rounded.
	if exp := int(m.Amount.Exponent()); exp <= 0 && exp > -22 && m.Amount.NumDigits() <= 15 {
		return float64(m.Amount.CoefficientInt64()) / math.Pow10(-exp)
	}
	return m.Amount.InexactFloat64()
}
