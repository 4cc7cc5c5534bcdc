// Package version says which release a program was built from.
package version

import "runtime/debug"

// version is set by the linker in a release build:
//
//	-ldflags "-X github.com/function-machines/function-machines/internal/version.version=v1.2.3"
var version string

// String returns the version that the linker set, or else the one that the go
// command recorded, or else "devel".
func String() string {
	info, _ := debug.ReadBuildInfo()
	return choose(version, info)
}

func choose(linked string, info *debug.BuildInfo) string {
	switch {
	case linked != "":
		return linked
	case info == nil, info.Main.Version == "", info.Main.Version == "(devel)":
		return "devel"
	}
	return info.Main.Version
}
