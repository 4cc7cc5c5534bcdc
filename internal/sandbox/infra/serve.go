package infra

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// Serve is reached through ConfigMaps. The ledger's hosts are spread over pages,
// which keeps each under an API server's limit on size.
const (
	disturbancePrefix = "disturb-"
	refusalKey        = "error"
	ledgerName        = "ledger"
	ledgerKey         = "ledger.json"
	pageSize          = 100

	tick         = 50 * time.Millisecond
	publishEvery = 200 * time.Millisecond
)

// Serve runs the stand-ins on the wall clock until ctx ends. It takes
// disturbances from the cluster and publishes its ledger there, from which a
// later call carries on. See Send and ReadLedger.
func Serve(ctx context.Context, c cluster.Cluster, o Options) error {
	ledger, err := ReadLedger(c)
	if err != nil {
		return err
	}
	p := &publisher{cluster: c, ledger: ledger, page: map[*cloud.Host]int{}, stale: map[int]bool{0: true}}
	i := assemble(ctx, loop.New(c, time.Now()), o, cloud.Options{Ledger: ledger, Changed: p.changed})
	defer i.kubelet.Stop()
	i.watchDisturbances(p)

	for published := loop.Never; ctx.Err() == nil; {
		// One piece of work at a time keeps the clock true under load.
		err := i.loop.Run(time.Now(), 1)
		if time.Since(published) >= publishEvery {
			err, published = errors.Join(err, p.publish()), time.Now()
		}
		if err != nil && ctx.Err() == nil {
			i.options.Log.Warn("Will try again", "error", err.Error())
		}
		if !i.loop.Busy() {
			time.Sleep(tick)
		}
	}
	return p.publish()
}

func (i *Infra) watchDisturbances(p *publisher) {
	queue := i.loop.Queue("disturbance", func(key string) (time.Time, error) {
		m := cluster.Get[*api.ConfigMap](i.loop, key)
		if m == nil || m.Data[refusalKey] != "" {
			return loop.Never, nil
		}
		d, err := disturbanceOf(m.Data)
		if err == nil {
			err = i.Disturb(d)
		}
		switch {
		case kerrors.IsConflict(err):
			return loop.Never, err
		case err != nil:
			m = api.Copy(m)
			m.Data = api.With(m.Data, refusalKey, err.Error())
			_, err = i.loop.Update(m)
			return loop.Never, err
		}
		p.stale[0] = true
		if err := p.publish(); err != nil {
			return loop.Never, err
		}
		return loop.Never, i.loop.Delete(api.KindConfigMap, key)
	})
	loop.On(i.loop, func(_, m *api.ConfigMap) {
		if m != nil && m.Namespace == api.Namespace && strings.HasPrefix(m.Name, disturbancePrefix) {
			queue.Add(api.Key(m))
		}
	})
}

func disturbanceOf(data map[string]string) (Disturbance, error) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if !slices.Contains([]string{"fault", "host", "zone", "condition", "undo"}, key) {
			return Disturbance{}, fmt.Errorf("%s: is not one of fault, host, zone, condition, undo", key)
		}
	}
	if undo := data["undo"]; undo != "" && undo != "true" && undo != "false" {
		return Disturbance{}, fmt.Errorf("undo: %q is not true or false", undo)
	}
	return Disturbance{Fault: cloud.Fault(data["fault"]), Host: data["host"], Zone: data["zone"], Condition: data["condition"], Undo: data["undo"] == "true"}, nil
}

// Send hands a disturbance to Serve, wherever that runs, and waits until it has
// been applied or refused.
func Send(ctx context.Context, c cluster.Cluster, d Disturbance) error {
	m, err := c.Create(&api.ConfigMap{
		ObjectMeta: inSandbox(disturbancePrefix + strconv.FormatUint(rand.Uint64(), 36)),
		Data:       map[string]string{"fault": string(d.Fault), "host": d.Host, "zone": d.Zone, "condition": d.Condition, "undo": strconv.FormatBool(d.Undo)},
	})
	if err != nil {
		return fmt.Errorf("cannot send the disturbance: %w", err)
	}
	return wait.PollUntilContextCancel(ctx, tick, false, func(context.Context) (bool, error) {
		left := cluster.Get[*api.ConfigMap](c, api.Key(m))
		if left == nil || left.Data[refusalKey] == "" {
			return left == nil, nil
		}
		return true, errors.Join(errors.New(left.Data[refusalKey]), c.Delete(api.KindConfigMap, api.Key(m)))
	})
}

func pageName(page int) string {
	if page == 0 {
		return ledgerName
	}
	return ledgerName + "-" + strconv.Itoa(page)
}

// ReadLedger returns the ledger as Serve last published it.
func ReadLedger(c cluster.Cluster) (*cloud.Ledger, error) {
	whole := &cloud.Ledger{}
	names := map[string]bool{}
	for page := 0; len(whole.Hosts) == page*pageSize; page++ {
		m := cluster.Get[*api.ConfigMap](c, api.Namespace+"/"+pageName(page))
		if m == nil {
			break
		}
		var part cloud.Ledger
		if err := json.Unmarshal([]byte(m.Data[ledgerKey]), &part); err != nil {
			return nil, fmt.Errorf("cannot read ConfigMap %s: %w", api.Key(m), err)
		}
		for _, h := range part.Hosts {
			if h == nil || names[h.Name] {
				return nil, fmt.Errorf("cannot read ConfigMap %s: a host is empty or listed twice", api.Key(m))
			}
			names[h.Name] = true
		}
		if whole.Hosts = append(whole.Hosts, part.Hosts...); page == 0 {
			whole.Outages = part.Outages
		}
	}
	return whole, nil
}

// A publisher writes the pages of a ledger that have changed.
type publisher struct {
	cluster cluster.Cluster
	ledger  *cloud.Ledger
	page    map[*cloud.Host]int
	stale   map[int]bool
}

func (p *publisher) changed(h *cloud.Host) {
	for n := len(p.page); n < len(p.ledger.Hosts); n++ {
		p.page[p.ledger.Hosts[n]] = n / pageSize
	}
	p.stale[p.page[h]] = true
}

func (p *publisher) publish() error {
	for _, page := range slices.Sorted(maps.Keys(p.stale)) {
		part := cloud.Ledger{Hosts: p.ledger.Hosts[page*pageSize : min((page+1)*pageSize, len(p.ledger.Hosts))]}
		if page == 0 {
			part.Outages = p.ledger.Outages
		}
		text, err := json.Marshal(part)
		if err == nil {
			err = put(p.cluster, &api.ConfigMap{ObjectMeta: inSandbox(pageName(page)), Data: map[string]string{ledgerKey: string(text)}})
		}
		if err != nil {
			return fmt.Errorf("cannot publish the ledger: %w", err)
		}
		delete(p.stale, page)
	}
	return nil
}
