package team

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

var now = time.Date(2030, time.January, 7, 0, 0, 0, 0, time.UTC)

func parse(t *testing.T, text string) *structpb.Struct {
	t.Helper()
	s := &structpb.Struct{}
	if err := yaml.Unmarshal([]byte(text), s); err != nil {
		t.Fatal(err)
	}
	return s
}

// A world is a tenant ml with no lag, whose pools hold what they are asked to at once.
type world struct {
	*testing.T
	now     time.Time
	tenant  *structpb.Struct
	objects map[string]*structpb.Struct
	last    Result
}

func newWorld(t *testing.T, spec string) *world {
	t.Helper()
	w := &world{T: t, now: now, objects: map[string]*structpb.Struct{}}
	w.tenant = parse(t, `{kind: MachineTenant, metadata: {name: ml, uid: t, managedFields: [{manager: kubectl}]}, spec: {classes: [{name: gpu}], `+spec+`}}`)
	w.define("CustomResourceDefinition", "machinepools", "uid: a")
	w.define("CustomResourceDefinition", "machinerequests", "uid: b")
	w.define("CompositeResourceDefinition", "machinerequests", "uid: c")
	return w
}

func (w *world) put(o *structpb.Struct) {
	w.objects[tree.Text(o, "kind")+"/"+tree.Text(o, "metadata", "name")] = o
}

func (w *world) define(kind, plural, meta string) {
	w.put(parse(w.T, fmt.Sprintf(`{kind: %s, metadata: {name: %s.%s, %s}, status: {conditions: [{type: Established, status: "True"}]}}`, kind, plural, v1beta1.Group, meta)))
}

func (w *world) ask(name, spec string) {
	w.put(parse(w.T, fmt.Sprintf(`{kind: MachineRequest, metadata: {name: %s, namespace: ml, uid: u, generation: %d}, spec: {%s}}`, name, w.now.Sub(now)/time.Second+1, spec)))
}

func (w *world) find(q Query) (found []*structpb.Struct, _ bool) {
	for _, key := range slices.Sorted(maps.Keys(w.objects)) {
		if kind, name, _ := strings.Cut(key, "/"); kind == q.Kind && cmp.Or(q.Name, name) == name {
			found = append(found, w.objects[key])
		}
	}
	return found, true
}

// run reconciles the tenant every ten seconds.
func (w *world) run(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); w.now = w.now.Add(10 * time.Second) {
		v := &View{Now: w.now, Composite: w.tenant, Cluster: w.find}
		pools, _ := w.find(Query{Kind: KindPool})
		for _, pool := range pools {
			if tree.Text(pool, "metadata", "labels", v1beta1.LabelTenant) != "" {
				v.Composed = append(v.Composed, pool)
			}
		}
		w.last = Serve(v)
		for _, pool := range v.Composed {
			delete(w.objects, KindPool+"/"+tree.Text(pool, "metadata", "name"))
		}
		for _, pool := range w.last.Pools {
			w.put(tree.With(pool, tree.Get(pool, "spec", "replicas"), "status", "replicas"))
		}
		w.tenant = tree.With(w.tenant, structpb.NewStructValue(w.last.Status), "status")
	}
}

// outcome gives each answer's reason, and its pool's replicas and limit.
func (w *world) outcome() (all []string) {
	for _, item := range tree.Items(w.tenant, "status", "requests") {
		name := tree.Text(item.GetStructValue(), "name")
		line := name + " " + tree.Text(item.GetStructValue(), "reason")
		if pool := tree.Sub(w.objects[KindPool+"/"+PoolName("ml", name)], "spec"); tree.Get(pool, "limits") != nil {
			line += fmt.Sprintf(" %g/%g", tree.Get(pool, "replicas").GetNumberValue(), tree.Get(pool, "limits", "maxReplicas").GetNumberValue())
		}
		all = append(all, line)
	}
	return all
}

