package machine

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// drift says why the machine should be replaced, if it should.
func (j *judge) drift(m *Machine) Drift {
	if m.Flagged(v1beta1.AnnotationReplace) {
		return Drift{reason.Replace, reason.Because(reason.AnnotatedReplace)}
	}
	if why := cmp.Or(j.classDrift(m), j.offeringDrift(m), j.nodeDrift(m), j.homeDrift(m)); why.Kind != reason.NoDetail {
		return Drift{reason.Outdated, why}
	}
	if m.Staying() && j.expired(m) {
		return Drift{reason.Expired, reason.Because(reason.Aged)}
	}
	return Drift{}
}

// classDrift judges only by what can be seen: a class that is missing or
// unready may be back in a moment.
func (j *judge) classDrift(m *Machine) (none reason.Detail) {
	ref, s := m.Object.Spec.ClassRef, m.Object.Status.Snapshot
	selected, known := j.selected[ref.Name]
	if !known {
		selected = j.Selects(ref.Name)
		j.selected[ref.Name] = selected
	}
	switch class := j.Class(ref.Name); {
	case !selected:
		return reason.Detail{Kind: reason.ClassDeselected, Subject: ref.Name}
	case class == nil || !class.Ready():
	case class.Meta.UID != ref.UID:
		return reason.Detail{Kind: reason.ClassRemade, Subject: ref.Name}
	case s == nil || s.ClassGeneration > class.Meta.Generation:
		// Stale view: a snapshot can be newer than our view of its class.
	case s.ClassRevision != class.Status.ResolvedRevision:
		return reason.Detail{Kind: reason.ClassRevised, Subject: ref.Name, Value: class.Status.ResolvedRevision}
	}
	return none
}

// described reports whether all of the machine's offering is known.
func (j *judge) described(m *Machine) bool {
	return m.Object.Status.Snapshot != nil || j.Catalog.Lookup(m.Offer.Key) != nil
}

func (j *judge) offeringDrift(m *Machine) (why reason.Detail) {
	if !j.described(m) {
		return why
	}
	why, known := j.admitted[m.Offer]
	if !known {
		if ok, because := j.Spec.Policy.Admits(m.Offer); !ok {
			why = reason.Detail{Kind: reason.OfferingUnfit, Subject: because}
		}
		j.admitted[m.Offer] = why
	}
	return why
}

// nodeDrift compares by meaning. Startup taints are left out: they say how a
// Node starts, and nothing about one that runs.
func (j *judge) nodeDrift(m *Machine) (none reason.Detail) {
	var has unbounded.NodeTemplate
	if t := m.Object.Spec.NodeTemplate; t != nil {
		has = *t
	}
	want := &j.Spec.Template.Node
	if !sameLabels(has.Labels, want.Labels) {
		return reason.Because(reason.LabelsChanged)
	}
	lacking := func(t unbounded.Taint) bool { return !slices.Contains(has.Taints, t) }
	if len(has.Taints) != len(want.Taints) || slices.ContainsFunc(want.Taints, lacking) {
		return reason.Because(reason.TaintsChanged)
	}
	return none
}

// sameLabels leaves out the function's own labels, which has holds and want
// does not.
func sameLabels(has, want map[string]string) bool {
	shared := 0
	for k, v := range has {
		if k == v1beta1.LabelPool || k == v1beta1.LabelMachine {
			continue
		}
		if w, ok := want[k]; !ok || w != v {
			return false
		}
		shared++
	}
	return shared == len(want)
}

// expired draws each machine's deadline from its name, within the last tenth
// of maxAge, so that it is the same in every pass.
func (j *judge) expired(m *Machine) bool {
	created := m.Object.Meta.CreationTimestamp
	if j.Spec.MaxAge == 0 || created.IsZero() {
		return false
	}
	sum := sha256.Sum256([]byte(m.Name))
	early := j.Spec.MaxAge / 10 / (1 << 16) * time.Duration(binary.BigEndian.Uint16(sum[:]))
	return j.log.Passed(created.Add(j.Spec.MaxAge - early).Truncate(time.Second))
}
