package propose

import (
	"cmp"
	"strings"
)

// maxBlocks bounds the search. Later blocks stay in the post.
const maxBlocks = 100

// A postBlock is a stretch of a post that is marked as code, though it may hold output or commands.
type postBlock struct {
	start, end int    // in the post, with the marks
	info       string // what the opening mark says, such as cpp title="a.cu"
	lead       string // the line of prose before it
	text       string
}

// blockOpening is a Markdown fence, perhaps in a list or a quotation, or BBCode's tag.
const blockOpening = "^([ \t>]*)(```+|~~~+)[ \t]*([^`\n]*)\n|(?i:\\[code(?:[= ]([^\\]\n]*))?\\])"

// blocksOf finds a post's blocks. A Markdown parser would not do: it knows no BBCode, and reads indented or
// tagged text in ways that forums do not.
func blocksOf(post string) []postBlock {
	var blocks []postBlock
	from := 0
	for range maxBlocks {
		at := expression(blockOpening).FindStringSubmatchIndex(post[from:])
		if at == nil {
			break
		}
		opening := expression(blockOpening).FindStringSubmatch(post[from:])
		margin, fence := opening[1], opening[2]
		prose := strings.TrimSpace(post[from : from+at[0]])
		b := postBlock{
			start: from + at[0], info: strings.TrimSpace(cmp.Or(opening[3], opening[4])),
			lead: prose[strings.LastIndex(prose, "\n")+1:],
		}
		from += at[1]
		if textEnd, end, closed := closingMark(post[from:], fence); closed {
			b.text, b.end = withoutMargin(post[from:from+textEnd], margin), from+end
			blocks, from = append(blocks, b), b.end
		}
	}
	return blocks
}

// closingMark finds where a block's text ends, and where the block does.
func closingMark(rest, fence string) (textEnd, end int, closed bool) {
	if fence == "" {
		at := expression(`(?i)\[/code\]`).FindStringIndex(rest)
		if at == nil {
			return 0, 0, false
		}
		return at[0], at[1], true
	}
	for line := range strings.Lines(rest) {
		mark := strings.Trim(line, " \t>\n\u00a0")
		if strings.HasPrefix(mark, fence) && strings.Trim(mark, fence[:1]) == "" {
			return end, end + len(line), true
		}
		end += len(line)
	}
	// A paste may stop short of its last fence, but a row of tildes is more often a compiler's underlining.
	return end, end, fence[0] == '`'
}

func withoutMargin(text, margin string) string {
	var plain strings.Builder
	for line := range strings.Lines(text) {
		inner, found := strings.CutPrefix(line, margin)
		if !found {
			inner = strings.TrimPrefix(line, strings.TrimRight(margin, " \t"))
		}
		plain.WriteString(inner)
	}
	return strings.TrimRight(strings.TrimLeft(plain.String(), "\n"), " \t\n") + "\n"
}

// tag is the language that a block says it has.
func (b postBlock) tag() string { return strings.ToLower(first(captures(`\A"?([\w+-]+)`, b.info))) }

const prompt = `^(?:\(\S+\) )?(?:\S*@\S+[$#]|\[.*@.*\][$#]|\$) +`

func (b postBlock) isSession() bool { return matches(`\A\s*`+prompt, b.text) }

// shownFiles returns the files that a session prints with cat, as blocks that carry their names.
func (b postBlock) shownFiles() []postBlock {
	var shown []postBlock
	for _, entry := range expression(prompt+`|^\$$`).Split(b.text, maxBlocks) {
		command, output, _ := strings.Cut(entry, "\n")
		if name := first(captures(`^cat +(`+fileName+`) *$`, command)); name != "" {
			shown = append(shown, postBlock{info: name, text: output})
		}
	}
	return shown
}
