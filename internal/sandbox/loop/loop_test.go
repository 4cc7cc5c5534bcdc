package loop

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/state"
)

var start = time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC)

func newLoop() *Loop {
	return New(cluster.NewStore(state.New(state.Options{Now: time.Now}), time.Now, 1), start)
}

func TestWorkRunsByTimeThenArrival(t *testing.T) {
	l := newLoop()
	again := map[string]time.Time{"b": start.Add(time.Hour), "a": start.Add(time.Minute), "c": start.Add(2 * time.Hour)}
	var got []string
	q := l.Queue("test", func(key string) (time.Time, error) {
		got = append(got, key+" "+l.Now().Sub(start).String())
		defer delete(again, key)
		return again[key], nil
	})
	for _, key := range []string{"b", "a", "b", "c"} {
		q.Add(key)
	}
	for !l.Next().IsZero() {
		if err := l.Run(l.Next(), 1); err != nil {
			t.Fatal(err)
		}
		if len(got) == 4 {
			// This brings its timer forward.
			q.Add("c")
		}
	}
	if diff := cmp.Diff([]string{"b 0s", "a 0s", "c 0s", "a 1m0s", "c 1m0s", "b 1h0m0s"}, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestFailedWorkIsTriedAgain(t *testing.T) {
	lostRace := kerrors.NewConflict(api.KindNode.Resource().GroupResource(), "n", io.EOF)
	for cause, want := range map[error]error{io.EOF: io.EOF, lostRace: nil} {
		l := newLoop()
		l.Queue("test", func(string) (time.Time, error) { return Never, cause }).Add("key")
		if err := l.Run(start, 10); !errors.Is(err, want) || !l.Next().Equal(start.Add(retry)) {
			t.Errorf("after %v: got %v and the next try at %s, want %v and a second's wait", cause, err, l.Next(), want)
		}
	}
}
