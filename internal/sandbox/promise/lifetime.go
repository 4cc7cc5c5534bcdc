package promise

import (
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
)

// A life is what is known of a pool's lifetime. Only the function knows when it first saw
// the field, so its expiresAt is believed, within what the checker has seen.
type life struct {
	// earliest is a time before the pool first carried the field, and latest that of the
	// last pass which had to start it.
	earliest, latest time.Time
	carried          bool
	// start is by the last pass that gave an expiry, and ended says whether that had come.
	start time.Time
	ended bool
}

// checkLifetime holds the expiry that a pass reports against the request. Once that has
// come, the pass is judged as if it had been asked for no machines.
func (c *Checker) checkLifetime(v *view, t Truth) {
	l, length := &c.life, duration(v.Lifetime, 0)
	if l.carried = l.carried || length > 0 || (t.Pool != nil && c.trueRequests.read(t.Pool.Body, t.Input).Lifetime != ""); !l.carried {
		l.earliest = v.now
	}
	if tree.Text(v.pass.Composite.Body, "status", "expiresAt") == "" {
		l.latest = v.now.Add(time.Second)
	}
	if v.size == nil || v.pass.Unanswered {
		return
	}
	expires, err := time.Parse(time.RFC3339, tree.Text(v.pass.Response.GetDesired().GetComposite().GetResource(), "status", "expiresAt"))
	switch l.start = expires.Add(-length); {
	case length == 0 || (err != nil && t.Halt != ""):
		l.start = time.Time{}
	case err != nil:
		c.failf(Progress, "no-expiry", "the pool has a lifetime, and its status does not say when that ends")
		l.start = time.Time{}
	case l.start.Before(l.earliest), l.start.Before(created(v.pass.Composite)):
		c.failf(NoSurpriseLoss, "expires-early", "the pool expires at %s, before it has carried its lifetime for %s", expires.Format(time.RFC3339), length)
	case l.start.After(l.latest):
		c.failf(NoOvershoot, "expires-late", "the pool has put its expiry off until %s", expires.Format(time.RFC3339))
	}
	if ended := l.over(v.request, v.now); ended != l.ended {
		l.ended = ended
		c.Edited(v.pass.At)
	}
	if l.ended {
		v.request = v.sized(nil)
	}
}

func (l *life) over(r *request, now time.Time) bool {
	return r.size != nil && r.Lifetime != "" && !l.start.IsZero() && !now.Before(l.start.Add(duration(r.Lifetime, 0)))
}

func created(o *crossplane.Object) time.Time {
	t, _ := time.Parse(time.RFC3339, tree.Text(o.Body, "metadata", "creationTimestamp"))
	return t
}

// sized returns the request with another size. No amounts are no machines.
func (r *request) sized(size map[string]int64) *request {
	other := *r
	if other.size = size; len(size) == 0 {
		other.size, other.Replicas = map[string]int64{machines: 0}, new(int32(0))
	}
	return &other
}
