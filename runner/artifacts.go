package runner

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/dirstream"
)

// maxNamedArtifacts is how many of the files that were left out a note names.
const maxNamedArtifacts = 3

// An artifactCollector holds the files that a case asks for, until the step's outcome is known.
type artifactCollector struct {
	*recorder
	of repro.Case

	searched bool
	files    []collectedFile
	bytes    repro.Size
	leftOut  []string // the first few
	tooMany  int      // how many were left out
	failure  error
}

type collectedFile struct {
	name    string
	content []byte
}

// artifactsFor returns nil for a step that keeps none.
func (r *recorder) artifactsFor(purpose repro.Purpose) *artifactCollector {
	c, _ := r.job.Repro.Case(purpose.Case)
	if len(c.Artifacts) == 0 || !purpose.Counts() || r.job.NoArtifacts {
		return nil
	}
	return &artifactCollector{recorder: r, of: c}
}

// withArtifacts has an attempt's run command keep its case's artifacts.
func (r *recorder) withArtifacts(request stepRequest) stepRequest {
	request.artifacts = r.artifactsFor(request.Purpose)
	if request.artifacts != nil {
		request.collectFrom = workDir
		request.collect = func(_ int, _ *repro.End, folder *bufio.Reader) error {
			request.artifacts.search(folder)
			return nil
		}
	}
	return request
}

// search reads a working folder's stream, in which a link is only a name. A failure never costs the attempt.
func (a *artifactCollector) search(folder io.Reader) {
	prefix := ""
	if layout := a.job.Repository; layout != nil && layout.Repro != "." && layout.Repro != "" {
		prefix = layout.Repro + "/"
	}
	var total repro.Size
	a.searched = true
	a.failure = dirstream.Read(bufio.NewReader(folder), func(entry dirstream.Entry, content io.Reader) error {
		total += repro.Size(entry.Size)
		if limit := a.runner.options.Scratch; total > limit { // A sparse file could take hours to pass.
			return fmt.Errorf("its files are over the scratch space limit of %s", limit)
		}
		name, inside := strings.CutPrefix(entry.Name, prefix)
		if !inside || !entry.Mode.IsRegular() || !a.of.Keeps(name) {
			return nil
		}
		room := repro.MaxArtifactBytes - a.artifactBytes - a.bytes
		if repro.Size(entry.Size) > room || len(a.files) == repro.MaxArtifacts {
			a.leaveOut(name)
			return nil
		}
		file := collectedFile{name: name, content: make([]byte, entry.Size)}
		if _, err := io.ReadFull(content, file.content); err != nil {
			return err
		}
		a.files, a.bytes = append(a.files, file), a.bytes+repro.Size(entry.Size)
		return nil
	})
}

func (a *artifactCollector) leaveOut(name string) {
	a.tooMany++
	if len(a.leftOut) < maxNamedArtifacts {
		a.leftOut = append(a.leftOut, fmt.Sprintf("%.80q", a.runner.redactor.String(name)))
	}
}

// keep records the files if their step may turn out to decide its case.
func (a *artifactCollector) keep(number int, end *repro.End) {
	if a == nil || !a.searched || !a.journal.record.MayDecide(*end) {
		return
	}
	redactor := slices.Concat(capture.Redactor{{Text: a.root}}, a.runner.redactor)
	for _, file := range a.files {
		if repro.IsText(file.content) {
			file.content = []byte(redactor.String(string(file.content)))
		}
		if !a.keepArtifact(number, end, repro.Artifact{Name: redactor.String(file.name)}, file.content) {
			a.leaveOut(file.name)
		}
	}
	if more := a.tooMany - len(a.leftOut); more > 0 {
		a.leftOut = append(a.leftOut, fmt.Sprintf("%d more", more))
	}
	if a.tooMany > 0 {
		a.journal.note("The artifacts of %s lack %s. A run keeps up to %s, in up to %d files with printable names "+
			"for each attempt.", a.of.Name, words.List(a.leftOut), repro.MaxArtifactBytes, repro.MaxArtifacts)
	}
	switch {
	case a.failure != nil:
		a.journal.note("The artifacts of %s may be incomplete: %s.", a.of.Name, a.runner.publicText(a.failure))
	case len(a.files)+a.tooMany == 0:
		a.journal.note("An attempt of %s left no file that matches its artifacts.", a.of.Name)
	}
}
