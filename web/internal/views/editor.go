package views

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/tidy"
	"gpurepro/repro"
	"gpurepro/web/internal/draft"
)

// maxFlawLines bounds the list for a paste that has a non-breaking space on every line.
const maxFlawLines = 200

// An EditorPage shows a draft, and what the last button made of it.
type EditorPage struct {
	Page
	draft.Draft
	Limits   repro.Limits
	Runnable bool // some connected machine accepts own code

	Fresh      bool // nothing was posted, so a draft that the browser kept may take its place
	Adding     bool // an empty file was asked for
	Proposed   bool // the manifest is ours
	Checked    *repro.Repro
	Problem    *repro.Problem
	PasteFlaws map[int][]tidy.PasteFlaw // by file
	Warnings   []string                 // like flaws, these stop a run until the author has seen them
	Fault      *Fault                   // what the draft was opened to mend
	Added      *draft.AddedCase         // the case that was just written
}

// Inspect finds the characters that pasting from a web page added. Set manifestToo if the manifest failed to load:
// one that loads can have curly quotes only in its prose, where they do no harm.
func (p *EditorPage) Inspect(limits repro.Limits, manifestToo bool) {
	p.PasteFlaws = map[int][]tidy.PasteFlaw{}
	if !p.Fits(limits) {
		return
	}
	for i, f := range p.Files {
		if _, found := f.Repaired(); len(found) > 0 && (manifestToo || f.Name != repro.ManifestName) {
			p.PasteFlaws[i] = found[:min(len(found), maxFlawLines)]
		}
	}
}

func (p EditorPage) shownFiles() []draft.File {
	if p.Adding || len(p.Files) == 0 {
		return append(slices.Clip(p.Files), draft.File{})
	}
	return p.Files
}

func (p EditorPage) runLabel() string {
	if p.Viewer.Member {
		return "Run it"
	}
	if p.Viewer.SignedIn() {
		return "Submit it"
	}
	return "Submit for approval"
}

// problemFile is the index of the file that the problem is in, or -1.
func (p EditorPage) problemFile() int {
	if p.Problem == nil || p.Problem.File == "" {
		return -1
	}
	return p.Index(p.Problem.File)
}

func (p EditorPage) problemLine() string {
	number := 0
	for line := range bytes.Lines(p.Files[p.problemFile()].Content) {
		number++
		if number == p.Problem.Line {
			return shorten(strings.TrimSpace(string(line)), 200)
		}
	}
	return ""
}

// focus names the one thing that the reader should see first.
func (p EditorPage) focus() string {
	switch {
	case p.Problem != nil:
		return "problem"
	case p.cursor().File != "":
		return "cursor"
	case p.Adding:
		return fmt.Sprint("name-", len(p.Files))
	}
	for i := range p.Files {
		if len(p.PasteFlaws[i]) > 0 {
			return fmt.Sprint("paste-flaws-", i)
		}
	}
	return "news"
}

// marked lists the lines of a file to highlight.
func (p EditorPage) marked(file int) string {
	var lines []string
	if file == p.problemFile() && p.Problem.Line > 0 {
		lines = append(lines, strconv.Itoa(p.Problem.Line))
	}
	if p.hasCursor(file) {
		lines = append(lines, strconv.Itoa(p.cursor().Line))
	}
	for _, flaw := range p.PasteFlaws[file] {
		lines = append(lines, strconv.Itoa(flaw.Line))
	}
	return strings.Join(lines, " ")
}

// flawPhrases gives each kind once, as in "curly quotes on lines 3, 9".
func flawPhrases(flaws []tidy.PasteFlaw) []string {
	var kinds []string
	lines := map[string][]string{}
	for _, flaw := range flaws {
		if lines[flaw.What] == nil {
			kinds = append(kinds, flaw.What)
		}
		lines[flaw.What] = append(lines[flaw.What], strconv.Itoa(flaw.Line))
	}
	for i, kind := range kinds {
		switch numbers := lines[kind]; {
		case len(numbers) == 1:
			kinds[i] += " on line " + numbers[0]
		case len(numbers) > 8:
			kinds[i] += " on lines " + strings.Join(numbers[:8], ", ") + " and more"
		default:
			kinds[i] += " on lines " + strings.Join(numbers, ", ")
		}
	}
	return kinds
}

func rowsFor(f draft.File) int {
	if f.Blank() {
		return 16
	}
	return min(max(bytes.Count(f.Content, []byte("\n"))+2, 6), 28)
}
