package reduce

import (
	"bytes"
	"slices"

	"gpurepro/repro"
)

// A Candidate is what is left of a program.
type Candidate struct {
	Files  repro.Files
	Values repro.Values
	lines  map[string][]int // for each file that changed, the original number of each line
}

// OriginalLine gives the number that a line of the candidate had at the start.
func (c Candidate) OriginalLine(name string, line int) int {
	if numbers := c.lines[name]; line >= 1 && line <= len(numbers) {
		return numbers[line-1]
	}
	return line
}

// Key identifies the candidate's files and values.
func (c Candidate) Key() string {
	values := repro.Files{}
	for name, value := range c.Values {
		values[name] = []byte(value)
	}
	return c.Files.Digest() + values.Digest()
}

func (p *Program) render(s state, values repro.Values) Candidate {
	c := Candidate{Files: repro.Files{}, Values: values, lines: map[string][]int{}}
	changed := map[*file][]*unit{}
	for _, u := range p.units {
		if !s.keeps(u) {
			changed[u.file] = append(changed[u.file], u)
		}
	}
	for _, f := range p.files {
		if len(changed[f]) == 0 {
			c.Files[f.name] = f.text
		} else if s.has(f.root) {
			c.Files[f.name], c.lines[f.name] = f.render(s, changed[f])
		}
	}
	return c
}

// render leaves at most one blank line in a row, and none where a deletion brought it to the edge of a block.
func (f *file) render(s state, changed []*unit) (text []byte, numbers []int) {
	commas := strayCommas(s, changed)
	var blank []byte
	offset, number, afterDeletion := 0, 0, false
	for line := range bytes.Lines(f.text) {
		left, wasBlank := f.renderLine(s, offset, line, commas)
		offset, number = offset+len(line), number+1
		switch {
		case wasBlank:
			blank = left
		case left == nil:
			afterDeletion = true
		default:
			if blank != nil && len(text) > 0 && !(afterDeletion && atEdgeOfBlock(text, left)) {
				text, numbers = append(text, blank...), append(numbers, 0)
			}
			text, numbers = append(text, left...), append(numbers, number)
			blank, afterDeletion = nil, false
		}
	}
	return text, numbers
}

func atEdgeOfBlock(above, below []byte) bool {
	above, below = bytes.TrimSpace(above), bytes.TrimSpace(below)
	return bytes.HasSuffix(above, []byte("{")) || bytes.HasSuffix(above, []byte(":")) ||
		bytes.HasPrefix(below, []byte("}"))
}

// renderLine returns nil for a line that has lost all its code.
func (f *file) renderLine(s state, offset int, line []byte, commas map[int]bool) (left []byte, wasBlank bool) {
	var first *unit // the owner of the first code that stays
	var lostCode, lostFiller, justLost bool
	for i, b := range line {
		owner, isFiller := f.owner[offset+i], f.filler[offset+i]
		switch {
		case owner == nil && (b == '\n' || b == '\r'):
			if justLost {
				left, justLost = bytes.TrimRight(left, " \t"), false
			}
			left = append(left, b)
		case owner == nil:
			if !justLost {
				left = append(left, b)
			}
		case !s.keeps(owner) || commas[offset+i]:
			lostCode, lostFiller, justLost = lostCode || !isFiller, lostFiller || isFiller, true
		default:
			if justLost && (b == ')' || b == ';') {
				left = bytes.TrimRight(left, " ")
			}
			left, justLost = append(left, b), false
			if first == nil && !isFiller {
				first = owner
			}
		}
	}
	switch {
	case first != nil && f.owner[offset] == nil:
		indent := len(left) - len(bytes.TrimLeft(left, " \t"))
		return left[min(indent, f.lostIndent(s, first)):], false
	case first == nil && (lostCode || lostFiller):
		return nil, false
	}
	return left, first == nil && len(bytes.TrimSpace(left)) == 0
}

// lostIndent is how far a unit moves left, because blocks around it were unwrapped.
func (f *file) lostIndent(s state, u *unit) (columns int) {
	indent := func(of *unit) int {
		line := f.text[of.start-f.columnOf(of.start):]
		return len(line) - len(bytes.TrimLeft(line, " \t"))
	}
	for ; u.parent != nil; u = u.parent {
		if s[u.parent.id] == unwrapped {
			columns += max(0, indent(u)-indent(u.parent))
		}
	}
	return columns
}

// strayCommas finds the offsets of those after items that have become the last of their lists.
func strayCommas(s state, changed []*unit) map[int]bool {
	commas := map[int]bool{}
	for _, u := range changed {
		if u.parent == nil || len(u.parent.body) == 0 || u != u.parent.body[len(u.parent.body)-1] {
			continue
		}
		for _, item := range slices.Backward(u.parent.body) {
			if s.keeps(item) {
				commas[item.comma] = item.comma > 0
				break
			}
		}
	}
	return commas
}
