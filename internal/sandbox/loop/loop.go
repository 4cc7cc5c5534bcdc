// Package loop runs the sandbox's reconcilers, one at a time and in a
// repeatable order, on a clock that its caller moves.
package loop

import (
	"container/heap"
	"errors"
	"fmt"
	"time"

	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

// retry is the wait after a reconciler's error.
const retry = time.Second

// Never is the wake-up time of a reconciler that waits only for changes.
var Never time.Time

// Earliest returns the first of some times, of which Never is the last.
func Earliest(times ...time.Time) time.Time {
	first := Never
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// A Loop hands a cluster's changes to watchers, and runs the work that they
// queue. It serves one goroutine.
type Loop struct {
	cluster.Cluster

	now      time.Time
	feed     *cluster.Feed
	watchers [api.NumKinds][]func(cluster.Change)
	agenda   agenda
	sequence uint64
}

// New returns a loop whose watchers will first see every object as created.
func New(c cluster.Cluster, now time.Time) *Loop {
	return &Loop{Cluster: c, now: now, feed: c.Watch()}
}

// Now returns the time of the latest Run.
func (l *Loop) Now() time.Time { return l.now }

// On calls watch for each change to an object of type T; old is nil for a
// creation, and current for a removal. A watcher must not write to the cluster.
func On[T api.Object](l *Loop, watch func(old, current T)) {
	var zero T
	l.watchers[zero.KindOf()] = append(l.watchers[zero.KindOf()], func(c cluster.Change) {
		old, _ := c.Old.(T)
		current, _ := c.New.(T)
		watch(old, current)
	})
}

// A Reconciler brings one key up to date, and says when to run again if nothing
// changes first.
type Reconciler func(key string) (time.Time, error)

// A Queue holds the keys that wait for one reconciler.
type Queue struct {
	loop      *Loop
	name      string
	reconcile Reconciler
	waiting   map[string]*item
}

// Queue returns a new queue. Its name appears in errors.
func (l *Loop) Queue(name string, r Reconciler) *Queue {
	return &Queue{loop: l, name: name, reconcile: r, waiting: map[string]*item{}}
}

// Add queues a key behind all the work that is already due.
func (q *Queue) Add(key string) { q.at(key, q.loop.now) }

func (q *Queue) at(key string, due time.Time) {
	l := q.loop
	l.sequence++
	switch it := q.waiting[key]; {
	case it == nil:
		it = &item{queue: q, key: key, due: due, sequence: l.sequence}
		q.waiting[key] = it
		heap.Push(&l.agenda, it)
	case due.Before(it.due):
		it.due, it.sequence = due, l.sequence
		heap.Fix(&l.agenda, it.index)
	}
}

// Run moves the clock forward to now, and does at most limit pieces of the work
// that is due. Work that fails is tried again a second later. Losing a race
// with another writer is not reported as an error.
func (l *Loop) Run(now time.Time, limit int) error {
	if now.After(l.now) {
		l.now = now
	}
	var errs []error
	for ; ; limit-- {
		for _, c := range l.feed.Drain() {
			for _, watch := range l.watchers[c.Object().KindOf()] {
				watch(c)
			}
		}
		if limit == 0 || !l.Busy() {
			return errors.Join(errs...)
		}
		it := l.agenda[0]
		heap.Pop(&l.agenda)
		delete(it.queue.waiting, it.key)

		next, err := it.queue.reconcile(it.key)
		if err != nil {
			next = l.now.Add(retry)
			if !kerrors.IsConflict(err) && !kerrors.IsNotFound(err) && !kerrors.IsAlreadyExists(err) {
				errs = append(errs, fmt.Errorf("cannot reconcile %s %s: %w", it.queue.name, it.key, err))
			}
		}
		if !next.IsZero() {
			it.queue.at(it.key, next)
		}
	}
}

// Busy reports whether any work is due.
func (l *Loop) Busy() bool { return len(l.agenda) > 0 && !l.agenda[0].due.After(l.now) }

// Next returns when the next work is due, or Never.
func (l *Loop) Next() time.Time {
	if len(l.agenda) == 0 {
		return Never
	}
	return l.agenda[0].due
}

// Remove deletes an object if it exists, whatever finalizers it has.
func (l *Loop) Remove(kind api.Kind, key string) error {
	o := l.Get(kind, key)
	if o == nil {
		return nil
	}
	if len(o.Meta().Finalizers) > 0 {
		o = api.Clone(o)
		o.Meta().Finalizers = nil
		if _, err := l.Update(o); err != nil {
			return err
		}
	}
	if err := l.Delete(kind, key); !kerrors.IsNotFound(err) {
		return err
	}
	return nil
}

type item struct {
	queue    *Queue
	key      string
	due      time.Time
	sequence uint64
	index    int
}

// An agenda is a heap of work, by due time and then by order of arrival.
type agenda []*item

func (a agenda) Len() int { return len(a) }

func (a agenda) Less(i, j int) bool {
	if c := a[i].due.Compare(a[j].due); c != 0 {
		return c < 0
	}
	return a[i].sequence < a[j].sequence
}

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *agenda) Push(x any) {
	it, _ := x.(*item)
	it.index = len(*a)
	*a = append(*a, it)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
