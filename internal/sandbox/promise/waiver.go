package promise

// A Waiver names a cause for which a check lets pass what would otherwise break
// a promise. Each covers only what its cause explains.
type Waiver string

// These keep the function from deciding anything.
const (
	FunctionDown   Waiver = "function-down"
	Wedged         Waiver = "wedged"
	RefusedRequest Waiver = "refused-request"
	Unanswered     Waiver = "unanswered"
	StatusPruned   Waiver = "status-pruned"
)

// These excuse the state of one machine.
const (
	waiveHeld         Waiver = "held"
	waiveKept         Waiver = "do-not-repair"
	waiveCredential   Waiver = "no-credential"
	waiveProbe        Waiver = "probing"
	waiveDrainBlocked Waiver = "drain-blocked"
	waiveDrainNowhere Waiver = "drain-nowhere-to-run"
	waiveNoDrainer    Waiver = "no-drainer"
	waiveUndone       Waiver = "external-drain-undone"
	waiveSilence      Waiver = "network-silence"
	waiveBraked       Waiver = "repair-braked"
	waiveUnrepaired   Waiver = "repair-off"
	waiveStopped      Waiver = "operation-stopped"
)

// These excuse a rollout, a swap or an operation, and never a shortfall.
const (
	waivePaused      Waiver = "paused"
	waiveWindow      Waiver = "window-shut"
	waiveProtected   Waiver = "protected"
	waiveBudget      Waiver = "budget-spent"
	waiveHalted      Waiver = "rollout-halted"
	waiveSoak        Waiver = "soaking"
	waiveApproval    Waiver = "awaiting-approval"
	waiveUnseenClass Waiver = "class-unseen"
	waiveRest        Waiver = "operation-pause"
	waiveTied        Waiver = "pods-tied-to-zones"
)

// These excuse a pool that is caught at work, because new work keeps coming.
const (
	waiveAgeing   Waiver = "busy-with-max-age"
	waiveEvicted  Waiver = "busy-with-evictions"
	waiveGrowing  Waiver = "busy-with-growth"
	waivePrices   Waiver = "busy-with-prices"
	waiveOpenings Waiver = "busy-between-windows"
)

// These say why the next machine cannot be bought.
const (
	waiveNotSold Waiver = "not-sold"
	waiveHome    Waiver = "colocated"
	waiveLimit   Waiver = "limit"
	waiveRoom    Waiver = "no-surge-room"
	waiveShare   Waiver = "spot-share"
	waiveSpread  Waiver = "spread-waits"
	waiveCap     Waiver = "cap"
	waiveStock   Waiver = "out-of-stock"
	waiveCooling Waiver = "cooling-down"
	waiveSetback Waiver = "growth-given-back"
)

// These excuse what a pass did because it could not see the latest state.
const (
	waiveWriteEdit       Waiver = "refused-after-edit"
	waiveWriteMeddled    Waiver = "refused-release-meddled"
	waiveWriteUnanswered Waiver = "refused-release-unanswered"
	waiveWriteTimed      Waiver = "refused-release-timed"
	waiveWritePlanned    Waiver = "refused-release-planned"
	waiveWriteNode       Waiver = "refused-release-node-changed"
	waiveWriteFailure    Waiver = "refused-launch-after-failure"
	waiveWritePhase      Waiver = "refused-launch-phase-changed"
	waiveOverwritten     Waiver = "leaving-overwritten"
	waiveDisputed        Waiver = "operation-disputed"
	waiveListed          Waiver = "operation-lists-differ"
	waiveUnseenUncordon  Waiver = "uncordon-unseen"
)

func (c *Checker) waive(w Waiver) {
	if c.Waivers == nil {
		c.Waivers = map[string]int{}
	}
	c.Waivers[string(w)]++
}
