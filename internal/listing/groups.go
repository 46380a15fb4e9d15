package listing

import (
	"reflect"
	"slices"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// A Group is the cases that run the same kernels of one build. Its GeneratedCode is that of the first.
type Group struct {
	repro.GeneratedCode
	labels []string
}

// Names lists the group's cases.
func (g Group) Names() string { return words.List(g.labels) }

// Groups keeps a summary from saying the same for every case.
func Groups(all []repro.GeneratedCode) []Group {
	var groups []Group
	for _, code := range all {
		i := slices.IndexFunc(groups, func(g Group) bool {
			return g.Step == code.Step && reflect.DeepEqual(g.Kernels, code.Kernels)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, Group{GeneratedCode: code})
		}
		groups[i].labels = append(groups[i].labels, code.Label())
	}
	return groups
}
