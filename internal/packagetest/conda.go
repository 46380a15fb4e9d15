package packagetest

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// A Package is a conda package. All of its files may be executed.
type Package struct {
	Name, Version string
	Depends       []string
	Files         map[string]string
	PostLink      string // a script, which finds the environment in $PREFIX
}

// Add puts packages into the conda channel.
func (m *Mirror) Add(packages ...Package) {
	for _, p := range packages {
		files := map[string]string{"share/" + p.Name: p.Version}
		maps.Copy(files, p.Files)
		if p.PostLink != "" {
			files["bin/."+p.Name+"-post-link.sh"] = p.PostLink
		}
		var paths []any
		for name, content := range files {
			paths = append(paths, map[string]any{
				"_path": name, "path_type": "hardlink", "size_in_bytes": len(content), "sha256": hash([]byte(content)),
			})
		}
		record := map[string]any{
			"name": p.Name, "version": p.Version, "build": "0", "build_number": 0, "subdir": "noarch",
			"noarch": "generic", "depends": append([]string{}, p.Depends...),
		}
		info := map[string]string{
			"info/index.json": encode(record),
			"info/paths.json": encode(map[string]any{"paths_version": 1, "paths": paths}),
		}
		stem := p.Name + "-" + p.Version + "-0"
		archive := zipOf(map[string]string{
			"metadata.json":             `{"conda_pkg_format_version": 2}`,
			"info-" + stem + ".tar.zst": tarOf(info),
			"pkg-" + stem + ".tar.zst":  tarOf(files),
		})
		record["sha256"], record["size"] = hash(archive), len(archive)
		m.records[stem+".conda"] = record
		m.write("conda-forge/noarch/"+stem+".conda", archive)
	}
	m.writeIndex()
}

// AddPython adds a package that makes a virtual environment of the machine's Python, and returns its minor release.
func (m *Mirror) AddPython() string {
	NeedUV(m.t)
	const question = "import sys; print('%d.%d' % sys.version_info[:2])"
	output, err := exec.Command("/usr/bin/python3", "-c", question).Output()
	if err != nil {
		Lacks(m.t, "there is no /usr/bin/python3")
	}
	minor := strings.TrimSpace(string(output))
	m.Add(Package{Name: "pip", Version: "1"}, Package{
		Name: "python", Version: minor + ".0",
		Files: map[string]string{
			"pyvenv.cfg": "home = /usr/bin\n", "lib/python" + minor + "/site-packages/README": "",
		},
		PostLink: `ln -s /usr/bin/python3 "$PREFIX/bin/python"; ln -s python "$PREFIX/bin/python3"`,
	})
	return minor
}

func (m *Mirror) writeIndex() {
	m.write("conda-forge/noarch/repodata.json", []byte(encode(map[string]any{"packages.conda": m.records})))
	for _, platform := range []string{"linux-64", "linux-aarch64"} {
		m.write("conda-forge/"+platform+"/repodata.json", []byte(`{"packages": {}}`))
	}
}

func tarOf(files map[string]string) string {
	var archive bytes.Buffer
	compressor, _ := zstd.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for name, content := range files {
		writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
		writer.Write([]byte(content))
	}
	writer.Close()
	compressor.Close()
	return archive.String()
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
