package provider

import (
	"fmt"
	"io"
)

// Redacted stands in for a secret in any text.
const Redacted = "[redacted]"

// A Secret is text that must reach no log, status or resume token. It prints
// and marshals as Redacted; convert it to a string to use it.
type Secret string

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Redacted) }

// MarshalText implements encoding.TextMarshaler, which JSON and slog honour.
func (Secret) MarshalText() ([]byte, error) { return []byte(Redacted), nil }

// OperationAuth is the credential for one site and provider.
type OperationAuth struct {
	// Mode is api.AuthWorkloadIdentity or api.AuthExternalPlugin.
	Mode string
	// SecretData is that of the credential's Secret, if it has one.
	SecretData map[string]Secret
}

// Format implements fmt.Formatter. Without it, a verb such as %s that does not
// suit a pointer would print what is behind it, and skip Secret's own method.
func (a OperationAuth) Format(f fmt.State, _ rune) {
	type plain OperationAuth
	fmt.Fprintf(f, "%+v", plain(a))
}

// Format implements fmt.Formatter, for the same reason as OperationAuth's.
func (r AllocationRequest) Format(f fmt.State, _ rune) {
	type plain AllocationRequest
	fmt.Fprintf(f, "%+v", plain(r))
}

// RequiredSecretValue returns one value of the Secret, which must not be blank.
func (a *OperationAuth) RequiredSecretValue(key string) (string, error) {
	if a == nil || blank(string(a.SecretData[key])) {
		return "", fmt.Errorf("the credential's Secret has no value for %q", key)
	}
	return string(a.SecretData[key]), nil
}
