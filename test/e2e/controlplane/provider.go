//go:build e2e

package controlplane

import (
	"errors"
	"os"
	"strings"
)

// StartProvider runs the stand-ins for Unbounded, the cloud and kubelets, by the program
// machines. They create those of Unbounded's CRDs that are missing.
func (c *ControlPlane) StartProvider(machines string, flags ...string) error {
	provider, err := c.Start("provider", nil, append([]string{machines, "sandbox", "provider", "--kubeconfig", c.Kubeconfig, "--pods"}, flags...)...)
	if err != nil {
		return err
	}
	return provider.Await(func() error {
		log, err := os.ReadFile(c.Path("provider.log"))
		if err == nil && !strings.Contains(string(log), "Serving") {
			return errors.New("it does not serve yet")
		}
		return err
	})
}
