package size

import (
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// The warning comes a tenth of the lifetime before its end, within these bounds.
const (
	shortestNotice = 5 * time.Minute
	longestNotice  = time.Hour
)

// A Life is the lifetime of a pool. The zero Life is none.
type Life struct {
	Memory  *stored.Life
	Expires time.Time
	Ended   bool
}

// Asked returns the view with the request as it stands now: for no machines, once its
// lifetime has ended.
func Asked(v *view.View, memory *stored.Recalled) *view.View {
	if !lifeOf(v, memory, reason.NewLog(v.Now)).Ended {
		return v
	}
	emptied := *v
	emptied.Spec = new(*v.Spec)
	emptied.Spec.Target, emptied.Spec.Autoscaling = placement.Resources{placement.Machines: 0}, nil
	return &emptied
}

func lifeOf(v *view.View, memory *stored.Recalled, log *reason.Log) Life {
	if v.Spec.Lifetime == 0 || memory.State == stored.Pruned {
		return Life{}
	}
	life := stored.Life{Since: stored.StampOf(v.Now.Add(time.Second - 1))}
	switch was := memory.Life; {
	case was != nil && was.Since >= max(stored.StampOf(v.Created.Add(-view.CacheLag)), 1) && was.Since <= stored.StampOf(v.Now.Add(view.CacheLag)):
		// Any other time is damage, and would end it early or never.
		life = *was
	case memory.New() && v.Now.Sub(v.Created) <= 2*view.CacheLag:
		// Stale view: every first pass then counts from the same time.
		life.Since = stored.StampOf(v.Created)
	}
	expires := life.Since.Plus(v.Spec.Lifetime + time.Second - 1).Truncate(time.Second)
	tell := func(told *stored.Stamp, event reason.EventKind, detail reason.DetailKind) {
		if *told != stored.StampOf(expires) {
			*told = stored.StampOf(expires)
			log.Event(event, "lifetime", reason.Detail{Kind: detail, Subject: expires.Format(time.RFC3339)})
		}
	}
	ended := log.Passed(expires)
	switch {
	case ended:
		tell(&life.Ended, reason.LifetimeEnded, reason.HasExpired)
	case log.Passed(expires.Add(-min(max(v.Spec.Lifetime/10, shortestNotice), longestNotice))):
		tell(&life.Warned, reason.LifetimeEnding, reason.Expires)
	}
	return Life{Memory: &life, Expires: expires, Ended: ended}
}
