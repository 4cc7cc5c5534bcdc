package remote

import (
	"encoding/json"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/state"
	cosi "github.com/function-machines/function-machines/proto/cosi/v1alpha1"
)

const undefinedVersion = "undefined"

func encodeResource(r *state.Resource) (*cosi.Resource, error) {
	if r == nil {
		return nil, nil
	}
	spec, err := Encode(r.Spec)
	if err != nil {
		return nil, fmt.Errorf("cannot encode %s: %w", r.Key, err)
	}
	version := undefinedVersion
	if r.Version > 0 {
		version = strconv.FormatUint(r.Version, 10)
	}
	return &cosi.Resource{
		Metadata: &cosi.Metadata{
			Namespace:   r.Key.Namespace,
			Type:        r.Key.Type,
			Id:          r.Key.ID,
			Version:     version,
			Owner:       r.Owner,
			Phase:       r.Phase.String(),
			Created:     timestamppb.New(r.Created),
			Updated:     timestamppb.New(r.Updated),
			Finalizers:  r.Finalizers,
			Labels:      r.Labels,
			Annotations: r.Annotations,
		},
		Spec: &cosi.Spec{ProtoSpec: spec.Proto, YamlSpec: spec.YAML},
	}, nil
}

func decodeResource(wire *cosi.Resource) (*state.Resource, error) {
	m := wire.GetMetadata()
	if m == nil || wire.GetSpec() == nil {
		return nil, fmt.Errorf("%w: a resource needs both metadata and a spec", state.ErrInvalid)
	}
	r := &state.Resource{
		Key:         state.Key{Namespace: m.GetNamespace(), Type: m.GetType(), ID: m.GetId()},
		Owner:       m.GetOwner(),
		Created:     m.GetCreated().AsTime(),
		Updated:     m.GetUpdated().AsTime(),
		Finalizers:  m.GetFinalizers(),
		Labels:      m.GetLabels(),
		Annotations: m.GetAnnotations(),
		Spec:        state.Encoded{Proto: wire.GetSpec().GetProtoSpec(), YAML: wire.GetSpec().GetYamlSpec()},
	}

	var err error
	if r.Phase, err = decodePhase(m.GetPhase()); err != nil {
		return nil, err
	}
	if m.GetVersion() != undefinedVersion {
		if r.Version, err = strconv.ParseUint(m.GetVersion(), 10, 64); err != nil {
			return nil, fmt.Errorf("%w: the version %.40q is neither a decimal number nor %q", state.ErrInvalid, m.GetVersion(), undefinedVersion)
		}
	}
	return r, nil
}

func decodePhase(wire string) (state.Phase, error) {
	for _, phase := range []state.Phase{state.Running, state.TearingDown} {
		if wire == phase.String() {
			return phase, nil
		}
	}
	return 0, fmt.Errorf("%w: the phase %.40q is neither %q nor %q", state.ErrInvalid, wire, state.Running, state.TearingDown)
}

// Encode returns a spec's wire form. The meta namespace's specs have messages
// of their own. Any other value goes through its JSON form, which must be an
// object, to YAML and to a google.protobuf.Struct.
func Encode(spec any) (state.Encoded, error) {
	switch spec := spec.(type) {
	case nil:
		return state.Encoded{}, nil
	case state.Encoded:
		return spec, nil
	case state.Namespace:
		return encodeBoth(&cosi.NamespaceSpec{Description: spec.Description}, spec)
	case state.Definition:
		return encodeDefinition(spec)
	}

	text, err := json.Marshal(spec)
	if err != nil {
		return state.Encoded{}, err
	}
	object := &structpb.Struct{}
	if err := object.UnmarshalJSON(text); err != nil {
		return state.Encoded{}, err
	}
	return encodeBoth(object, json.RawMessage(text))
}

func encodeBoth(message proto.Message, value any) (state.Encoded, error) {
	binary, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if err != nil {
		return state.Encoded{}, err
	}
	text, err := yaml.Marshal(value)
	return state.Encoded{Proto: binary, YAML: string(text)}, err
}

func encodeDefinition(d state.Definition) (state.Encoded, error) {
	message := &cosi.ResourceDefinitionSpec{
		ResourceType:     d.Type,
		DisplayType:      d.DisplayType,
		DefaultNamespace: d.DefaultNamespace,
		Aliases:          d.Aliases,
		AllAliases:       d.AllAliases,
	}
	for _, c := range d.PrintColumns {
		message.PrintColumns = append(message.PrintColumns, &cosi.ResourceDefinitionSpec_PrintColumn{Name: c.Name, JsonPath: c.JSONPath})
	}
	value := struct {
		state.Definition
		Sensitivity string `json:"sensitivity,omitempty"`
	}{Definition: d}
	if d.Sensitive {
		message.Sensitivity, value.Sensitivity = cosi.ResourceDefinitionSpec_SENSITIVE, "sensitive"
	}
	return encodeBoth(message, value)
}

func decodeDefinition(spec state.Encoded) (state.Definition, error) {
	message := &cosi.ResourceDefinitionSpec{}
	if err := proto.Unmarshal(spec.Proto, message); err != nil {
		return state.Definition{}, err
	}
	d := state.Definition{
		Type:             message.GetResourceType(),
		DisplayType:      message.GetDisplayType(),
		DefaultNamespace: message.GetDefaultNamespace(),
		Aliases:          message.GetAliases(),
		AllAliases:       message.GetAllAliases(),
		Sensitive:        message.GetSensitivity() != cosi.ResourceDefinitionSpec_NON_SENSITIVE,
	}
	for _, c := range message.GetPrintColumns() {
		d.PrintColumns = append(d.PrintColumns, state.PrintColumn{Name: c.GetName(), JSONPath: c.GetJsonPath()})
	}
	return d, nil
}
