package promise

import (
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
)

// checkWrites wants no write refused, and no spec changed but for its lifecycle.
func (c *Checker) checkWrites(v *view) {
	for _, w := range v.pass.Writes {
		switch {
		case errors.Is(w.Err, crossplane.ErrInvalid):
			if why := c.excuse(v, w); why != "" {
				c.Excused++
				c.waive(why)
			} else {
				c.failf(NoRejectedWrite, "refused", "the API server refused a write to %s: %v", w.Key, w.Err)
			}
		case w.Verb == crossplane.VerbApply && w.Key.Kind != kindDemand && w.Old != nil && w.New != nil && !tree.Equal(fixedSpec(w.Old), fixedSpec(w.New)):
			c.failf(NoRejectedWrite, "changed", "the spec of %s changed after it was made", w.Key)
		}
	}
}

func fixedSpec(o *crossplane.Object) *structpb.Struct {
	return tree.With(tree.Sub(o.Body, "spec"), nil, "lifecycle")
}

var usersAnnotations = []string{
	v1beta1.AnnotationDoNotDisrupt, v1beta1.AnnotationDoNotRepair, v1beta1.AnnotationReplace, v1beta1.AnnotationRemoveFirst, v1beta1.AnnotationDrained, v1beta1.AnnotationAbandon,
	v1beta1.AnnotationForceRelease,
}

// checkEcho wants nothing in the desired state that is not the function's own.
func (c *Checker) checkEcho(v *view) {
	var echoes []string
	for key, body := range v.pass.Desired {
		for name := range body.GetFields() {
			if name != "apiVersion" && name != "kind" && name != "metadata" && (name != "spec" || key.Kind == kindNode) {
				echoes = append(echoes, name+" of "+key.String())
			}
		}
		for name, value := range tree.Sub(body, "metadata").GetFields() {
			if name != "name" && name != "namespace" && name != "labels" && name != "annotations" {
				echoes = append(echoes, "metadata."+name+" of "+key.String())
				continue
			}
			for k, text := range value.GetStructValue().GetFields() {
				// To void an answer is no echo of it.
				voids := k == v1beta1.AnnotationDrained && text.GetStringValue() == "false"
				if !strings.HasPrefix(k, v1beta1.Group+"/") || (slices.Contains(usersAnnotations, k) && !voids) {
					echoes = append(echoes, k+" of "+key.String())
				}
			}
		}
	}
	for _, name := range []string{"metadata", "spec"} {
		if tree.Get(v.pass.Response.GetDesired().GetComposite().GetResource(), name) != nil {
			echoes = append(echoes, name+" of the composite")
		}
	}
	if len(echoes) > 0 {
		c.failf(NoRejectedWrite, "echo", "the desired state holds %s, which is not the function's", slices.Min(echoes))
	}
}
