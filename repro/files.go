package repro

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gpurepro/internal/words"
)

// maxNameBytes is what a file system allows for one part of a path.
const maxNameBytes = 255

// Files maps slash-separated relative names to contents.
type Files map[string][]byte

// Names lists the files in order.
func (f Files) Names() []string { return slices.Sorted(maps.Keys(f)) }

// Add refuses a name that is taken, where assigning to the map would lose a file.
func (f Files) Add(name string, content []byte) error {
	if _, taken := f[name]; taken {
		return nameProblem(name, "is used twice; give each file its own")
	}
	f[name] = content
	return nil
}

// Digest identifies the exact names and contents.
func (f Files) Digest() string {
	sums := map[string]string{}
	for name, content := range f {
		sums[name] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	return digest(sums)
}

// IsText reports whether content can be shown and edited as text.
func IsText(content []byte) bool {
	return utf8.Valid(content) && !bytes.Contains(content, []byte{0})
}

func (f Files) checkNames() error {
	for _, name := range f.Names() {
		switch {
		case name == "":
			return &Problem{Message: "a file has no name"}
		case len(name) > maxNameBytes:
			return nameProblem(name, fmt.Sprintf("is longer than %d bytes", maxNameBytes))
		case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
			return nameProblem(name, "has a character that cannot be printed")
		case strings.Contains(name, `\`):
			return nameProblem(name, "has a backslash; separate folders with /")
		case name == "." || !fs.ValidPath(name):
			return nameProblem(name, `is not a plain path inside the repro's folder; write it like "src/main.cu"`)
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if _, isFile := f[folder]; isFile {
				return nameProblem(folder, "is both a file and a folder")
			}
		}
	}
	return nil
}

// missingManifest notices a manifest that was saved under nearly the right name.
func (f Files) missingManifest() error {
	for _, name := range f.Names() {
		if name != ManifestName && strings.TrimSuffix(strings.ToLower(path.Base(name)), ".txt") == ManifestName {
			return problemf("there is no %s at the top of the repro; rename %q to just that",
				ManifestName, words.Clip(name, 80))
		}
	}
	return ErrNoManifest
}

func nameProblem(name, what string) error {
	return problemf("the file name %q %s", words.Clip(name, 80), what)
}

func (f Files) withPlainText(makePlain func(name string, content []byte) ([]byte, bool)) Files {
	plain := make(Files, len(f))
	for name, content := range f {
		plain[name], _ = makePlain(name, content)
	}
	return plain
}
