package repro

import (
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"
)

// keyLines finds the line of every key in valid TOML.
func keyLines(text []byte) map[string]int {
	finder := lineFinder{text: text, line: 1, lines: map[string]int{}, entries: map[string]int{}}
	var parser unstable.Parser
	parser.Reset(text)
	current := ""
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			finder.visit(current, node)
		} else {
			current = finder.follow("", node)
		}
	}
	return finder.lines
}

type lineFinder struct {
	text         []byte
	offset, line int // keys are met in order, so lines are counted once
	lines        map[string]int
	entries      map[string]int // how many [[entries]] each path has had
}

func (f *lineFinder) note(path string, at unstable.Range) {
	for ; f.offset < int(at.Offset); f.offset++ {
		if f.text[f.offset] == '\n' {
			f.line++
		}
	}
	if f.lines[path] == 0 {
		f.lines[path] = f.line
	}
}

// follow extends path by a node's dotted key.
func (f *lineFinder) follow(path string, node *unstable.Node) string {
	for keys := node.Key(); keys.Next(); {
		key := keys.Node()
		path = join(path, string(key.Data))
		f.note(path, key.Raw)
		if node.Kind == unstable.ArrayTable && keys.IsLast() {
			f.entries[path]++
		}
		if count := f.entries[path]; count > 0 {
			path = join(path, strconv.Itoa(count-1))
			f.note(path, key.Raw)
		}
	}
	return path
}

func (f *lineFinder) visit(path string, node *unstable.Node) {
	switch node.Kind {
	case unstable.KeyValue:
		f.visit(f.follow(path, node), node.Value())
	case unstable.InlineTable:
		f.note(path, node.Raw)
		for children := node.Children(); children.Next(); {
			f.visit(path, children.Node())
		}
	case unstable.String:
		f.note(path, node.Raw)
	case unstable.Array:
		for i, children := 0, node.Children(); children.Next(); i++ {
			f.visit(join(path, strconv.Itoa(i)), children.Node())
		}
	}
}
