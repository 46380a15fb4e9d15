package views

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/web/internal/source"
)

// These are for all files of a page together, and keep it small and quick. A file past the bytes or lines
// is only linked to, and code past the time stays plain.
const (
	sourceBytes   = 128 << 10
	sourceLines   = 3000
	highlightTime = time.Second
)

type sourceFile struct {
	name     string
	id       string
	size     repro.Size
	lines    []source.Line // nil when the file is not shown
	withheld string        // why not
	unfolded bool
	messages map[int][]source.Message // by line
	marks    map[int][]string         // of stacks, by line
}

// fileNames lists the files, with the manifest last. A report's files never change, so an index in this list makes
// a lasting anchor.
func fileNames(files repro.Files) []string {
	names := slices.Sorted(maps.Keys(files))
	names = slices.DeleteFunc(names, func(name string) bool { return name == repro.ManifestName })
	return append(names, repro.ManifestName)
}

func fileID(files repro.Files, name string) string {
	return fmt.Sprint("f", slices.Index(fileNames(files), name)+1)
}

func sourceLineID(file string, line int) string { return fmt.Sprintf("%s-l%d", file, line) }

// withheldFiles says, for each file that a page does not show, why not.
func withheldFiles(all repro.Files) map[string]string {
	withheld := map[string]string{}
	bytesLeft, linesLeft := sourceBytes, sourceLines
	for _, name := range fileNames(all) {
		content := all[name]
		switch lines := bytes.Count(content, []byte("\n")) + 1; {
		case len(content) == 0:
			withheld[name] = "This file is empty."
		case len(content) > bytesLeft || lines > linesLeft:
			withheld[name] = "This file is too long to show here."
		case !repro.IsText(content):
			withheld[name] = "This file is not text."
		default:
			bytesLeft, linesLeft = bytesLeft-len(content), linesLeft-lines
		}
	}
	return withheld
}

func (e evidence) sourceFiles() []sourceFile {
	all := e.Record.Repro.Files
	deadline := time.Now().Add(highlightTime)
	withheld := withheldFiles(all)
	var files []sourceFile
	for i, name := range fileNames(all) {
		f := sourceFile{name: name, id: fmt.Sprint("f", i+1), size: repro.Size(len(all[name]))}
		f.withheld, f.messages = withheld[name], map[int][]source.Message{}
		if f.withheld == "" {
			f.lines = source.Highlight(name, string(all[name]), deadline)
		}
		f.marks = e.stackMarks(name)
		for _, m := range e.messages {
			if m.File == name {
				f.messages[m.Line] = append(f.messages[m.Line], m)
			}
		}
		amongFirst := i == 0 || i < 3 && name != repro.ManifestName
		f.unfolded = amongFirst || len(f.messages)+len(f.marks) > 0 || e.Run.State == repro.AwaitingApproval
		files = append(files, f)
	}
	return files
}

func highlightedLine(line source.Line) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		for _, token := range line {
			if err := writeSpan(w, token.Class, source.RevealHidden(token.Text)); err != nil {
				return err
			}
		}
		return nil
	})
}
