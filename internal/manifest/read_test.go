package manifest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func folder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRead(t *testing.T) {
	folder(t, map[string]string{
		"d/b.YML": "kind: B", "d/a.json": `{"kind": "A"}`, "d/README.md": "# [", "d/._a.json": "\x00\x05", "d/sub/c.yaml": "kind: C",
		"export.txt": "---\nkind: D",
	})
	documents, err := Read(strings.NewReader("kind: E"), "export.txt", "d", Stdin)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range documents {
		got = append(got, filepath.ToSlash(d.String())+" "+d.Kind())
	}
	if diff := cmp.Diff([]string{"export.txt:2 D", "d/a.json:1 A", "d/b.YML:1 B", "stdin:1 E"}, got); diff != "" {
		t.Errorf("A named file is read whatever it is called; a folder gives its own manifests.\n-want, +got:\n%s", diff)
	}
}

func TestReadReportsEveryFile(t *testing.T) {
	folder(t, map[string]string{"bad.yaml": "a: 1\na: 2\n", "bare/README.md": ""})
	_, err := Read(nil, "missing.yaml", "bare", "bad.yaml")
	if !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("want a missing file, got: %v", err)
	}
	var places []string
	for line := range strings.Lines(err.Error()) {
		place, _, _ := strings.Cut(line, ": ")
		places = append(places, place)
	}
	if diff := cmp.Diff([]string{"missing.yaml", "bare", "bad.yaml:2"}, places); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
