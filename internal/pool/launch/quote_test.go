package launch_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// established is a composite that earlier passes may have planned, and that has been
// edited once since the last.
func established(v *view.View) {
	v.Created, v.Generation = pooltest.Yesterday, 5
	remembers(func(m *stored.Memory) { m.LastGeneration = 4 })(v)
}

// TestQuote covers batches that would pass a bound if another pass had given their
// first names to the offering of 2 USD, or to a larger one.
func TestQuote(t *testing.T) {
	type want struct {
		Launched int
		// Quote is the wait of the quote that is stored, if one is.
		Quote *stored.Wait
	}
	// quoted has announced that the pool will buy the offering.
	quoted := func(offering string, w stored.Wait) change {
		return func(v *view.View) {
			plan := stored.QuoteOf(v.Spec, []*placement.Offer{{Key: key(offering)}})
			remembers(func(m *stored.Memory) { m.Quote = &stored.Quote{Plan: plan, Wait: w} })(v)
		}
	}
	tight, fresh := poolOf(4).with(established, capped("4")), &stored.Wait{Since: ago(0)}
	atOnce, lagging := stored.Wait{Since: ago(time.Second)}, stored.Wait{Since: ago(5 * time.Second)}
	cases := map[string]struct {
		reason string
		pool   sketch
		want   want
	}{
		"NoBound":  {"A number of machines with no cap is safe whatever they are.", poolOf(4).with(established), want{Launched: 4}},
		"RoomyCap": {"Three dear machines and a cheap one would fit, so all launch.", tight.with(capped("7")), want{Launched: 4}},
		"TightCap": {"Only a dear one and a cheap one would; the rest is announced.", tight, want{2, fresh}},
		"FirstNeverWaits": {
			"One machine is always launched at once.",
			poolOf(2).with(established, capped("2")), want{1, fresh},
		},
		"DearOneWithdrawn": {
			"Another pass may have bought an offering that only memory knows.",
			tight.with(capped("7"), remembers(func(m *stored.Memory) { m.Dearest = 5 })), want{2, fresh},
		},
		"NewComposite": {"No pass has come before the first.", tight.with(func(v *view.View) { v.Created = now }), want{Launched: 4}},
		"UnseenRequest": {
			"A request that was never seen may have bought anything.",
			tight.with(capped("100"), func(v *view.View) { v.Generation++ }), want{1, fresh},
		},
		"LargerMachines": {
			"Two machines of 32 CPUs would fill the size and its surge.",
			poolOf(0).with(established, cores(32), sells("a-small 1", "a-huge 9 32")), want{2, fresh},
		},
		"NoMemory": {
			"With nowhere to announce the rest, the safe part is launched in every pass.",
			tight.with(func(v *view.View) { v.Status.Memory, v.Reported, v.Generation = "", true, 1 }), want{Launched: 2},
		},
		"ReadBackAtOnce": {"A cluster whose caches keep up waits for one pass.", tight.with(quoted("cheap", atOnce)), want{Launched: 4}},
		"ReadBackLate": {
			"Under a lag the batch waits as a planned disruption does.",
			tight.with(quoted("cheap", lagging)), want{0, &stored.Wait{Since: lagging.Since, Until: in(10 * time.Second)}},
		},
		"Waited": {"Then all of it is launched.", tight.with(quoted("cheap", stored.Wait{Since: ago(15 * time.Second), Until: ago(0)})), want{Launched: 4}},
		"OncePerPlan": {
			"The quote stays for the later batches, which wait no more.",
			poolOf(30).with(established, capped("30"), quoted("cheap", atOnce)), want{10, &stored.Wait{Since: atOnce.Since, Until: atOnce.Since}},
		},
		"OtherOfferings": {"Another pass may be acting on the quote, so a new plan buys nothing yet.", tight.with(quoted("dear", atOnce)), want{0, fresh}},
		"OtherRequest":   {"Nor does a new request.", tight.with(quoted("cheap", atOnce), capped("5")), want{0, fresh}},
		"FromTheFuture":  {"A damaged quote is written anew.", tight.with(quoted("cheap", stored.Wait{Since: in(48 * time.Hour)})), want{0, fresh}},
		"EndlessWait": {
			"No stored wait holds launches for more than twice the lag.",
			tight.with(quoted("cheap", stored.Wait{Since: ago(2 * view.CacheLag), Until: in(48 * time.Hour)})), want{Launched: 4},
		},
		"NoRoomYet": {"A quote stays while its launches wait for room.", tight.with(limit(0), quoted("cheap", lagging)), want{0, &lagging}},
		"Settled":   {"A pool that lacks nothing keeps none.", poolOf(1, plain).with(established, capped("4"), quoted("cheap", atOnce)), want{}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			o := tc.pool.buy(t, disrupt.Grants{})
			got := want{Launched: len(o.Machines)}
			if o.Quote != nil {
				got.Quote = &o.Quote.Wait
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestQuoteHoldsForTheNextPass(t *testing.T) {
	pool := poolOf(4).with(established, capped("4"))
	first := pool.buy(t, disrupt.Grants{})
	second := pool.with(
		remembers(func(m *stored.Memory) { m.Next, m.Purchases = first.Next, first.Purchases }),
		func(v *view.View) { v.Now = now.Add(time.Second) },
	).buy(t, disrupt.Grants{})
	pooltest.Check(t, "The pass that reads a quote back launches the rest.", run(0, 4, "cheap"), asked(second))
}

func TestGenerationIsKeptOnlyWhereItIsUsed(t *testing.T) {
	pooltest.Check(t, "A pool with a cap notes which request it has seen.", 5, poolOf(0).with(established, capped("4")).buy(t, disrupt.Grants{}).LastGeneration)
	pooltest.Check(t, "An edit of any other does not rewrite its memory.", 0, poolOf(0).with(established).buy(t, disrupt.Grants{}).LastGeneration)
}
