package scenario

import (
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/function-machines/function-machines/internal/manifest"
)

// Read returns the scenarios in files, folders and standard input. The error
// gives the file, line and cause of each fault.
func Read(stdin io.Reader, paths ...string) ([]*Scenario, error) {
	documents, err := manifest.Read(stdin, paths...)
	if err != nil {
		return nil, err
	}
	scenarios := make([]*Scenario, len(documents))
	for i, d := range documents {
		if scenarios[i], err = decode(d); err != nil {
			return nil, err
		}
	}
	if len(scenarios) == 0 {
		return nil, manifest.Position{File: strings.Join(paths, ", ")}.Errorf("there is no scenario here")
	}
	return scenarios, nil
}

// Load returns the one scenario in a file.
func Load(path string) (*Scenario, error) {
	documents, err := manifest.Read(strings.NewReader(""), path)
	if err != nil {
		return nil, err
	}
	return only(path, documents)
}

// Parse is Load for a file's contents.
func Parse(file string, data []byte) (*Scenario, error) {
	documents, err := manifest.Parse(file, data)
	if err != nil {
		return nil, err
	}
	return only(file, documents)
}

func only(file string, documents []manifest.Document) (*Scenario, error) {
	if len(documents) != 1 {
		return nil, manifest.Position{File: file}.Errorf("expected one scenario, but found %d documents", len(documents))
	}
	return decode(documents[0])
}

func decode(d manifest.Document) (*Scenario, error) {
	if d.Kind() != "" {
		return nil, d.Errorf("this is a %s, not a scenario, which has the fields classes, pool and steps", d.Kind())
	}
	s := &Scenario{}
	if err := d.Decode(s); err != nil {
		return nil, err
	}
	if err := d.Errors(s.Validate()); err != nil {
		return nil, err
	}
	if s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(d.File), filepath.Ext(d.File))
	}
	s.Position, _ = d.Locate("pool")
	for i := range s.Steps {
		s.Steps[i].Position, _ = d.Locate("steps[" + strconv.Itoa(i) + "]")
	}
	return s, nil
}
