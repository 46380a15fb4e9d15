package details

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// maxLeading is how much software stands beside a case's outcome.
const maxLeading = 4

// An Item is one name among the software of a run's cases.
type Item struct {
	Name     string
	Versions []Version // in the order of the cases
	// Differs means that cases ran on different versions, or that only some were given the package.
	// What was merely not seen in a case is no difference.
	Differs  bool
	declared bool
}

// A Version has the cases that ran on it.
type Version struct {
	Number string
	Cases  []string
}

// Software lists what the cases ran on: first what differs between them, then what the manifest names, then the rest.
func Software(cases []repro.CaseResult) []Item {
	var items []Item
	index, begun := map[string]int{}, 0
	for _, c := range cases {
		if len(c.Software)+len(c.Attempts) > 0 {
			begun++
		}
		for n, s := range c.Software {
			if _, known := index[s.Name]; !known {
				index[s.Name], items = len(items), append(items, Item{Name: s.Name})
			}
			items[index[s.Name]].add(s.Version, c.Name, n < c.Declared)
		}
	}
	for i, item := range items {
		items[i].Differs = len(item.Versions) > 1 || item.declared && len(item.Versions[0].Cases) < begun
	}
	slices.SortStableFunc(items, func(a, b Item) int { return a.rank() - b.rank() })
	return items
}

func (item *Item) add(number, caseName string, declared bool) {
	item.declared = item.declared || declared
	i := slices.IndexFunc(item.Versions, func(v Version) bool { return v.Number == number })
	if i < 0 {
		i, item.Versions = len(item.Versions), append(item.Versions, Version{Number: number})
	}
	item.Versions[i].Cases = append(item.Versions[i].Cases, caseName)
}

func (item Item) rank() int {
	switch {
	case item.Differs && item.declared:
		return 0
	case item.Differs:
		return 1
	case item.declared:
		return 2
	default:
		return 3
	}
}

// Numbers gives the versions alone, as in "2.4.0 and 1.26.4".
func (item Item) Numbers() string {
	var numbers []string
	for _, v := range item.Versions {
		numbers = append(numbers, v.Number)
	}
	return words.List(numbers)
}

// ByCase also says whose each version is, if the cases differ.
func (item Item) ByCase() string {
	if !item.Differs {
		return item.Numbers()
	}
	var parts []string
	for _, v := range item.Versions {
		parts = append(parts, v.Number+" in "+words.List(v.Cases))
	}
	return strings.Join(parts, "; ")
}

// RanOn is the leading software of one case.
type RanOn struct {
	Differing, Shared []string // each as in "numpy 2.4.0"
	More              int
}

// Leading picks a case's part of a run's Software, as far as it fits beside an outcome.
func Leading(items []Item, caseName string) RanOn {
	var ran RanOn
	for _, item := range items {
		i := slices.IndexFunc(item.Versions, func(v Version) bool { return slices.Contains(v.Cases, caseName) })
		switch {
		case i < 0:
		case len(ran.Differing)+len(ran.Shared) == maxLeading:
			ran.More++
		case item.Differs:
			ran.Differing = append(ran.Differing, item.Name+" "+item.Versions[i].Number)
		default:
			ran.Shared = append(ran.Shared, item.Name+" "+item.Versions[i].Number)
		}
	}
	return ran
}

// String is empty for a case with no software.
func (r RanOn) String() string {
	return strings.Join(slices.Concat(r.Differing, r.Shared), ", ") + andMore(r.More)
}

// SoftwareLine names up to so many items, as in "numpy 2.4.0 and 1.26.4, pocl 7.1".
func SoftwareLine(items []Item, most int) string {
	var parts []string
	for _, item := range items[:min(len(items), most)] {
		parts = append(parts, item.Name+" "+item.Numbers())
	}
	return strings.Join(parts, ", ") + andMore(len(items)-len(parts))
}

// Declared keeps of each case's software the part that tells the rows of a matrix apart.
func Declared(cases []repro.CaseResult) []repro.CaseResult {
	cases = slices.Clone(cases)
	for i, c := range cases {
		cases[i].Software = c.DeclaredSoftware()
	}
	return cases
}

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(", and %d more", count)
}
