package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

func execute(_ context.Context, r OperationRequest) (OperationResult, error) {
	return OperationResult{ProviderID: r.MachineName}, nil
}

func begin(_ context.Context, r OperationRequest) (BeginResult, error) {
	return BeginResult{Message: r.MachineName}, nil
}

func poll(_ context.Context, _ OperationRequest, handle ProviderOperation) (PollResult, error) {
	return PollResult{Message: handle.OperationID}, nil
}

func resolve(context.Context, ClassRequest) (ClassResolution, error) { return ClassResolution{}, nil }

func plan(context.Context, AllocationPlanRequest) (AllocationPlan, error) {
	return AllocationPlan{}, nil
}

func immediate(kind api.OperationKind, o ...OperationOption) ProviderOption {
	return WithImmediateOperation(kind, execute, o...)
}

func longRunning(kind api.OperationKind, o ...OperationOption) ProviderOption {
	return WithLongRunningOperation(kind, begin, poll, o...)
}

func TestRegistration(t *testing.T) {
	type options = []ProviderOption
	var (
		reboot            = immediate(api.HostHardReboot)
		allocate, release = longRunning(api.HostAllocate), longRunning(api.HostRelease)
		capacity          = WithCapacity(resolve, plan)
		kind              = WithProviderMachineKind(schema.GroupKind{Group: "example.org", Kind: "VM"})
	)
	cases := map[string]struct {
		options options
		want    error
	}{
		"OneOperation":            {options{reboot}, nil},
		"Everything":              {options{allocate, capacity, release, kind, immediate(api.HostReplace, ReplaySafe(), RequiresReplaceUserData())}, nil},
		"NoOperations":            {options{kind}, ErrNoOperations},
		"NilOption":               {options{reboot, nil}, ErrNil},
		"NilOperationOption":      {options{immediate(api.HostHardReboot, nil)}, ErrNil},
		"NilExecute":              {options{WithImmediateOperation(api.HostHardReboot, nil)}, ErrNil},
		"NilBegin":                {options{WithLongRunningOperation(api.HostHardReboot, nil, poll)}, ErrNil},
		"NilPoll":                 {options{WithLongRunningOperation(api.HostHardReboot, begin, nil)}, ErrNil},
		"NilCleanup":              {options{immediate(api.HostHardReboot, WithCleanup(nil))}, ErrNil},
		"NilResolve":              {options{allocate, release, WithCapacity(nil, plan)}, ErrNil},
		"NilPlan":                 {options{allocate, release, WithCapacity(resolve, nil)}, ErrNil},
		"BlankKind":               {options{immediate(" ")}, ErrBlank},
		"KindTwice":               {options{reboot, longRunning(api.HostHardReboot)}, ErrRepeated},
		"ReplaySafeLongRunning":   {options{longRunning(api.HostHardReboot, ReplaySafe())}, ErrMisplaced},
		"UserDataOutsideReplace":  {options{immediate(api.HostHardReboot, RequiresReplaceUserData())}, ErrMisplaced},
		"MachineKindWithoutGroup": {options{reboot, WithProviderMachineKind(schema.GroupKind{Kind: "VM"})}, ErrBlank},
		"MachineKindWithoutKind":  {options{reboot, WithProviderMachineKind(schema.GroupKind{Group: "example.org"})}, ErrBlank},
		"MachineKindTwice":        {options{reboot, kind, kind}, ErrRepeated},
		"CapacityTwice":           {options{allocate, release, capacity, capacity}, ErrRepeated},
		"CapacityWithoutAllocate": {options{release, capacity}, ErrPartOfCapacity},
		"CapacityWithoutRelease":  {options{allocate, capacity}, ErrPartOfCapacity},
		"ImmediateAllocate":       {options{immediate(api.HostAllocate), release, capacity}, ErrPartOfCapacity},
		"ImmediateRelease":        {options{allocate, immediate(api.HostRelease), capacity}, ErrPartOfCapacity},
		"AllocateWithoutCapacity": {options{allocate}, ErrPartOfCapacity},
		"ReleaseWithoutCapacity":  {options{release}, ErrPartOfCapacity},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p, err := NewProvider("Test", tc.options...)
			if !errors.Is(err, tc.want) || (p == nil) == (err == nil) {
				t.Errorf("NewProvider(...) = %v, %v; want the error %v", p, err, tc.want)
			}
		})
	}
	if _, err := NewProvider(" ", reboot); !errors.Is(err, ErrBlank) {
		t.Errorf("a blank name gave %v, want %v", err, ErrBlank)
	}
}

