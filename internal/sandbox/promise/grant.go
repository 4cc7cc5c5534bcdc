package promise

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
)

// A grant is what a tenant has told one of its pools.
type grant struct {
	given    bool
	Machines int  `json:"machines"`
	Surge    int  `json:"surge"`
	Short    bool `json:"short"`
}

func grantOf(pool *crossplane.Object) grant {
	return readGrant(pool.Annotation(v1beta1.AnnotationGrant))
}

func readGrant(text string) (g grant) {
	g.given = text != "" && json.Unmarshal([]byte(text), &g) == nil
	return g
}

// checkGrant wants a tenant's pool to grow to no more than its grant, and to keep what it holds past
// that while its request asks for more.
func (c *Checker) checkGrant(v *view) {
	g := grantOf(v.pass.Composite)
	if !g.given {
		return
	}
	held := v.where(func(m *machine) bool { return m.seen != nil && m.was != nil && m.was.Billed() })
	keeps := g.Short && len(held) > g.Machines+g.Surge && !c.life.ended && (v.counts() || !v.covers(v.remaining(), nil)) && !slices.ContainsFunc(held, v.stale)
	for _, m := range held {
		if keeps && m.was.Staying() && !m.Staying() && m.Cause == causeScaleDown && !c.askedLeave[m.UID] {
			c.failf(Tenancy, "released", "%s began to leave (%s), although its pool holds %d machines and asks for more than %d", m.Name, m.Cause, len(held), g.Machines)
		}
	}
	launched := v.where(func(m *machine) bool { return m.was == nil && !c.asked[m.Name] })
	sound := v.where(func(m *machine) bool { return m.seen != nil && m.Staying() && v.available(m) && !v.stale(m) })
	if v.counts() && len(launched) > 0 && len(sound)+len(launched) > g.Machines && !v.trades() {
		c.failf(Tenancy, "ungranted", "%s was launched past a grant of %d", names(launched), g.Machines)
	}
}

// pastGrant reports whether a pool of capacity keeps its whole grant without the machines that are leaving.
func (v *view) pastGrant() bool { return len(v.remaining()) >= v.kept }

// ungranted returns what is wrong with a pool of capacity that rests past its grant.
func (o *oracle) ungranted(supply []*machine) []want {
	g := grantOf(o.truth.Pool)
	most := o.kept
	if slices.ContainsFunc(supply, o.stale) && most < unlimited {
		most += g.Surge
	}
	// One that is told to keep more than its surge is charged for them.
	if len(supply) <= most || (g.Short && len(supply) > g.Machines+g.Surge) {
		return nil
	}
	return []want{{text: fmt.Sprintf("the pool keeps %d machines on a grant of %d", len(supply), o.kept), promise: Tenancy, rule: "ungranted"}}
}
