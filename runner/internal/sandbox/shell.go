package sandbox

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var builtins = strings.Fields(`. : [ alias bg break cd chdir command continue echo eval exec exit export false fc fg
	getopts hash jobs kill local printf pwd read readonly return set shift source test time times trap true type
	ulimit umask unalias unset wait`)

// withExec puts "exec" before a script that is one simple command, so that the supervisor sees the signal that
// ends it. Any other script ends in "exit $?". That gives the same status in every shell, although some shells
// would exec the last command on their own.
func withExec(script string) string {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return script // the shell will say what is wrong
	}
	if len(file.Stmts) == 1 {
		statement := file.Stmts[0]
		call, ok := statement.Cmd.(*syntax.CallExpr)
		if ok && len(call.Args) > 0 && !statement.Negated && !statement.Background {
			from, to := call.Args[0].Pos().Offset(), call.Args[0].End().Offset()
			if !slices.Contains(builtins, strings.Trim(script[from:to], `"'\`)) {
				return script[:from] + "exec " + script[from:]
			}
		}
	}
	return script + "\n\nexit $?"
}
