// Package manifest reads YAML and JSON files as people and their tools save
// them, and remembers the line that each value came from.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// maxSize is several times the export of the largest pool.
const maxSize = 256 << 20

var extensions = []string{".yaml", ".yml", ".json"}

// Read returns the documents of files, folders and standard input, in order.
// A folder gives its own YAML and JSON files, not those of its sub-folders.
// The error joins one *Error for each fault.
func Read(stdin io.Reader, paths ...string) ([]Document, error) {
	var (
		documents []Document
		errs      []error
	)
	for _, path := range paths {
		files, err := expand(path)
		errs = append(errs, err)
		for _, file := range files {
			found, err := readFile(stdin, file)
			documents = append(documents, found...)
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return documents, nil
}

func expand(path string) ([]string, error) {
	// A path that cannot be examined fails again when it is opened.
	if info, _ := os.Stat(path); path == Stdin || info == nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	var files []string
	for _, e := range entries {
		hidden := strings.HasPrefix(e.Name(), ".")
		if !hidden && !e.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(e.Name()))) {
			files = append(files, filepath.Join(path, e.Name()))
		}
	}
	if len(files) == 0 {
		return nil, Position{File: path}.Errorf("this folder has no .yaml, .yml or .json file (sub-folders are not read)")
	}
	return files, nil
}

func readFile(stdin io.Reader, path string) ([]Document, error) {
	name, source := "stdin", stdin
	if path != Stdin {
		f, err := os.Open(path)
		if err != nil {
			return nil, fileError(path, err)
		}
		defer f.Close()
		name, source = path, f
	}
	data, err := io.ReadAll(io.LimitReader(source, maxSize+1))
	if err != nil {
		return nil, fileError(name, err)
	}
	if len(data) > maxSize {
		return nil, fileError(name, fmt.Errorf("larger than %d MiB", maxSize>>20))
	}
	return Parse(name, data)
}

func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{Position: Position{File: name}, Cause: err}
}
