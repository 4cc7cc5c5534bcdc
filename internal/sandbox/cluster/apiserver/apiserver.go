// Package apiserver is a cluster.Cluster on a real Kubernetes API server.
package apiserver

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

const requestTimeout = time.Minute

// A Cluster reads from a cache, which watches and its own writes keep up to
// date. It sees only the ConfigMaps and Secrets in api.Namespace. It is safe for
// concurrent use.
type Cluster struct {
	ctx    context.Context
	client dynamic.Interface

	mu     sync.Mutex
	tables [api.NumKinds]table
	feeds  []*cluster.Feed
}

type table struct {
	rows map[string]api.Object
	// sorted is nil when it has to be built again.
	sorted []api.Object
	// buried holds the UIDs of objects that a write of ours removed, until the
	// watch has caught up.
	buried map[string]bool
}

// Connect lists every kind, and then watches them until ctx ends.
func Connect(ctx context.Context, config *rest.Config) (*Cluster, error) {
	client, err := dynamic.NewForConfig(unthrottled(config))
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the API server: %w", err)
	}
	c := &Cluster{ctx: ctx, client: client}
	var synced []cache.InformerSynced
	for kind := range api.NumKinds {
		c.tables[kind] = table{rows: map[string]api.Object{}, buried: map[string]bool{}}
		done, err := c.inform(kind)
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", kind.Resource().Resource, err)
		}
		synced = append(synced, done)
	}
	if !cache.WaitForCacheSync(ctx.Done(), synced...) {
		return nil, ctx.Err()
	}
	return c, nil
}

func unthrottled(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config
}

func (c *Cluster) inform(kind api.Kind) (cache.InformerSynced, error) {
	namespace := metav1.NamespaceAll
	if kind == api.KindConfigMap || kind == api.KindSecret {
		namespace = api.Namespace
	}
	objects := c.client.Resource(kind.Resource()).Namespace(namespace)
	// An informer would retry for ever, and say nothing.
	if _, err := objects.List(c.ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return nil, err
	}
	changed := func(item any) {
		if o, err := decode(kind, item); err == nil {
			c.store(o)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return objects.List(ctx, o) },
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return objects.Watch(ctx, o) },
		},
		ObjectType: &unstructured.Unstructured{},
		Transform: func(item any) (any, error) {
			if u, ok := item.(*unstructured.Unstructured); ok {
				u.SetManagedFields(nil)
			}
			return item, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    changed,
			UpdateFunc: func(_, item any) { changed(item) },
			DeleteFunc: func(item any) {
				if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
					item = missed.Obj
				}
				if o, err := decode(kind, item); err == nil {
					c.remove(o, false)
				}
			},
		},
	})
	go informer.RunWithContext(c.ctx)
	return informer.HasSynced, nil
}

func decode(kind api.Kind, item any) (api.Object, error) {
	text, err := json.Marshal(item)
	if err != nil {
		return nil, err
	}
	o := kind.New()
	if err := json.Unmarshal(text, o); err != nil {
		return nil, fmt.Errorf("cannot read a %s: %w", kind, err)
	}
	o.Meta().ManagedFields = nil
	return o, nil
}

func version(o api.Object) uint64 {
	v, _ := strconv.ParseUint(o.Meta().ResourceVersion, 10, 64)
	return v
}

// store caches an object unless a later version is known, and returns the
// cache's own pointer if that is the same version.
func (c *Cluster) store(o api.Object) api.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, key := &c.tables[o.KindOf()], api.Key(o)
	old := t.rows[key]
	switch {
	case old != nil && version(old) == version(o):
		return old
	case old != nil && version(old) > version(o), t.buried[string(o.Meta().UID)]:
		return o
	case old != nil && old.Meta().UID != o.Meta().UID:
		c.publish(t, cluster.Change{Old: old})
		old = nil
	}
	t.rows[key] = o
	c.publish(t, cluster.Change{Old: old, New: o})
	return o
}

// remove drops an object from the cache, on our own word or the watch's.
func (c *Cluster) remove(o api.Object, ours bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, key, uid := &c.tables[o.KindOf()], api.Key(o), o.Meta().UID
	old := t.rows[key]
	if !ours {
		delete(t.buried, string(uid))
	}
	if old == nil || old.Meta().UID != uid {
		return
	}
	if ours {
		t.buried[string(uid)] = true
	}
	delete(t.rows, key)
	c.publish(t, cluster.Change{Old: old})
}

func (c *Cluster) publish(t *table, change cluster.Change) {
	t.sorted = nil
	for _, f := range c.feeds {
		f.Push(change)
	}
}

// Get implements cluster.Cluster.
func (c *Cluster) Get(kind api.Kind, key string) api.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tables[kind].rows[key]
}

// List implements cluster.Cluster.
func (c *Cluster) List(kind api.Kind) []api.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tables[kind].list()
}

func (t *table) list() []api.Object {
	if t.sorted == nil {
		t.sorted = make([]api.Object, 0, len(t.rows))
		for _, key := range slices.Sorted(maps.Keys(t.rows)) {
			t.sorted = append(t.sorted, t.rows[key])
		}
	}
	return t.sorted
}

// Watch implements cluster.Cluster.
func (c *Cluster) Watch() *cluster.Feed {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := &cluster.Feed{}
	for kind := range c.tables {
		for _, o := range c.tables[kind].list() {
			f.Push(cluster.Change{New: o})
		}
	}
	c.feeds = append(c.feeds, f)
	return f
}
