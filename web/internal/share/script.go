package share

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/source"
	"gpurepro/web/internal/summary"
)

//go:embed prelude.sh
var prelude string

// scriptEnd takes the branches for the cases, and their names.
const scriptEnd = `# with_case NAME FUNCTION calls a function for a case.
with_case() {
	case $1 in
%[1]s	*)
		printf '%%s\n' "There is no case $1. Choose from:" %[2]s >&2
		exit 2
		;;
	esac
}

[ $# -gt 0 ] || set -- %[2]s
run_cases "$@"
exit 0
`

// script is the bundle's run.sh.
func (s Subject) script() string {
	var branches, names []string
	cases := s.cases()
	for i, c := range s.Record.Repro.Cases {
		names = append(names, source.Quote(c.Name))
		branches = append(branches, s.branch(i+1, c, cases[i]))
	}
	functions := prelude
	if s.Record.Repro.HasPackages() {
		functions += packagesPrelude
	}
	return functions + fmt.Sprintf(scriptEnd, strings.Join(branches, ""), strings.Join(names, " "))
}

// branch sets what the prelude needs to know of a case. The case's variables are arguments, so that none can clash
// with the script's own.
func (s Subject) branch(number int, c repro.Case, result summary.Case) string {
	seconds := strconv.FormatFloat(cmp.Or(c.StopAfter, s.Record.Repro.Timeout).Seconds(), 'f', -1, 64)
	call := slices.Concat([]string{`"$2"`}, source.Assignments(s.Record.Values), source.Assignments(c.Env))
	lines := []string{
		source.Quote(c.Name) + ")",
		"about=" + source.Quote(s.introduce(c, result)),
		"build=" + singleQuoted(c.Build),
		"run=" + singleQuoted(c.Run),
		fmt.Sprintf("folder=$work/case-%d repeat=%d run_seconds=%s clean_exit=%d",
			number, c.Repeat, seconds, c.CleanExit),
		fmt.Sprintf("warm=%t stops=%t judges_build=%t", c.Warm, c.StopAfter > 0, c.JudgesBuild()),
	}
	if s.Record.Repro.HasPackages() {
		lines = append(lines, s.packageSettings(c)...)
	}
	return "\t" + strings.Join(append(lines, strings.Join(call, " "), ";;\n"), "\n\t\t")
}

// singleQuoted quotes even one word, which shellcheck would take for a mistake if it named a command.
func singleQuoted(command string) string { return "'" + strings.ReplaceAll(command, "'", `'\''`) + "'" }

// introduce says what a reader needs in order to judge a case's attempts.
func (s Subject) introduce(c repro.Case, result summary.Case) string {
	lines := []string{"=== " + describeCase(c)}
	if symptom := s.symptom(c); symptom != "" {
		lines = append(lines, "Symptom: "+symptom)
	}
	lines = append(lines, "In the report: "+result.Phrase())
	for _, detail := range result.Details() {
		lines = append(lines, oneLine(detail.Name+" in the report: "+detail.Value))
	}
	return strings.Join(lines, "\n")
}
