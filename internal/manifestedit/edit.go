package manifestedit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func (m *Manifest) find(path keyPath) (p part, found bool) {
	i := slices.IndexFunc(m.parts, func(p part) bool { return slices.Equal(p.path, path) })
	if i < 0 {
		return p, false
	}
	return m.parts[i], true
}

func (m *Manifest) splice(start, end int, text string) { m.read(m.text[:start] + text + m.text[end:]) }

// format writes a value on one line.
func (m *Manifest) format(value any) string {
	var line strings.Builder
	m.fail(toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"value": value}))
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "value = "))
}

// set replaces a value where it stands, or else adds it to the innermost table that is written out.
// The keys of the path must need no quotes.
func (m *Manifest) set(path keyPath, value any) {
	text := m.format(value)
	if p, found := m.find(path); found && p.kind == pair {
		m.splice(p.value, p.end, text)
		return
	}
	m.remove(path.contains)
	if m.err != nil {
		return
	}
	table := m.parts[0]
	for _, p := range m.parts {
		if p.path.contains(path) && len(p.path) > len(table.path) {
			table = p
		}
	}
	text = strings.Join(path[len(table.path):], ".") + " = " + text
	switch {
	case table.kind != section:
		m.appendInline(table, text)
	case table.end == 0: // The top level has no pair yet.
		m.splice(0, 0, text+"\n")
	default:
		indent, _ := indentOf(m.text, m.parts[table.last].start)
		at := nextLine(m.text, table.end)
		m.splice(at, at, indent+text+"\n")
	}
}

// appendInline adds an item to an inline table or a list, on a line of its own if the last has one.
func (m *Manifest) appendInline(outer part, item string) {
	if outer.last == 0 {
		m.splice(outer.value+1, outer.value+1, " "+item+" ")
		return
	}
	last := m.parts[outer.last]
	indent, startsLine := indentOf(m.text, last.start)
	_, closesOnOwnLine := indentOf(m.text, outer.end-1)
	if !startsLine || !closesOnOwnLine {
		m.splice(last.end, last.end, ", "+item)
		return
	}
	at := lineStart(m.text, outer.end-1)
	if m.text[skipComments(m.text, last.end, " \t\n")] == ',' {
		m.splice(at, at, indent+item+",\n")
	} else {
		m.splice(last.end, at, ","+m.text[last.end:at]+indent+item+"\n")
	}
}

// insertSection puts a section at the start of a line, with a blank line on each side.
func (m *Manifest) insertSection(at int, text string) {
	if at > 0 && !strings.HasSuffix(m.text[:at], "\n\n") {
		text = "\n" + text
	}
	if at < len(m.text) {
		text += "\n"
	}
	m.splice(at, at, text)
}

// A span is a range of bytes in the text.
type span struct{ start, end int }

// remove cuts out every part whose path is chosen.
func (m *Manifest) remove(chosen func(keyPath) bool) {
	var cuts []span
	for _, p := range m.parts {
		if chosen(p.path) {
			cuts = append(cuts, m.spansOf(p)...)
		}
	}
	slices.SortFunc(cuts, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var kept strings.Builder
	from := 0
	for _, cut := range cuts {
		kept.WriteString(m.text[from:max(from, cut.start)])
		from = max(from, cut.end)
	}
	m.read(kept.String() + m.text[from:])
}

// spansOf covers a part together with what only serves it: its lines, their comments, and its comma.
func (m *Manifest) spansOf(p part) []span {
	text := m.text
	if p.kind == section {
		start := commentsAbove(text, p)
		if strings.HasSuffix(text[:start], "\n\n") {
			start--
		}
		return []span{{start: start, end: nextLine(text, p.end)}}
	}
	spans := []span{{start: p.start, end: p.end}}
	if comma := skipComments(text, p.end, " \t\n"); p.inline && text[comma] == ',' {
		spans = append(spans, span{start: comma, end: skip(text, comma+1, " \t")})
	} else if before := strings.TrimRight(text[:p.start], " \t"); strings.HasSuffix(before, ",") {
		spans[0].start = len(before) - 1
	}
	rest := text[skip(text, p.end, " \t,"):]
	if indent, first := indentOf(text, p.start); first && strings.IndexAny(rest, "#\n") == 0 {
		spans = append(spans, span{start: p.start - len(indent), end: nextLine(text, p.end)})
	}
	return spans
}
