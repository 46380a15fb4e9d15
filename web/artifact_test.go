package web

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/views"
)

// uploadWith uploads a run whose first step left the given files.
func (s *site) uploadWith(script reprotest.Script, files repro.Files) (report testbed.Report, saved string) {
	events := script.Events()
	for _, name := range files.Names() {
		at := slices.IndexFunc(events, func(e repro.Event) bool { return e.End != nil })
		end := events[at].End
		end.Artifacts = append(end.Artifacts, repro.Artifact{Name: name, Size: repro.Size(len(files[name]))})
		part := &repro.ArtifactPart{Name: name, Bytes: files[name]}
		events = slices.Insert(events, at, repro.Event{Step: 1, Artifact: part})
	}
	for i := range events {
		events[i].Seq = int64(i + 1)
	}
	var text strings.Builder
	repro.Saved{Files: script.Repro.Files, Events: events}.Write(&text)
	reply := s.Post("/api/v1/uploads", text.String()).Want(http.StatusCreated)
	return testbed.Decode[testbed.Report](reply), text.String()
}

func (s *site) bundled(reportID string) map[string]string {
	files := map[string]string{}
	zipped := s.Get("/r/" + reportID + "/bundle.tar.gz").Body
	archive := tar.NewReader(must(gzip.NewReader(strings.NewReader(zipped))))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		_, name, _ := strings.Cut(header.Name, "/")
		files[name] = string(must(io.ReadAll(archive)))
	}
	return files
}

func TestArtifactsAreListedServedAsTextOrBytesAndBundled(t *testing.T) {
	s := newSite(t)
	const page, binary = "dump/a&b #é.html", "kernel.cubin"
	files := reprotest.Files(page, "<html><script>alert(1)</script>", binary, "\x7fELF\x00")
	report, saved := s.uploadWith(reprotest.Script{Repro: reprotest.Load(t, "artifacts = ['**']\nrun = 'x'")}, files)
	run := report.Runs[0].ID

	wantIn(t, saved, `"gpurepro_result":2`)
	wantIn(t, s.visitor.Get("/r/"+report.ID).Body, "dump/a&amp;b #é.html", "name=kernel.cubin")
	wantIn(t, s.visitor.Get("/api/v1/runs/"+run+"/artifacts").Body, `"name":"kernel.cubin","size":5`)
	bundled := s.bundled(report.ID)
	for name, kind := range map[string]string{page: textType, binary: "application/octet-stream"} {
		reply := s.visitor.Get(views.ArtifactPath(run, 1, name)).Want(http.StatusOK)
		want := string(files[name])
		if reply.Body != want || reply.Header.Get("Content-Type") != kind {
			t.Errorf("%s is served with %v as %q", name, reply.Header, reply.Body)
		}
		if got := bundled["evidence/artifacts/default/"+name]; got != want {
			t.Errorf("%s is bundled as %q", name, got)
		}
	}
	s.Do(http.MethodGet, views.ArtifactPath(run, 1, "other"), nil).Want(http.StatusNotFound)
	s.Do(http.MethodGet, views.ArtifactPath(run, 9, binary), nil).Want(http.StatusNotFound)
}

func TestStacksAreInThePostTheBundleAndTheSearch(t *testing.T) {
	s := newSite(t)
	report, saved := s.uploadWith(reprotest.GPUHang(t), nil)

	wantIn(t, saved, `"gpurepro_result":1`)
	wantIn(t, s.Get("/r/"+report.ID+"/share.md").Body,
		"**Where:** `It hangs in spin at main.cu:2.`", "\n  … 3 frames in libcuda.so.1\n")
	wantIn(t, s.bundled(report.ID)["evidence/stacks.txt"], "  __libc_start_main (libc.so.6)")
	wantIn(t, s.Get("/search?q=cuCtxSynchronize").Body, "/r/"+report.ID)
}
