package compare

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/machine"
)

// A Score counts configurations by what their latest run showed.
type Score struct{ Reproduced, Clean, Undecided int }

// Count scores the latest run on each configuration. An intermittent bug counts as reproduced.
func Count(standings []store.Run) Score {
	var s Score
	for _, run := range standings {
		switch {
		case run.Verdict.ShowedBug():
			s.Reproduced++
		case run.Verdict == repro.NotReproduced:
			s.Clean++
		default:
			s.Undecided++
		}
	}
	return s
}

// String keeps undecided runs out of the total, where they would pass for clean ones.
func (s Score) String() string {
	decided := s.Reproduced + s.Clean
	switch {
	case decided == 0 && s.Undecided == 0:
		return "no verdict yet"
	case decided == 0:
		return "inconclusive on " + english.Plural(s.Undecided, "configuration", "")
	}
	text := fmt.Sprintf("reproduced on %d of %s", s.Reproduced, english.Plural(decided, "configuration", ""))
	if s.Undecided > 0 {
		text += fmt.Sprintf(", inconclusive on %d more", s.Undecided)
	}
	return text
}

// A Separator is a fact on which no reproducing machine agrees with any clean one.
type Separator struct {
	Name              string
	Reproduced, Clean []string // the values on either side
}

// Separators lists the software and the facts that tell reproducing machines from clean ones. It needs runs of both
// kinds, and a fact that every one of them has.
func Separators(runs []store.Run) []Separator {
	var all []Separator
	for _, run := range runs {
		if !run.Verdict.ShowedBug() && run.Verdict != repro.NotReproduced {
			continue
		}
		facts := append(softwareFacts(run.Cases), machine.Facts(run.Machine)...)
		if all == nil {
			for _, fact := range facts {
				all = append(all, Separator{Name: fact.Name})
			}
		}
		values := map[string]string{}
		for _, fact := range facts {
			values[fact.Name] = fact.Value
		}
		for i, s := range all {
			if run.Verdict.ShowedBug() {
				all[i].Reproduced = appendNew(s.Reproduced, values[s.Name])
			} else {
				all[i].Clean = appendNew(s.Clean, values[s.Name])
			}
		}
	}
	return slices.DeleteFunc(all, func(s Separator) bool {
		overlap := slices.ContainsFunc(s.Clean, func(value string) bool { return slices.Contains(s.Reproduced, value) })
		unknown := slices.Contains(s.Reproduced, "") || slices.Contains(s.Clean, "")
		return len(s.Reproduced) == 0 || len(s.Clean) == 0 || overlap || unknown
	})
}

// CaseNames lists the runs' cases in the order in which they first appear.
func CaseNames(runs []store.Run) []string {
	var names []string
	for _, run := range runs {
		for _, c := range run.Cases {
			names = appendNew(names, c.Name)
		}
	}
	return names
}

// CaseOf returns a run's result for the named case, or the zero value.
func CaseOf(run store.Run, name string) repro.CaseResult {
	if i := slices.IndexFunc(run.Cases, func(c repro.CaseResult) bool { return c.Name == name }); i >= 0 {
		return run.Cases[i]
	}
	return repro.CaseResult{}
}

// Counterpart picks the run most worth comparing with: the first with another verdict, or else any other,
// or else the zero value.
func Counterpart(run store.Run, runs []store.Run) store.Run {
	i := slices.IndexFunc(runs, func(other store.Run) bool {
		return other.Verdict != "" && other.Verdict != run.Verdict
	})
	if i < 0 {
		i = slices.IndexFunc(runs, func(other store.Run) bool { return other.Verdict != "" && other.ID != run.ID })
	}
	if i < 0 {
		return store.Run{}
	}
	return runs[i]
}

func appendNew(values []string, value string) []string {
	if slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}
