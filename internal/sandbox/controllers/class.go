package controllers

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// classRetry is the wait before a class that failed to resolve is tried again.
const classRetry = 5 * time.Minute

// RefreshClass resolves a class now rather than when its offerings grow old.
func (c *Controllers) RefreshClass(name string) { c.classes.Add(name) }

func (c *Controllers) watchClasses() {
	c.classes = c.Queue("class", c.reconcileClass)
	loop.On(c.Loop, func(old, class *api.MachineClass) {
		if class == nil {
			return
		}
		if c.Providers(class.Spec.Provider) != nil {
			c.served[string(class.UID)] = true
		}
		if old == nil || old.UID != class.UID || old.Generation != class.Generation {
			c.classes.Add(class.Name)
		}
	})
	refresh := func(affected func(*api.MachineClass) bool) {
		for _, o := range c.List(api.KindClass) {
			if class, _ := o.(*api.MachineClass); affected(class) {
				c.classes.Add(class.Name)
			}
		}
	}
	loop.On(c.Loop, func(_, _ *api.MachineOperationCredential) { refresh(func(*api.MachineClass) bool { return true }) })
	loop.On(c.Loop, func(old, m *api.ConfigMap) {
		refresh(func(class *api.MachineClass) bool { return class.Spec.ProviderConfigRef.Name == cmp.Or(m, old).Name })
	})
	loop.On(c.Loop, func(old, secret *api.Secret) {
		if _, isToken := c.allocationOf[cmp.Or(secret, old).Name]; !isToken {
			refresh(func(class *api.MachineClass) bool { return !class.Status.Conditions.IsTrue(api.ConditionReady) })
		}
	})
}

func (c *Controllers) reconcileClass(name string) (time.Time, error) {
	class := cluster.Get[*api.MachineClass](c, name)
	if class == nil || c.Providers(class.Spec.Provider) == nil {
		return loop.Never, nil
	}
	class = api.Copy(class)
	s := &class.Status

	auth, err := c.resolve(class)
	if err != nil {
		message := redact(err.Error(), auth)
		reason, final := permanent(err, "InvalidProviderConfig")
		// A passing error leaves a Ready class as it is, to expire.
		if final || s.ObservedGeneration != class.Generation || !s.Conditions.IsTrue(api.ConditionReady) {
			s.Offerings = nil
			s.Conditions = c.set(s.Conditions, class, api.ConditionReady, false, validReason(redact(reason, auth), "ResolveFailed"), message)
		}
		c.Log.Debug("Cannot resolve class", "class", name, "error", message)
	}
	s.ObservedGeneration = class.Generation

	expiry := loop.Never
	for i := range s.Offerings {
		if o := &s.Offerings[i]; current(o, c.Now()) {
			expiry = loop.Earliest(expiry, o.ValidUntil.Time)
		}
	}
	next := c.Now().Add(classRetry)
	if expiry.IsZero() {
		s.Conditions = c.set(s.Conditions, class, api.ConditionOfferingsCurrent, false, "NoOfferingsAvailable", "no offering is Available and unexpired")
	} else {
		s.Conditions = c.set(s.Conditions, class, api.ConditionOfferingsCurrent, true, "OfferingsAvailable", "an offering is Available and unexpired")
		next = loop.Earliest(next, expiry)
		if err == nil {
			// Refreshing at a third of their life lets one refresh fail unnoticed.
			next = c.Now().Add(max(expiry.Sub(c.Now())/3, time.Second).Round(time.Second))
		}
	}
	_, err = c.UpdateStatus(class)
	return next, err
}

// resolve fills in the status of a class, unless it fails. It returns the
// credential that its error may have to be cleared of.
func (c *Controllers) resolve(class *api.MachineClass) (*provider.OperationAuth, error) {
	spec := &class.Spec
	capacity, ok := c.Providers(spec.Provider).Capacity()
	if !ok {
		return nil, provider.Permanent("CapacityUnsupported", "provider %s does not launch hosts", spec.Provider)
	}
	key := spec.ProviderConfigRef.Namespace + "/" + spec.ProviderConfigRef.Name
	config := cluster.Get[*api.ConfigMap](c, key)
	if config == nil {
		return nil, provider.Permanent("ProviderConfigNotFound", "ConfigMap %s does not exist", key)
	}
	credential, auth, err := c.authenticate(spec.SiteRef.Name, spec.Provider)
	if err != nil {
		return nil, err
	}
	resolution, err := capacity.ResolveClass(c.ctx, provider.ClassRequest{
		ClassName: class.Name, ClassUID: class.UID, SiteName: spec.SiteRef.Name,
		ProviderConfig: provider.ProviderConfig{Data: config.Data}, Auth: auth,
	})
	if err != nil {
		return auth, err
	}
	for i, o := range resolution.Offerings {
		if o.Name == "" || slices.ContainsFunc(resolution.Offerings[:i], func(earlier api.Offering) bool { return earlier.Name == o.Name }) {
			return auth, provider.Permanent("InvalidOfferings", "offering %d has an empty or repeated name", i)
		}
	}

	if reveals(resolution.Offerings, auth) {
		return auth, provider.Permanent("InvalidOfferings", "an offering holds a secret")
	}

	// The sandbox has no Site or MachineConfiguration objects. Any name resolves.
	s, ref := &class.Status, spec.ConfigurationRef
	// A class's first revision leaves the credential out, so that it is the same in every run.
	remade := s.Credential != nil && (*s.Credential != *credential || s.ResolvedRevision != revision(class))
	versionName := ref.Name + "-v" + strconv.Itoa(int(ref.Version))
	s.Configuration = &api.ResolvedConfiguration{Name: ref.Name, Version: ref.Version, VersionName: versionName, UID: "configuration-" + versionName, Hash: digest(versionName)}
	s.Site = &api.Ref{Name: spec.SiteRef.Name, UID: "site-" + spec.SiteRef.Name}
	s.ProviderConfig, s.Credential, s.Offerings = resolveConfigMap(config), credential, resolution.Offerings
	if s.ResolvedRevision = revision(class); remade {
		s.ResolvedRevision = digest(s.ResolvedRevision, credential.UID)
	}
	s.Conditions = c.set(s.Conditions, class, api.ConditionReady, true, "Resolved", "resolved at revision "+s.ResolvedRevision)
	return auth, nil
}

// revision identifies the launch inputs that a class was resolved to, but for its credential.
func revision(class *api.MachineClass) string {
	s := &class.Status
	if s.Site == nil || s.ProviderConfig == nil || s.Configuration == nil {
		return ""
	}
	return digest(class.Spec.Provider, s.Site.UID, s.ProviderConfig.Hash, s.Configuration.Hash)
}
