// Package kubectl is the part of the stand-in kubelet that needs a real API
// server: it runs the containers of Jobs with the real kubectl, and keeps the
// pods that those evict.
package kubectl

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/kubelet"
)

const (
	pollEvery = 100 * time.Millisecond
	// maxOutput is how much of a failure's last words reach the Job's status.
	maxOutput = 500
)

// A Runner runs kubectl as a Job's service account, and with no other rights.
type Runner struct {
	path   string
	config *rest.Config
	core   *corev1client.CoreV1Client
}

// NewRunner returns a Runner of the kubectl at path, or on the PATH.
func NewRunner(path string, config *rest.Config) (*Runner, error) {
	path, err := exec.LookPath(path)
	if err != nil {
		return nil, fmt.Errorf("cannot find kubectl, which runs the drain Jobs: %w", err)
	}
	config = rest.CopyConfig(config)
	config.QPS = -1
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the API server: %w", err)
	}
	return &Runner{path: path, config: config, core: core}, nil
}

// Start implements kubelet.Runner.
func (r *Runner) Start(job *api.Job, command kubelet.Command) kubelet.Process {
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = r.run(ctx, job.Namespace, job.Spec.Template.Spec.ServiceAccountName, command.Args)
	}()
	return p
}

func (r *Runner) run(ctx context.Context, namespace, account string, args []string) error {
	account = cmp.Or(account, "default")
	token, err := r.core.ServiceAccounts(namespace).CreateToken(ctx, account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("cannot get a token for service account %s: %w", account, err)
	}
	home, err := os.MkdirTemp("", "machines-kubectl-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)

	kubeconfig, tls := filepath.Join(home, "kubeconfig"), r.config.TLSClientConfig
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"job": {
			Server: r.config.Host, TLSServerName: tls.ServerName, InsecureSkipTLSVerify: tls.Insecure,
			CertificateAuthority: tls.CAFile, CertificateAuthorityData: tls.CAData,
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"job": {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{"job": {Cluster: "job", AuthInfo: "job", Namespace: namespace}},
		CurrentContext: "job",
	}, kubeconfig)
	if err != nil {
		return err
	}

	cmd := exec.CommandContext(ctx, r.path, args...)
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}
	if output, err := cmd.CombinedOutput(); err != nil {
		output = bytes.TrimSpace(output[max(len(output)-maxOutput, 0):])
		return fmt.Errorf("%w: %s", err, bytes.ToValidUTF8(output, nil))
	}
	return nil
}

type process struct {
	cancel context.CancelFunc
	done   chan struct{}
	// err is set before done is closed.
	err error
}

func (p *process) Poll(now time.Time) (next time.Time, exited bool, err error) {
	select {
	case <-p.done:
		return time.Time{}, true, p.err
	default:
		return now.Add(pollEvery), false, nil
	}
}

func (p *process) Kill() {
	p.cancel()
	<-p.done
}
