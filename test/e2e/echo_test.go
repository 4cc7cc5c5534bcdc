//go:build e2e

package e2e

import (
	"context"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/server"
)

// An echo stands in for the other functions of a pipeline. It composes the resources
// that its Input lists.
type echo struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

func (echo) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	desired := &fnv1.State{Composite: req.GetDesired().GetComposite(), Resources: map[string]*fnv1.Resource{}}
	for name, r := range req.GetDesired().GetResources() {
		desired.Resources[name] = r
	}
	for name, r := range req.GetInput().GetFields()["resources"].GetStructValue().GetFields() {
		desired.Resources[name] = &fnv1.Resource{Resource: r.GetStructValue(), Ready: fnv1.Ready_READY_TRUE}
	}
	return &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()}, Desired: desired}, nil
}

func echoStep(resources string) string {
	return "{step: echo, functionRef: {name: echo}, input: {apiVersion: example.org/v1, kind: Echo, resources: {" + resources + "}}}"
}

// No package is behind it, so the package manager must leave it alone.
const echoRevision = `
apiVersion: pkg.crossplane.io/v1
kind: FunctionRevision
metadata:
  name: echo
  labels: {pkg.crossplane.io/package: echo}
  annotations: {crossplane.io/paused: "true"}
spec: {desiredState: Active, image: example.org/echo, revision: 1}
`

// serveEcho serves an echo beside the function, under the same host name and certificate.
func (e *env) serveEcho() {
	const port = 9444
	l, err := server.Listen(e.Context(), "tcp", fmt.Sprint("127.0.0.1:", port), "the echo's address")
	e.must(err)
	go func() {
		_ = server.Serve(e.Context(), l, echo{}, server.Options{CertsDir: e.cp.Path("function-machines-tls-server")})
	}()
	e.must(e.cp.Apply(echoRevision))
	e.kubectl("patch", "functionrevision/echo", "--subresource=status", "--type=merge", "--patch",
		fmt.Sprintf(`{"status":{"capabilities":["composition"],"endpoint":"dns:///function-machines.crossplane-system:%d"}}`, port))
}
