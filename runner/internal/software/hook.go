package software

import (
	_ "embed"
	"io"
	"strings"

	"gpurepro/runner/internal/dirstream"
)

//go:embed sitecustomize.py
var hook []byte

// ImportNotes is the file that the hook writes in its own folder.
const ImportNotes = "imported"

// Hook is a dirstream for a folder that goes first in PYTHONPATH, and has Python note what it imports.
func Hook() io.Reader { return dirstream.Of(map[string][]byte{"sitecustomize.py": hook}) }

// Imported lists the files in the hook's notes.
func Imported(notes []byte) []string {
	return strings.FieldsFunc(string(notes), func(r rune) bool { return r == '\n' })
}
