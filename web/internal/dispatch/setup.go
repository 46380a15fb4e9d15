package dispatch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gpurepro/store"
)

// modulesFor lists the distribution that the seat has for each Python module that a report needs, or "".
func (s *seat) modulesFor(report *store.Report) []string {
	var distributions []string
	for _, need := range report.Needs {
		if kind, value := need.Split(); kind == "python" {
			module := value[:strings.IndexAny(value+".", ".<>=!")]
			distributions = append(distributions, s.link.hello.Modules[module])
		}
	}
	return distributions
}

// setupFor is equal for seats on which a report is expected to give the same row of its matrix. It is the
// configuration, with the versions of any Python modules and drivers that the report needs.
func (s *seat) setupFor(report *store.Report) string {
	details := s.modulesFor(report)
	for _, need := range report.Needs {
		if devices := s.Machine.DevicesOf(need); len(devices) > 0 && s.Machine.BeyondConfiguration(devices[0]) {
			details = append(details, devices[0].String())
		}
	}
	if cmp.Or(details...) == "" {
		return s.configuration
	}
	sum := sha256.Sum256([]byte(strings.Join(details, "\n")))
	return fmt.Sprintf("%s+%x", s.configuration, sum[:6])
}

// Setups lists the distinct setups of the connected seats that could take an ordinary run of a report. Each can be
// the Configuration of a store.Request.
func (d *Dispatcher) Setups(report store.Report) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	fitting := slices.DeleteFunc(d.seats(), func(s *seat) bool { return !s.fits(&report) })
	var setups []string
	for _, s := range fitting {
		// A seat that names no distribution for a module has only a slight chance of importing it.
		outdone := s.unknownModules(&report) > 0 && slices.ContainsFunc(fitting, func(other *seat) bool {
			return other.configuration == s.configuration && other.unknownModules(&report) < s.unknownModules(&report)
		})
		if setup := s.setupFor(&report); !outdone && !slices.Contains(setups, setup) {
			setups = append(setups, setup)
		}
	}
	return setups
}

func (s *seat) unknownModules(report *store.Report) int {
	return len(slices.DeleteFunc(s.modulesFor(report), func(distribution string) bool { return distribution != "" }))
}
