package cli

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func annotated(object, key, value string) string {
	return object + ` {"metadata":{"annotations":{"machines.fn.crossplane.io/` + key + `":` + value + `}}}`
}

func flagged(machine, key string) string {
	return annotated("machineallocations/pool-cc4c19-"+machine, key, `"true"`)
}

var timestamp = regexp.MustCompile(`"20[0-9-]+T[0-9:.]+Z"`)

func TestActions(t *testing.T) {
	const protection = `metadata: {annotations: {machines.fn.crossplane.io/do-not-disrupt: "true"}}`
	for name, tc := range map[string]struct {
		reason, moment, command string
		arrange                 func(*apiServer)
		asks                    bool
		writes                  []string
		refusal                 string
	}{
		"Replace": {reason: "A drain comes first, so nothing is lost.", moment: "rollout", command: "replace pool-cc4c19-3", writes: []string{flagged("3", "replace")}},
		"ReplacePool": {
			reason: "That is every machine that stays.", moment: "rollout", command: "replace pool", asks: true,
			writes: []string{flagged("0", "replace"), flagged("3", "replace"), flagged("4", "replace")},
		},
		"ReplaceUndrained": {
			reason: "With no drain, pods are lost.", moment: "rollout", command: "replace pool-cc4c19-3", asks: true, writes: []string{flagged("3", "replace")},
			arrange: func(s *apiServer) { s.edit("MachinePool", "pool", "spec: {disruption: {drain: {mode: None}}}") },
		},
		"ReplaceProtected": {
			reason: "Someone wanted it kept.", moment: "rollout", command: "replace pool-cc4c19-3", asks: true, writes: []string{flagged("3", "replace")},
			arrange: func(s *apiServer) { s.edit("MachineAllocation", "pool-cc4c19-3", protection) },
		},
		"ReplaceUnknownDrain": {
			reason: "The platform's default may be no drain.", moment: "rollout", command: "replace pool-cc4c19-3", asks: true, writes: []string{flagged("3", "replace")},
			arrange: func(s *apiServer) {
				s.edit("MachinePool", "pool", "spec: {crossplane: {compositionRef: {name: unseen}}}")
				s.refusals["compositions"] = http.StatusForbidden
			},
		},
		"ReplaceLeaving": {reason: "It would do nothing.", moment: "rollout", command: "replace " + draining, refusal: "on its way out already"},
		"Protect":        {reason: "A Node's name will do.", moment: "rollout", command: "protect ub-4b31d47a6e9382fbde1beda709e69bc2", writes: []string{flagged("0", "do-not-disrupt")}},
		"ProtectLeaving": {reason: "It would not be kept.", moment: "rollout", command: "protect " + draining, refusal: "final"},
		"Unprotect": {
			reason: "Either annotation protects.", moment: "rollout", command: "unprotect pool",
			arrange: func(s *apiServer) {
				s.edit("MachineAllocation", "pool-cc4c19-0", protection)
				s.edit("Node", drainingNode, protection)
				s.edit("Node", drainingNode, "metadata: {annotations: {other: kept}}")
			},
			writes: []string{annotated("machineallocations/pool-cc4c19-0", "do-not-disrupt", "null"), annotated("nodes/"+drainingNode, "do-not-disrupt", "null")},
		},
		"ForceRelease":        {reason: "Of a pool, only those that drain.", moment: "rollout", command: "force-release pool", asks: true, writes: []string{flagged("1", "force-release")}},
		"ForceReleaseStaying": {reason: "The annotation would lie in wait.", moment: "rollout", command: "force-release pool-cc4c19-0", refusal: "machines replace pool-cc4c19-0"},
		"Abandon":             {reason: "The host may be billed.", moment: "shortage", command: "abandon pool", asks: true, writes: []string{flagged("0", "abandon")}},
		"AbandonWorking":      {reason: "Its host can be released.", moment: "rollout", command: "abandon " + draining, refusal: "can still release its host"},
		"Retry": {
			reason: "The value is new each time.", moment: "shortage", command: "retry pool",
			writes: []string{annotated("machinepools/pool", "retry", "TIME")},
		},
		"RetryOperation": {
			reason: "Only that entry's attempt changes.", moment: "operation-failed", command: "retry pool --operation kubelet",
			arrange: func(s *apiServer) {
				s.edit("MachinePool", "pool", "spec: {operations: [{id: kernel}, {id: kubelet, attempt: 2}]}")
			},
			writes: []string{`machinepools/pool {"spec":{"operations":[{"id":"kernel"},{"attempt":3,"id":"kubelet"}]}}`},
		},
		"RetryFinished": {reason: "There is nothing to resume.", moment: "operation-failed", command: "retry pool --operation kernel", refusal: "has not failed"},
		"Pause":         {reason: "A machine stands for its pool.", moment: "rollout", command: "pause " + draining, writes: []string{`machinepools/pool {"spec":{"disruption":{"paused":true}}}`}},
		"Resume": {
			reason: "It overrides a default.", moment: "rollout", command: "resume pool", writes: []string{`machinepools/pool {"spec":{"disruption":{"paused":false}}}`},
			arrange: func(s *apiServer) { s.edit("MachinePool", "pool", "spec: {disruption: {paused: true}}") },
		},
		"Approve": {
			reason: "The token goes into the request.", moment: "rollout", command: "approve pool", writes: []string{`machinepools/pool {"spec":{"disruption":{"rollout":{"approved":"3f9a1c-2"}}}}`},
			arrange: func(s *apiServer) {
				s.edit("MachinePool", "pool", "status: {rollout: {step: 2, waitingFor: Approval, gate: 3f9a1c-2}}")
			},
		},
		"ApproveHalt": {
			reason: "Working machines are at stake.", moment: "rollout", command: "approve pool", asks: true, writes: []string{`machinepools/pool {"spec":{"disruption":{"rollout":{"approved":"77b01e-halt"}}}}`},
			arrange: func(s *apiServer) {
				s.edit("MachinePool", "pool", `status: {rollout: {waitingFor: Approval, gate: 77b01e-halt}, conditions: [{type: MachinesUpToDate, status: "False", reason: RolloutHalted}]}`)
			},
		},
		"ApproveEarly": {reason: "There is no token yet.", moment: "rollout", command: "approve pool", refusal: "waits for no approval"},
		"PauseClaim": {
			reason: "An edit of the composite would be undone.", moment: "rollout", command: "pause web -n team", writes: []string{`nodegroups/web {"spec":{"disruption":{"paused":true}}}`},
			arrange: func(s *apiServer) {
				s.add(exampleText(s.T, "claim/xrd.yaml"), exampleText(s.T, "claim/composition.yaml"),
					"{apiVersion: example.org/v1alpha1, kind: NodeGroup, metadata: {name: web, namespace: team}, spec: {}}",
					"{apiVersion: example.org/v1alpha1, kind: XNodeGroup, metadata: {name: web-x7, uid: u}, spec: {claimRef: {kind: NodeGroup, namespace: team, name: web}}}")
			},
		},
		"PauseOwnXRD": {
			reason: "The Input says where the request is.", moment: "rollout", command: "pause farm", writes: []string{`buildfarms/farm {"spec":{"workers":{"disruption":{"paused":true}}}}`},
			arrange: func(s *apiServer) {
				s.add(exampleText(s.T, "own-xrd/xrd.yaml"), exampleText(s.T, "own-xrd/composition.yaml"),
					"{apiVersion: example.org/v1alpha1, kind: BuildFarm, metadata: {name: farm, uid: u}, spec: {workers: {replicas: 1}}}")
			},
		},
		"Forbidden": {
			reason: "The right is named.", moment: "rollout", command: "pause pool", refusal: "no permission to patch MachinePool pool",
			arrange: func(s *apiServer) { s.refusals["PATCH machinepools"] = http.StatusForbidden },
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serveAPI(t, frozen(t, tc.moment))
			if tc.arrange != nil {
				tc.arrange(s)
			}
			args := strings.Fields(tc.command)
			dry := s.machines("", append(args, "--dry-run")...)
			if tc.refusal != "" {
				if got := s.machines("y\n", args...); got.Code != exitFailed || !strings.Contains(got.Err, tc.refusal) || dry != got || len(s.writes) > 0 {
					t.Errorf("%s\nwant %q, as in a dry run; got %+v, %+v and the writes %q", tc.reason, tc.refusal, got, dry, s.writes)
				}
				return
			}
			if tc.asks {
				for _, answer := range []string{"", "\n", "n\n", "yesterday\n"} {
					if got := s.machines(answer, args...); got.Code != exitFailed || !strings.Contains(got.Err, "Go on?") {
						t.Errorf("%s\nthe answer %q: got %+v", tc.reason, answer, got)
					}
				}
			}
			if len(s.writes) > 0 || dry.Code != exitOK || strings.Count(dry.Out, "(dry run)") != len(tc.writes) {
				t.Fatalf("a dry run or a refusal wrote %q; the dry run gave %+v", s.writes, dry)
			}

			got := s.machines("Yes\r\n", args...)
			for i := range s.writes {
				s.writes[i] = timestamp.ReplaceAllString(s.writes[i], "TIME")
			}
			if diff := cmp.Diff([]any{exitOK, tc.asks, tc.writes}, []any{got.Code, strings.Contains(got.Err, "Go on?"), s.writes}, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s\n%+v\n-want, +got:\n%s", tc.reason, got, diff)
			}
		})
	}
}

