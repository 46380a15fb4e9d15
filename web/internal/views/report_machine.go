package views

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/machine"
)

// machine is the one that started the run or, before that, the one that took it. It may be nil.
func (p ReportPage) machine() *repro.Machine {
	if p.Record.Start != nil {
		return p.Record.Machine()
	}
	return p.Run.Machine
}

func machineFacts(m *repro.Machine) []repro.Field {
	absent := func(f repro.Field) bool { return f.Value == "" || f.Value == machine.None }
	return slices.DeleteFunc(machine.Facts(m), absent)
}

// configurationOf describes a run's machine in one line.
func configurationOf(m *repro.Machine) string {
	if m == nil {
		return "No machine"
	}
	return safeText(m.String())
}

func machineText(facts []repro.Field, libraries []string) string {
	var text strings.Builder
	for _, fact := range facts {
		fmt.Fprintf(&text, "%s: %s\n", fact.Name, safeText(fact.Value))
	}
	if len(libraries) > 0 {
		fmt.Fprintf(&text, "Libraries: %s\n", safeTextUpTo(strings.Join(libraries, ", "), 16<<10))
	}
	return text.String()
}
