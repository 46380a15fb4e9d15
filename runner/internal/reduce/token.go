package reduce

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

type tokenKind int

const (
	symbol tokenKind = iota // punctuation or a number
	name
	keyword
	literal // a string, or a character
	comment
)

type token struct {
	kind       tokenKind
	text       string
	start, end int  // in its file
	first      bool // no code comes before it on its line
}

func (t token) is(texts ...string) bool { return t.kind != literal && slices.Contains(texts, t.text) }
func (t token) opens() bool             { return t.is("(", "[", "{") }
func (t token) closes() bool            { return t.is(")", "]", "}") }

// cLexer is chroma's C++ lexer without its slow search for functions. It reads directives like other code.
var cLexer = sync.OnceValue(func() chroma.Lexer {
	rules := lexers.Get("c++").(*chroma.RegexLexer).MustRules().Merge(chroma.Rules{"root": {
		{Pattern: `[#;{}]|\s+|\[\[`, Type: chroma.Punctuation},
		{Pattern: `(class|struct|enum|union|typename|concept)\b`, Type: chroma.Keyword},
		{Pattern: `//.*|/\*[\s\S]*?(\*/|\z)`, Type: chroma.Comment},
		{Pattern: `(?:u8)?R"(\w*)\([\s\S]*?\)\1"`, Type: chroma.LiteralString},
		chroma.Include("statements"),
	}})
	return chroma.MustNewLexer(&chroma.Config{}, func() chroma.Rules { return rules })
})

var (
	codeToken  = regexp.MustCompile(`[A-Za-z_]\w*|\d[\w.']*|::|->|&&|[-+*/%&|^<>=!:]=|\S`)
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// lex takes from chroma where the comments, strings and keywords are. The text begins at the offset in its file.
func lex(lexer chroma.Lexer, text []byte, offset int) []token {
	plain := asASCII(text)
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, plain+"\n")
	if err != nil {
		return nil
	}
	var tokens []token
	keywords := map[int]bool{}
	codeFrom, at := 0, 0
	splitCode := func() {
		for _, span := range codeToken.FindAllStringIndex(plain[codeFrom:at], -1) {
			t := token{start: codeFrom + span[0], end: codeFrom + span[1]}
			if keywords[t.start] {
				t.kind = keyword
			} else if identifier.MatchString(plain[t.start:t.end]) {
				t.kind = name
			}
			tokens = append(tokens, t)
		}
	}
	for found := next(); found != chroma.EOF && at < len(plain); found = next() {
		end := min(at+len(found.Value), len(plain))
		switch last := len(tokens) - 1; {
		case found.Type.InCategory(chroma.Comment):
			splitCode()
			trimmed := at + len(strings.TrimRight(plain[at:end], "\r\n"))
			tokens, codeFrom = append(tokens, token{kind: comment, start: at, end: trimmed}), end
		case !found.Type.InSubCategory(chroma.LiteralString):
			keywords[at] = found.Type.InCategory(chroma.Keyword) || found.Type == chroma.OperatorWord
		case last >= 0 && tokens[last].kind == literal && tokens[last].end == at:
			tokens[last].end, codeFrom = end, end
		case end > at:
			splitCode()
			tokens, codeFrom = append(tokens, token{kind: literal, start: at, end: end}), end
		}
		at = end
	}
	at = len(plain)
	splitCode()
	return placeTokens(tokens, plain, offset)
}

// placeTokens fills in what follows from where the tokens lie in the text.
func placeTokens(tokens []token, text string, offset int) []token {
	var previous *token
	for i := range tokens {
		t := &tokens[i]
		t.text = text[t.start:t.end]
		t.first = previous == nil || !previous.is(`\`) && strings.Contains(text[previous.end-offset:t.start], "\n")
		t.start, t.end = t.start+offset, t.end+offset
		if t.kind != comment {
			previous = t
		}
	}
	return tokens
}

// asASCII keeps every offset, whatever the text's encoding.
func asASCII(text []byte) string {
	plain := slices.Clone(text)
	if bytes.HasPrefix(plain, []byte("\ufeff")) {
		copy(plain, "   ")
	}
	for i, b := range plain {
		if b >= 0x80 {
			plain[i] = '_'
		}
	}
	return string(plain)
}

// tokenAt is the zero token outside the list.
func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

// closerOf finds the bracket that closes the one at i, or else the last token.
func closerOf(tokens []token, i int) int {
	for depth := 0; i < len(tokens); i++ {
		if tokens[i].opens() {
			depth++
		} else if tokens[i].closes() {
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return len(tokens) - 1
}

// indexOutside finds one of the texts outside all brackets, or returns -1.
func indexOutside(tokens []token, texts ...string) int {
	for i := 0; i < len(tokens); i++ {
		if tokens[i].is(texts...) {
			return i
		}
		i = closerOf(tokens, i)
	}
	return -1
}

// splitAtCommas leaves each comma at the end of its part.
func splitAtCommas(tokens []token) (parts [][]token) {
	for len(tokens) > 0 {
		length := indexOutside(tokens, ",") + 1
		if length == 0 {
			length = len(tokens)
		}
		parts, tokens = append(parts, tokens[:length]), tokens[length:]
	}
	return parts
}

func contains(tokens []token, texts ...string) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return t.is(texts...) })
}

// harmlessCall matches functions that are called for their result alone.
var harmlessCall = regexp.MustCompile(`^(malloc|calloc|get_\w+_(id|size)|size|data|ato[ifl]|min|max|len|range|dim3)$`)

// mayHaveEffects reports whether an expression calls something that may matter even if nothing uses its result.
func mayHaveEffects(tokens []token) bool {
	for i, t := range tokens {
		if t.kind == name && tokenAt(tokens, i+1).is("(", "<") && !harmlessCall.MatchString(t.text) {
			return true
		}
	}
	return false
}
