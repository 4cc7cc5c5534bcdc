package inspect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/preview"
)

// ReadWithRequests is Read, with the MachineRequests too. For a user who may see no pool, those of
// the namespace stand in for their pools.
func ReadWithRequests(ctx context.Context, source kubeapi.Source, namespace string) (*Index, error) {
	x, err := Read(ctx, source)
	team := errors.Is(err, kubeapi.ErrForbidden)
	if err != nil && !team {
		return x, err
	}
	var q kubeapi.Query
	if team {
		q.Namespace = namespace
	}
	requests, listErr := source.List(ctx, kubeapi.Requests, q)
	switch {
	case errors.Is(listErr, kubeapi.ErrForbidden) || errors.Is(listErr, kubeapi.ErrNotServed) || (team && len(requests) == 0):
		return x, err
	case listErr != nil:
		return nil, listErr
	case team:
		x.Notes = nil
	}
	for _, d := range requests {
		claim := &Claim{Resource: kubeapi.Requests, Namespace: d.Namespace(), Name: d.Name()}
		mirror := x.pool(preview.Mirrored(d), []kubeapi.Resource{kubeapi.Requests})
		if i := slices.IndexFunc(x.Pools, func(p *Pool) bool { return p.Claim != nil && *p.Claim == *claim }); i >= 0 {
			x.Pools[i].Conditions = append(x.Pools[i].Conditions, mirror.Conditions.Get(v1beta1.ConditionGranted))
		} else {
			mirror.Claim, x.Pools = claim, append(x.Pools, mirror)
		}
	}
	return x, nil
}

// Mirror reports whether the pool is seen only through its MachineRequest.
func (p *Pool) Mirror() bool { return p.Resource == kubeapi.Requests }

// mirrored is Machines from a request's own status.
func (p *Pool) mirrored() *Status {
	s := &Status{Summary: p.Summary(), Operations: p.Reported.Operations, Machines: []report.Machine{}, Conditions: p.Conditions, Stalls: map[string]report.Stall{}}
	for _, m := range p.Reported.Machines {
		leaving := slices.Contains([]string{"Draining", "Releasing", "Cleaning", "Held"}, m.Phase)
		s.Machines = append(s.Machines, report.Machine{Name: m.Name, Phase: m.Phase, Reason: m.Reason, Message: m.Message, Staying: !leaving})
	}
	for _, o := range s.Operations {
		s.Stalls[o.ID] = report.Stall{Passing: o.Until != ""}
	}
	if s.Replicas > 0 {
		s.Notes = []string{"A request lists only its first 20 machines that are not settled. To see them all, and their pods, takes the platform team's rights."}
	}
	return s
}

// markPlatforms says which remedies are beyond a team's rights.
func (a adviser) markPlatforms(waits []Wait) {
	own := []string{a.Machines("pause"), a.Machines("resume"), a.Machines("approve"), a.Machines("retry")}
	for _, w := range waits {
		for i, r := range w.Remedies {
			if !strings.Contains(r.Command, kubeapi.Requests.String()) && !slices.ContainsFunc(own, func(command string) bool {
				return slices.Equal(strings.Fields(command)[:len(strings.Fields(a.Program))+1], strings.Fields(r.Command)[:len(strings.Fields(a.Program))+1])
			}) {
				w.Remedies[i].Purpose = "for the platform team: " + r.Purpose
			}
		}
	}
}
