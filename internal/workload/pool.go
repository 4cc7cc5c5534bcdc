package workload

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/function-machines/function-machines/input/v1beta1"
)

// kubeletPods is how many pods a kubelet takes by default.
const kubeletPods = 110

// A pool is one MachineDemand, and its hosts.
type pool struct {
	*v1beta1.MachineDemand
	// growth is nil unless the pool follows pods.
	growth *v1beta1.Growth
	// blank is a new machine with its DaemonSets' pods. It is nil where the pool can buy none.
	blank *host
	// nodes have joined. coming are on their way, and wanted have yet to be bought.
	nodes, coming, wanted []*host
	unhelped              []string
	removable             []string
}

// describe works out the pool's new machine.
func (s *survey) describe(p *pool) {
	g := p.growth
	if g == nil || len(g.Allocatable) == 0 {
		return
	}
	list := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(kubeletPods, resource.DecimalSI), corev1.ResourceEphemeralStorage: *resource.NewQuantity(plenty, resource.BinarySI)}
	for name, text := range g.Allocatable {
		// What cannot be read is none, so no pod counts on it.
		list[corev1.ResourceName(name)], _ = resource.ParseQuantity(text)
	}
	p.blank = &host{pool: p, size: s.units.of(list), free: s.units.of(list)}
	for _, zone := range g.Zones {
		p.blank.sites = append(p.blank.sites, s.site(g, zone))
	}
	if len(g.Zones) == 0 {
		p.blank.sites = []*corev1.Node{s.site(g, "")}
	}
	for _, daemon := range s.daemons {
		if slices.ContainsFunc(p.blank.sites, daemon.accepts) {
			p.blank.add(daemon)
		}
	}
}

// site returns the Node that a new machine would have in a zone.
func (s *survey) site(g *v1beta1.Growth, zone string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "new", Labels: labels.Merge(labels.Set{corev1.LabelOSStable: "linux", corev1.LabelHostname: "new"}, g.Labels)}}
	if zone != "" {
		for key := range s.zoneKeys {
			node.Labels[key] = zone
		}
	}
	for _, t := range g.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	return node
}

func zoneOf(node *corev1.Node) string { return node.Labels[corev1.LabelTopologyZone] }

// machine returns a new one, which may be at any of the sites.
func (p *pool) machine(sites ...*corev1.Node) *host {
	h := *p.blank
	h.sites, h.free, h.pods, h.repellers = slices.Clone(sites), slices.Clone(h.free), slices.Clone(h.pods), slices.Clone(h.repellers)
	return &h
}

// inStock returns the sites at which a machine can be had.
func (p *pool) inStock() []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(p.blank.sites), func(site *corev1.Node) bool { return slices.Contains(p.growth.SoldOut, zoneOf(site)) })
}

// lacksHeadroom returns how many more machines would make up the pool's headroom. Room counts wherever it is.
func (p *pool) lacksHeadroom() int {
	if p.blank == nil || p.growth.Headroom == 0 {
		return 0
	}
	free := make(amounts, len(p.blank.size))
	for _, h := range slices.Concat(p.nodes, p.coming, p.wanted) {
		if !h.closed {
			free.add(h.free, 1)
			// What a Node lacks of its offering, another would lack too.
			for r, listed := range p.blank.size {
				free[r] += max(listed-h.size.at(r), 0)
			}
		}
	}
	lack := 0.0
	for r, each := range p.blank.free {
		if each > 0 && r != storage {
			lack = max(lack, float64(p.growth.Headroom)-float64(free.at(r))/float64(each))
		}
	}
	// Static pods take a little of each Node, and that is no reason for another.
	const slack = 0.1
	return int(math.Ceil(lack - slack))
}

// needs counts the machines that have yet to be bought, by the zone that their pods tie them to.
func (p *pool) needs() (needs []v1beta1.Need) {
	count := map[string]int32{}
	for _, h := range p.wanted {
		zone := ""
		if h.tied {
			zone = zoneOf(slices.MinFunc(h.sites, func(a, b *corev1.Node) int { return int(count[zoneOf(a)] - count[zoneOf(b)]) }))
		}
		count[zone]++
	}
	if lack := p.lacksHeadroom(); lack > 0 {
		count[""] += int32(lack)
	}
	for _, zone := range slices.Sorted(maps.Keys(count)) {
		needs = append(needs, v1beta1.Need{Zone: zone, Machines: count[zone]})
	}
	return needs
}
