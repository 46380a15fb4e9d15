package compare

import (
	"cmp"
	"slices"

	"gpurepro/internal/details"
	"gpurepro/repro"
)

// maxSoftwareRows bounds a comparison's table of software. What differs comes first.
const maxSoftwareRows = 100

const notInstalled = "not installed"

// softwareFacts has the versions of each name among a run's software.
func softwareFacts(cases []repro.CaseResult) []repro.Field {
	var facts []repro.Field
	for _, item := range details.Software(cases) {
		facts = append(facts, repro.Field{Name: item.Name, Value: item.ByCase()})
	}
	return facts
}

// installedFacts has the versions of each package in a run's locks.
func installedFacts(locks []repro.Lock) []repro.Field {
	var all repro.CaseResult
	for _, lock := range locks {
		for _, pin := range slices.Concat(lock.Conda, lock.Pip) {
			all.Software = append(all.Software, repro.Software{Name: pin.Name, Version: pin.Version})
		}
	}
	var facts []repro.Field
	for _, item := range details.Software([]repro.CaseResult{all}) {
		facts = append(facts, repro.Field{Name: item.Name, Value: item.Numbers()})
	}
	return facts
}

// Conflicts reports whether both runs have the thing, and disagree. Software that one run lacks may only have
// gone unseen.
func (r Row) Conflicts() bool { return r.A != "" && r.B != "" && r.Differs() }

// software sets side by side what the cases ran on, and the other installed packages that differ.
func software(a, b Side) []Row {
	rows := align(softwareFacts(a.Run.Cases), softwareFacts(b.Run.Cases))
	for _, row := range installed(a.Record.Locks(), b.Record.Locks()) {
		if row.Differs() && !slices.ContainsFunc(rows, func(r Row) bool { return r.Name == row.Name }) {
			rows = append(rows, row)
		}
	}
	agreeing := slices.DeleteFunc(slices.Clone(rows), Row.Conflicts)
	rows = append(slices.DeleteFunc(rows, func(r Row) bool { return !r.Conflicts() }), agreeing...)
	return rows[:min(len(rows), maxSoftwareRows)]
}

// installed sets two runs' locks side by side. A run with no lock has the machine's software, which is not known.
func installed(a, b []repro.Lock) []Row {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	rows := align(installedFacts(a), installedFacts(b))
	for i, row := range rows {
		rows[i].A, rows[i].B = cmp.Or(row.A, notInstalled), cmp.Or(row.B, notInstalled)
	}
	return rows
}

// A LockChange is a package that a run installed otherwise than the report's lock has it.
type LockChange struct{ Name, InRun, InReport string }

// LockChanges compares a run's lock with the report's for the same packages, if there is one.
func LockChanges(lock repro.Lock, ofReport []repro.Lock) []LockChange {
	i := slices.IndexFunc(ofReport, func(other repro.Lock) bool { return other.For.Equal(lock.For) })
	if i < 0 {
		return nil
	}
	var changes []LockChange
	rows := append(align(pinFacts(lock.Conda), pinFacts(ofReport[i].Conda)),
		align(pinFacts(lock.Pip), pinFacts(ofReport[i].Pip))...)
	for _, row := range rows {
		if row.Differs() {
			changes = append(changes,
				LockChange{Name: row.Name, InRun: cmp.Or(row.A, notInstalled), InReport: cmp.Or(row.B, notInstalled)})
		}
	}
	return changes
}

func pinFacts(pins []repro.Pin) []repro.Field {
	var facts []repro.Field
	for _, pin := range pins {
		fact := repro.Field{Name: pin.Name, Value: pin.Version}
		if pin.Build != "" {
			fact.Value += ", build " + pin.Build
		}
		facts = append(facts, fact)
	}
	return facts
}
