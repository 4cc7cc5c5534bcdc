package apiserver

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

var (
	definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	namespaces  = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
)

// Install creates api.Namespace and those of the test CRDs that are missing, and
// waits until their kinds are served. It changes nothing that exists.
func Install(ctx context.Context, config *rest.Config) error {
	client, err := dynamic.NewForConfig(unthrottled(config))
	if err != nil {
		return fmt.Errorf("cannot connect to the API server: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	create := func(resource schema.GroupVersionResource, manifest []byte) error {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(manifest, u); err != nil {
			return err
		}
		if _, err := client.Resource(resource).Create(ctx, u, metav1.CreateOptions{FieldManager: fieldManager}); err != nil && !kerrors.IsAlreadyExists(err) {
			return fmt.Errorf("cannot create %s %s: %w", u.GetKind(), u.GetName(), err)
		}
		return nil
	}

	if err := create(namespaces, []byte("{apiVersion: v1, kind: Namespace, metadata: {name: "+api.Namespace+"}}")); err != nil {
		return err
	}
	files, err := fs.Glob(api.CRDs(), "*.yaml")
	if err != nil {
		return err
	}
	for _, file := range files {
		manifest, err := fs.ReadFile(api.CRDs(), file)
		if err != nil {
			return err
		}
		if err := create(definitions, manifest); err != nil {
			return err
		}
	}
	for kind := range api.NumKinds {
		err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			_, err := client.Resource(kind.Resource()).List(ctx, metav1.ListOptions{Limit: 1})
			if kerrors.IsNotFound(err) {
				return false, nil
			}
			return true, err
		})
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", kind.Resource().Resource, err)
		}
	}
	return nil
}
