package views

import (
	"net/url"
	"strconv"

	"gpurepro/repro"
)

// listedArtifacts is how many files the cases of a page share.
const listedArtifacts = 32

// ArtifactPath is the address of an artifact's content.
func ArtifactPath(runID string, step int, name string) string {
	return "/api/v1/runs/" + runID + "/artifact?" + url.Values{"step": {strconv.Itoa(step)}, "name": {name}}.Encode()
}

func (e evidence) listed(kept repro.KeptFiles) []repro.Artifact {
	return kept.Artifacts[:min(len(kept.Artifacts), max(listedArtifacts/len(e.kept), 1))]
}
