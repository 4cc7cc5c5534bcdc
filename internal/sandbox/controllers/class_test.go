package controllers

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// resolved gives the reasons of the class's two conditions.
func (r *rig) resolved() string {
	cs := r.class().Status.Conditions
	return cs.Get(api.ConditionReady).Reason + ", " + cs.Get(api.ConditionOfferingsCurrent).Reason
}

func TestClassResolution(t *testing.T) {
	lists := func(err error, offerings ...api.Offering) func(*rig) {
		return func(r *rig) {
			r.resolve = func(provider.ClassRequest) ([]api.Offering, error) { return offerings, err }
		}
	}
	deletes := func(kind api.Kind, key string) func(*rig) { return func(r *rig) { r.must(r.Delete(kind, key)) } }
	tomorrow := start.Add(24 * time.Hour)
	for name, tc := range map[string]struct {
		arrange func(*rig)
		want    string
	}{
		"Sound":              {func(*rig) {}, "Resolved, OfferingsAvailable"},
		"NothingOffered":     {lists(nil), "Resolved, NoOfferingsAvailable"},
		"AlreadyExpired":     {lists(nil, offering("a", start)), "Resolved, NoOfferingsAvailable"},
		"PassingError":       {lists(errTransient), "Resolved, OfferingsAvailable"},
		"PermanentError":     {lists(errPermanent), "Broken, NoOfferingsAvailable"},
		"ErrorWithoutReason": {lists(&provider.PermanentError{}), "InvalidProviderConfig, NoOfferingsAvailable"},
		"UnnamedOffering":    {lists(nil, offering("", tomorrow)), "InvalidOfferings, NoOfferingsAvailable"},
		"OfferingTwice":      {lists(nil, offering("a", tomorrow), offering("a", tomorrow)), "InvalidOfferings, NoOfferingsAvailable"},
		"NoConfiguration":    {deletes(api.KindConfigMap, api.Namespace+"/config"), "ProviderConfigNotFound, NoOfferingsAvailable"},
		"NoCredential":       {deletes(api.KindCredential, "only"), "CredentialNotFound, NoOfferingsAvailable"},
		"NoSecret":           {deletes(api.KindSecret, api.Namespace+"/key"), "CredentialInvalid, NoOfferingsAvailable"},
		"TwoCredentials":     {func(r *rig) { r.wrote(r.Create(credential("second"))) }, "CredentialAmbiguous, NoOfferingsAvailable"},
		"OtherSitesCredential": {func(r *rig) {
			other := credential("second")
			other.Spec.SiteName = "elsewhere"
			r.wrote(r.Create(other))
		}, "Resolved, OfferingsAvailable"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			tc.arrange(r)
			r.pass(5 * time.Minute)
			r.expect("conditions", tc.want, r.resolved())
		})
	}
}

func TestOfferingsExpireWhileTheProviderIsSilent(t *testing.T) {
	r := newRig(t)
	sound := r.resolve
	var asked provider.ClassRequest
	r.resolve = func(q provider.ClassRequest) ([]api.Offering, error) {
		asked = q
		return nil, errTransient
	}
	r.pass(15*time.Minute - time.Second)
	r.expect("conditions", "Resolved, OfferingsAvailable", r.resolved())
	r.pass(time.Second)
	r.expect("conditions", "Resolved, NoOfferingsAvailable", r.resolved())
	r.expect("request", provider.ClassRequest{
		ClassName: "general", ClassUID: r.class().UID, SiteName: "site", ProviderConfig: provider.ProviderConfig{Data: map[string]string{"image": "v1"}},
		Auth: &provider.OperationAuth{Mode: api.AuthExternalPlugin, SecretData: map[string]provider.Secret{"apiKey": apiKey + "\n", "version": "8"}},
	}, asked)

	edit(r, "general", func(c *api.MachineClass) { c.Spec.ConfigurationRef.Version++ })
	r.expect("an edit that was never resolved", "ResolveFailed, NoOfferingsAvailable", r.resolved())
	r.resolve = sound
	r.pass(5 * time.Minute)
	r.expect("conditions", "Resolved, OfferingsAvailable", r.resolved())
}

func TestARevisionCoversLaunchInputs(t *testing.T) {
	r := newRig(t)
	revisions := map[string]bool{}
	count := func() int {
		revisions[r.class().Status.ResolvedRevision] = true
		return len(revisions)
	}
	count()
	r.pass(time.Hour)
	r.expect("revisions after new offerings", 1, count())
	r.must(r.Delete(api.KindCredential, "only"))
	r.wrote(r.Create(credential("new")))
	r.pass(time.Hour)
	r.expect("credential", "new", r.class().Status.Credential.Name)
	r.expect("revisions after a new credential", 2, count())
	edit(r, api.Namespace+"/config", func(m *api.ConfigMap) { m.Data = map[string]string{"image": "v2"} })
	r.expect("revisions after a new provider configuration", 3, count())
	edit(r, "general", func(c *api.MachineClass) { c.Spec.ConfigurationRef.Version++ })
	r.expect("revisions after a new machine configuration", 4, count())
}
