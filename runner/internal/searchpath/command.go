package searchpath

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxValueBytes bounds a word, since each assignment can double its length.
	maxValueBytes = 16 << 10
	// maxPaths is more than any real command names. Later ones are left out.
	maxPaths = 1000
	// maxDepth is how many shells, one inside another, are looked into.
	maxDepth = 3
)

var (
	// launchers take NAME=value as an argument, and pass it on as a variable.
	launchers = strings.Fields("env export make mpirun mpiexec")
	shells    = strings.Fields("sh bash dash")
)

// A Command is what can be told of a shell command without running it.
type Command struct {
	Paths    []string // those that its variables name for searching
	Programs []string // those that it starts by a bare name

	values map[string]string // of the variables, as far as they are known
}

// Read looks at a command that starts with the given variables. What cannot be known stays in a path as $NAME.
func Read(script string, env map[string]string) Command {
	c := Command{values: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		c.assign(name, env[name])
	}
	c.read(script, maxDepth)
	return c
}

func (c *Command) assign(name, value string) {
	c.values[name] = value
	paths := Split(name, value)
	c.Paths = append(c.Paths, paths[:min(len(paths), maxPaths-len(c.Paths))]...)
}

func (c *Command) read(script string, depth int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || depth == 0 {
		return // the shell will say what is wrong
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				c.assign(node.Name.Value, c.expand(node.Value.Parts))
			} else if node.Value != nil { // as in export "A=b"
				c.assignArgument(c.expand(node.Value.Parts))
			}
		case *syntax.CallExpr:
			c.readArguments(node.Args, depth)
		}
		return true
	})
}

func (c *Command) readArguments(words []*syntax.Word, depth int) {
	launched, inShell, previous := false, false, ""
	for i, word := range words {
		text := c.expand(word.Parts)
		switch {
		case inShell && strings.HasPrefix(previous, "-") && strings.HasSuffix(previous, "c"):
			c.read(text, depth-1)
		case launched && strings.Contains(text, "="):
			c.assignArgument(text)
		case (i == 0 || launched || previous == "exec") && !strings.Contains(text, "/"):
			c.Programs = append(c.Programs, text)
		}
		launched = launched || slices.Contains(launchers, path.Base(text))
		inShell = inShell || slices.Contains(shells, path.Base(text))
		previous = text
	}
}

func (c *Command) assignArgument(text string) {
	if name, value, found := strings.Cut(text, "="); found {
		c.assign(name, value)
	}
}

func (c *Command) expand(parts []syntax.WordPart) string {
	text := ""
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += c.expand(part.Parts)
		case *syntax.ParamExp:
			text += c.expandVariable(part)
		default:
			text += "$(…)"
		}
		text = text[:min(len(text), maxValueBytes)]
	}
	return text
}

func (c *Command) expandVariable(use *syntax.ParamExp) string {
	if use.Param == nil {
		return "$"
	}
	value, known := c.values[use.Param.Value]
	switch {
	case use.Exp != nil && use.Exp.Op == syntax.AlternateUnsetOrNull && use.Exp.Word != nil: // ${PATH:+:$PATH}
		return c.expand(use.Exp.Word.Parts)
	case known && use.Exp == nil && use.Repl == nil:
		return value
	}
	return "$" + use.Param.Value
}
