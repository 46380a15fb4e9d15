package wire

import (
	"slices"

	"gpurepro/repro"
)

// Required lists the features that both sides must have for a run of the given kind, whose manifest
// uses the given ones. Each kind that came after release 1 is a feature of the same name.
func Required(kind repro.RunKind, manifest []repro.Feature) []repro.Feature {
	if kind == repro.OrdinaryRun || kind == repro.DiagnosisRun {
		return manifest
	}
	return append(slices.Clip(manifest), repro.Feature(kind))
}

// Missing gives the required features that a peer did not list.
func Missing(required, listed []repro.Feature) []repro.Feature {
	var missing []repro.Feature
	for _, feature := range required {
		if !slices.Contains(listed, feature) {
			missing = append(missing, feature)
		}
	}
	return missing
}
