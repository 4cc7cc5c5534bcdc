package api

import (
	"embed"
	"io/fs"
)

//go:generate controller-gen crd:maxDescLen=0 paths=. output:crd:dir=crds

//go:embed crds/*.yaml
var crds embed.FS

// CRDs returns the test CRDs of Unbounded's kinds, one YAML file each.
func CRDs() fs.FS {
	dir, err := fs.Sub(crds, "crds")
	if err != nil {
		panic(err) // Only an invalid path fails.
	}
	return dir
}
