package infra

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// A catalogue is a ConfigMap that holds a cloud.Class. It is apart from the
// class's provider configuration, so that a new price or stock is no new revision.
const (
	cataloguePrefix = "catalogue."
	catalogueKey    = "class"
)

func (i *Infra) watchCatalogues() {
	loop.On(i.loop, func(_, m *api.ConfigMap) {
		if m == nil || m.Namespace != api.Namespace || !strings.HasPrefix(m.Name, cataloguePrefix) {
			return
		}
		class, err := readCatalogue(m.Data[catalogueKey])
		if err = cmp.Or(err, class.Validate()); err != nil {
			i.options.Log.Warn("Ignoring a catalogue", "configMap", m.Name, "error", err.Error())
			return
		}
		i.cloud.Offer(class)
		i.controllers.RefreshClass(class.Name)
	})
}

// readCatalogue tries JSON first, which SetClass writes and which is many times
// quicker to read than YAML.
func readCatalogue(text string) (cloud.Class, error) {
	var quick, class cloud.Class
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.DisallowUnknownFields(); decoder.Decode(&quick) == nil && !decoder.More() {
		return quick, nil
	}
	err := yaml.UnmarshalStrict([]byte(text), &class)
	return class, err
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

func inSandbox(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: api.Namespace, Name: name}
}

// SetClass creates or replaces a MachineClass, and tells the cloud how to behave
// for it. The first class of a site and provider brings a credential with it.
func SetClass(c cluster.Cluster, class cloud.Class) error {
	if err := class.Validate(); err != nil {
		return fmt.Errorf("class %q: %w", class.Name, err)
	}
	class = class.WithDefaults()
	catalogue, err := json.Marshal(class)
	if err != nil {
		return err
	}
	if c.Get(api.KindSecret, api.Namespace+"/"+credentialName(class.Site, class.Provider)) == nil {
		if err := SetCredentials(c, class.Site, class.Provider, 1); err != nil {
			return err
		}
	}
	for _, o := range []api.Object{
		&api.ConfigMap{ObjectMeta: inSandbox(cataloguePrefix + class.Name), Data: map[string]string{catalogueKey: string(catalogue)}},
		&api.ConfigMap{ObjectMeta: providerConfig(class), Data: map[string]string{cloud.ConfigRevision: class.Revision}},
		MachineClass(class),
	} {
		if err := put(c, o); err != nil {
			return fmt.Errorf("class %q: %w", class.Name, err)
		}
	}
	return nil
}

func providerConfig(class cloud.Class) metav1.ObjectMeta {
	return inSandbox(class.Name + "." + shortHash(class.Revision))
}

// MachineClass returns the object that SetClass writes for a class.
func MachineClass(class cloud.Class) *api.MachineClass {
	class = class.WithDefaults()
	config := providerConfig(class)
	return &api.MachineClass{
		ObjectMeta: metav1.ObjectMeta{Name: class.Name, Labels: class.Labels},
		Spec: api.ClassSpec{
			SiteRef: api.SiteRef{Name: class.Site}, Provider: class.Provider,
			ProviderConfigRef: api.ProviderConfigRef{Kind: "ConfigMap", Namespace: config.Namespace, Name: config.Name},
			ConfigurationRef:  api.ConfigurationRef{Name: "workers", Version: 1},
		},
	}
}

// DeleteClass deletes a MachineClass. Its hosts live on.
func DeleteClass(c cluster.Cluster, name string) error { return c.Delete(api.KindClass, name) }

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func credentialName(site, providerName string) string {
	readable := strings.Trim(notInName.ReplaceAllString(strings.ToLower(site+"-"+providerName), "-"), "-")
	return strings.TrimPrefix(readable+"-"+shortHash(site+"/"+providerName), "-")
}

// SetCredentials leaves this many credentials for a site and provider, either of
// which may be empty for the default. Only a count of one works.
func SetCredentials(c cluster.Cluster, site, providerName string, count int) error {
	if count < 0 {
		return errors.New("count: must not be negative")
	}
	site, providerName = cmp.Or(site, cloud.DefaultSite), cmp.Or(providerName, cloud.DefaultProvider)
	name := credentialName(site, providerName)
	err := put(c, &api.Secret{ObjectMeta: inSandbox(name), Data: map[string][]byte{cloud.SecretKey: []byte("simulated-key-" + shortHash(name))}})
	for n := 0; err == nil; n++ {
		numbered := name + "-" + strconv.Itoa(n)
		switch {
		case n < count:
			err = put(c, &api.MachineOperationCredential{
				ObjectMeta: metav1.ObjectMeta{Name: numbered},
				Spec: api.CredentialSpec{
					SiteName: site, Provider: providerName,
					Auth: api.CredentialAuth{Mode: api.AuthExternalPlugin, SecretRef: &api.SecretRef{Namespace: api.Namespace, Name: name}},
				},
			})
		case c.Get(api.KindCredential, numbered) == nil:
			return nil
		default:
			err = c.Delete(api.KindCredential, numbered)
		}
	}
	return err
}

// put creates an object, or replaces it whatever its version.
func put(c cluster.Cluster, o api.Object) error {
	if c.Get(o.KindOf(), api.Key(o)) == nil {
		if _, err := c.Create(o); !kerrors.IsAlreadyExists(err) {
			return err
		}
	}
	_, err := c.Update(o)
	return err
}
