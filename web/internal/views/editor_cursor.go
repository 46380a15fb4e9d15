package views

import (
	"bytes"
	"fmt"
	"unicode/utf16"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/draft"
	"gpurepro/web/internal/source"
)

// A Fault is why a run's code did not build or parse.
type Fault struct {
	source.Message
	Run store.Run
}

func (f Fault) logPath() string {
	return ReportPage{Report: store.Report{ID: f.Run.ReportID}, Run: f.Run}.logPath(f.Place.Step, f.Place.Line)
}

// cursor is where the author is to type first. Its file is empty when there is no such place.
func (p EditorPage) cursor() draft.Cursor {
	switch {
	case p.Problem != nil:
	case p.Added != nil:
		return p.Added.Cursor
	case p.Fault != nil:
		indent := len(p.Fault.Code) - len(bytes.TrimLeft([]byte(p.Fault.Code), " \t"))
		return draft.Cursor{File: p.Fault.File, Line: p.Fault.Line, Column: indent + 1}
	}
	return draft.Cursor{}
}

func (p EditorPage) hasCursor(file int) bool {
	return p.cursor().File != "" && file == p.Index(p.cursor().File)
}

// cursorOffset counts UTF-16 units from the start of the file, as browsers do.
func (p EditorPage) cursorOffset(file int) string {
	content, cursor := p.Files[file].Content, p.cursor()
	offset, number := 0, 1
	for line := range bytes.Lines(content) {
		if number == cursor.Line {
			offset += min(cursor.Column-1, len(line))
			break
		}
		offset, number = offset+len(line), number+1
	}
	return fmt.Sprint(len(utf16.Encode(bytes.Runes(content[:offset]))))
}

// addedAdvice says what makes a copy of the bug case into a control or a workaround.
var addedAdvice = map[repro.Role]string{
	repro.Control:    "Change its command to the nearest thing that works, since a control must be clean.",
	repro.Workaround: "Change its command, or give it an env, so that it avoids the bug.",
}
