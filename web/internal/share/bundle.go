package share

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"gpurepro/repro"
	"gpurepro/web/internal/source"
	"gpurepro/web/internal/timeline"
)

// bundleDate is fixed, which keeps a run's bundle the same, byte for byte.
var bundleDate = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// WriteBundle writes a tar.gz of one folder. The repro has a folder of its own in there, so that
// nothing that we add can replace a user's file or change the hash. Limits.ReadFolder knows this layout.
func WriteBundle(w io.Writer, s Subject, spans *timeline.Run) error {
	zipped := gzip.NewWriter(w)
	b := bundle{Writer: tar.NewWriter(zipped), folder: "gpurepro-" + s.Record.Repro.Hash[:8] + "/"}
	b.add("README.md", verbatim(s.readme()))
	b.addWithHeader(tar.Header{Name: "run.sh", Mode: 0o755, ModTime: bundleDate}, verbatim(s.script()))
	files := s.Record.Repro.Files
	for _, name := range files.Names() {
		// As in a run, any file may be a program, and binary files are older, so that make rebuilds them.
		header := tar.Header{Name: "repro/" + name, Mode: 0o755, ModTime: bundleDate}
		if bytes.IndexByte(files[name], 0) >= 0 {
			header.ModTime = bundleDate.Add(-time.Hour)
		}
		b.addWithHeader(header, verbatim(files[name]))
	}
	b.add("evidence/result.json", indented(s.Result))
	b.addPatches(s)
	b.add("evidence/log.txt", s.Record.WriteLog)
	if len(s.Result.Stacks) > 0 {
		b.add("evidence/stacks.txt", verbatim(s.allStacks()))
	}
	for _, kept := range s.Record.KeptFiles(s.Result) {
		for _, a := range kept.Artifacts {
			b.add("evidence/artifacts/"+kept.Case+"/"+a.Name, verbatim(kept.Step.Content(a.Name)))
		}
	}
	b.addCode(s)
	if locks := s.Record.Locks(); len(locks) > 0 {
		b.add("evidence/lock.json", indented(locks))
	}
	if snapshots := s.snapshots(); len(snapshots) > 0 {
		b.add("evidence/proc.json", indented(snapshots))
	}
	if spans.Count() > 0 {
		b.add("evidence/trace.json", spans.WriteChromeTrace)
	}
	if b.err != nil {
		return b.err
	}
	if err := b.Close(); err != nil {
		return err
	}
	return zipped.Close()
}

type bundle struct {
	*tar.Writer
	folder string
	err    error // the first
}

func (b *bundle) add(name string, write func(io.Writer) error) {
	b.addWithHeader(tar.Header{Name: name, Mode: 0o644, ModTime: bundleDate}, write)
}

// addWithHeader has the content written twice, because tar wants its size first and a trace can be too large to hold.
func (b *bundle) addWithHeader(header tar.Header, write func(io.Writer) error) {
	var size byteCounter
	if b.err == nil {
		b.err = write(&size)
	}
	if b.err == nil {
		header.Name, header.Size = b.folder+header.Name, int64(size)
		b.err = b.WriteHeader(&header)
	}
	if b.err == nil {
		b.err = write(b)
	}
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func verbatim[T string | []byte](content T) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write([]byte(content))
		return err
	}
}

func indented(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

type stepSnapshots struct {
	Step      string           `json:"step"`
	Snapshots []repro.Snapshot `json:"snapshots"`
}

func (s Subject) snapshots() []stepSnapshots {
	var all []stepSnapshots
	for _, step := range s.Record.Steps {
		if len(step.Snapshots) > 0 {
			all = append(all, stepSnapshots{Step: step.Title(), Snapshots: step.Snapshots})
		}
	}
	return all
}

func (s Subject) readme() string {
	command := "gpurepro run ."
	for _, value := range source.Assignments(s.Record.Values) {
		command += " --set " + value
	}
	needs := "It needs a POSIX shell, mktemp, printenv and timeout."
	if len(s.Record.Repro.Needs) > 0 {
		needs += fmt.Sprintf(" The repro needs %s.", escapeText(repro.DescribeNeeds(s.Record.Repro.Needs)))
	}
	paragraphs := append([]string{s.opening(GitHub) + "\n" + s.table()}, s.aboutPatches()...)
	return strings.Join(append(paragraphs,
		"### Run it",
		"`sh run.sh` builds and runs every case with the report's parameter values, "+
			"and `sh run.sh CASE` only one. "+needs+s.aboutPackages(),
		"To get a verdict too:",
		codeBlock("sh", command),
		"`repro/` has the sources and the manifest. `evidence/` has the result and the log, "+
			"and any stacks, artifacts, generated code, lock, memory snapshots and timeline. "+
			"Perfetto opens `trace.json`.",
	), "\n\n") + "\n"
}
