package controllers

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// digest returns a hash of some strings, in hex.
func digest(parts ...string) string {
	var text []byte
	for _, p := range parts {
		text = append(append(text, p...), 0)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// configuration returns the data of a ConfigMap that is still as it was resolved.
func (c *Controllers) configuration(resolved *api.ResolvedConfigMap) (provider.ProviderConfig, error) {
	m := cluster.Get[*api.ConfigMap](c, resolved.Namespace+"/"+resolved.Name)
	if m == nil || *resolveConfigMap(m) != *resolved {
		return provider.ProviderConfig{}, fmt.Errorf("ConfigMap %s/%s has changed since the class was resolved", resolved.Namespace, resolved.Name)
	}
	return provider.ProviderConfig{Data: m.Data}, nil
}

func resolveConfigMap(m *api.ConfigMap) *api.ResolvedConfigMap {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(m.Data)) {
		parts = append(parts, key, m.Data[key])
	}
	return &api.ResolvedConfigMap{Namespace: m.Namespace, Name: m.Name, UID: string(m.UID), Hash: digest(parts...)}
}
