package stored

import (
	"maps"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/pool/view"
)

// A Rollout is how far the replacement of outdated machines has come.
type Rollout struct {
	// Template is the TemplateOf the request that it is to, and Revisions has the RevisionOf each
	// class that takes part. When one changes, the steps start again.
	Template  string            `json:"template"`
	Revisions map[string]string `json:"revisions,omitempty"`
	// Round counts those starts. Tried is set once a new machine is of a class whose revision has changed.
	Round int  `json:"round,omitempty"`
	Tried bool `json:"tried,omitempty"`
	// Old are the machines that were outdated before any such change. From is the first new
	// one, and Size the pool's number of machines at the start.
	Old  SeqSet `json:"old,omitempty"`
	From int    `json:"from"`
	Size int    `json:"size"`
	// Step counts the steps that are passed. Soaking is since when this one's machines have all
	// been ready, and Soaked when the last soak ended. Gate is this step's token, once it is due.
	Step    int    `json:"step,omitempty"`
	Soaking Stamp  `json:"soaking,omitempty"`
	Soaked  Stamp  `json:"soaked,omitempty"`
	Gate    string `json:"gate,omitempty"`
	// Allowed is how many new machines there may be, while anything holds the rollout.
	Allowed *int `json:"allowed,omitempty"`
	// Dead are the new machines that died, and Excused those of them that an approval has answered.
	Dead    SeqSet `json:"dead,omitempty"`
	Excused SeqSet `json:"excused,omitempty"`
	Halt    *Halt  `json:"halt,omitempty"`
}

// A Halt stops a rollout until its token is approved.
type Halt struct {
	Gate string `json:"gate"`
	// Next is the first machine that was launched after it.
	Next int `json:"next"`
}

// Clone returns a rollout that can be changed.
func (r *Rollout) Clone() *Rollout {
	c := *r
	c.Revisions, c.Dead, c.Excused = map[string]string{}, slices.Clone(r.Dead), slices.Clone(r.Excused)
	maps.Copy(c.Revisions, r.Revisions)
	return &c
}

// TemplateOf identifies what a request asks of each machine.
func TemplateOf(spec *view.Spec) string {
	return digest(8, marshal(Template(spec.Template)), RequirementsOf(spec.Policy.Requirements), marshal(slices.Sorted(slices.Values(spec.Policy.Colocate))))
}

// RevisionOf identifies what a class launches, or that it is not selected. It is empty while
// that cannot be seen.
func RevisionOf(v *view.View, class string) string {
	switch c := v.Class(class); {
	case !v.Selects(class):
		return "none"
	case c == nil || !c.Ready():
		return ""
	default:
		return digest(8, c.Meta.UID, c.Status.ResolvedRevision)
	}
}

// Token names a gate of the rollout by its round and the machines that it is about.
func (r *Rollout) Token(pool string, machines SeqSet, gate string) string {
	return digest(6, pool, r.Template, marshal(r.Revisions), marshal(machines), marshal([]int{r.Round, len(r.Excused)})) + "-" + gate
}

// HaltMark is what an old machine's record holds of a halt, should memory be lost.
func HaltMark(v *view.View, class, gate string) string {
	return digest(6, TemplateOf(v.Spec), RevisionOf(v, class)) + "/" + gate
}

// MarkedHalt returns the token in a HaltMark, if that is for the present revision.
func MarkedHalt(v *view.View, class, mark string) (gate string, ok bool) {
	return strings.CutPrefix(mark, HaltMark(v, class, ""))
}
