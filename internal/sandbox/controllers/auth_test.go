package controllers

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

func (r *rig) token(host string) string {
	r.t.Helper()
	s := cluster.Get[*api.Secret](r, tokenKey(host))
	if s == nil || len(s.Data["token"]) == 0 {
		r.t.Fatalf("%s has no token", host)
	}
	return string(s.Data["token"])
}

// A careless provider repeats a secret in each thing that it can return.
func TestNoSecretReachesALogOrAnObject(t *testing.T) {
	begins := func(answer func(string) (provider.BeginResult, error)) func(*rig, *string) {
		return func(r *rig, secret *string) {
			r.begin = func(provider.OperationRequest) (provider.BeginResult, error) { return answer(*secret) }
		}
	}
	polls := func(answer func(string, *provider.PollResult) error) func(*rig, *string) {
		return func(r *rig, secret *string) {
			r.poll = func(q provider.OperationRequest, _ provider.ProviderOperation) (provider.PollResult, error) {
				result := ended(succeeded, q)
				err := answer(*secret, &result)
				return result, err
			}
		}
	}
	handle := func(id, token, message string) (provider.BeginResult, error) {
		return provider.BeginResult{Operation: provider.ProviderOperation{OperationID: id, ResumeToken: token}, Message: message}, nil
	}
	resolves := func(answer func(string) ([]api.Offering, error)) func(*rig, *string) {
		return func(r *rig, _ *string) {
			r.resolve = func(provider.ClassRequest) ([]api.Offering, error) { return answer(apiKey) }
		}
	}
	const refused = "holds a secret"

	for name, tc := range map[string]struct {
		arrange func(r *rig, secret *string)
		// trace shows that the secret did get as far as the controllers.
		trace string
	}{
		"BeginError": {begins(func(s string) (provider.BeginResult, error) { return provider.BeginResult{}, errors.New(s) }), provider.Redacted},
		"BeginPermanentError": {begins(func(s string) (provider.BeginResult, error) {
			return provider.BeginResult{}, provider.Permanent(s, "%s", s)
		}), provider.Redacted},
		"BeginMessage":       {begins(func(s string) (provider.BeginResult, error) { return handle("id", "", s) }), provider.Redacted},
		"OperationID":        {begins(func(s string) (provider.BeginResult, error) { return handle(s, "", "") }), refused},
		"ResumeToken":        {begins(func(s string) (provider.BeginResult, error) { return handle("id", "after "+s, "") }), refused},
		"PollError":          {polls(func(s string, _ *provider.PollResult) error { return errors.New(s) }), provider.Redacted},
		"PollPermanentError": {polls(func(s string, _ *provider.PollResult) error { return provider.Permanent(s, "%s", s) }), provider.Redacted},
		"Progress":           {polls(func(s string, p *provider.PollResult) error { p.State, p.Message = inProgress, s; return nil }), provider.Redacted},
		"Success":            {polls(func(s string, p *provider.PollResult) error { p.Message = s; return nil }), provider.Redacted},
		"Failure": {polls(func(s string, p *provider.PollResult) error {
			p.State, p.Reason, p.Message = failed, "R"+s, s
			return nil
		}), provider.Redacted},
		"State":      {polls(func(s string, p *provider.PollResult) error { p.State = provider.ProviderOperationState(s); return nil }), "unknown state"},
		"Report":     {polls(func(s string, p *provider.PollResult) error { p.Result.Allocation.Image = s; return nil }), refused},
		"HostID":     {polls(func(s string, p *provider.PollResult) error { p.Result.ProviderID = s; return nil }), refused},
		"ClassError": {resolves(func(s string) ([]api.Offering, error) { return nil, provider.Permanent(s, "%s", s) }), provider.Redacted},
		"Offering":   {resolves(func(s string) ([]api.Offering, error) { return []api.Offering{offering(s, start)}, nil }), refused},
	} {
		for _, which := range []string{"Credential", "UserData"} {
			t.Run(name+"/"+which, func(t *testing.T) {
				r := newRig(t)
				feed := r.Watch()
				secret, token := apiKey, ""
				tc.arrange(r, &secret)
				careless := r.begin
				r.begin = func(q provider.OperationRequest) (provider.BeginResult, error) {
					if token = r.token(q.MachineName); which == "UserData" {
						secret = string(q.Allocation.UserData)
					}
					return careless(q)
				}
				r.allocate()
				r.pass(10 * time.Minute)

				written := r.log.String()
				for _, c := range feed.Drain() {
					if c.Object().KindOf() != api.KindSecret {
						text, _ := json.Marshal(c.Object())
						written += string(text)
					}
				}
				// These parts come through any quoting.
				for _, part := range []string{"-the", token, "cloud-config"} {
					if i := strings.Index(written, part); i >= 0 {
						t.Errorf("%q was written: %s", part, written[max(i-80, 0):min(i+80, len(written))])
					}
				}
				r.expect("a trace of "+tc.trace, true, strings.Contains(written, tc.trace))
			})
		}
	}
}

func TestAShortValueOfTheSecretRefusesNoID(t *testing.T) {
	r := newRig(t)
	// The credential's Secret has the value "8", as the offering c8 does.
	r.operate("op-8", longRunning)
	r.pass(time.Minute)
	r.expect("outcomes", []string{"Complete", "Resolved, OfferingsAvailable"}, []string{r.outcome("op-8"), r.resolved()})
}
