package main

import (
	"context"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/compose"
)

// Function keeps a pool of machines as it was asked for.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	log logging.Logger
}

// RunFunction never fails: a request that cannot be read gets a Fatal result.
func (f *Function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp := compose.Run(req, time.Now())

	// Nothing else of the request is logged: it may hold credentials.
	metadata := req.GetObserved().GetComposite().GetResource().GetFields()["metadata"].GetStructValue()
	log := f.log.WithValues("tag", req.GetMeta().GetTag(), "composite", metadata.GetFields()["name"].GetStringValue())
	log.Debug("Ran function", "observed", len(req.GetObserved().GetResources()), "desired", len(rsp.GetDesired().GetResources()), "ttl", rsp.GetMeta().GetTtl().AsDuration())
	for _, r := range rsp.GetResults() {
		log.Debug("Returned a result", "severity", r.GetSeverity().String(), "reason", r.GetReason(), "message", r.GetMessage())
	}
	return rsp, nil
}
