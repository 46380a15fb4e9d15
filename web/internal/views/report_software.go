package views

import (
	"slices"
	"strings"

	"gpurepro/internal/details"
	"gpurepro/repro"
	"gpurepro/web/internal/compare"
)

const (
	// These bound the section on software, which must leave the page small.
	softwareBytes, softwareItemBytes = 4 << 10, 400
	// maxPackagesBytes bounds a case's packages, where they are shown as one line.
	maxPackagesBytes = 1000
)

// shownSoftware is the start of the run's software, and how much is left out.
func (e evidence) shownSoftware() (shown []details.Item, more int) {
	all, room := e.software, softwareBytes
	for _, item := range all {
		room -= len(item.Name) + min(len(item.ByCase()), softwareItemBytes) + len("<dt></dt><dd></dd>")
		if room < 0 {
			break
		}
		shown = append(shown, item)
	}
	return shown, len(all) - len(shown)
}

// lockChanges counts the packages in which the run's locks differ from the report's.
func (p ReportPage) lockChanges() int {
	count := 0
	for _, lock := range p.Record.Locks() {
		count += len(compare.LockChanges(lock, p.Locks))
	}
	return count
}

// casesOf names the cases that ran in a lock's environment.
func (p ReportPage) casesOf(lock repro.Lock) []string {
	var names []string
	for _, step := range p.Record.Steps {
		if step.End == nil || step.End.Lock == nil || !step.End.Lock.For.Equal(lock.For) {
			continue
		}
		first, _ := p.Record.Repro.Case(step.Case)
		for _, c := range p.Record.Repro.Cases {
			if c.Packages.Equal(first.Packages) && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// runsSoftware is a run's leading software, for lists.
func runsSoftware(run repro.Result) string {
	return shorten(details.SoftwareLine(details.Software(run.Cases), 3), maxLabel)
}

func specList(specs []string) string { return shorten(strings.Join(specs, "  "), maxPackagesBytes) }

// A packageGroup is the cases that share an environment.
type packageGroup struct {
	packages repro.Packages
	cases    []string
}

func casesByPackages(r *repro.Repro) []packageGroup {
	var groups []packageGroup
	for _, c := range r.Cases {
		i := slices.IndexFunc(groups, func(g packageGroup) bool { return g.packages.Equal(c.Packages) })
		if i >= 0 {
			groups[i].cases = append(groups[i].cases, c.Name)
		} else if !c.Packages.IsZero() {
			groups = append(groups, packageGroup{packages: c.Packages, cases: []string{c.Name}})
		}
	}
	return groups
}