func TestARegistrationKeepsWhatItWasGiven(t *testing.T) {
	cleanup := WithCleanup(func(_ context.Context, _ OperationRequest, r OperationResult) error {
		return errors.New(r.CleanupProviderID)
	})
	p, err := NewProvider("Test", immediate(api.HostReplace, ReplaySafe(), RequiresReplaceUserData(), cleanup), longRunning(api.HostPowerOn))
	if err != nil {
		t.Fatal(err)
	}
	type calls struct {
		Mode                          OperationMode
		ReplaySafe, UserData          bool
		Execute, Begin, Poll, Cleanup string
	}
	either := func(value string, err error) string {
		if err != nil {
			return err.Error()
		}
		return value
	}
	wrong := ErrWrongMode.Error()
	for kind, want := range map[api.OperationKind]calls{
		api.HostReplace: {OperationModeImmediate, true, true, "m", wrong, wrong, "old"},
		api.HostPowerOn: {OperationModeLongRunning, false, false, wrong, "m", "handle", ""},
	} {
		o, _ := p.Operation(kind)
		r := OperationRequest{MachineName: "m"}
		executed, err1 := o.Execute(t.Context(), r)
		begun, err2 := o.Begin(t.Context(), r)
		polled, err3 := o.Poll(t.Context(), r, ProviderOperation{OperationID: "handle"})
		got := calls{
			o.Mode(), o.ReplaySafe(), o.RequiresReplaceUserData(), either(executed.ProviderID, err1), either(begun.Message, err2),
			either(polled.Message, err3), either("", o.Cleanup(t.Context(), r, OperationResult{CleanupProviderID: "old"})),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", kind, diff)
		}
	}

	_, reboots := p.Operation(api.HostHardReboot)
	_, sells := p.Capacity()
	_, hasKind := p.ProviderMachineKind()
	if reboots || sells || hasKind {
		t.Errorf("it claims what it never registered: reboots %t, capacity %t, a machine kind %t", reboots, sells, hasKind)
	}
}

func TestPermanentErrorCanBeWrapped(t *testing.T) {
	err := fmt.Errorf("cannot launch: %w", Permanent("Gone", "reading: %w", io.EOF))
	if p, ok := errors.AsType[*PermanentError](err); !ok || p.Reason != "Gone" || !errors.Is(err, io.EOF) {
		t.Errorf("%v lost its reason or its cause", err)
	}
	if (&PermanentError{}).Error() == "" {
		t.Error("one without a cause has no text")
	}
}

func TestRequiredSecretValue(t *testing.T) {
	auth := &OperationAuth{SecretData: map[string]Secret{"key": "value", "blank": " \n"}}
	if got, err := auth.RequiredSecretValue("key"); got != "value" || err != nil {
		t.Errorf("got %q, %v; want the value", got, err)
	}
	for key, from := range map[string]*OperationAuth{"blank": auth, "absent": auth, "key": nil} {
		if _, err := from.RequiredSecretValue(key); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("got %v, want an error that names %q", err, key)
		}
	}
}

func TestARequestPrintsNoSecret(t *testing.T) {
	const secret = "hunter2"
	r := OperationRequest{
		ReplaceUserData: secret,
		Auth:            &OperationAuth{SecretData: map[string]Secret{"key": secret}},
		Allocation:      &AllocationRequest{UserData: secret},
	}
	for _, value := range []any{r, r.Auth, r.Allocation, r.ReplaceUserData} {
		ways := map[string]string{}
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x"} {
			ways[verb] = fmt.Sprintf(verb, value)
		}
		encoded, _ := json.Marshal(value)
		var text, structured bytes.Buffer
		slog.New(slog.NewTextHandler(&text, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&structured, nil)).Info("", "value", value)
		ways["JSON"], ways["a text log"], ways["a JSON log"] = string(encoded), text.String(), structured.String()

		for way, got := range ways {
			if strings.Contains(got, secret) || !strings.Contains(got, Redacted) {
				t.Errorf("%T as %s: %s", value, way, got)
			}
		}
	}
}
