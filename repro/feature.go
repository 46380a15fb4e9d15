package repro

import (
	"slices"

	"gpurepro/internal/needs"
)

// A Feature names something that agents and servers of the first release do not know, such as a
// key of the manifest or a kind of event. Each side lists its own, and uses only the other's.
type Feature string

// A key that the manifest gained later is a feature of the same name.
var laterKeys = []Feature{
	"any", FeatureArtifacts, "clean_exit", "crash", "memory", "packages", "pip", "stacks", "stop_after", "tolerance",
	"warm",
}

// featureDefaultCase is a manifest whose cases are all controls or workarounds.
const featureDefaultCase Feature = "default_case"

// These are the features of sweeps.
const (
	FeatureToolkit  Feature = "toolkit"  // a run may name the version of CUDA that it uses
	FeatureVersions Feature = "versions" // an agent lists the versions of a package, or of the toolkit
)

// Features lists all that this release knows.
func Features() []Feature {
	ofNeeds := convertAll(needs.Features(), func(name string) Feature { return Feature(name) })
	ofKinds := []Feature{Feature(ShrinkRun)}
	return append(slices.Concat(laterKeys, ofNeeds, ofKinds), featureDefaultCase, FeatureToolkit, FeatureVersions)
}

// Features lists those that an agent must have to run the repro.
func (r *Repro) Features() []Feature { return slices.Clone(r.features) }
