package machine

import (
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Unbounded releases a host under the very credential and Site that launched it. With
// no credential or two, a release fails for good; with another, it waits for ever.

// An authority is what a launch ran under.
type authority struct {
	serves     unbounded.CredentialSpec
	credential unbounded.Ref
	siteUID    string
}

// checkAuthority finds out whether the machine could be released.
func (j *judge) checkAuthority(m *Machine) {
	s := m.Object.Status.Snapshot
	if s == nil || s.Credential.UID == "" || m.Released {
		return
	}
	a := authority{unbounded.CredentialSpec{SiteName: s.SiteName, Provider: s.Provider}, s.Credential, s.SiteUID}
	why, known := j.authorities[a]
	if !known {
		why = j.lapse(a)
		j.authorities[a] = why
	}
	replaced := why.Kind == reason.CredentialRemade || why.Kind == reason.SiteRemade
	if why.Kind == reason.NoDetail || (replaced && m.Object.Status.FailureReason != "" && !m.Exit.Release) {
		// A failed launch may own nothing, and its release then ends.
		return
	}
	m.Unreleasable = why
	if m.Hold == nil && !why.Mendable() && m.Object.Meta.Flag(v1beta1.AnnotationAbandon) {
		m.Hold, m.Abandoned = &unbounded.Condition{Reason: string(reason.CannotRelease)}, true
	}
}

// lapse says why a release would not run under the authority, if it would not.
func (j *judge) lapse(a authority) (none reason.Detail) {
	var names []string
	var own *unbounded.Credential
	for _, c := range j.Credentials {
		if c.Meta.UID == a.credential.UID {
			own = c
		}
		if c.Spec == a.serves {
			names = append(names, c.Meta.Name)
		}
	}
	switch {
	case own != nil && own.Spec != a.serves:
		return reason.Detail{Kind: reason.CredentialEdited, Subject: a.credential.Name, Value: a.serves.SiteName + " and " + a.serves.Provider}
	case len(names) == 0:
		return reason.Detail{Kind: reason.CredentialGone, Subject: a.credential.Name}
	case own == nil:
		return reason.Detail{Kind: reason.CredentialRemade, Subject: a.credential.Name, Value: strings.Join(names, ", ")}
	case len(names) > 1:
		return reason.Detail{Kind: reason.CredentialDoubled, Subject: a.credential.Name, Value: strings.Join(names, ", ")}
	}
	for _, c := range j.Classes {
		// Only a class shows a Site. One that is not ready may show an earlier one.
		if site := c.Status.Site; c.Ready() && site.Name == a.serves.SiteName && site.UID != "" && a.siteUID != "" && site.UID != a.siteUID {
			return reason.Detail{Kind: reason.SiteRemade, Subject: site.Name}
		}
		if ready := c.Status.Conditions.Get("Ready"); c.Spec.SiteRef.Name == a.serves.SiteName && ready.Status == unbounded.False && strings.HasPrefix(ready.Reason, "Site") {
			return reason.Detail{Kind: reason.SiteGone, Subject: a.serves.SiteName, Value: ready.Reason}
		}
	}
	return none
}

// Releasable reports whether Unbounded could release the host now.
func (f *Facts) Releasable() bool { return f.Unreleasable.Kind == reason.NoDetail }

// Stays reports whether a leaving machine is left at work, since to drain it would
// bring its release no nearer. One that is broken, or whose drain has begun, is drained.
func (m *Machine) Stays() bool {
	return !m.Releasable() && m.Node != nil && m.Node.Ready() && m.Verdict.Leaving != reason.Repair && len(m.Jobs) == 0 && m.Record.Failed == 0 && !m.DrainAsked
}
