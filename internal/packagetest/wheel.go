package packagetest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Wheel has a module of its own name, whose __version__ is its version. The name must be one plain word.
type Wheel struct {
	Name, Version string
	Tag           string // py3-none-any by default
	Requires      []string
	Files         map[string]string
}

// Contents returns the wheel's files, each with folder before its name.
func (w Wheel) Contents(folder string) map[string]string {
	info := w.Name + "-" + w.Version + ".dist-info/"
	metadata := "Metadata-Version: 2.1\nName: " + w.Name + "\nVersion: " + w.Version + "\n"
	for _, requirement := range w.Requires {
		metadata += "Requires-Dist: " + requirement + "\n"
	}
	files := map[string]string{
		w.Name + ".py":    fmt.Sprintf("__version__ = %q\ndef main(): print(__version__)\n", w.Version),
		info + "METADATA": metadata,
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + w.tag() + "\n",
	}
	maps.Copy(files, w.Files)
	files[info+"RECORD"] = strings.Join(append(slices.Sorted(maps.Keys(files)), info+"RECORD"), ",,\n") + ",,\n"
	under := map[string]string{}
	for name, content := range files {
		under[folder+name] = content
	}
	return under
}

func (w Wheel) tag() string { return cmp.Or(w.Tag, "py3-none-any") }

// AddWheels puts wheels into the index.
func (m *Mirror) AddWheels(wheels ...Wheel) {
	for _, w := range wheels {
		m.addToProject(w.Name, w.Name+"-"+w.Version+"-"+w.tag()+".whl", zipOf(w.Contents("")))
	}
}

// AddSource puts a source distribution into the index. Building it runs backend, and needs nothing else.
func (m *Mirror) AddSource(name, version, backend string) {
	stem := name + "-" + version
	m.addToProject(name, stem+".zip", zipOf(map[string]string{
		stem + "/backend.py":     backend,
		stem + "/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
	}))
}

func (m *Mirror) addToProject(name, file string, content []byte) {
	page := filepath.Join("simple", name, "index.html")
	links, _ := os.ReadFile(filepath.Join(m.Folder, page))
	m.write(filepath.Join("simple", name, file), content)
	m.write(page, fmt.Appendf(links, "<a href=\"%s#sha256=%s\">%[1]s</a>\n", file, hash(content)))
}
