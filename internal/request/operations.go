package request

import (
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"k8s.io/utils/ptr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	maxOperations = 10
	maxID         = 63
	maxParameters = 16
	maxURL        = 2048
)

// unsupported says why each of Unbounded's other kinds cannot be asked for.
var unsupported = map[string]string{
	"AgentReset":   "it removes the agent, so the Node would not return; annotate the machine " + v1beta1.AnnotationReplace + " instead",
	"HostReplace":  "Unbounded does not run it on an allocated machine; annotate the machine " + v1beta1.AnnotationReplace + " instead",
	"HostPowerOn":  "Unbounded does not run it on an allocated machine",
	"HostPowerOff": "Unbounded does not run it on an allocated machine; scale the pool down instead",
	"HostAllocate": "only Unbounded's allocation controller may create it",
	"HostRelease":  "only Unbounded's allocation controller may create it",
}

// operations turns an entry's faults into its refusal, so that they stop that
// entry alone.
func (c *checker) operations(path *field.Path, entries []v1beta1.Operation) []view.Operation {
	var out []view.Operation
	for i, e := range entries {
		at := path.Index(i)
		c := c.split(at)
		switch {
		case e.ID == "" || len(e.ID) > maxID || strings.ContainsFunc(e.ID, unicode.IsControl):
			c.invalid(at.Child("id"), e.ID, "must be from 1 to 63 printable characters")
		case slices.ContainsFunc(out, func(o view.Operation) bool { return o.ID == e.ID }):
			c.invalid(at.Child("id"), e.ID, "an earlier entry has this id")
		}
		if why, known := unsupported[e.Kind]; known {
			c.invalid(at.Child("kind"), e.Kind, why)
		} else {
			exactlyOneOf(c, at.Child("kind"), e.Kind, unbounded.NodeReboot, unbounded.HostSoftReboot, unbounded.HostHardReboot, unbounded.AgentUpgrade)
			c.parameters(at.Child("parameters"), e.Kind, e.Parameters)
		}
		o := view.Operation{
			ID:            text.Clip(e.ID, maxID+1),
			Kind:          e.Kind,
			Parameters:    e.Parameters,
			Query:         c.query(at.Child("query"), e.Query),
			Drain:         ptr.Deref(e.Drain, true),
			MaxConcurrent: c.atLeast(at.Child("maxConcurrent"), e.MaxConcurrent, 1, 1),
			Timeout:       c.duration(at.Child("timeout"), e.Timeout, time.Second, view.DefaultOperationTimeout),
			Pause:         c.duration(at.Child("pause"), e.Pause, 0, 0),
			Attempt:       c.atLeast(at.Child("attempt"), &e.Attempt, 0, 0),
		}
		if err := c.all().ToAggregate(); err != nil {
			o.Refusal = err.Error()
		}
		out = append(out, o)
	}
	return out
}

// parameters never repeats a value, since a URL may hold a token.
func (c *checker) parameters(path *field.Path, kind string, parameters map[string]string) {
	for _, name := range keys(c, path, parameters, maxParameters) {
		at, value := path.Key(text.Clip(name, maxQuoted)), parameters[name]
		switch {
		case kind != unbounded.AgentUpgrade:
			c.add(field.Forbidden(at, "only AgentUpgrade takes parameters"))
		case name == "downloadURL":
			if u, err := url.Parse(value); err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") || len(value) > maxURL {
				c.add(field.Invalid(at, field.OmitValueType{}, "must be an http or https URL of at most 2048 characters"))
			}
		case name == "sha256":
			if sum, err := hex.DecodeString(value); err != nil || len(sum) != 32 {
				c.add(field.Invalid(at, field.OmitValueType{}, "must be 64 hexadecimal digits"))
			}
		default:
			c.add(field.Forbidden(at, "AgentUpgrade takes downloadURL and sha256"))
		}
	}
	if _, ok := parameters["downloadURL"]; kind == unbounded.AgentUpgrade && !ok {
		c.add(field.Required(path.Key("downloadURL"), "where the new agent is downloaded from"))
	}
}
