package preview

import (
	"errors"
	"fmt"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
)

// explain returns the error of a pass in the terms of the files.
func (p *Pool) explain(pass *crossplane.Pass) error {
	if fatal, ok := errors.AsType[*crossplane.FatalError](pass.Err); ok {
		return p.locate(pass.Request, fatal.Message)
	}
	if call, ok := errors.AsType[*crossplane.CallError](pass.Err); ok {
		return fmt.Errorf("cannot call the function: %w", call.Cause)
	}
	if errors.Is(pass.Err, crossplane.ErrUnstable) {
		return errors.New("the function's requirements do not settle")
	}
	return pass.Err
}

// locate puts each field that the function refused on the line that set it.
func (p *Pool) locate(req *fnv1.RunFunctionRequest, message string) error {
	var placed []*manifest.Error
	for _, e := range compose.Check(req) {
		placed = append(placed, p.place(e))
	}
	if len(placed) == 0 {
		// Another version of the function has its own reasons.
		return p.request.Errorf("the function refused %s: %s", p, message)
	}
	return manifest.Join(placed)
}

func (p *Pool) place(e *field.Error) *manifest.Error {
	step := p.pipeline
	if rest, ok := strings.CutPrefix(e.Field, "input"); ok && step.input != nil {
		at, _ := step.document.Locate(step.inputPath + rest)
		return &manifest.Error{Position: at, Cause: e}
	}
	at, found := p.request.Locate(e.Field)
	if rest, ok := strings.CutPrefix(e.Field, strings.Join(step.specPath(), ".")); ok && !found && step.input != nil {
		if inDefaults, found := step.document.Locate(step.inputPath + ".defaults" + rest); found {
			at = inDefaults
		}
	}
	return &manifest.Error{Position: at, Cause: e}
}
