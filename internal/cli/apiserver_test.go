package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	authorization "k8s.io/api/authorization/v1"

	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/tree"
)

// An apiServer is a stand-in, which lists and patches objects and runs no controller.
// test/e2e runs the same commands on a real one.
type apiServer struct {
	*testing.T
	kubeconfig string

	mu      sync.Mutex
	objects []manifest.Document
	version string
	// refusals holds the status code for each plural, and denied the rights that no account has.
	refusals map[string]int
	denied   []string
	requests int
	writes   []string
}

func serveAPI(t *testing.T, texts ...string) *apiServer {
	t.Helper()
	s := &apiServer{T: t, version: "v1.34.3", refusals: map[string]int{}}
	s.add(texts...)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.kubeconfig = kubeconfigFor(t, server.URL)
	return s
}

func kubeconfigFor(t *testing.T, url string) string {
	t.Helper()
	return saved(t, "kubeconfig", fmt.Sprintf(
		"apiVersion: v1\nkind: Config\ncurrent-context: c\nclusters: [{name: c, cluster: {server: %q}}]\ncontexts: [{name: c, context: {cluster: c}}]", url))
}

func (s *apiServer) parse(text string) []manifest.Document {
	s.Helper()
	documents, err := manifest.Parse("objects", []byte(text))
	if err != nil {
		s.Fatal(err)
	}
	return documents
}

func (s *apiServer) add(texts ...string) {
	s.Helper()
	for _, text := range texts {
		s.objects = append(s.objects, s.parse(text)...)
	}
}

// edit merges a patch into the objects of a kind whose names start so, or with none deletes them.
func (s *apiServer) edit(kind, name, patch string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	picked := func(d manifest.Document) bool { return d.Kind() == kind && strings.HasPrefix(d.Name(), name) }
	if !slices.ContainsFunc(s.objects, picked) {
		s.Fatalf("there is no %s %s", kind, name)
	}
	if patch == "" {
		s.objects = slices.DeleteFunc(s.objects, picked)
	}
	for i, d := range s.objects {
		if picked(d) {
			s.objects[i].Object = tree.Patch(d.Object, s.parse(patch)[0].Object)
		}
	}
}

// machines runs a command against the server. The flag for that is taken out of what it prints.
func (s *apiServer) machines(stdin string, args ...string) result {
	s.Helper()
	flag := "--kubeconfig=" + s.kubeconfig
	r := machines(s.T, stdin, append(args, flag)...)
	r.Out, r.Err = strings.ReplaceAll(r.Out, " "+flag, ""), strings.ReplaceAll(r.Err, " "+flag, "")
	return r
}

func pluralOf(kind string) string {
	kind = strings.ToLower(kind)
	if stem, ok := strings.CutSuffix(kind, "y"); ok {
		return stem + "ies"
	}
	if strings.HasSuffix(kind, "s") {
		return kind + "es"
	}
	return kind + "s"
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	answer := func(code int, v any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(v) // The command reports an answer that was cut off.
	}
	body, _ := io.ReadAll(r.Body)
	path := strings.Split(r.URL.Path, "/")
	plural, name := path[len(path)-1], ""
	if r.Method == http.MethodPatch {
		plural, name = path[len(path)-2], plural
	}
	refuse := func(code int) {
		answer(code, map[string]any{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": "the stand-in refuses " + plural})
	}

	switch code := max(s.refusals[plural], s.refusals[r.Method+" "+plural]); {
	case code != 0:
		refuse(code)
	case plural == "version":
		answer(http.StatusOK, map[string]string{"gitVersion": s.version})
	case plural == "subjectaccessreviews":
		var review authorization.SubjectAccessReview
		_ = json.Unmarshal(body, &review) // Without attributes, the next line fails the test.
		asked := review.Spec.ResourceAttributes
		review.Status.Allowed = !slices.Contains(s.denied, strings.TrimSuffix(asked.Verb+" "+asked.Resource+"/"+asked.Subresource, "/"))
		answer(http.StatusCreated, review)
	case r.Method == http.MethodPatch:
		if err := s.patch(r, plural, name, body); err != nil {
			refuse(http.StatusConflict)
			return
		}
		answer(http.StatusOK, struct{}{})
	default:
		items := []any{}
		if i := slices.IndexFunc(s.objects, func(d manifest.Document) bool { return pluralOf(d.Kind()) == plural }); i >= 0 {
			query := kubeapi.Query{Labels: r.FormValue("labelSelector"), Fields: r.FormValue("fieldSelector")}
			found, err := kubeapi.Export(s.objects).List(r.Context(), kubeapi.Resource{APIVersion: s.objects[i].APIVersion(), Kind: s.objects[i].Kind()}, query)
			if err != nil {
				s.Error(err)
			}
			for _, d := range found {
				items = append(items, d.Object.AsMap())
			}
		}
		answer(http.StatusOK, map[string]any{"items": items})
	}
}

// patch notes each write as the difference that it made.
func (s *apiServer) patch(r *http.Request, plural, name string, patch []byte) error {
	i := slices.IndexFunc(s.objects, func(d manifest.Document) bool { return pluralOf(d.Kind()) == plural && d.Name() == name })
	old, err := s.objects[i].Object.MarshalJSON()
	if err != nil {
		return err
	}
	apply := func(doc []byte) ([]byte, error) { return jsonpatch.MergePatch(doc, patch) }
	if r.Header.Get("Content-Type") == "application/json-patch+json" {
		steps, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return err
		}
		apply = steps.Apply
	}
	next, err := apply(old)
	if err != nil || r.FormValue("dryRun") != "" {
		return err
	}
	change, err := jsonpatch.CreateMergePatch(old, next)
	s.writes, s.objects[i] = append(s.writes, plural+"/"+name+" "+string(change)), s.parse(string(next))[0]
	return err
}
