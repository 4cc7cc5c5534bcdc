package kubelet

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]Command{
		"cordon n":                 {Verb: VerbCordon, Node: "n"},
		"uncordon -- n":            {Verb: VerbUncordon, Node: "n"},
		"drain n --dry-run":        {Verb: VerbDrain, Node: "n", DryRun: true},
		"drain n --dry-run=none":   {Verb: VerbDrain, Node: "n"},
		"annotate node n a=b=c d=": {Verb: VerbAnnotate, Node: "n", Annotations: map[string]string{"a": "b=c", "d": ""}},
		`patch node n --type=merge -p {"metadata":{"labels":{"a":"b"}}}`: {Verb: VerbPatch, Node: "n", Labels: map[string]string{"a": "b"}, Overwrite: true},
		"drain --timeout 10m n -v2":                                      {Verb: VerbDrain, Node: "n", Timeout: 10 * time.Minute},
		"drain n --force --ignore-daemonsets --delete-emptydir-data --disable-eviction --skip-wait-for-delete-timeout=60": {
			Verb: VerbDrain, Node: "n", IgnoreDaemonSets: true, DeleteEmptyDirData: true, DisableEviction: true, Force: true, SkipWaitAfter: time.Minute,
		},
	} {
		want.Args = strings.Fields(line)
		got, err := Parse(want.Args)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v; -want, +got:\n%s", line, err, diff)
		}
	}
}

func TestParseRefusesWhatNoDrainNeeds(t *testing.T) {
	for line, want := range map[string]string{
		"":                                         "runs only",
		"get secrets":                              "runs only",
		"--kubeconfig=other drain n":               "runs only",
		"drain n --kubeconfig=other":               "unknown flag: --kubeconfig",
		"drain n --server=other":                   "unknown flag: --server",
		"annotate -f file node n a=b":              "unknown shorthand flag",
		"cordon n --force":                         "unknown flag: --force",
		"drain n --timeout=soon":                   "--timeout",
		"drain n --request-timeout=1s":             "in-cluster configuration",
		`patch node n --type=merge -p {"spec":{}}`: "labels and annotations",
		"patch node n --patch-file=other":          "unknown flag: --patch-file",
		"drain":                                    "needs one Node",
		"drain n m":                                "needs one Node",
		"annotate pod p a=b":                       "needs node NAME KEY=VALUE",
		"annotate node n a-":                       "is not KEY=VALUE",
	} {
		if _, err := Parse(strings.Fields(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", line, err, want)
		}
	}
}
