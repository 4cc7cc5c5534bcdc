//go:build e2e

package controlplane

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// FunctionName is the name of the Function, and so of its Service.
	FunctionName = "function-machines"
	// Registry is the address of the registry that packages are pushed to.
	Registry = "127.0.0.1:5000"
	// FunctionMetrics is where the function serves its metrics.
	FunctionMetrics = "127.0.0.1:28080"
)

// A Runtime stands in for what lies between the function's Deployment and a
// running pod. It pulls the image that Crossplane names there, and runs one copy
// of its entrypoint with the Deployment's arguments, environment and
// certificates. It applies no resource limit and no security context.
type Runtime struct {
	c *ControlPlane

	mu         sync.Mutex
	deployment types.UID
	process    *Process
	binary     string
}

// StartRuntime serves an empty registry, and runs the function whenever
// Crossplane deploys it, until ctx ends.
func (c *ControlPlane) StartRuntime(ctx context.Context) (*Runtime, error) {
	listener, err := net.Listen("tcp", Registry)
	if err != nil {
		return nil, err
	}
	go http.Serve(listener, registry.New(registry.Logger(log.New(io.Discard, "", 0)))) //nolint:errcheck // It ends with the listener.

	r := &Runtime{c: c}
	go func() {
		defer listener.Close()
		for ctx.Err() == nil {
			if err := r.sync(ctx); err != nil && ctx.Err() == nil {
				log.Printf("cannot run the function: %v", err)
			}
			time.Sleep(time.Second)
		}
	}()
	return r, nil
}

// Function returns the running function, if any, and the path of its binary.
func (r *Runtime) Function() (*Process, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.process, r.binary
}

func (r *Runtime) sync(ctx context.Context) error {
	deployments := r.c.Client.AppsV1().Deployments(Namespace)
	list, err := deployments.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool { return d.UID == r.deployment }) {
		return nil
	}
	if r.process != nil {
		r.process.Stop(syscall.SIGTERM)
		r.process = nil
	}
	if len(list.Items) == 0 {
		return nil
	}

	d := &list.Items[0]
	if err := r.run(ctx, &d.Spec.Template.Spec); err != nil {
		return err
	}
	r.deployment = d.UID
	return nil
}

func (r *Runtime) run(ctx context.Context, pod *corev1.PodSpec) error {
	container := &pod.Containers[0]
	var err error
	if r.binary, err = r.pull(container.Image); err != nil {
		return fmt.Errorf("cannot pull %s: %w", container.Image, err)
	}
	i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Secret != nil })
	if i < 0 {
		return errors.New("the pod mounts no certificates")
	}
	certs, err := r.c.mountSecret(pod.Volumes[i].Secret.SecretName)
	if err != nil {
		return err
	}
	var env []string
	for _, e := range container.Env {
		env = append(env, e.Name+"="+e.Value)
	}
	// The RBAC manager cannot be moved off the function's usual metrics port.
	argv := slices.Concat([]string{r.binary}, container.Args, []string{"--metrics-address=" + FunctionMetrics})
	if r.process, err = r.c.Start("function", append(env, "TLS_SERVER_CERTS_DIR="+certs), argv...); err != nil {
		return err
	}
	return r.process.Await(func() error {
		return errors.Join(probe(ctx, container.ReadinessProbe), probe(ctx, container.LivenessProbe))
	})
}

// Republish pushes a package again as another release. Its files are the same,
// but a new digest makes Crossplane replace its revision and Deployment.
func Republish(from, to string) error {
	image, err := crane.Pull(from)
	if err != nil {
		return err
	}
	next, _ := mutate.Annotations(image, map[string]string{"org.opencontainers.image.version": to}).(v1.Image)
	return crane.Push(next, to)
}

// pull extracts the image's entrypoint, and returns its path.
func (r *Runtime) pull(reference string) (string, error) {
	image, err := crane.Pull(reference)
	if err != nil {
		return "", err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return "", err
	}
	if len(config.Config.Entrypoint) != 1 {
		return "", fmt.Errorf("the entrypoint is %q, not one program", config.Config.Entrypoint)
	}
	root := mutate.Extract(image)
	defer root.Close()
	for files := tar.NewReader(root); ; {
		file, err := files.Next()
		if err != nil {
			return "", fmt.Errorf("cannot find the entrypoint: %w", err)
		}
		if path.Join("/", file.Name) != config.Config.Entrypoint[0] {
			continue
		}
		program, err := io.ReadAll(files)
		if err != nil {
			return "", err
		}
		binary := r.c.Path(path.Base(reference))
		return binary, os.WriteFile(binary, program, file.FileInfo().Mode())
	}
}

// probe does what a kubelet does for a gRPC probe.
func probe(ctx context.Context, p *corev1.Probe) error {
	if p == nil || p.GRPC == nil {
		return errors.New("the container lacks a gRPC probe")
	}
	conn, err := grpc.NewClient("127.0.0.1:"+strconv.Itoa(int(p.GRPC.Port)), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	rsp, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{})
	if err == nil && rsp.GetStatus() != health.HealthCheckResponse_SERVING {
		return fmt.Errorf("the function is %s", rsp.GetStatus())
	}
	return err
}
