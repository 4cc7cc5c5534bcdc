//go:build e2e

package controlplane

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Namespace holds Crossplane and its functions.
	Namespace = "crossplane-system"
	// CrossplaneUser is who Crossplane is to the API server.
	CrossplaneUser = "system:serviceaccount:" + Namespace + ":crossplane"

	// CrossplaneMetrics is where Crossplane serves its metrics.
	CrossplaneMetrics = "127.0.0.1:" + metricsPort

	// The RBAC manager and the function have the usual ports.
	metricsPort = "18080"
	probePort   = "18081"
)

// account is Crossplane's identity as its Helm chart lays it out. The chart's
// own rules follow it.
const account = `
apiVersion: v1
kind: Namespace
metadata: {name: crossplane-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: crossplane, namespace: crossplane-system}
---
apiVersion: v1
kind: Secret
metadata: {name: crossplane-root-ca, namespace: crossplane-system}
---
apiVersion: v1
kind: Secret
metadata: {name: crossplane-tls-client, namespace: crossplane-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: crossplane}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: crossplane}
subjects: [{kind: ServiceAccount, name: crossplane, namespace: crossplane-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: crossplane}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: crossplane:system
  labels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}
rules:
`

// StartCrossplane installs and starts Crossplane and its RBAC manager as the
// Helm chart does, but with Operations on and webhooks off. files is the folder
// into which make tools put its CRDs and role.
func (c *ControlPlane) StartCrossplane(files string, flags ...string) error {
	kubeconfig, err := c.createAccount(filepath.Join(files, "clusterrole.yaml"))
	if err != nil {
		return err
	}
	env := []string{
		"KUBECONFIG=" + kubeconfig, "ENABLE_WEBHOOKS=false", "CRDS_PATH=" + filepath.Join(files, "crds"),
		"TLS_CA_SECRET_NAME=crossplane-root-ca", "TLS_CLIENT_SECRET_NAME=crossplane-tls-client",
	}
	// It can outrun its own CRDs. A kubelet would start it again too.
	if err := c.controllers.Await(func() error {
		cmd := c.Command("crossplane-core", "core", "init")
		cmd.Env = append(cmd.Env, env...)
		_, err := Run(cmd)
		return err
	}); err != nil {
		return err
	}
	certs, err := c.mountSecret("crossplane-tls-client")
	if err != nil {
		return err
	}
	// Crossplane does not make this folder, and unpacks no package without it.
	if err := os.Mkdir(c.Path("xpkg-cache"), 0o700); err != nil {
		return err
	}

	if _, err := c.Start("rbac-manager", []string{"KUBECONFIG=" + c.Kubeconfig}, "crossplane-core", "rbac", "start"); err != nil {
		return err
	}
	c.Crossplane, err = c.Start("crossplane", env, append([]string{
		"crossplane-core", "core", "start", "--enable-operations",
		"--tls-client-certs-dir=" + certs, "--xpkg-cache-dir=" + c.Path("xpkg-cache"),
		"--metrics-port=" + metricsPort, "--health-probe-port=" + probePort,
	}, flags...)...)
	if err != nil {
		return err
	}
	return c.Crossplane.AwaitListening("127.0.0.1:" + probePort)
}

// createAccount returns the kubeconfig of Crossplane's service account.
func (c *ControlPlane) createAccount(chartRole string) (string, error) {
	template, err := os.ReadFile(chartRole)
	if err != nil {
		return "", err
	}
	_, rules, ok := strings.Cut(string(template), "\nrules:\n")
	if !ok {
		return "", errors.New("the chart's ClusterRole has no rules")
	}
	if err := c.Apply(account + rules); err != nil {
		return "", err
	}
	if err := c.controllers.Await(func() error {
		_, err := c.Kubectl("auth", "can-i", "list", "secrets", "--all-namespaces", "--as="+CrossplaneUser)
		return err
	}); err != nil {
		return "", err
	}
	return c.KubeconfigOf(Namespace, "crossplane")
}

// mountSecret writes one of Crossplane's Secrets to a folder, and returns that.
func (c *ControlPlane) mountSecret(name string) (string, error) {
	secret, err := c.Client.CoreV1().Secrets(Namespace).Get(context.Background(), name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return c.Path(name), writeFiles(c.Path(name), secret.Data)
}
