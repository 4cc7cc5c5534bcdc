package request

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"k8s.io/utils/ptr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	maxSpreads    = 4
	maxWindows    = 16
	maxConditions = 16
	maxSchedule   = 256
	maxZone       = 64

	defaultReadyTimeout = 20 * time.Minute
	defaultTolerance    = 10 * time.Minute
)

func (c *checker) placement(path *field.Path, p v1beta1.Placement, spec *view.Spec) {
	policy := &spec.Policy
	strategy := oneOf(c, path.Child("strategy"), p.Strategy, v1beta1.StrategyLowestPrice, v1beta1.StrategyPrioritized)
	policy.Prioritized = strategy == v1beta1.StrategyPrioritized
	policy.Caps = c.money(path.Child("maxHourlyCost"), p.MaxHourlyCost)

	for i, s := range bounded(c, path.Child("spread"), p.Spread, maxSpreads) {
		at := path.Child("spread").Index(i)
		c.rule(at.Child("topologyKey"), s.TopologyKey, validation.IsQualifiedName)
		if slices.ContainsFunc(policy.Spread, func(o placement.Spread) bool { return o.Key == s.TopologyKey }) {
			c.invalid(at.Child("topologyKey"), s.TopologyKey, "may appear only once")
		}
		when := oneOf(c, at.Child("whenUnsatisfiable"), s.WhenUnsatisfiable, v1beta1.UnsatisfiableRelax, v1beta1.UnsatisfiableWait)
		policy.Spread = append(policy.Spread, placement.Spread{
			Key:     s.TopologyKey,
			MaxSkew: c.atLeast(at.Child("maxSkew"), s.MaxSkew, 1, 1),
			Wait:    when == v1beta1.UnsatisfiableWait,
		})
	}
	for i, key := range bounded(c, path.Child("colocate"), p.Colocate, maxSpreads) {
		at := path.Child("colocate").Index(i)
		c.rule(at, key, validation.IsQualifiedName)
		if slices.Contains(policy.Colocate, key) {
			c.invalid(at, key, "may appear only once")
		}
		if slices.ContainsFunc(policy.Spread, func(s placement.Spread) bool { return s.Key == key }) {
			c.invalid(at, key, "the pool also has a spread over this key; remove one, with spread: [] if that is the platform's default")
		}
		policy.Colocate = append(policy.Colocate, key)
	}
	if whole := p.AllOrNothing; whole != nil {
		at := path.Child("allOrNothing", "within")
		if whole.Within == "" {
			c.add(field.Required(at, "how long growth may take until all of it is ready, such as 10m"))
		}
		spec.Within = c.duration(at, whole.Within, time.Minute, 0)
	}
	if s := p.Spot; s != nil {
		at := path.Child("spot")
		if s.Fallback == nil {
			c.add(field.Required(at.Child("fallback"), "true to buy missing spot capacity on demand, or false to stay short"))
		}
		policy.Spot = &placement.Spot{
			Percent:      c.percent(at.Child("percent"), s.Percent, 0, 100),
			OnDemandBase: c.atLeast(at.Child("onDemandBase"), s.OnDemandBase, 0, 0),
			Fallback:     valueOf(s.Fallback),
		}
		if s.MaxPercentPerType != nil {
			policy.Spot.PercentPerType = c.percent(at.Child("maxPercentPerType"), s.MaxPercentPerType, 1, 100)
		}
	}
	if p.Consolidation != nil {
		policy.MinSavingsPercent = c.percent(path.Child("consolidation", "minSavingsPercent"), p.Consolidation.MinSavingsPercent, 1, 99)
		spec.MinAge = c.duration(path.Child("consolidation", "minAge"), p.Consolidation.MinAge, 0, 0)
	}
}

func (c *checker) disruption(path *field.Path, d v1beta1.Disruption, spec *view.Spec) {
	spec.MaxSurge = c.budget(path.Child("maxSurge"), d.MaxSurge, 999, view.Budget{Value: 1})
	spec.MaxUnavailable = c.budget(path.Child("maxUnavailable"), d.MaxUnavailable, 100, view.Budget{})
	spec.MinReady = c.duration(path.Child("minReady"), d.MinReady, 0, 0)
	spec.MaxAge = c.duration(path.Child("maxAge"), d.MaxAge, time.Hour, 0)
	spec.Paused = valueOf(d.Paused)

	// The planner judges schedules and zones: a bad one must not stop repair.
	for i, w := range bounded(c, path.Child("windows"), d.Windows, maxWindows) {
		spec.Windows = append(spec.Windows, c.window(path.Child("windows").Index(i), w))
	}

	spec.Rollout = c.rollout(path.Child("rollout"), valueOf(d.Rollout))

	drain := valueOf(d.Drain)
	spec.DrainMode = oneOf(c, path.Child("drain", "mode"), drain.Mode, v1beta1.DrainModeJob, v1beta1.DrainModeExternal, v1beta1.DrainModeNone)
	if drain.MaxConcurrent != nil {
		spec.MaxDrains = c.atLeast(path.Child("drain", "maxConcurrent"), drain.MaxConcurrent, 1, 1)
	}
	if drain.ForceAfter != "" {
		spec.ForceAfter = new(c.duration(path.Child("drain", "forceAfter"), drain.ForceAfter, 0, 0))
	}
}

func (c *checker) window(path *field.Path, w v1beta1.Window) view.Window {
	if w.Duration == "" {
		c.add(field.Required(path.Child("duration"), "how long each opening lasts, such as 4h"))
	}
	if len(w.Schedule) > maxSchedule {
		c.add(field.TooLong(path.Child("schedule"), "", maxSchedule))
	}
	if len(w.TimeZone) > maxZone {
		c.add(field.TooLong(path.Child("timeZone"), "", maxZone))
	}
	return view.Window{Schedule: w.Schedule, Duration: c.duration(path.Child("duration"), w.Duration, time.Minute, 0), TimeZone: w.TimeZone}
}

func (c *checker) repair(path *field.Path, r v1beta1.Repair, spec *view.Spec) {
	spec.ReadyTimeout = c.duration(path.Child("readyTimeout"), r.ReadyTimeout, time.Second, defaultReadyTimeout)
	spec.RebootFirst = ptr.Deref(r.RebootFirst, true)
	spec.MaxUnhealthy = c.budget(path.Child("maxUnhealthy"), r.MaxUnhealthy, 100, view.Budget{Value: 20, Percent: true})
	if r.Conditions == nil {
		spec.Unhealthy = []view.Unhealthy{
			{Type: kube.ConditionReady, Status: unbounded.False, For: defaultTolerance},
			{Type: kube.ConditionReady, Status: unbounded.Unknown, For: defaultTolerance},
		}
	}
	for i, u := range bounded(c, path.Child("conditions"), r.Conditions, maxConditions) {
		at := path.Child("conditions").Index(i)
		c.rule(at.Child("type"), u.Type, validation.IsQualifiedName)
		exactlyOneOf(c, at.Child("status"), u.Status, unbounded.True, unbounded.False, unbounded.Unknown)
		if u.Type == kube.ConditionReady && u.Status == unbounded.True {
			c.invalid(at.Child("status"), u.Status, "would have every healthy machine replaced; Ready is unhealthy when False or Unknown")
		}
		if u.For == "" {
			c.add(field.Required(at.Child("for"), "how long the condition is tolerated, such as 10m"))
		}
		spec.Unhealthy = append(spec.Unhealthy, view.Unhealthy{Type: u.Type, Status: u.Status, For: c.duration(at.Child("for"), u.For, 0, 0)})
	}
}
