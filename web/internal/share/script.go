package share

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"gpurepro/web/internal/source"
)

//go:embed prelude.sh
var prelude string

// script is the bundle's run.sh. Variables go to env as arguments, so that none can clash with its own.
func (s Subject) script() string {
	r := s.Record.Repro
	var b strings.Builder
	b.WriteString(strings.Replace(prelude, "TIMEOUT", fmt.Sprintf("%.0f", math.Ceil(r.Timeout.Seconds())), 1))
	b.WriteString("run_case() {\n\tcase $1 in\n")
	var names []string
	cases := s.cases()
	for i, c := range r.Cases {
		names = append(names, source.Quote(c.Name))
		heading := []string{"", source.Quote(fmt.Sprintf("=== %s (%s)", c.Name, c.Role))}
		if symptom := s.symptom(c); symptom != "" {
			heading = append(heading, source.Quote("Symptom: "+symptom))
		}
		heading = append(heading, source.Quote("In the report: "+cases[i].Phrase()))
		fmt.Fprintf(&b, "\t%s)\n\t\tprintf '%%s\\n' ''%s\n", source.Quote(c.Name), strings.Join(heading, " \\\n\t\t\t"))

		builds, runs := 1, c.Repeat
		if c.JudgesBuild() {
			builds, runs = c.Repeat, 1
		}
		command := []string{"attempts", fmt.Sprint(runs), source.Quote(c.Build), source.Quote(c.Run)}
		command = slices.Concat(command, source.Assignments(s.Record.Values), source.Assignments(c.Env))
		call := strings.Join(command, " ")
		if builds > 1 {
			call = fmt.Sprintf(`left=%d; while [ "$((left -= 1))" -ge 0 ]; do %s; done`, builds, call)
		}
		fmt.Fprintf(&b, "\t\t%s\n\t\t;;\n", call)
	}
	all := strings.Join(names, " ")
	fmt.Fprintf(&b, `	*)
		printf '%%s\n' "There is no case $1. Choose from:" %[1]s >&2
		exit 2
		;;
	esac
}

[ $# -gt 0 ] || set -- %[1]s
for name; do
	run_case "$name"
done
exit 0
`, all)
	return b.String()
}
