package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/details"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/machine"
)

// maxLabelled is how much of a row's software its label names, besides what tells it from other rows.
const maxLabelled = 3

// Labels gives what each row of a matrix adds to its machine's one line, so that no two rows read the same.
func Labels(standings []store.Run) []string {
	labels := make([]string, len(standings))
	for i, run := range standings {
		items := details.Software(details.Declared(run.Cases))
		var parts []string
		for _, item := range items[:min(len(items), maxLabelled)] {
			parts = append(parts, item.Name+" "+item.Numbers())
		}
		labels[i] = strings.Join(parts, ", ")
	}
	alike := func(i, j int, labels []string) bool {
		return i != j && labels[i] == labels[j] && machineOf(standings[i]) == machineOf(standings[j])
	}
	plain := slices.Clone(labels)
	for i, run := range standings {
		var more []string
		for j, other := range standings {
			if alike(i, j, plain) {
				more = appendNew(more, firstDifference(run, other))
			}
		}
		labels[i] = join(append([]string{labels[i]}, more...))
	}
	plain = slices.Clone(labels)
	for i, run := range standings {
		for j := range standings {
			if alike(i, j, plain) {
				labels[i] = join([]string{plain[i], "run " + run.ID})
			}
		}
	}
	return labels
}

func machineOf(run store.Run) string { return cmp.Or(run.Machine, &repro.Machine{}).String() }

func join(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// firstDifference names a fact of one run that the other lacks, or is empty.
func firstDifference(run, other store.Run) string {
	facts := func(r store.Run) []repro.Field {
		return append(softwareFacts(details.Declared(r.Cases)), machine.Facts(r.Machine)...)
	}
	for _, row := range align(facts(run), facts(other)) {
		if row.Differs() && row.A != "" {
			return fmt.Sprint(row.Name, " ", row.A)
		}
	}
	return ""
}
