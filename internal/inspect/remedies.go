package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/team"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// edit opens the object that holds the request.
func (a adviser) edit() string { return a.onRequest("edit") }

func (a adviser) onRequest(verb string) string {
	if c := a.pool.Claim; c != nil && !a.pool.Mirror() {
		return a.Kubectl(verb, cmp.Or(c.Resource.String(), "claim")+"/"+c.Name, "--namespace", c.Namespace)
	}
	return a.Kubectl(verb, a.object())
}

func (a adviser) object() string {
	r := a.pool.Resource
	r.Plural = cmp.Or(r.Plural, strings.ToLower(r.Kind))
	return r.String() + "/" + a.pool.Meta.Name
}

func (a adviser) editComposition() string {
	return a.Kubectl("edit", "composition", cmp.Or(a.pool.Composition(), "machinepools."+v1beta1.Group))
}

// first returns the name of the first machine that passes the test, or else the pool's.
func (a adviser) first(test func(report.Machine) bool) string {
	if i := slices.IndexFunc(a.status.Machines, test); i >= 0 {
		return a.status.Machines[i].Name
	}
	return a.name
}

// forPool says whether a wait of the whole pool passes by itself, and how to end it.
func (a adviser) forPool(why string) (passing bool, _ []Remedy) {
	doctor, retry := Remedy{"check the install", a.Machines("doctor")}, a.Machines("retry", a.name)
	explain := Remedy{"see why each offering lost", a.Machines("plan", "--live", "--pool", a.pool.Meta.Name, "--explain")}
	edit := func(purpose string) []Remedy { return []Remedy{{purpose, a.edit()}} }
	switch why {
	case reasonCrossplanePaused:
		return false, []Remedy{{"let Crossplane go on", a.Kubectl("annotate", a.object(), annotationPaused+"-")}}
	case reasonNotSynced, reasonNotReconciled, report.ReasonAwaitingResources:
		return false, []Remedy{doctor, {"see Crossplane's events", a.Kubectl("describe", a.object())}}
	case report.ReasonInvalidRequest, report.ReasonInvalidWindow, report.ReasonInvalidRollout, report.ReasonInvalidSchedule:
		return false, edit("correct the field")
	case report.ReasonDemandMissing, report.ReasonDemandStale:
		return false, []Remedy{{"see whether the workload controller runs", a.Kubectl("get", "deployments,pods", "--namespace", "function-machines-workloads")}}
	case report.ReasonAtMaximum:
		return false, edit("raise autoscaling.maxReplicas")
	case report.ReasonPodsUnhelped:
		return false, []Remedy{{"see why the scheduler refuses them", a.Kubectl("get", "events", "--all-namespaces", "--field-selector", "reason=FailedScheduling")}}
	case team.ReasonPending:
		return true, nil
	case team.ReasonQuotaExceeded, team.ReasonTooManyRequests:
		return false, append(edit("ask for less, here or in another request"), Remedy{"raise the quota", a.Kubectl("edit", kubeapi.Tenants.String()+"/"+a.pool.Claim.Namespace)})
	case team.ReasonNoTenant, team.ReasonInvalidTenant:
		return false, []Remedy{{"make or correct the MachineTenant " + a.pool.Claim.Namespace, a.Kubectl("get", kubeapi.Tenants.String())}}
	case report.ReasonDrainMisconfigured:
		return false, []Remedy{{"remove the flag", a.editComposition()}}
	case placement.ReasonLimitReached:
		return false, append(edit("ask for less"), Remedy{"raise limits.maxReplicas", a.editComposition()})
	case report.ReasonMemoryPruned:
		return false, []Remedy{{"declare the field", a.Kubectl("edit", "xrd", a.pool.Resource.String())}}
	case report.ReasonMemoryTooNew:
		return false, []Remedy{{"name the later release again", a.Kubectl("edit", "functions.pkg.crossplane.io")}}

	case placement.ReasonNoClass:
		return false, append([]Remedy{{"see the classes", a.Kubectl("get", "machineclasses", "--show-labels")}}, edit("select one of them")...)
	case placement.ReasonClassNotReady, placement.ReasonOfferingsExpired, placement.ReasonCredentialMissing, placement.ReasonCredentialAmbiguous:
		return false, append([]Remedy{{"see what each class lacks, and how to mend it", doctor.Command}}, edit("select another class")...)
	case placement.ReasonNothingFits, placement.ReasonOfferingsUnavailable:
		return false, append([]Remedy{explain}, edit("ask for less, or select more classes")...)
	case placement.ReasonCoolingDown:
		return false, append([]Remedy{{"try again now, once the cause is mended", retry}}, edit("select more classes")...)
	case placement.ReasonCostCapReached, report.ReasonCostCapExceeded:
		return false, edit("raise placement.maxHourlyCost, or ask for less")
	case placement.ReasonNoUsablePrice, placement.ReasonUnpricedSkipped:
		return why == placement.ReasonUnpricedSkipped, append([]Remedy{explain}, edit("remove placement.maxHourlyCost, or select classes that have prices")...)
	case placement.ReasonSpreadUnsatisfiable:
		return false, append([]Remedy{explain}, edit("set whenUnsatisfiable to Relax")...)
	case placement.ReasonSpotUnavailable:
		return false, edit("set placement.spot.fallback to true, or allow more types")
	case placement.ReasonSpotFallback, placement.ReasonSpreadRelaxed, placement.ReasonTooMuchSpot:
		return false, append([]Remedy{explain}, edit("select more classes, or raise a cap that is in the way")...)
	case report.ReasonGrowthGivenBack:
		return false, append([]Remedy{{"make the next attempt now", retry}}, edit("select more classes, ask for less, or raise placement.allOrNothing.within")...)
	case report.ReasonLifetimeEnded:
		return false, append(edit("raise or remove lifetime"), Remedy{"or, once it is empty, delete the pool", a.onRequest("delete")})
	case report.ReasonAwaitingRoom:
		return true, edit("raise disruption.maxSurge")
	case report.ReasonPoolTooLarge:
		return false, edit("ask for less")
	case report.ReasonLaunching, report.ReasonRepairing:
		return true, nil

	case report.ReasonRollingOut, report.ReasonSoaking:
		return true, []Remedy{{"stop after the machines that have started", a.Machines("pause", a.name)}}
	case report.ReasonRolloutBlocked:
		return false, edit("raise the setting that is named")
	case report.ReasonAwaitingApproval:
		return false, []Remedy{{"see what the canaries have done", a.Machines("approve", a.name, "--dry-run")}, {"go on", a.Machines("approve", a.name)}}
	case report.ReasonRolloutHalted:
		again := Remedy{"try the same revision again now", retry}
		if r := a.pool.Reported.Rollout; r != nil && r.Gate != "" {
			again = Remedy{"go on with the same revision", a.Machines("approve", a.name)}
		}
		return false, append(edit("correct or revert the template; or do so with the class"), again)
	case report.ReasonPaused:
		return false, []Remedy{{"go on", a.Machines("resume", a.name)}}
	case report.ReasonOutsideWindow:
		outdated := a.first(func(m report.Machine) bool { return m.Staying && !m.UpToDate })
		return true, append([]Remedy{{"replace one machine now", a.Machines("replace", outdated)}}, edit("change disruption.windows")...)
	case report.ReasonDoNotDisrupt:
		return false, []Remedy{{"let it be replaced", a.Machines("unprotect", a.first(func(m report.Machine) bool { return m.Protected && m.Staying && !m.UpToDate }))}}

	case report.ReasonUnhealthy, report.ReasonRepairSlowed, report.ReasonZoneSilent:
		if lost := a.first(func(m report.Machine) bool { return m.Phase == "Unready" }); lost != a.name {
			return false, []Remedy{{"if no common cause can be mended, replace a machine now", a.Machines("replace", lost)}}
		}
		return false, []Remedy{{"see the Nodes", a.Kubectl("describe", "nodes", "--selector", a.pool.Reported.Selector)}}
	}
	return false, []Remedy{{"see the pool's conditions and events", a.Kubectl("describe", a.object())}}
}

