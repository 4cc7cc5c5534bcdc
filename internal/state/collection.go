package state

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/query"
)

const (
	defaultHistory = 100

	// replayGap is the oldest part of the history, where no watch may start:
	// the next few writes would overrun it before it had read anything.
	replayGap = 5
)

// A change has no before if it created the resource, and no after if it
// destroyed it.
type change struct {
	before, after *Resource
}

func (c change) id() string {
	if c.after != nil {
		return c.after.Key.ID
	}
	return c.before.Key.ID
}

// A collection holds one kind's resources and recent changes, under the
// store's lock. A nil collection reads as empty.
type collection struct {
	// resources is sorted by ID.
	resources []*Resource

	// ring grows to capacity. Change n, counted from 0, is at n % capacity.
	ring     []change
	capacity int64
	written  int64

	// epoch tells this collection's bookmarks from those of another kind or of
	// an earlier process. It is never zero.
	epoch uint64

	// changed is made by the first watcher to wait, and closed by the next
	// write. That is all a writer ever does for watchers.
	changed chan struct{}
}

func newCollection(history int) *collection {
	return &collection{capacity: int64(history), epoch: rand.Uint64() | 1}
}

func (c *collection) find(id string) (int, bool) {
	return slices.BinarySearchFunc(c.resources, id, func(r *Resource, id string) int {
		return strings.Compare(r.Key.ID, id)
	})
}

func (c *collection) get(id string) *Resource {
	if c == nil {
		return nil
	}
	if i, found := c.find(id); found {
		return c.resources[i]
	}
	return nil
}

func (c *collection) list(selector query.Selector) []*Resource {
	if c == nil {
		return nil
	}
	if selector.ID == nil && len(selector.AnyOf) == 0 {
		return slices.Clone(c.resources)
	}
	var selected []*Resource
	for _, r := range c.resources {
		if selector.Matches(r.Key.ID, r.Labels) {
			selected = append(selected, r)
		}
	}
	return selected
}

func (c *collection) insert(r *Resource) {
	i, _ := c.find(r.Key.ID)
	c.resources = slices.Insert(c.resources, i, r)
	c.record(change{after: r})
}

func (c *collection) replace(r *Resource) {
	i, _ := c.find(r.Key.ID)
	c.record(change{before: c.resources[i], after: r})
	c.resources[i] = r
}

func (c *collection) remove(id string) {
	i, _ := c.find(id)
	c.record(change{before: c.resources[i]})
	c.resources = slices.Delete(c.resources, i, i+1)
}

func (c *collection) record(ch change) {
	if c.written < c.capacity {
		c.ring = append(c.ring, ch)
	} else {
		c.ring[c.written%c.capacity] = ch
	}
	c.written++
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

func (c *collection) change(n int64) change {
	return c.ring[n%c.capacity]
}

// oldestReplayable is negative while the history has room to spare.
func (c *collection) oldestReplayable() int64 {
	return c.written - c.capacity + replayGap
}
