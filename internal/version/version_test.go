package version

import (
	"runtime/debug"
	"testing"
)

func TestChoose(t *testing.T) {
	built := func(v string) *debug.BuildInfo { return &debug.BuildInfo{Main: debug.Module{Version: v}} }
	cases := map[string]struct {
		reason string
		linked string
		info   *debug.BuildInfo
		want   string
	}{
		"Release":     {reason: "The linker's version wins.", linked: "v1.2.3", info: built("v1.0.0"), want: "v1.2.3"},
		"GoInstall":   {reason: "go install records the module's version.", info: built("v1.0.0"), want: "v1.0.0"},
		"GoRun":       {reason: "go run records only a placeholder.", info: built("(devel)"), want: "devel"},
		"NoBuildInfo": {reason: "A binary may have no build information.", want: "devel"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := choose(tc.linked, tc.info); got != tc.want {
				t.Errorf("%s\nchoose(...) = %q, want %q", tc.reason, got, tc.want)
			}
		})
	}
}
