package propose

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// A code is source text taken apart, so that a word in a comment or a string is not read as a clue.
type code struct {
	bare     string   // without its comments, and with every string empty
	comments string   // one after another, each on lines of its own
	strings  []string // without their quotes
}

// lexingTime bounds the work on one paste or proposal, since some text makes a lexer crawl.
const lexingTime = 3 * time.Second

// A Reader looks at pasted text. It lexes until its deadline, and what is left by then counts as bare code.
type Reader struct{ deadline time.Time }

// NewReader returns one for all the files of a draft.
func NewReader() Reader { return Reader{deadline: time.Now().Add(lexingTime)} }

func (r Reader) c(text string) code      { return r.read(cLexer(), text) }
func (r Reader) python(text string) code { return r.read(lexers.Get("python"), text) }

// cLexer is the C++ lexer without its slow search for functions. It also looks inside macros.
var cLexer = sync.OnceValue(func() chroma.Lexer {
	rules := lexers.Get("c++").(*chroma.RegexLexer).MustRules().Merge(chroma.Rules{"root": {
		{Pattern: `#[ \t]*(define|error|warning|pragma)\b|[;{}]`, Type: chroma.Punctuation},
		{Pattern: `[ \t\n]+(?!#)`, Type: chroma.Text},
		chroma.Include("whitespace"),
		chroma.Include("statements"),
	}})
	return chroma.MustNewLexer(&chroma.Config{EnsureNL: true}, func() chroma.Rules { return rules })
})

func (r Reader) read(lexer chroma.Lexer, text string) code {
	var bare, comments strings.Builder
	var literals []string
	rest := strings.ToValidUTF8(text, "?") + "\n"
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, rest)
	for err == nil && rest != "" && time.Now().Before(r.deadline) {
		token := next()
		if token == chroma.EOF || !strings.HasPrefix(rest, token.Value) {
			break
		}
		rest = rest[len(token.Value):]
		switch {
		case token.Type == chroma.LiteralStringDoc,
			token.Type.InCategory(chroma.Comment) && !token.Type.InSubCategory(chroma.CommentPreproc):
			comments.WriteString(strings.TrimSuffix(token.Value, "\n") + "\n")
			bare.WriteString(" " + strings.Repeat("\n", strings.Count(token.Value, "\n")))
		case token.Type.InSubCategory(chroma.LiteralString):
			literals = append(literals, strings.Trim(token.Value, `"'`))
			bare.WriteString(`""`)
		default:
			bare.WriteString(token.Value)
		}
	}
	return code{bare: bare.String() + rest, comments: comments.String(), strings: literals}
}

func (c code) has(pattern string) bool { return matches(pattern, c.bare) }

func (c code) hasString(pattern string) bool {
	return slices.ContainsFunc(c.strings, expression(pattern).MatchString)
}

func (c code) hasMain() bool { return c.has(`\bmain\s*\(`) }

func joinCode(parts []code) code {
	var all code
	for _, part := range parts {
		all.bare += part.bare
		all.comments += part.comments
		all.strings = append(all.strings, part.strings...)
	}
	return all
}
