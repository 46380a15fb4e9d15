package share

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxPostedAbout is how many bytes of a post the description may take, so that the code still has room. Twice as much
// is read, which also bounds the parser's work.
const maxPostedAbout = 6000

// postedAbout quotes the description. Its words and code stay, and all its other markup goes, since that could add
// links, headings or mentions to the post.
func (s Subject) postedAbout() string {
	const goesOn = "\n\nThe description goes on in the full report."
	whole := strings.TrimSpace(lineEnd.ReplaceAllString(s.Record.Repro.About, "\n"))
	read := clip(whole, 2*maxPostedAbout)
	var quoted []string
	room, cut := maxPostedAbout, read != whole
	for _, block := range plainBlocks([]byte(read)) {
		block = "> " + strings.ReplaceAll(block, "\n", "\n> ")
		if len(block) > room {
			cut = true
			if !strings.Contains(block, "\n") && len(quoted) == 0 {
				quoted = append(quoted, "> "+escapeText(clip(whole, maxPostedAbout/8)))
			}
			break
		}
		quoted, room = append(quoted, block), room-len(block)-len("\n>\n")
	}
	if cut {
		return strings.TrimSpace(strings.Join(quoted, "\n>\n") + goesOn)
	}
	return strings.Join(quoted, "\n>\n")
}

// plainBlocks turns Markdown into safe paragraphs, list items and blocks of code.
func plainBlocks(source []byte) (blocks []string) {
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		raw := string(node.Lines().Value(source))
		if block, isHTML := node.(*ast.HTMLBlock); isHTML && block.HasClosure() {
			raw += string(block.ClosureLine.Value(source))
		}
		isTable := strings.HasPrefix(raw, "|")
		if node.IsRaw() || isTable {
			// A longer run of backticks would make an indented block, which after a list item is no code.
			raw = backticks.ReplaceAllStringFunc(raw, func(run string) string { return clip(run, maxBackticks) })
			blocks = append(blocks, codeBlock("text", raw))
		} else if paragraph := plainParagraph(node, source); paragraph != "" {
			if node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil {
				paragraph = "- " + paragraph
			}
			blocks = append(blocks, paragraph)
		}
		return ast.WalkSkipChildren, nil
	})
	return blocks
}

// codeMark stands on each side of code in a paragraph's text. No user's text has it, since oneLine drops it.
const codeMark = "\x01"

// markedCode takes in the punctuation around the code, which by itself would be set as code too.
var markedCode = regexp.MustCompile(`(\(?)\x01([^\x01]*)\x01(\)?[.,;:?]?)`)

func plainParagraph(node ast.Node, source []byte) string {
	var parts []string
	marked, from := markedText(node, source), 0
	for _, at := range markedCode.FindAllStringSubmatchIndex(marked, -1) {
		code := marked[at[2]:at[3]] + codeSpan(marked[at[4]:at[5]]) + marked[at[6]:at[7]]
		parts, from = append(parts, escapeText(marked[from:at[0]]), code), at[1]
	}
	return oneLine(strings.Join(append(parts, escapeText(marked[from:])), " "))
}

// markedText gives a node's words, with each link's address after it as code.
func markedText(node ast.Node, source []byte) string {
	asCode := func(code []byte) string {
		if line := oneLine(string(code)); line != "" {
			return codeMark + line + codeMark
		}
		return ""
	}
	var words strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		switch child := child.(type) {
		case *ast.Text:
			plain := util.ResolveEntityNames(util.UnescapePunctuations(child.Value(source)))
			words.WriteString(strings.ReplaceAll(string(plain), codeMark, ""))
			if child.SoftLineBreak() || child.HardLineBreak() {
				words.WriteString(" ")
			}
		case *ast.CodeSpan:
			var code []byte
			for line := child.FirstChild(); line != nil; line = line.NextSibling() {
				code = append(code, line.(*ast.Text).Value(source)...)
			}
			words.WriteString(asCode(code))
		case *ast.RawHTML:
			words.WriteString(strings.ReplaceAll(string(child.Segments.Value(source)), codeMark, ""))
		case *ast.AutoLink:
			words.WriteString(asCode(child.Label(source)))
		case *ast.Link:
			words.WriteString(markedText(child, source) + " (" + asCode(child.Destination) + ")")
		default:
			words.WriteString(markedText(child, source))
		}
	}
	return words.String()
}
