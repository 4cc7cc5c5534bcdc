package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/manifest"
)

// clusterFlags are kubectl's, and mean the same.
type clusterFlags struct {
	Kubeconfig            string   `placeholder:"FILE" predictor:"file" help:"The kubeconfig file. Default: KUBECONFIG, or ~/.kube/config."`
	Context               string   `placeholder:"NAME" help:"The kubeconfig's context."`
	Namespace             string   `short:"n" placeholder:"NAME" help:"Where to look for a request or a claim. Pools have no namespace."`
	As                    string   `placeholder:"USER" help:"The user to impersonate. kubectl's other flags for the connection work too."`
	AsGroup               []string `hidden:"" sep:"none"`
	AsUID                 string   `hidden:""`
	AsUserExtra           []string `hidden:"" sep:"none"`
	Cluster               string   `hidden:""`
	User                  string   `hidden:""`
	Server                string   `hidden:"" short:"s"`
	Token                 string   `hidden:""`
	CertificateAuthority  string   `hidden:""`
	ClientCertificate     string   `hidden:""`
	ClientKey             string   `hidden:""`
	TLSServerName         string   `hidden:""`
	InsecureSkipTLSVerify bool     `hidden:""`
	DisableCompression    bool     `hidden:""`
	CacheDir              string   `hidden:""`
	RequestTimeout        string   `hidden:"" default:"1m"`
}

var errNoCluster = errors.New("no cluster is configured; set KUBECONFIG, or give --kubeconfig")

// connect returns a client, and the namespace in which to look for claims.
func (f *clusterFlags) connect() (_ *kubeapi.Client, namespace string, _ error) {
	flags := genericclioptions.NewConfigFlags(true)
	flags.KubeConfig, flags.Context, flags.ClusterName, flags.AuthInfoName = &f.Kubeconfig, &f.Context, &f.Cluster, &f.User
	flags.Impersonate, flags.ImpersonateGroup, flags.ImpersonateUID, flags.ImpersonateUserExtra = &f.As, &f.AsGroup, &f.AsUID, &f.AsUserExtra
	flags.APIServer, flags.BearerToken, flags.Namespace, flags.Timeout = &f.Server, &f.Token, &f.Namespace, &f.RequestTimeout
	flags.CAFile, flags.CertFile, flags.KeyFile, flags.TLSServerName = &f.CertificateAuthority, &f.ClientCertificate, &f.ClientKey, &f.TLSServerName
	flags.Insecure, flags.DisableCompression = &f.InsecureSkipTLSVerify, &f.DisableCompression

	loader := flags.ToRawKubeConfigLoader()
	config, err := flags.ToRESTConfig()
	if raw, rawErr := loader.RawConfig(); rawErr == nil && f.Server+f.Context+f.Cluster+raw.CurrentContext == "" &&
		(err != nil || config.Host == clientcmd.ClusterDefaults.Server) {
		// kubectl would go on to try localhost:8080, and blame that.
		if len(raw.Contexts) > 0 {
			return nil, "", errors.New("the kubeconfig has no current context; give --context")
		}
		return nil, "", errNoCluster
	}
	if err == nil {
		namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	client, err := kubeapi.New(config)
	return client, namespace, err
}

// shell has printed commands repeat the flags that choose the cluster and the user, but for a token.
func (f *clusterFlags) shell(s *streams) inspect.Shell {
	shell := inspect.Shell{Program: s.Program}
	add := func(name string, values ...string) {
		for _, value := range slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" }) {
			shell.Flags = append(shell.Flags, "--"+name+"="+value)
		}
	}
	add("kubeconfig", f.Kubeconfig)
	add("context", f.Context)
	add("cluster", f.Cluster)
	add("server", f.Server)
	add("certificate-authority", f.CertificateAuthority)
	add("user", f.User)
	add("as", f.As)
	add("as-group", f.AsGroup...)
	add("as-uid", f.AsUID)
	add("as-user-extra", f.AsUserExtra...)
	add("client-certificate", f.ClientCertificate)
	add("client-key", f.ClientKey)
	add("tls-server-name", f.TLSServerName)
	if f.InsecureSkipTLSVerify {
		add("insecure-skip-tls-verify", "true")
	}
	return shell
}

// sourceFlags choose between a live cluster and an export of one.
type sourceFlags struct {
	Filename []string     `short:"f" sep:"none" placeholder:"PATH" predictor:"file" help:"Read an export instead of a cluster: a file, a folder, or - for standard input. May be repeated."`
	Now      time.Time    `placeholder:"TIME" help:"The time to judge by. Default: the present, or for an export the latest time in it."`
	Output   string       `short:"o" enum:"text,wide,json,yaml" default:"text" help:"One of text, wide, json and yaml."`
	Cluster  clusterFlags `embed:"" group:"Cluster"`
}

// A source is where pools are read.
type source struct {
	kubeapi.Source
	// client is nil for an export.
	client    *kubeapi.Client
	namespace string
	now       func() time.Time
}

func (f *sourceFlags) open(s *streams) (*source, error) {
	src := &source{now: time.Now, namespace: f.Cluster.Namespace}
	if len(f.Filename) == 0 {
		var err error
		if src.client, src.namespace, err = f.Cluster.connect(); errors.Is(err, errNoCluster) {
			return nil, fmt.Errorf("%w; or read an export with -f", err)
		} else if err != nil {
			return nil, err
		}
		src.Source = src.client
	} else {
		documents, err := manifest.Read(s.In, f.Filename...)
		if err != nil {
			return nil, err
		}
		if err := kubeapi.Export(documents).Check(); err != nil {
			return nil, err
		}
		exported := inspect.ExportedAt(documents)
		src.Source, src.now = kubeapi.Export(documents), func() time.Time { return exported }
		if src.namespace == "" {
			src.namespace = "default"
		}
	}
	if !f.Now.IsZero() {
		src.now = func() time.Time { return f.Now }
	}
	return src, nil
}
