package v1beta1

//go:generate go run ../../hack/generate ../..
