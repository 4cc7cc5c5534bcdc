package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/text"
)

const (
	// The longest message of a condition or event, and of an entry of the status.
	maxMessage = 2000
	maxDetail  = 400
	// maxNamed is how many names a message gives before it counts the rest.
	maxNamed = 10
)

// list names the first few items, and counts the rest.
func list(items []string) string { return text.List(items, maxNamed, ", ") }

// count gives a number of machines in words.
func count(n int) string {
	if n == 1 {
		return "1 machine"
	}
	return fmt.Sprintf("%d machines", n)
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

func sentences(parts ...string) string { return join("; ", parts...) }

// phrases take a detail's subject and value as their first and second argument.
var phrases = map[reason.DetailKind]string{
	reason.NodeGone:         "its Node is missing",
	reason.NodeCondition:    "%[1]s is %[2]s",
	reason.TaintLeft:        "the Node still has the taint %[1]s",
	reason.DeviceLacking:    "the Node does not advertise %[2]s of %[1]s",
	reason.RebootIgnored:    "nothing picked up its reboot",
	reason.RebootUnfinished: "its reboot did not finish",
	reason.RebootFailed:     "its reboot failed",
	reason.RebootUseless:    "a reboot did not help",
	reason.RebootsSpent:     "it needs a fourth reboot in a day",
	reason.ZoneLost:         "zone %[1]s has been silent for an hour",
	reason.AnnotatedReplace: "it is annotated " + v1beta1.AnnotationReplace,
	reason.Aged:             "it has reached disruption.maxAge",
	reason.LabelsChanged:    "template.node.labels changed",
	reason.TaintsChanged:    "template.node.taints changed",
	reason.OfferingUnfit:    "its offering no longer fits the template: %[1]s",
	reason.ClassDeselected:  "class %[1]s is no longer selected",
	reason.ClassRemade:      "class %[1]s was made anew",
	reason.ClassRevised:     "class %[1]s is at revision %[2]s",
	reason.ClassOffering:    "offering %[2]s of class %[1]s",
	reason.ReplacedBy:       "%[1]s takes its place",
	reason.AwayFromHome:     "it is in %[1]s, and the pool is colocated in %[2]s",
	reason.Moving:           "%[1]s cannot supply the whole pool, which tries %[2]s",
	reason.GrowthLate:       "the growth was not all ready within %[1]s",
	reason.Expires:          "the pool empties at %[1]s, unless lifetime is raised or removed",
	reason.HasExpired:       "it ended at %[1]s, and the pool stays empty until lifetime is raised or removed",
	reason.Died:             "new machines fell unhealthy: %[1]s; correct or revert the class or template, or to go on, set disruption.rollout.approved to %[2]s",
	reason.AtGate:           "step %[1]s is done; to go on, set disruption.rollout.approved to %[2]s",
	reason.Unneeded:         "its pods fit on the other Nodes",
	reason.PastGrant:        "the pool holds more machines than its tenant grants",
	reason.HostReleased:     "released",
	reason.HostAbandoned:    "abandoned",

	reason.CredentialGone:    "the MachineOperationCredential %[1]s, which launched them, is gone",
	reason.CredentialEdited:  "the MachineOperationCredential %[1]s, which launched them, was edited; edit its site and provider back to %[2]s",
	reason.CredentialRemade:  "the MachineOperationCredential %[1]s, which launched them, was replaced by %[2]s with another UID",
	reason.CredentialDoubled: "the MachineOperationCredentials %[2]s all match their site and provider; keep %[1]s, which launched them, and delete the others",
	reason.SiteGone:          "a class says %[2]s of their Site %[1]s",
	reason.SiteRemade:        "their Site %[1]s was made again",
}

// words spells a detail out.
func words(d reason.Detail) string {
	phrase := phrases[d.Kind]
	switch {
	case d.Kind == reason.Quoted:
		phrase = join(": ", d.Subject, d.Value)
	case strings.Contains(phrase, "%"):
		phrase = fmt.Sprintf(phrase, d.Subject, d.Value)
	}
	if d.Again {
		return phrase + " again after a reboot"
	}
	return phrase
}

// shut says why voluntary disruption may not start.
func shut(g disrupt.Gate) (why, message string) {
	switch g.Refusal { //nolint:exhaustive // A gate has these four.
	case reason.Paused:
		return ReasonPaused, "disruption.paused is true"
	case reason.InvalidRollout:
		return ReasonInvalidRollout, fmt.Sprintf("%v; no rollout or operation starts until it is corrected", g.Err)
	case reason.InvalidWindow:
		return ReasonInvalidWindow, fmt.Sprintf("disruption.windows[%d]: %v; no rollout or operation starts until it is corrected", g.Window, g.Err)
	}
	return ReasonOutsideWindow, "the next window opens at " + g.Next.UTC().Format(time.RFC3339)
}

func whoProtects(protected machine.Fleet) string {
	if protected.Any(func(m *machine.Machine) bool { return m.Pinned }) {
		return "annotated do-not-disrupt, or holding a pod that is by the workload controller's last summary: " + list(protected.Names())
	}
	return "annotated " + v1beta1.AnnotationDoNotDisrupt + ": " + list(protected.Names())
}
