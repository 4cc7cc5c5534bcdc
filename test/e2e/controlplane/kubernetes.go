//go:build e2e

// Package controlplane runs etcd, kube-apiserver, kube-controller-manager,
// kube-scheduler and Crossplane as processes, in a network of their own that has
// only loopback. There is no kubelet.
package controlplane

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const (
	etcdAddress = "127.0.0.1:2379"
	server      = "https://127.0.0.1:6443"
)

// A ControlPlane is a running cluster. Its clients act as an administrator.
type ControlPlane struct {
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface
	// Workloads has StartKubernetes add the scheduler and the controllers that make pods.
	Workloads bool
	// Crossplane is set by StartCrossplane.
	Crossplane *Process

	dir         string
	controllers *Process
	audit       audit

	mu        sync.Mutex
	processes []*Process
}

// New returns a control plane that keeps its data and logs in dir.
func New(dir string) *ControlPlane { return &ControlPlane{dir: dir} }

// Path returns the path of a file in the control plane's folder.
func (c *ControlPlane) Path(name string) string { return filepath.Join(c.dir, name) }

// Stop kills every process, the youngest first.
func (c *ControlPlane) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range slices.Backward(c.processes) {
		p.Stop(syscall.SIGKILL)
	}
}

// StartKubernetes starts Kubernetes and waits until it serves.
func (c *ControlPlane) StartKubernetes() error {
	etcd, err := c.Start("etcd", nil, "etcd", "--data-dir="+c.Path("etcd"), "--logger=zap", "--log-level=warn",
		"--listen-client-urls=http://"+etcdAddress, "--advertise-client-urls=http://"+etcdAddress)
	if err != nil {
		return err
	}
	if err := etcd.AwaitListening(etcdAddress); err != nil {
		return err
	}
	if err := c.startAPIServer(); err != nil {
		return err
	}
	controllers := "--controllers=garbagecollector,clusterrole-aggregation,namespace,disruption,serviceaccount"
	common := []string{"--kubeconfig=" + c.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=400"}
	if c.Workloads {
		controllers += ",job,deployment,replicaset,daemonset,podgc,horizontalpodautoscaling"
		if _, err := c.Start("kube-scheduler", nil, append([]string{"kube-scheduler"}, common...)...); err != nil {
			return err
		}
	}
	c.controllers, err = c.Start("kube-controller-manager", nil, append([]string{"kube-controller-manager", controllers}, common...)...)
	return err
}

func (c *ControlPlane) startAPIServer() error {
	token := rand.Text()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	if err := writeFiles(c.Path("apiserver"), map[string][]byte{
		"tls.crt": certificate, "tls.key": key, "audit.yaml": []byte(auditPolicy),
		"tokens.csv": []byte(token + ",admin,admin,system:masters\n"),
	}); err != nil {
		return err
	}
	keyFile := c.Path("apiserver/tls.key")
	p, err := c.Start("kube-apiserver", nil, "kube-apiserver", "--etcd-servers=http://"+etcdAddress,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file="+c.Path("apiserver/tls.crt"), "--tls-private-key-file="+keyFile,
		"--token-auth-file="+c.Path("apiserver/tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer="+server, "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		// This waits for progress reports that the pinned etcd does not send.
		"--feature-gates=SizeBasedListCostEstimate=false",
		// No node controller runs to lift the not-ready taint that this adds.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--audit-policy-file="+c.Path("apiserver/audit.yaml"), "--audit-log-path="+c.Path(auditLog), "--audit-log-maxsize=100000")
	if err != nil {
		return err
	}

	if c.Kubeconfig, err = c.writeKubeconfig("admin", token); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	if c.Client, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	return p.Await(func() error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error()
	})
}

func (c *ControlPlane) writeKubeconfig(user, token string) (string, error) {
	path := c.Path(user + ".kubeconfig")
	return path, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"e2e": {Server: server, CertificateAuthority: c.Path("apiserver/tls.crt")}},
		AuthInfos:      map[string]*api.AuthInfo{user: {Token: token}},
		Contexts:       map[string]*api.Context{"e2e": {Cluster: "e2e", AuthInfo: user}},
		CurrentContext: "e2e",
	}, path)
}

// KubeconfigOf returns the path of a kubeconfig that acts as a service account.
func (c *ControlPlane) KubeconfigOf(namespace, account string) (string, error) {
	token, err := c.Kubectl("create", "token", account, "--namespace="+namespace, "--duration=12h")
	if err != nil {
		return "", err
	}
	return c.writeKubeconfig(account, strings.TrimSpace(token))
}

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Kubectl runs the real kubectl as the administrator.
func (c *ControlPlane) Kubectl(args ...string) (string, error) {
	return Run(c.Command("kubectl", args...))
}

// Apply passes manifests to kubectl apply.
func (c *ControlPlane) Apply(manifests string, flags ...string) error {
	cmd := c.Command("kubectl", append([]string{"apply", "--filename=-"}, flags...)...)
	cmd.Stdin = strings.NewReader(manifests)
	_, err := Run(cmd)
	return err
}

// Command returns a command in whose environment kubectl reaches this cluster.
func (c *ControlPlane) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.Path("kubectl-cache"))
	return cmd
}
