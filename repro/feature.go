package repro

import (
	"maps"
	"slices"
)

// A Feature names something that agents and servers of the first release do not know, such as a
// key of the manifest or a kind of event. Each side lists its own, and uses only the other's.
type Feature string

// features says of each feature whether a repro can run only on an agent that has it.
var features = map[Feature]func(*Repro) bool{}

// Features lists all that this release knows.
func Features() []Feature { return slices.Sorted(maps.Keys(features)) }

// Features lists those that an agent must have to run the repro.
func (r *Repro) Features() []Feature {
	return slices.DeleteFunc(Features(), func(f Feature) bool { return !features[f](r) })
}
