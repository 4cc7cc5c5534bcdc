package preview

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/team"
	"github.com/function-machines/function-machines/internal/tree"
)

// ofTeams reports whether an object, or a reference to a type, is a tenant or a request.
func ofTeams(s *structpb.Struct) bool {
	kind := tree.Text(s, "kind")
	return tree.Text(s, "apiVersion") == team.APIVersion && (kind == team.KindTenant || kind == team.KindRequest)
}

// readTeam takes a tenant or a request. An edit and an export of one become one document.
func (l *loader) readTeam(d manifest.Document) error {
	if err := malformed(d, &envelope{}); err != nil {
		return err
	}
	if d.Kind() == team.KindRequest && d.Namespace() == "" {
		d.Object = tree.With(d.Object, text(cmp.Or(l.Namespace, "default")), "metadata", "namespace")
	}
	i := slices.IndexFunc(l.teams, func(other manifest.Document) bool {
		return crossplane.KeyOf(other.Object) == crossplane.KeyOf(d.Object)
	})
	if i < 0 {
		l.teams = append(l.teams, d)
		return nil
	}
	both := []manifest.Document{l.teams[i], d}
	if l.teams[i] = prefer(both, false); l.editsCluster(d) {
		l.teams[i].Object = applied(d.Object, both[0].Object)
	}
	return nil
}

// serveTenants adds the pools of each tenant that the files touch, as edits. Grants are taken to
// need no wait, and no request to be deleted.
func (l *loader) serveTenants() error {
	var errs []error
	l.answers = map[string][]string{}
	for _, d := range l.teams {
		switch {
		case l.Survey:
		case d.Kind() == team.KindTenant:
			errs = append(errs, l.serveTenant(d))
		case d.Node != nil && l.teamDocument(team.KindTenant, "", d.Namespace()) == nil:
			errs = append(errs, d.Errorf("no MachineTenant is named %s, so this request gets no machines; add the tenant, or set metadata.namespace", d.Namespace()))
		}
	}
	return errors.Join(errs...)
}

func (l *loader) teamDocument(kind, namespace, name string) *manifest.Document {
	for i, d := range l.teams {
		if crossplane.KeyOf(d.Object) == (crossplane.Key{Kind: kind, Namespace: namespace, Name: name}) {
			return &l.teams[i]
		}
	}
	return nil
}

func (l *loader) serveTenant(tenant manifest.Document) error {
	if !slices.ContainsFunc(l.teams, func(d manifest.Document) bool {
		return d.Node != nil && cmp.Or(d.Namespace(), d.Name()) == tenant.Name()
	}) {
		return nil
	}
	if _, faults := request.ReadTenant(tree.Sub(tenant.Object, "spec")); len(faults) > 0 {
		return tenant.Errors(faults)
	}
	composite := tree.With(tree.With(tenant.Object, nil, "metadata", "managedFields"), nil, "status")
	result := team.Serve(&team.View{Composite: composite, Cluster: l.find})
	var status v1beta1.MachineTenantStatus
	_ = structs.Decode(result.Status, &status) // It has just been encoded.

	var errs []error
	for _, a := range status.Requests {
		d, name := l.teamDocument(team.KindRequest, tenant.Name(), a.Name), team.PoolName(tenant.Name(), a.Name)
		if d == nil {
			continue
		}
		if a.Reason == report.ReasonInvalidRequest && d.Node != nil && d.Get("metadata", "uid") == nil {
			errs = append(errs, cmp.Or(d.Errors(result.Faults[a.Name]), d.Errorf("%s", a.Message)))
			continue
		}
		var notes []string
		if a.Reason != team.ReasonGranted {
			notes = []string{fmt.Sprintf("The request %s/%s would say %s: %s.", tenant.Name(), a.Name, a.Reason, a.Message)}
		}
		i := slices.IndexFunc(result.Pools, func(pool *structpb.Struct) bool { return tree.Text(pool, "metadata", "name") == name })
		if i < 0 {
			l.notes = append(l.notes, notes...)
			continue
		}
		pool := *d
		pool.Object, pool.Node = result.Pools[i], cmp.Or(d.Node, tenant.Node)
		l.composites, l.answers[name] = append(l.composites, pool), notes
	}
	return errors.Join(errs...)
}

// find is the cluster as a tenant sees it.
func (l *loader) find(q team.Query) (found []*structpb.Struct, answered bool) {
	var all []*structpb.Struct
	for _, d := range slices.Concat(l.teams, l.composites) {
		all = append(all, d.Object)
	}
	for _, o := range l.objects[q.Kind] {
		all = append(all, o.Body)
	}
	for _, body := range all {
		o := crossplane.NewObject(body)
		labelled := !slices.ContainsFunc(slices.Collect(maps.Keys(q.Labels)), func(key string) bool { return o.Label(key) != q.Labels[key] })
		if o.Kind == q.Kind && o.Namespace == q.Namespace && cmp.Or(q.Name, o.Name) == o.Name && labelled {
			found = append(found, body)
		}
	}
	return found, true
}

// Mirrored returns a MachineRequest as a pool that is only to be looked at.
func Mirrored(d manifest.Document) *Pool {
	return &Pool{request: d, composite: d.Object, pipeline: &pipeline{}}
}
