package reduce

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/deletion"
)

// minMessageBytes is the least of a printed line that a string must have to be taken for its source.
const minMessageBytes = 5

// placeholder matches what is not printed as it stands in a string.
var placeholder = regexp.MustCompile(`^\w*["']+|["']+$|%[-+ #\d.*]*[hlzjt]*\w|\{[^{}]*\}?|[^{}]*\}|\\.`)

// protectKeptLines pins the code between keep markers, and gives its bytes to the file so that its layout stays.
func (p *Program) protectKeptLines(f *file) {
	for _, kept := range deletion.Kept(f.text) {
		f.root.pinned = true
		for _, u := range p.units {
			inside := func(t token) bool { return t.end > kept.Start && t.start < kept.End }
			if u.file == f && slices.ContainsFunc(u.tokens, inside) {
				u.pinned = true
				for around := u; around != nil; around = around.parent {
					around.wraps = false
				}
			}
		}
		if f.owner != nil {
			f.paint(f.root, kept.Start, kept.End)
		}
	}
}

// PinLine keeps the statement on a line, such as one in a crash's stack. That saves trying to delete it.
func (p *Program) PinLine(name string, line int) {
	if u := p.unitOn(name, line); u != nil {
		u.pinned = true
	}
}

// PinSourceOf keeps the statement that seems to print a line, and the condition under which it does.
func (p *Program) PinSourceOf(printed string) {
	var sources []*unit
	most := minMessageBytes
	for _, u := range where(p.units, func(u *unit) bool { return u.parent != nil && !u.function }) {
		if length := u.printedBytes(printed); length > most {
			sources, most = []*unit{u}, length
		} else if length == most {
			sources = append(sources, u)
		}
	}
	for _, u := range sources {
		u.pinned = u.pinned || len(sources) == 1
		for around := u.parent; around != nil; around = around.parent {
			around.wraps = around.wraps && !around.startsWith("if", "else", "while")
		}
		if i := slices.Index(u.parent.children, u); i > 0 && u.parent.children[i-1].leavesEarly() {
			u.needs(u.parent.children[i-1])
		}
	}
}

// printedBytes counts the bytes of a line that the unit's strings account for.
func (u *unit) printedBytes(printed string) (count int) {
	for _, t := range u.tokens {
		if t.kind != literal {
			continue
		}
		pieces := placeholder.Split(t.text, -1)
		if !slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(printed, piece) }) {
			count += len(strings.Join(pieces, ""))
		}
	}
	return count
}

// leavesEarly recognises a check such as "if (sum == want) return 0;".
func (u *unit) leavesEarly() bool {
	leaves := func(part *unit) bool { return contains(part.tokens, "return", "continue", "exit") }
	return u.startsWith("if") && (leaves(u) || slices.ContainsFunc(u.children, leaves))
}

// LoopAround gives the first line of the outermost loop around a line, within its function. It is 0 with no loop.
func (p *Program) LoopAround(name string, line int) (first int) {
	for u := p.unitOn(name, line); u != nil && !u.function; u = u.parent {
		if u.loop {
			first = u.file.lineOf(u.start)
		}
	}
	return first
}

// unitOn finds the owner of the first code on a line.
func (p *Program) unitOn(name string, line int) *unit {
	i := slices.IndexFunc(p.files, func(f *file) bool { return f.name == name })
	if i < 0 || p.files[i].owner == nil {
		return nil
	}
	f, offset := p.files[i], 0
	for text := range bytes.Lines(f.text) {
		line--
		if line == 0 {
			owners := f.owner[offset : offset+len(text)]
			if i := slices.IndexFunc(owners, func(u *unit) bool { return u != nil }); i >= 0 {
				return owners[i]
			}
		}
		offset += len(text)
	}
	return nil
}
