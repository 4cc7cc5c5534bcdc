package kubeapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"google.golang.org/protobuf/types/known/structpb"
	authorization "k8s.io/api/authorization/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/tree"
)

// Errors that a Client wraps.
var (
	ErrForbidden = errors.New("no permission")
	ErrNotServed = errors.New("the cluster does not serve")
)

// fieldManager is who the API server records as the writer.
const fieldManager = "machines"

// A Client is a live cluster. It makes one request for each call.
type Client struct {
	rest *rest.RESTClient
	host string
}

// New connects to nothing yet.
func New(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = "application/json", "application/json"
	client, err := rest.UnversionedRESTClientFor(config)
	return &Client{rest: client, host: config.Host}, err
}

// do sends a request. what completes "no permission to".
func (c *Client) do(ctx context.Context, req *rest.Request, what string) ([]byte, error) {
	result := req.Do(ctx)
	body, _ := result.Raw() // Error has the server's own words, and Raw has not.
	err := result.Error()
	switch transport, failed := errors.AsType[*url.Error](err); {
	case err == nil:
		return body, nil
	case failed:
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w; check --kubeconfig and --context", c.host, transport.Err)
	case kerrors.IsUnauthorized(err):
		return nil, fmt.Errorf("the cluster at %s does not accept your credentials; log in again", c.host)
	case kerrors.IsForbidden(err):
		return nil, fmt.Errorf("%w to %s: %w", ErrForbidden, what, err)
	}
	return nil, fmt.Errorf("cannot %s: %w", what, err)
}

// List implements Source.
func (c *Client) List(ctx context.Context, r Resource, q Query) ([]manifest.Document, error) {
	if r.Plural == "" {
		return nil, fmt.Errorf("%w the kind %s", ErrNotServed, r.Kind)
	}
	req := c.rest.Get().AbsPath(r.path(q.Namespace, ""))
	if q.Labels != "" {
		req.Param("labelSelector", q.Labels)
	}
	if q.Fields != "" {
		req.Param("fieldSelector", q.Fields)
	}
	body, err := c.do(ctx, req, "list "+r.String())
	if kerrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w %s in version %s", ErrNotServed, r, r.APIVersion)
	}
	if err != nil {
		return nil, err
	}
	list := &structpb.Struct{}
	if err := list.UnmarshalJSON(body); err != nil {
		return nil, fmt.Errorf("%s does not answer as a Kubernetes API server does", c.host)
	}
	var documents []manifest.Document
	header := tree.Texts("apiVersion", r.APIVersion, "kind", r.Kind).GetStructValue()
	for _, item := range tree.Items(list, "items") {
		d := manifest.Document{Object: tree.Patch(item.GetStructValue(), header)}
		d.File = r.Kind + " " + d.Name() + " in the cluster"
		documents = append(documents, d)
	}
	return documents, nil
}

// A Patch is one write to one object.
type Patch struct {
	Resource        Resource
	Namespace, Name string
	Type            types.PatchType
	Body            []byte
}

// Patch writes, or with dryRun has the server check the write and forget it.
func (c *Client) Patch(ctx context.Context, p Patch, dryRun bool) error {
	req := c.rest.Patch(p.Type).AbsPath(p.Resource.path(p.Namespace, p.Name)).Param("fieldManager", fieldManager).Body(p.Body)
	if dryRun {
		req.Param("dryRun", metav1.DryRunAll)
	}
	_, err := c.do(ctx, req, fmt.Sprintf("patch %s %s", p.Resource.Kind, p.Name))
	return err
}

// Version returns that of Kubernetes, such as v1.34.3.
func (c *Client) Version(ctx context.Context) (string, error) {
	var info struct {
		GitVersion string `json:"gitVersion"`
	}
	body, err := c.do(ctx, c.rest.Get().AbsPath("/version"), "read the version")
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	return info.GitVersion, err
}

// Allows reports whether a service account has a right.
func (c *Client) Allows(ctx context.Context, namespace, account string, right authorization.ResourceAttributes) (bool, error) {
	reviews := Resource{"authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews"}
	review := authorization.SubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: reviews.APIVersion, Kind: reviews.Kind},
		Spec: authorization.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + namespace + ":" + account, ResourceAttributes: &right,
			Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"},
		},
	}
	body, err := json.Marshal(review)
	if err == nil {
		body, err = c.do(ctx, c.rest.Post().AbsPath(reviews.path("", "")).SetHeader("Content-Type", "application/json").Body(body), "create "+reviews.String())
	}
	if err == nil {
		err = json.Unmarshal(body, &review)
	}
	return review.Status.Allowed, err
}