func TestTenant(t *testing.T) {
	gone := func(w *world) { delete(w.objects, "MachineRequest/a") }
	for name, tc := range map[string]struct {
		reason, tenant string
		change         func(*world)
		want           []string
	}{
		"Deleted": {"Its pool is emptied and removed.", "", gone, nil},
		"XRDDying": {"The requests go with it.", "", func(w *world) {
			gone(w)
			w.run(time.Minute)
			w.define("CompositeResourceDefinition", "machinerequests", `uid: c, deletionTimestamp: "2030-01-07T00:00:00Z"`)
		}, []string{"a Pending 3/4"}},
		"CRDMissing": {"Nothing is known of them.", "", func(w *world) {
			gone(w)
			delete(w.objects, "CustomResourceDefinition/machinerequests."+v1beta1.Group)
		}, []string{"a Pending 3/4"}},
		"Restored": {"A request may come back later than its tenant.", "", func(w *world) {
			gone(w)
			w.tenant = tree.With(w.tenant, structpb.NewStringValue("new"), "metadata", "uid")
		}, []string{"a AwaitingRequest 3/4"}},
		"MemoryLost": {"The pools have the grants, even past a lowered quota.", "quota: {machines: 3}", func(w *world) {
			w.tenant = tree.With(tree.With(w.tenant, nil, "status"), structpb.NewNumberValue(1), "spec", "quota", "machines")
			w.ask("b", "replicas: 1")
		}, []string{"a Granted 3/4", "b QuotaExceeded 0/1"}},
		"InvalidTenant": {"Every pool stays as it is.", "", func(w *world) {
			w.tenant = tree.With(w.tenant, structpb.NewStringValue("soon"), "spec", "defaults", "lifetime")
			w.ask("a", "replicas: 0")
		}, []string{"a InvalidTenant 3/4"}},
		"NameTaken": {"A request takes over no pool of the platform's.", "", func(w *world) {
			w.put(parse(w.T, `{kind: MachinePool, metadata: {name: ml.b}, spec: {replicas: 7}}`))
			w.ask("b", "replicas: 0")
		}, []string{"a Granted 3/4", "b InvalidRequest"}},
		"OwnSurge":      {"Only the tenant raises it.", "", func(w *world) { w.ask("a", "replicas: 3, disruption: {maxSurge: 100%}") }, []string{"a Granted 3/4"}},
		"EnforcedSurge": {"A percentage is of the grant.", "enforced: {disruption: {maxSurge: 50%}}", func(*world) {}, []string{"a Granted 3/5"}},
		"OwnLimit":      {"The tighter one applies.", "", func(w *world) { w.ask("a", "replicas: 3, limits: {maxReplicas: 3}") }, []string{"a Granted 3/3"}},
		"Autoscaling": {"It is charged its maximum.", "quota: {machines: 5}", func(w *world) {
			w.ask("a", "autoscaling: {minReplicas: 6, maxReplicas: 9}")
			w.run(5 * time.Minute)
			if got := tree.Sub(w.objects["MachinePool/ml.a"], "spec", "autoscaling"); !tree.Equal(got, parse(w.T, "{minReplicas: 5, maxReplicas: 5}")) {
				w.Errorf("got %v", got)
			}
		}, []string{"a QuotaExceeded 0/6"}},
		"Capacity":     {"It must say how many machines it may hold.", "", func(w *world) { w.ask("a", `capacity: {cpu: "8"}`) }, []string{"a InvalidRequest 3/4"}},
		"UnknownField": {"It would end the pass for all.", "", func(w *world) { w.ask("a", "replicas: 1, colour: red") }, []string{"a InvalidRequest 3/4"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.tenant)
			w.ask("a", "replicas: 3")
			w.run(time.Minute)
			tc.change(w)
			w.run(10 * time.Minute)
			if diff := gocmp.Diff(tc.want, w.outcome()); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestTenantHasALimitOfRequests(t *testing.T) {
	w := newWorld(t, "")
	for i := range 3 * MaxRequests {
		w.ask(fmt.Sprintf("r%03d", i), "replicas: 1")
	}
	w.run(5 * time.Minute)
	got := []any{len(w.last.Pools), w.outcome()[MaxRequests-1 : MaxRequests+1], tree.Get(w.tenant, "status", "unread").GetNumberValue()}
	if diff := gocmp.Diff([]any{MaxRequests, []string{"r049 Granted 1/2", "r050 TooManyRequests"}, float64(MaxRequests)}, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestNoTwoRequestsShareAPool(t *testing.T) {
	long := strings.Repeat("n", 63)
	seen := map[string]bool{}
	for _, r := range [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"a", "b.c"}, {long, "x"}, {long, "y"}, {long[:62], "n-x"}, {"a", long}} {
		name := PoolName(r[0], r[1])
		if seen[name] || len(validation.IsValidLabelValue(name))+len(validation.IsDNS1123Subdomain(name)) > 0 {
			t.Errorf("%q gets the name %q, which is taken or invalid", r, name)
		}
		seen[name] = true
	}
}

// The stored formats of this release, which every later one must read.
func TestStoredFormats(t *testing.T) {
	const (
		grant  = `{"request":"a","version":"u/1","machines":3,"surge":1,"witness":"0123456789ab","deleted":true}`
		memory = `{"version":1,"of":"t","accounts":{"ml.a":{"version":"u/1","ask":[1,5,0],"granted":[1,3,0],"peak":[1,6,0],"recent":[1,5,0],"frees":1893974400,"applied":"u/2",` +
			`"dealt":[1,4,0],"promised":[1,4,0],"lapses":1893974500,"missing":1893974300,"dropped":1893974200}},"deal":{"outcome":"a1","pools":"b2","since":1893974310,"seen":1893974312,"ripe":true}}`
	)
	pool := &unbounded.Meta{Name: "ml.a", Labels: map[string]string{v1beta1.LabelTenant: "ml"}, Annotations: map[string]string{v1beta1.AnnotationGrant: grant}}
	if diff := gocmp.Diff([]string{grant, memory}, []string{encode(GrantOf(pool)), encode(recall(memory, "t"))}); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
