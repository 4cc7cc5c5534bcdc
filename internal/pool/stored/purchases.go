package stored

import (
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Purchases are the launches in flight, and what past ones have taught.
type Purchases struct {
	Launches []Launch `json:"launches,omitempty"`
	// Choices and Templates hold what Launches refer to, each once.
	Choices   map[string]Choice   `json:"choices,omitempty"`
	Templates map[string]Template `json:"templates,omitempty"`
	// Shortfall is the first sequence number of the launches that are making up
	// what the pool lacks at present.
	Shortfall *int       `json:"burst,omitempty"`
	Cooldowns []Cooldown `json:"cooldowns,omitempty"`
	// Tried holds the Fingerprints of failed offerings that Cooldowns has no room for.
	Tried []byte `json:"tried,omitempty"`
	// Retried is the RetryOf the last value of the annotation retry that was acted on.
	Retried string `json:"retried,omitempty"`

	// LastGeneration is the composite's, as the last pass saw it. Only a pool that may
	// need a Quote keeps it.
	LastGeneration int64  `json:"generation,omitempty"`
	Quote          *Quote `json:"quote,omitempty"`
	// Dearest and Largest are the most that any offering has cost and given, of all
	// that such a pool has seen since it last made up a shortfall.
	Dearest float64             `json:"dearest,omitempty"`
	Largest placement.Resources `json:"largest,omitempty"`
}

// A Quote announces a batch of launches that would be too dear, or too large, if
// another pass gave its names to other offerings.
type Quote struct {
	// Plan is the QuoteOf what is to be bought.
	Plan string `json:"plan"`
	Wait Wait   `json:"wait"`
}

// QuoteOf identifies a plan by its request, and by the offerings that it draws on.
func QuoteOf(spec *view.Spec, plan []*placement.Offer) string {
	keys := make([]string, len(plan))
	for i, o := range plan {
		keys[i] = o.String()
	}
	slices.Sort(keys)
	return digest(8, append(slices.Compact(keys), marshal(spec.Target), marshal(spec.Policy))...)
}

// A Fingerprint stands for an offering and its LaunchInputs. Should two offerings
// share one, the second is only tried later than it might be.
type Fingerprint = [4]byte

// FingerprintOf returns that of an offering.
func FingerprintOf(k placement.Key, inputs string) Fingerprint {
	sum := sha256.Sum256([]byte(k.String() + "\x00" + inputs))
	return Fingerprint(sum[:])
}

// A Launch is a name that may have been given to an allocation which no cache
// has shown yet.
type Launch struct {
	Seq int `json:"seq"`
	// Choice is empty for a name that another pass may have used.
	Choice string `json:"choice,omitempty"`
	At     Stamp  `json:"at"`
	// Idle is since when the launch has not been asked for.
	Idle Stamp `json:"idle,omitempty"`
	Swap *Swap `json:"swap,omitempty"`
}

// A Choice is all that is needed to repeat a launch to the letter.
type Choice struct {
	Class    unbounded.Ref           `json:"class"`
	Offering string                  `json:"offering"`
	Price    string                  `json:"price,omitempty"`
	Pin      []unbounded.Requirement `json:"pin"`
	Template string                  `json:"template"`
}

// A Template is the request's, as it was at a launch.
type Template struct {
	Resources unbounded.Quantities   `json:"resources,omitempty"`
	Node      unbounded.NodeTemplate `json:"node,omitzero"`
}

// A Cooldown keeps launches away from an offering, or from a whole class.
type Cooldown struct {
	Class    string `json:"class"`
	Offering string `json:"offering,omitempty"`
	// Inputs are the LaunchInputs. A cool-down ends when they change.
	Inputs   string `json:"inputs"`
	Reason   string `json:"reason,omitempty"`
	Failures int    `json:"strikes,omitempty"`
	Until    Stamp  `json:"until"`
	// From is the first machine launched after the last failure. Only it and
	// later ones are news: ten launches that fail together count once.
	From int `json:"from"`
	// Evicted is the last machine that was evicted, at EvictedAt.
	Evicted   int   `json:"evicted,omitempty"`
	EvictedAt Stamp `json:"evictedAt,omitempty"`
	// Fleeting is when its hosts were last found to be evicted again and again.
	Fleeting Stamp `json:"fleeting,omitempty"`
	// Brief counts the rounds of them that lived for less than an hour.
	Brief int `json:"brief,omitempty"`
	// At is when the last failure was.
	At Stamp `json:"at,omitempty"`
	// Quota is how many hosts of the class the pool held when it met a quota.
	Quota *int `json:"quota,omitempty"`
	// Message is the provider's own account of the last failure. Only the latest few keep it.
	Message string `json:"message,omitempty"`
	// Requirements is the RequirementsOf the request at that failure. An earlier release left it out.
	Requirements string `json:"asked,omitempty"`
}

// RetryOf identifies a value of the annotation retry, which may be of any length.
func RetryOf(value string) string { return digest(8, value) }

// RequirementsOf identifies a template's requirements, in whatever order they are given.
func RequirementsOf(requirements []unbounded.Requirement) string {
	terms := make([]string, len(requirements))
	for i, r := range requirements {
		r.Values = slices.Compact(slices.Sorted(slices.Values(r.Values)))
		terms[i] = marshal(r)
	}
	slices.Sort(terms)
	return digest(6, slices.Compact(terms)...)
}

// LaunchInputs identifies what a launch of the class rests on. The class may be nil.
func LaunchInputs(c *unbounded.Class, t view.Template) string {
	if c == nil {
		return ""
	}
	return digest(8, c.Meta.UID, c.Status.ResolvedRevision, c.Status.Credential.UID, marshal(Template(t)))
}

// Clone returns purchases that can be changed.
func (p *Purchases) Clone() Purchases {
	c := *p
	c.Launches, c.Cooldowns = slices.Clone(p.Launches), slices.Clone(p.Cooldowns)
	c.Tried = slices.Clip(p.Tried)
	c.Choices, c.Templates = map[string]Choice{}, map[string]Template{}
	maps.Copy(c.Choices, p.Choices)
	maps.Copy(c.Templates, p.Templates)
	return c
}

// Remember stores a choice in a Clone, and returns the key by which a launch names it.
func (p *Purchases) Remember(c Choice, t view.Template) string {
	c.Template = digest(8, marshal(Template(t)))
	key := digest(8, marshal(c))
	p.Choices[key], p.Templates[c.Template] = c, Template(t)
	return key
}

// trimmed leaves out what no launch refers to.
func (p Purchases) trimmed() Purchases {
	choices, templates := map[string]Choice{}, map[string]Template{}
	for _, l := range p.Launches {
		if c, ok := p.Choices[l.Choice]; ok {
			choices[l.Choice], templates[c.Template] = c, p.Templates[c.Template]
		}
	}
	p.Choices, p.Templates = choices, templates
	return p
}

// Allocation returns what a launch asks for.
func (p *Purchases) Allocation(l Launch, id string, consumer unbounded.ConsumerRef) *unbounded.Allocation {
	c := p.Choices[l.Choice]
	t := p.Templates[c.Template]
	node := t.Node
	node.Labels = Labels(id, l.Seq)
	maps.Copy(node.Labels, t.Node.Labels)
	return &unbounded.Allocation{
		Meta: unbounded.Meta{
			Name:        MachineName(id, l.Seq),
			Annotations: map[string]string{v1beta1.AnnotationOffering: c.Offering, v1beta1.AnnotationPrice: c.Price},
		},
		Spec: unbounded.AllocationSpec{
			ConsumerRef: consumer, ClassRef: c.Class, Resources: t.Resources, Requirements: c.Pin,
			NodeTemplate: &node, Lifecycle: unbounded.LifecycleActive,
		},
	}
}
