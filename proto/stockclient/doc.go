// Package stockclient tests `machines sandbox serve` with COSI's own Go client
// and conformance suite.
//
// It is a module of its own, and the sandbox a process of its own, because both
// sides register the same protobuf names.
package stockclient
