package promise

import (
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// checkOperations judges each machine that the pass took for an operation or a
// reboot, and the pace of repair.
func (c *Checker) checkOperations(v *view) {
	var repaired []*machine
	for _, m := range v.all {
		if m.was == nil {
			continue
		}
		if !m.Staying() {
			if m.was.Staying() && !lost(m.seen) && !c.rebooted(m) && c.repairable(v, m) && !c.timedOut(v, m) && !v.due(m) && !v.covers(v.remaining(), nil) {
				repaired = append(repaired, m)
			}
			continue
		}
		switch id, reboot := m.task(); {
		case reboot:
			c.checkReboot(v, m)
			if c.sickness[m.UID] != nil {
				repaired = append(repaired, m)
			}
		case m.Operated && !m.was.Operated:
			c.checkStart(v, m, id)
		}
	}
	c.checkRepair(v, repaired)
}

// task returns the entry for which the pass made a Job or operation, or whether
// it made an operation for none.
func (m *machine) task() (id string, reboot bool) {
	for _, o := range m.Operations {
		if !slices.ContainsFunc(m.was.Operations, func(old *api.MachineOperation) bool { return old.UID == o.UID }) {
			id = o.Annotations[v1beta1.AnnotationOperation]
			return id, id == ""
		}
	}
	for _, j := range m.Jobs {
		if !slices.Contains(m.was.Jobs, j) {
			id = j.Annotations[v1beta1.AnnotationOperation]
		}
	}
	return id, false
}

// justTaken reports whether the machine was available until this pass took it
// for an operation.
func (v *view) justTaken(m *machine) bool {
	return m.was != nil && m.Staying() && m.Operated && !m.was.Operated && v.looksReady(m)
}

// maxConcurrent is zero for an entry that is not listed. A request for an
// External drain names no entry, so any entry may excuse it.
func (v *view) maxConcurrent(id string) (allowed int64) {
	for _, op := range v.Operations {
		if id == "" || op.ID == id {
			allowed = max(allowed, int64(or(op.MaxConcurrent, 1)))
		}
	}
	return allowed
}

// checkStart holds the start of an operation against the gate and maxConcurrent.
func (c *Checker) checkStart(v *view, m *machine, id string) {
	allowed := v.maxConcurrent(id)
	// A drain that is tried again, or the operation that follows it, is no start.
	if c.operated[run{machine: m.UID, entry: id}] {
		return
	}
	c.operated[run{machine: m.UID, entry: id}] = true

	// Of entries that start together, the one with the smaller limit came first.
	available := v.where(func(other *machine) bool {
		if !v.justTaken(other) {
			return v.inService(other)
		}
		entry, _ := other.task()
		return v.maxConcurrent(entry) > allowed && !other.cordonedByOthers()
	})
	down := func(name string) int64 { return -allowed * v.largest(name) }
	switch {
	case allowed == 0:
		c.failf(NoOutage, "unrequested", "%s was taken for an operation that the request does not list", m.Name)
	case !v.open(v.now) || m.protected():
		c.failf(NoOutage, "gate", "%s was taken for an operation while protected, paused or outside every window", m.Name)
	case allowed == 1 && v.now.Before(c.resumes(v, id)) && c.upsets.edited.Before(c.entries[id].finished):
		c.failf(NoOutage, "no-pause", "%s was taken for an operation before its pause had ended", m.Name)
	case !v.looksReady(m) || c.cordoned(v, m) || v.covers(available, down):
	case v.covers(slices.Concat(available, v.where(v.overwritten)), down):
		c.waive(waiveOverwritten)
	case v.recent(c.upsets.listed) && v.recent(c.upsets.blind):
		c.waive(waiveListed)
	default:
		c.failf(NoOutage, "concurrent", "%s was taken for an operation, which leaves %d machines available: more than maxConcurrent (%d) are down", m.Name, len(available), allowed)
	}
}
