package promise

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// Truth is a pool and its surroundings as they really are.
type Truth struct {
	Now     time.Time
	Pool    *crossplane.Object
	Input   *structpb.Struct
	Fleet   *fleet.Fleet
	Cluster cluster.Cluster
	Ledger  *cloud.Ledger
	// Classes returns what the cloud sells, with its stock, quotas and defects, and
	// with every default filled in.
	Classes func() []cloud.Class
	// Halt says why the function can decide nothing, if that is so.
	Halt Waiver
	// NoDrainer is set while nothing answers External drains, and NoSystemNode
	// while drain pods have only the pool's Nodes to run on.
	NoDrainer, NoSystemNode bool
	// PricesMove is set while prices keep changing by themselves.
	PricesMove bool
}

// An oracle judges a pool by the truth. It reads the checker and changes nothing.
type oracle struct {
	*view
	truth   Truth
	history *Checker
	// goods is nil until the first call of market.
	goods []*good
}

func (c *Checker) oracle(t Truth) *oracle {
	v := &view{request: c.trueRequests.read(t.Pool.Body, t.Input), now: t.Now, classes: map[string]*api.MachineClass{}}
	for _, o := range slices.Concat(t.Cluster.List(api.KindClass), t.Cluster.List(api.KindCredential)) {
		v.learn(o)
	}
	for _, m := range t.Fleet.Machines {
		// Its finalizer may keep an abandoned allocation for ever.
		if !m.Abandoned() || m.DeletionTimestamp == nil {
			v.all = append(v.all, &machine{Machine: m, was: m, seen: m.MachineAllocation, node: m.Node, marked: m.Node == nil && c.marked[m.UID]})
		}
	}
	if c.scaling.apply(v); c.life.over(v.request, c.clock.last) {
		v.request = v.sized(nil)
	}
	v.findHome()
	return &oracle{view: v, truth: t, history: c}
}

// supplies reports whether the machine makes up part of the size, now or once it
// is ready.
func (o *oracle) supplies(m *machine) bool {
	return m.Staying() && !lost(m.seen) && !o.history.kept(o.view, m)
}

// worked reports whether the machine has been all that it was bought as.
func (o *oracle) worked(m *machine) bool {
	return m.WasReady && (m.Host.Defect != cloud.NoGPU || !o.wantsDevices())
}

// unreachable reports whether Unbounded lacks the one credential with which to
// finish the machine's launch or release.
func (o *oracle) unreachable(m *machine) bool {
	s := m.Status.Snapshot
	return s != nil && ((m.Phase == fleet.Launching && len(o.credentialsFor(s.SiteName, s.Provider)) != 1) || (!m.Staying() && m.Billed() && o.unreleasable(m)))
}

// unreleasable reports whether any credential but that of the machine's launch matches, or none.
func (v *view) unreleasable(m *machine) bool {
	s := m.Status.Snapshot
	if s == nil {
		return false
	}
	matching := v.credentialsFor(s.SiteName, s.Provider)
	return len(matching) != 1 || string(matching[0].UID) != s.Credential.UID
}