func (a adviser) forOperation(s report.Stall) (passing bool, _ []Remedy) {
	widen := Remedy{"raise the entry's maxConcurrent, or remove the entry", a.edit()}
	switch {
	case s.Passing:
		return true, nil
	case s.Gate == report.ReasonOutsideWindow:
		return true, []Remedy{{"change disruption.windows", a.edit()}}
	case s.Gate != "":
		return a.forPool(s.Gate)
	case s.Protected != "":
		return false, []Remedy{{"let the operation take it", a.Machines("unprotect", s.Protected)}}
	case s.Cordoned != "":
		return false, []Remedy{{"put the Node back to work", a.Kubectl("uncordon", s.Cordoned)}, widen}
	}
	return false, []Remedy{widen}
}

// giveUp is the way to stop waiting for a drain.
func (a adviser) giveUp(m *report.Machine) []Remedy {
	if m.Staying {
		return []Remedy{
			{"remove the operation's entry, or set its drain to false", a.edit()},
			{"give the machine up; its drain can then be cut short with force-release", a.Machines("replace", m.Name)},
		}
	}
	return []Remedy{{"release the host with the pods on it", a.Machines("force-release", m.Name)}}
}

// forMachine says whether a machine's wait passes by itself, and how to end it.
func (a adviser) forMachine(why string, m *report.Machine) (passing bool, _ []Remedy) {
	allocation := Remedy{"see what Unbounded says", a.Kubectl("describe", "machineallocation", m.Name)}
	abandon := Remedy{"once the host is deleted at the provider, forget it", a.Machines("abandon", m.Name)}
	var byHand []Remedy
	if m.Node != "" {
		byHand = []Remedy{{"drain the Node", a.Kubectl("drain", m.Node, "--ignore-daemonsets", "--delete-emptydir-data")}}
	}
	switch namespace, job, _ := strings.Cut(m.Job, "/"); why {
	case string(reason.DrainBlocked), string(reason.UnmanagedPod):
		logs := Remedy{"read what kubectl said", a.Kubectl("logs", "--namespace", namespace, "--selector", "job-name="+job, "--all-containers", "--ignore-errors")}
		if job == "" {
			return false, a.giveUp(m)
		}
		return false, append([]Remedy{logs}, a.giveUp(m)...)
	case string(reason.DrainCannotStart):
		pods := Remedy{"see why the pod does not run", a.Kubectl("describe", "pods", "--namespace", namespace, "--selector", "job-name="+job)}
		return false, append([]Remedy{pods, {"change the Input's drainJob", a.editComposition()}}, a.giveUp(m)...)
	case string(reason.AwaitingExternalDrain):
		answer := Remedy{"then say so", a.Kubectl("annotate", "machineallocation", m.Name, "--overwrite", v1beta1.AnnotationDrained+"=true")}
		return false, slices.Concat(byHand, []Remedy{answer}, a.giveUp(m))
	case report.ReasonKeptForInspection:
		objects := []string{"annotate", "machineallocation/" + m.Name}
		if m.Node != "" {
			objects = append(objects, "node/"+m.Node)
		}
		return false, []Remedy{{"have it repaired or released", a.Kubectl(append(objects, v1beta1.AnnotationDoNotRepair+"-")...)}}
	case string(reason.CannotRelease):
		if !m.Abandonable {
			return false, []Remedy{{"see the credentials; keep the one that launched it, as it was", a.Kubectl("get", "machineoperationcredentials")}}
		}
		return false, append(byHand, abandon)
	case string(reason.Restored):
		return false, append(byHand, abandon)
	case string(reason.PredecessorAlive):
		return false, append(byHand, Remedy{"then release its host", a.Release(m.Name)})
	case "Draining":
		return !a.blind && (a.status.Spec == nil || drain.ConnectionFlag(a.status.Spec) == ""), a.giveUp(m)
	case "Releasing", "Cleaning", string(reason.MinReady):
		return true, nil
	case string(reason.LaunchFailed):
		return true, []Remedy{{"try the offering again now, once the cause is mended", a.Machines("retry", a.name)}}
	}
	switch {
	case why == string(reason.ReleaseSlow) || slices.Contains(unbounded.Holds(), why):
		return false, []Remedy{allocation, abandon}
	case m.Phase == "Operating" || !m.Staying:
		return true, nil
	case m.Node != "":
		return m.Phase != "Unready", []Remedy{{"see the Node", a.Kubectl("describe", "node", m.Node)}, {"stop waiting for it", a.Machines("replace", m.Name)}}
	}
	return true, []Remedy{allocation}
}

// Release returns the command that releases a host which no pool will.
func (s Shell) Release(allocation string) string {
	return s.Kubectl("patch", "machineallocation", allocation, "--type", "merge", "--patch", `{"spec":{"lifecycle":"Released"}}`)
}