func TestYesAndAnActionThatIsRepeated(t *testing.T) {
	s := serveAPI(t, frozen(t, "rollout"))
	for _, flag := range []string{"--dry-run=client", "--yes", "--dry-run=none"} {
		if got := s.machines("", "force-release", draining, flag); got.Code != exitOK {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
	if diff := cmp.Diff([]string{flagged("1", "force-release")}, s.writes); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestUnprotectNamesAMachineThatAPodProtects(t *testing.T) {
	s := serveAPI(t, frozen(t, "../format-1-autoscaling/unneeded"))
	s.edit("MachineDemand", "pool-cc4c19", "status: {protected: [ub-787f6d471467bd457823453b804e61e6]}")
	if got := s.machines("", "unprotect", "pool"); len(s.writes) > 0 || !strings.Contains(got.Out+got.Err, "pool-cc4c19-2 holds a pod") {
		t.Errorf("got %+v, and the writes %q", got, s.writes)
	}
}

func TestPrintedCommandsKeepTheUser(t *testing.T) {
	flags := &clusterFlags{ClientCertificate: "me.crt", ClientKey: "me.key", InsecureSkipTLSVerify: true, Token: "secret"}
	want := []string{"--client-certificate=me.crt", "--client-key=me.key", "--insecure-skip-tls-verify=true"}
	if diff := cmp.Diff(want, flags.shell(&streams{}).Flags); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
