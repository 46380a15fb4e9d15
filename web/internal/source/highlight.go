// Package source shows a repro to a reader: its files highlighted, its settings as text, and what
// a compiler said about its lines.
package source

import (
	"crypto/sha256"
	"path"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A Token is a stretch of code of one kind.
type Token struct {
	Text  string
	Class string // empty for plain text
}

// A Line is its tokens, without the newline.
type Line []Token

// highlighted caches recent files, since lexing takes longer than all else on a report page.
var highlighted, _ = lru.New[[sha256.Size]byte, []Line](64)

var dialects = map[string]string{
	".cu": "c++", ".cuh": "c++", ".hip": "c++", ".cl": "c", ".h": "c++", ".conf": "bash",
	".comp": "glsl", ".geom": "glsl", ".tesc": "glsl", ".tese": "glsl", ".glsl": "glsl",
}

// Highlight splits text into lines of tokens, which the caller must not change. Some text makes a
// lexer crawl, so what remains at the deadline stays plain.
func Highlight(name, text string, deadline time.Time) []Line {
	key := sha256.Sum256([]byte(name + "\x00" + text))
	if lines, ok := highlighted.Get(key); ok {
		return lines
	}
	var tokens []Token
	rest := text
	if next := tokenise(name, text); next != nil {
		for rest != "" && time.Now().Before(deadline) {
			token := next()
			if token == chroma.EOF || !strings.HasPrefix(rest, token.Value) {
				break
			}
			tokens = append(tokens, Token{Text: token.Value, Class: class(token.Type)})
			rest = rest[len(token.Value):]
		}
	}
	lines := split(append(tokens, Token{Text: rest}))
	if time.Now().Before(deadline) {
		highlighted.Add(key, lines)
	}
	return lines
}

func tokenise(name, text string) chroma.Iterator {
	var lexer chroma.Lexer
	if dialect, ok := dialects[path.Ext(name)]; ok {
		lexer = lexers.Get(dialect)
	} else {
		lexer = lexers.Match(name)
	}
	if lexer == nil {
		return nil
	}
	next, _ := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	return next
}

// class is a token's CSS class. Code shares the log's six colours.
func class(t chroma.TokenType) string {
	switch {
	case t.InSubCategory(chroma.CommentPreproc):
		return "c5"
	case t.InCategory(chroma.Comment):
		return "muted"
	case t == chroma.KeywordType:
		return "c6"
	case t.InCategory(chroma.Keyword):
		return "c5"
	case t.InSubCategory(chroma.LiteralString):
		return "c2"
	case t.InSubCategory(chroma.LiteralNumber):
		return "c3"
	case t == chroma.NameFunction:
		return "c4"
	default:
		return ""
	}
}

func split(tokens []Token) []Line {
	var lines []Line
	var line Line
	for _, token := range tokens {
		for part := range strings.Lines(token.Text) {
			text, ended := strings.CutSuffix(part, "\n")
			if n := len(line); n > 0 && line[n-1].Class == token.Class {
				line[n-1].Text += text
			} else if text != "" {
				line = append(line, Token{Text: text, Class: token.Class})
			}
			if ended {
				lines, line = append(lines, line), nil
			}
		}
	}
	if line != nil {
		lines = append(lines, line)
	}
	return lines
}
