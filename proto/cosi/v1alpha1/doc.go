// Package v1alpha1 is the COSI State protocol. Its package names, message
// names and field numbers are those of COSI's specification, so that any COSI
// client can talk to it.
package v1alpha1

//go:generate buf generate ../.. --template ../../buf.gen.yaml --output ../..
