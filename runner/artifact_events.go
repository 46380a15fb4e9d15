package runner

import (
	"slices"

	"gpurepro/repro"
)

// artifactPartBytes keeps an event within maxEventBytes once its bytes are in base64.
const artifactPartBytes = maxEventBytes / 2

// keepArtifact records a file of a step that has not ended yet, and lists it in the step's end. It reports false,
// and records nothing, when the file would pass a limit or the server takes none.
func (r *recorder) keepArtifact(number int, end *repro.End, artifact repro.Artifact, content []byte) bool {
	artifact.Size = repro.Size(len(content))
	fits := r.artifactBytes+artifact.Size <= repro.MaxArtifactBytes && len(end.Artifacts) < repro.MaxArtifacts
	if !fits || r.job.NoArtifacts || !repro.IsArtifactName(artifact.Name) {
		return false
	}
	for part := range slices.Chunk(content, artifactPartBytes) {
		r.journal.add(repro.Event{Step: number, Artifact: &repro.ArtifactPart{Name: artifact.Name, Bytes: part}})
	}
	r.artifactBytes += artifact.Size
	end.Artifacts = append(end.Artifacts, artifact)
	return true
}
