// Command image wraps a static binary in a container image that holds nothing
// else, so that a package can be built with no Docker engine.
package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

type cli struct {
	Arch    string `help:"Architecture that the binary is built for." required:""`
	Name    string `default:"function" help:"The program's name in the image."`
	Tag     string `default:"function-machines:runtime" help:"The image's name in the file."`
	Port    string `default:"9443" help:"The TCP port that it serves."`
	Binary  string `arg:"" help:"The program, built for Linux." type:"existingfile"`
	Tarball string `arg:"" help:"File to write, in the format of docker save."`
}

func main() {
	ctx := kong.Parse(&cli{}, kong.Description("Wrap a program in a container image."))
	ctx.FatalIfErrorf(ctx.Run())
}

// Run writes the image. It runs as the Dockerfile's does.
func (c *cli) Run() error {
	layer, err := layerOf(c.Binary, c.Name)
	if err != nil {
		return fmt.Errorf("cannot pack %s: %w", c.Binary, err)
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: c.Arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint:   []string{"/" + c.Name},
			User:         "65532:65532",
			ExposedPorts: map[string]struct{}{c.Port + "/tcp": {}},
		},
	})
	if err != nil {
		return err
	}
	image, err := mutate.AppendLayers(base, layer)
	if err != nil {
		return err
	}
	tag, err := name.ParseReference(c.Tag)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(c.Tarball, tag, image)
}

// layerOf returns a layer with the binary in its root. It records no time, so
// equal binaries give equal images.
func layerOf(path, program string) (v1.Layer, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: program, Mode: 0o755, Size: int64(len(binary))}); err != nil {
		return nil, err
	}
	if _, err := w.Write(binary); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompressedCaching)
}
