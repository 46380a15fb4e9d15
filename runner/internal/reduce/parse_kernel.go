package reduce

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var (
	kernelSource = regexp.MustCompile(`(?s)(__kernel|\bkernel\s+void|__global__|__device__|void\s+main|@compute).*\{`)
	openingQuote = regexp.MustCompile(`^(?:(?:u8)?R"(\w*)\(|[rRuU]?("""|'''|"|'))`)
)

// readKernels takes apart the source of kernels in a unit's strings, be it one string or several in a row.
func (p *parser) readKernels(u *unit) {
	for i := 0; i < len(u.tokens); i++ {
		from := i
		for tokenAt(u.tokens, i).kind == literal {
			i++
		}
		if i > from {
			p.readKernel(u, u.tokens[from:i])
		}
	}
}

func (p *parser) readKernel(u *unit, literals []token) {
	start, end := literals[0].start, literals[len(literals)-1].end
	source := bytes.Repeat([]byte(" "), end-start) // as the kernel's compiler sees it, at the file's offsets
	var filler []int
	for _, t := range literals {
		opening, closing, escapes := quotesOf(t.text)
		if opening == 0 {
			return
		}
		content := source[t.start-start+opening : t.end-start-closing]
		copy(content, t.text[opening:])
		if escapes {
			filler = append(filler, unescape(content, t.start+opening)...)
		}
		if opening == 1 && len(literals) > 1 {
			filler = append(filler, t.start, t.end-1)
		}
	}
	if !kernelSource.Match(source) {
		return
	}
	for _, t := range literals {
		opening, closing, _ := quotesOf(t.text)
		p.file.paint(nil, t.start+opening, t.end-closing)
	}
	for _, offset := range filler {
		p.file.owner[offset], p.file.filler[offset] = u, true
	}
	before := len(u.children)
	p.readC(u, source, start)
	u.body = slices.Concat(u.body, u.children[before:])
}

// quotesOf measures a string's quotes. They are 0 for what is not a whole string, such as a part of an f-string.
func quotesOf(text string) (opening, closing int, escapes bool) {
	found := openingQuote.FindStringSubmatch(text)
	if found == nil {
		return 0, 0, false
	}
	last := found[2]
	if last == "" {
		last = ")" + found[1] + `"`
	}
	if !strings.HasSuffix(text[len(found[0]):], last) {
		return 0, 0, false
	}
	return len(found[0]), len(last), !strings.ContainsAny(found[0], "rR")
}

// unescape rewrites escapes in place, and returns the offsets of those that stand for space.
func unescape(content []byte, offset int) (spaces []int) {
	for i := 0; i+1 < len(content); i++ {
		if content[i] != '\\' {
			continue
		}
		switch content[i+1] {
		case 'n':
			copy(content[i:], " \n")
			spaces = append(spaces, offset+i, offset+i+1)
		case 't', '\n':
			copy(content[i:], "  ")
			spaces = append(spaces, offset+i, offset+i+1)
		default:
			copy(content[i:], "$$")
		}
		i++
	}
	return spaces
}
