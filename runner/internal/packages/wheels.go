package packages

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gpurepro/repro"
)

// wheels are unpacked and ready to be copied into an environment.
type wheels struct {
	folder   string // laid out as a prefix; empty if there are none
	pins     []repro.Pin
	replaced []string // the distributions of conda packages that these take the place of
}

// fetchWheels has uv solve, download and unpack the requirements into a scratch folder. The prefix is where commands
// will find the environment.
func (j *job) fetchWheels(ctx context.Context, solution []condaPackage, prefix string) (wheels, error) {
	if len(j.want.Pip) == 0 {
		return wheels{}, nil
	}
	python, _ := pythonOf(solution)
	if strings.HasSuffix(python.Build, "t") || strings.Contains(python.Build, "pypy") {
		return wheels{}, unsolvable("wheels are installed only for the usual build of CPython")
	}
	if err := j.prepareUV(ctx); err != nil {
		return wheels{}, err
	}
	w := wheels{folder: filepath.Join(j.scratch, "wheels")}
	provided, named := j.condaDistributions(solution)
	for _, d := range provided {
		if err := d.writeStub(filepath.Join(w.folder, j.uv.site)); err != nil {
			return w, err
		}
	}
	request, err := j.pipRequest(named)
	if err != nil {
		return w, err
	}
	j.log.say("Downloading wheels for Python %s", python.Version)
	args := []string{"install", "--prefix", w.folder, "--link-mode", "hardlink", "--no-compile-bytecode"}
	if _, err := j.uv.pip(ctx, python.Version, &wheelProgress{log: j.log}, append(args, request...)...); err != nil {
		return w, err
	}
	var unpacked []distribution
	for _, d := range findDistributions(w.folder) {
		if d.isStub() {
			provided = slices.DeleteFunc(provided, func(other distribution) bool { return other.name == d.name })
			os.RemoveAll(filepath.Join(w.folder, d.folder))
		} else {
			unpacked = append(unpacked, d)
		}
	}
	for _, d := range provided {
		w.replaced = append(w.replaced, d.name)
	}
	w.pins = j.wheelPins(ctx, python.Version, unpacked)
	return w, errors.Join(repointScripts(w.folder, j.uv.python, prefix+"/bin/python"), makeReadable(w.folder))
}

// pipRequest returns uv's arguments for the requirements. The pins and the fixed distributions only constrain them.
func (j *job) pipRequest(fixed []distribution) ([]string, error) {
	var bounds []string
	for _, pin := range j.pins.Pip {
		bounds = append(bounds, pin.Name+"=="+pin.Version)
	}
	for _, d := range fixed {
		bounds = append(bounds, d.name+"=="+d.version)
	}
	requirements := filepath.Join(j.scratch, "requirements.txt")
	constraints := filepath.Join(j.scratch, "constraints.txt")
	err := errors.Join(writeLines(requirements, j.want.Pip), writeLines(constraints, bounds))
	return []string{"--requirements", requirements, "--constraints", fileURL(constraints)}, err
}

// repointScripts makes the scripts of wheels start the environment's Python, where uv named the owner's.
func repointScripts(folder, from, to string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), "bin/*")
	for _, name := range names {
		text, err := root.ReadFile(name)
		if err != nil || !bytes.HasPrefix(text, []byte("#!")) {
			continue
		}
		// The file may be a hard link into uv's cache, so it is replaced and not changed.
		text = bytes.Replace(text, []byte(from), []byte(to), 1)
		if err := errors.Join(root.Remove(name), root.WriteFile(name, text, 0o755)); err != nil {
			return err
		}
	}
	return nil
}

// wheelProgress passes on those of uv's lines that name only a package and its size.
type wheelProgress struct {
	log  *progressLog
	rest []byte
}

var downloadLine = regexp.MustCompile(`^ ?(Download(?:ing|ed) [a-z0-9-]+(?: \([\d.]+[KMG]iB\))?)$`)

func (w *wheelProgress) Write(text []byte) (int, error) {
	lines := bytes.Split(append(w.rest, text...), []byte("\n"))
	for _, line := range lines[:len(lines)-1] {
		if found := downloadLine.FindSubmatch(line); found != nil {
			w.log.say("%s", found[1])
		}
	}
	w.rest = lines[len(lines)-1]
	return len(text), nil
}

// fileURL is for those of uv's options that split a path at its spaces.
func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
