package propose

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"gpurepro/internal/tidy"
)

// maxCommandBytes is more than anyone types, and keeps the shell parser's work small.
const maxCommandBytes = 2000

// A command is one that a post, a comment or a script names. It is never run as it was written.
type command struct {
	env   map[string]string
	words []string // One that depends on a variable or another command begins with $.
}

type commands []command

const (
	compilerName = `(?:nvcc|hipcc|gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(?:-[\d.]+)?`
	// A compile command is plain to see anywhere in a line. Others count only at its start, after a prompt or a label.
	compileStart = `(?:^|[\s:("'])((?:[\w./-]*/)?` + compilerName + ` +(?:-|\S+\.(?:c[a-z]*|hip)\b).*)`
	otherStart   = `\A[\s/*#>]*?(?:` + `\S*[$#] +|(?i:(?:to )?(?:run|execute)\w*(?: it)?(?: with| as)?:? +))?` +
		`((?:\w+=\S* +)*(?:\./\w|python[\d.]* |compute-sanitizer ).*)`
)

// commandsIn finds the commands in prose, comments or a script.
func commandsIn(text string) commands {
	repaired, _ := tidy.Repair([]byte(text))
	text = expression(`\\\n[ \t]*(//|#|\*)?`).ReplaceAllString(string(repaired), " ")
	var found commands
	// Markdown's inline code and BBCode end a command as a line's end does.
	for _, line := range expression("[\n`]|\\*/|(?i:\\[/?code[^\\]\n]*\\])").Split(text, 10*maxMatches) {
		if len(line) > maxCommandBytes || len(found) > maxBlocks {
			continue
		}
		start := first(slices.Concat(captures(otherStart, line), captures(compileStart, line)))
		// Prose may follow a command, with a quote or a bracket that the shell would refuse.
		parsed, err := parseCommands(start)
		if cut := strings.IndexAny(start, `'"()`); err != nil && cut > 0 {
			parsed, _ = parseCommands(start[:cut])
		}
		found = append(found, parsed...)
	}
	return found
}

func parseCommands(script string) (commands, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var found commands
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			return true
		}
		c := command{env: map[string]string{}}
		for _, assignment := range call.Assigns {
			if assignment.Name != nil && assignment.Value != nil {
				c.env[assignment.Name.Value] = literal(assignment.Value)
			}
		}
		for _, word := range call.Args {
			c.words = append(c.words, literal(word))
		}
		found = append(found, c)
		return false
	})
	return found, nil
}

// literal unquotes a word. One that only a shell could work out is returned as written, after a $.
func literal(word *syntax.Word) string {
	plain := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			plain = false
		}
		return plain
	})
	var written strings.Builder
	_ = syntax.NewPrinter().Print(&written, word) // A builder takes all that it is given.
	if plain && !strings.ContainsAny(written.String(), "{~") {
		if fields, err := expand.Fields(nil, word); err == nil && len(fields) == 1 {
			return fields[0]
		}
	}
	return "$" + written.String()
}

func (c command) program() string { return path.Base(c.words[0]) }

// compiles tells a real command from "gcc -v", and from prose that begins with a compiler's name.
func (c command) compiles() bool {
	return matches(`\A`+compilerName+`\z`, c.program()) && slices.ContainsFunc(c.words[1:], func(word string) bool {
		word = strings.TrimRight(word, ".,")
		return isSource(word) || hasExtension(word, ".o") || strings.HasPrefix(word, "-l")
	})
}

// quote makes one shell word of any text.
func quote(word string) string {
	if matches(`\A[\w@%+=:,./-]+\z`, word) {
		return word
	}
	quoted, _ := syntax.Quote(word, syntax.LangPOSIX) // Unprintable text gives nothing, and so is left out.
	return quoted
}

// shellPath quotes a checked file name as one shell word, which no command takes for an option.
func shellPath(name string) string {
	if strings.ContainsAny(name[:1], "-@") {
		name = "./" + name
	}
	return quote(name)
}
