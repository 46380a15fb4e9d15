package needs

import (
	_ "embed"
	"regexp"

	"gpurepro/internal/pkgspec"
)

//go:embed python_probe.py
var pythonProgram string

var (
	pythonProbe = "python3 - <<'END'\n" + pythonProgram + "END"
	// The line is marked, since finding a module may run code that prints.
	distributionLine = regexp.MustCompile(`(?m)^distribution (\S+) (\S+)\s*\z`)
)

// Distribution reads what a successful Probe printed. Both results are empty unless it found a Python distribution.
func Distribution(output string) (name, version string) {
	if found := distributionLine.FindStringSubmatch(output); found != nil {
		return pkgspec.Pip.Name(found[1]), found[2]
	}
	return "", ""
}
