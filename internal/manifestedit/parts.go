package manifestedit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A keyPath leads from the top level to a value. An entry of a list is named by its index.
type keyPath []string

func (p keyPath) with(keys ...string) keyPath { return slices.Concat(p, keys) }

// contains reports whether other is p, or lies inside it.
func (p keyPath) contains(other keyPath) bool {
	return len(p) <= len(other) && slices.Equal(p, other[:len(p)])
}

type partKind int

const (
	section partKind = iota // a [header] with the pairs below it, or the pairs above the first header
	pair                    // key = value
	entry                   // an inline table in a list
)

// A part is a piece of the text that defines a path. Its offsets leave out the space and comments around it.
type part struct {
	kind       partKind
	path       keyPath
	start, end int
	value      int  // where the value of a pair or an entry starts
	inline     bool // it stands between braces or brackets
	// last is the index of the last part directly inside this one, or 0 if there is none.
	last int
	// above is the end of the section before this one. Only comments and space lie between them.
	above int
}

// findParts lists the parts of valid TOML in order. The first is the top level's section.
func findParts(text string) []part {
	f := partFinder{text: text, parts: []part{{kind: section}}, entries: map[string]int{}}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	current := 0
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			end := f.addPair(current, node)
			f.parts[current].end = end
		} else {
			f.addSection(node, f.parts[current].end)
			current = len(f.parts) - 1
		}
	}
	return f.parts
}

type partFinder struct {
	text    string
	parts   []part
	entries map[string]int // how many [[entries]] each path has had
}

func (f *partFinder) addSection(node *unstable.Node, above int) {
	header := part{kind: section, above: above}
	for keys := node.Key(); keys.Next(); {
		key := keys.Node()
		header.path = header.path.with(string(key.Data))
		header.start, header.end = lineStart(f.text, int(key.Raw.Offset)), endOf(key.Raw)
		list := strings.Join(header.path, "\x00")
		if node.Kind == unstable.ArrayTable && keys.IsLast() {
			f.entries[list]++
		}
		if count := f.entries[list]; count > 0 {
			header.path = header.path.with(strconv.Itoa(count - 1))
		}
	}
	f.parts = append(f.parts, header)
}

func (f *partFinder) addPair(parent int, node *unstable.Node) (end int) {
	p := part{
		kind: pair, path: f.parts[parent].path, start: int(node.Raw.Offset), end: endOf(node.Raw),
		inline: f.parts[parent].kind != section,
	}
	for keys := node.Key(); keys.Next(); {
		p.path = p.path.with(string(keys.Node().Data))
		p.value = skip(f.text, endOf(keys.Node().Raw), " \t=")
	}
	f.addValue(parent, p, node.Value())
	return p.end
}

// addValue adds a pair or an entry, and then the parts inside it.
func (f *partFinder) addValue(parent int, p part, value *unstable.Node) {
	self, inner := len(f.parts), p.value+1
	f.parts[parent].last = self
	f.parts = append(f.parts, p)
	for i, children := 0, value.Children(); children.Next(); i++ {
		switch child := children.Node(); child.Kind {
		case unstable.KeyValue:
			inner = f.addPair(self, child)
		case unstable.InlineTable:
			at := int(child.Raw.Offset)
			item := part{kind: entry, path: p.path.with(strconv.Itoa(i)), start: at, value: at, inline: true}
			f.addValue(self, item, child)
		}
	}
	if p.kind == entry { // The parser tells only where an inline table opens.
		f.parts[self].end = skipComments(f.text, inner, " \t\n,") + 1
	}
}

func endOf(raw unstable.Range) int { return int(raw.Offset + raw.Length) }
