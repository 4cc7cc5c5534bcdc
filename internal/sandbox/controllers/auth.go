package controllers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// authenticate finds the one credential for a site and provider. Its error is a
// PermanentError, for the sake of the reason.
func (c *Controllers) authenticate(site, providerName string) (*api.Ref, *provider.OperationAuth, error) {
	var found *api.MachineOperationCredential
	for _, o := range c.List(api.KindCredential) {
		credential, _ := o.(*api.MachineOperationCredential)
		if credential.Spec.SiteName != site || credential.Spec.Provider != providerName {
			continue
		}
		if found != nil {
			return nil, nil, provider.Permanent("CredentialAmbiguous", "credentials %s and %s both match site %s and provider %s",
				found.Name, credential.Name, site, providerName)
		}
		found = credential
	}
	if found == nil {
		return nil, nil, provider.Permanent("CredentialNotFound", "no credential matches site %s and provider %s", site, providerName)
	}

	auth := &provider.OperationAuth{Mode: found.Spec.Auth.Mode}
	if ref := found.Spec.Auth.SecretRef; ref != nil {
		secret := cluster.Get[*api.Secret](c, ref.Namespace+"/"+ref.Name)
		if secret == nil {
			return nil, nil, provider.Permanent("CredentialInvalid", "credential %s names Secret %s/%s, which does not exist", found.Name, ref.Namespace, ref.Name)
		}
		auth.SecretData = make(map[string]provider.Secret, len(secret.Data))
		for key, value := range secret.Data {
			auth.SecretData[key] = provider.Secret(value)
		}
	}
	return api.RefTo(found), auth, nil
}

func tokenKey(host string) string { return api.Namespace + "/" + host }

// ensureToken stores the token with which a host would join, and returns it. No
// API server accepts this token, so it can be repeatable instead of random.
func (c *Controllers) ensureToken(host string) (provider.Secret, error) {
	if token := c.token(host); token != "" {
		return token, nil
	}
	token := digest("token", host)
	_, err := c.Create(&api.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: api.Namespace, Name: host},
		Data:       map[string][]byte{"token": []byte(token)},
	})
	return provider.Secret(token), err
}

func (c *Controllers) token(host string) provider.Secret {
	if s := cluster.Get[*api.Secret](c, tokenKey(host)); s != nil {
		return provider.Secret(s.Data["token"])
	}
	return ""
}

func userData(host string, token provider.Secret) provider.Secret {
	if token == "" {
		return ""
	}
	return provider.Secret("#cloud-config\nruncmd: [[unbounded-agent, join, "+host+", ") + token + "]]\n"
}

// redact removes a credential's values, and other secrets, from what a provider
// said. The contract forbids it to say them, but a careless one would.
func redact(text string, auth *provider.OperationAuth, secrets ...provider.Secret) string {
	if text == "" {
		return ""
	}
	if auth != nil {
		secrets = slices.AppendSeq(secrets, maps.Values(auth.SecretData))
	}
	// The longest goes first, in case it contains another.
	slices.SortFunc(secrets, func(a, b provider.Secret) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, secret := range secrets {
		if s := strings.TrimSpace(string(secret)); s != "" {
			// An error often quotes what it is about.
			quoted := strconv.Quote(s)
			pairs = append(pairs, s, provider.Redacted, quoted[1:len(quoted)-1], provider.Redacted)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// shortestSecret keeps a Secret's value such as "1" from being found in every ID.
const shortestSecret = 8

// reveals reports whether something that a provider returned holds a secret. A
// message can be redacted, but an ID would then be useless, and is refused.
func reveals(returned any, auth *provider.OperationAuth, secrets ...provider.Secret) bool {
	if auth != nil {
		secrets = slices.AppendSeq(secrets, maps.Values(auth.SecretData))
	}
	// Both sides are encoded, so that they are escaped alike.
	text, _ := json.Marshal(returned)
	return slices.ContainsFunc(secrets, func(secret provider.Secret) bool {
		s := strings.TrimSpace(string(secret))
		quoted, _ := json.Marshal(s)
		return len(s) >= shortestSecret && bytes.Contains(text, quoted[1:len(quoted)-1])
	})
}
