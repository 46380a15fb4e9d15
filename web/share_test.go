package web

import (
	"compress/gzip"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/share"
)

func uploadRecording(s *site, name string) testbed.Report {
	file := must(os.Open("testdata/recordings/" + name + ".json.gz"))
	defer file.Close()
	saved := must(repro.ReadSaved(must(gzip.NewReader(file))))
	return testbed.Decode[testbed.Report](s.Post("/api/v1/uploads", saved).Want(http.StatusCreated))
}

func TestALinkUnfurlsWithItsVerdictAndAPinnedCard(t *testing.T) {
	s := newSite(t, func(c *Config) { c.BaseURL = "https://repro.example" })
	report := uploadRecording(s, "fork-blas")
	permalink := "/r/" + report.ID
	card := permalink + "/card.png?run=" + report.Runs[0].ID
	s.visitor.Do(http.MethodHead, permalink, nil).Want(http.StatusOK)
	page := s.visitor.Get(permalink).Want(http.StatusOK, `property="og:title" content="NVBLAS fails`,
		`property="og:image" content="https://repro.example`+card,
		`property="og:description" content="Reproduced on NVIDIA`,
		"multiply-then-fork, but not in fork-first", "Uploaded by its author.")
	if strings.Contains(page.Body, "Others cannot open") {
		t.Error("a public address is called private")
	}
	picture := s.visitor.Get(card)
	size := must(png.DecodeConfig(strings.NewReader(picture.Body)))
	if size.Width != 1200 || !strings.HasPrefix(picture.Header.Get("Cache-Control"), "public") {
		t.Errorf("%+v with %v", size, picture.Header)
	}
	s.visitor.With("If-None-Match", picture.Header.Get("Etag")).Do(http.MethodGet, card, nil).
		Want(http.StatusNotModified)

	badge := s.visitor.Get(permalink+"/badge.svg").Want(http.StatusOK, "no verdict yet") // an upload is never counted
	if !strings.Contains(badge.Header.Get("Cache-Control"), "no-cache") {
		t.Errorf("the badge has %v", badge.Header)
	}
	for _, site := range share.Sites {
		s.visitor.Get(permalink+"/share.md?site="+string(site)).
			Want(http.StatusOK, "https://repro.example"+permalink+"/runs/", "error=14", "dgemm_")
	}
	s.visitor.Do(http.MethodGet, permalink+"/share.md?site=myspace", nil).Want(http.StatusBadRequest, "stackoverflow")
	s.visitor.Do(http.MethodGet, permalink+"/card.png?run="+s.Submit(oneLine).Runs[0].ID, nil).Want(http.StatusNotFound)
}

func TestAWaitingRunsCardIsNotKept(t *testing.T) {
	s := newSite(t)
	report := s.Submit(oneLine)
	s.Get("/r/"+report.ID).Want(http.StatusOK, "Wait for the verdict", "Others cannot open")
	card := "/r/" + report.ID + "/card.png?run=" + report.Runs[0].ID
	waiting := s.visitor.Get(card)
	s.Post("/api/v1/runs/"+report.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	if !strings.Contains(waiting.Header.Get("Cache-Control"), "no-cache") || s.visitor.Get(card).Body == waiting.Body {
		t.Errorf("the card stayed, with %v", waiting.Header)
	}
}

func TestAddressesThatStrangersCannotReachAreKnown(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost:8080": true, "127.0.0.1": true, "[::1]:80": true, "0.0.0.0": true, "192.168.1.5": true,
		"100.101.1.2": true, "gpubox": true, "gpubox.LOCAL.": true,
		"repro.example.org": false, "203.0.113.7:8080": false,
	} {
		if isPrivate("http://"+host) != want {
			t.Errorf("%s: private is %t", host, !want)
		}
	}
}

func TestABundlesScriptPrintsWhatARunDoes(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not on the PATH")
	}
	s := newSite(t)
	const line = "the bug, among Makefile main main.sh"
	report := s.Submit("build = 'make'\nrun = './main'\nsymptom.output = '^"+line+"$'",
		"Makefile", "main: main.sh\n\tcp main.sh main\n", "main.sh", "#!/bin/sh\necho the bug, among $(ls)\n",
		"main", "#!/bin/sh\necho all good\nexit\n\x00")
	script := exec.Command("sh", "-c", "tar -xzf - --strip-components=1 && sh run.sh && "+
		testbed.Binary(t)+" run . --expect reproduced >&2")
	script.Dir, script.Stdin = t.TempDir(), strings.NewReader(s.visitor.Get("/r/"+report.ID+"/bundle.tar.gz").Body)
	if output, err := script.Output(); err != nil || !strings.Contains(string(output), "\n"+line+"\n") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestADownloadedBundleGivesTheSameVerdictWithGpurepro(t *testing.T) {
	s := newSite(t)
	report := s.Submit("run = './run.sh'\nsymptom.output = '^mine$'", "run.sh", "#!/bin/sh\necho mine")
	folder := t.TempDir()
	unpack := exec.Command("tar", "-xzf", "-", "--strip-components=1", "-C", folder)
	unpack.Stdin = strings.NewReader(s.visitor.Get("/r/" + report.ID + "/bundle.tar.gz").Body)
	saved := filepath.Join(t.TempDir(), "result.json")
	for _, command := range []*exec.Cmd{unpack,
		exec.Command(testbed.Binary(t), "run", folder, "--expect", "reproduced", "--out", saved)} {
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	again := testbed.Decode[testbed.Report](s.Post("/api/v1/uploads", string(must(os.ReadFile(saved)))))
	if again.Hash != report.Hash {
		t.Errorf("the hash %s became %s", report.Hash, again.Hash)
	}
}
