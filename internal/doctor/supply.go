package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func (e *exam) classes(ctx context.Context) ([]*unbounded.Class, error) {
	return kubeapi.ListAs[unbounded.Class](ctx, e.Source, kubeapi.Classes, kubeapi.Query{})
}

func (e *exam) checkClasses(ctx context.Context) error {
	classes, err := e.classes(ctx)
	if err != nil {
		return err
	}
	if len(classes) == 0 {
		e.say(Failed, "create one, as Unbounded's manual says", "there is no MachineClass to buy from")
	}
	for _, c := range classes {
		describe, offerings := e.Shell.Kubectl("describe", "machineclass", c.Meta.Name), c.Status.Offerings
		switch ready := c.Status.Conditions.Get("Ready"); {
		case ready.Status == "" || ready.ObservedGeneration != c.Meta.Generation:
			e.say(Failed, "check that Unbounded runs with --enable-capacity", "Unbounded has not resolved the class %s as it is now", c.Meta.Name)
		case !c.Ready():
			e.say(Failed, describe, "the class %s is not ready: %s", c.Meta.Name, cmp.Or(ready.Message, ready.Reason))
		case len(offerings) == 0:
			e.say(Failed, describe, "the class %s lists no offering", c.Meta.Name)
		case !slices.ContainsFunc(offerings, func(o unbounded.Offering) bool { return o.ValidUntil.After(e.Now) }):
			e.say(Failed, "check that Unbounded's provider is running", "the offerings of the class %s have expired", c.Meta.Name)
		}
	}
	return e.otherwise("all are ready, with current offerings (%d)", len(classes))
}

func (e *exam) checkCredentials(ctx context.Context) error {
	classes, err := e.classes(ctx)
	if err != nil {
		return err
	}
	credentials, err := kubeapi.ListAs[unbounded.Credential](ctx, e.Source, kubeapi.Credentials, kubeapi.Query{})
	if err != nil {
		return err
	}
	allocations, err := e.billed(ctx)
	if err != nil {
		return err
	}
	for _, class := range classes {
		serves := unbounded.CredentialSpec{SiteName: class.Spec.SiteRef.Name, Provider: class.Spec.Provider}
		var names []string
		for _, c := range credentials {
			if c.Spec == serves {
				names = append(names, c.Meta.Name)
			}
		}
		switch slices.Sort(names); len(names) {
		case 0:
			e.say(Failed, "if one was edited, edit it back; otherwise create one", "no credential serves the site %q and the provider %q", serves.SiteName, serves.Provider)
		case 1:
		default:
			e.say(Failed, "keep the one that the allocations name in status.snapshot.credential, and delete the others",
				"the credentials %s all serve the site %q and the provider %q", strings.Join(names, ", "), serves.SiteName, serves.Provider)
		}
	}
	for _, a := range allocations {
		s := a.Status.Snapshot
		if s == nil || s.Credential.UID == "" || a.Meta.Flag(v1beta1.AnnotationAbandon) {
			continue
		}
		if !slices.ContainsFunc(credentials, func(c *unbounded.Credential) bool { return c.Meta.UID == s.Credential.UID }) {
			e.say(Failed, e.Shell.Machines("status", a.Spec.ConsumerRef.Name),
				"hosts of the pool %s cannot be released: the credential %s that launched them was deleted", a.Spec.ConsumerRef.Name, s.Credential.Name)
		}
	}
	return e.otherwise("each class has one, and each host the one that launched it")
}
