package share

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
)

const address = "https://repro.example/r/abc/runs/def"

var h100 = repro.Machine{GPU: "NVIDIA H100 80GB HBM3", Driver: "580.178.04", Toolkit: "13.0.88", Arch: "x86_64"}

func subject(t testing.TB, script reprotest.Script) Subject {
	script.Machine = h100
	record := script.Record(t)
	return Subject{Title: script.Repro.Title, URL: address, Record: record, Result: record.Result()}
}

// split is a run whose bug cases disagree.
func split(t testing.TB) Subject {
	preset, err := presets.Named("fork-blas")
	if err != nil {
		t.Fatal(err)
	}
	return subject(t, reprotest.Script{Repro: preset.Repro, Attempts: map[string][]reprotest.Attempt{
		"multiply-then-fork": reprotest.Prints("child: cublasXtDgemm failed with error=14"),
	}})
}

func waiting(t testing.TB) Subject {
	return Subject{Title: "Waiting", URL: address, Record: &repro.Record{Repro: reprotest.Load(t, "run = 'true'")},
		Result: repro.Result{State: repro.AwaitingApproval, Reason: "Waiting for a member."}}
}

func crowded(t testing.TB) Subject {
	manifest := fmt.Sprintf("title = %q\nrun = 'x'\nrepeat = 4\nsymptom.output = 'bad'\n",
		strings.Repeat("A very long title indeed ", 8))
	for i := range 16 {
		manifest += fmt.Sprintf("[[case]]\nname = '%s %d'\n", strings.Repeat("é", 60), i)
	}
	s := subject(t, reprotest.Script{Repro: reprotest.Load(t, manifest), Attempts: map[string][]reprotest.Attempt{
		strings.Repeat("é", 60) + " 15": reprotest.Prints("bad", "good"),
	}})
	s.Uploaded, s.Result.Prebuilt = true, true
	s.Result.Machine = &repro.Machine{OpenCL: []string{strings.Repeat("A platform ", 100)}}
	return s
}

func TestDescriptionSaysWhichBugCasesReproduced(t *testing.T) {
	want := "Reproduced on NVIDIA H100 80GB HBM3 · driver 580.178.04 · CUDA 13.0.88 · x86_64. " +
		"The bug shows in multiply-then-fork, but not in fork-first. The controls are clean."
	if got := Description(split(t)); got != want {
		t.Errorf("got %q", got)
	}
	if got := Description(waiting(t)); got != "Awaiting approval. Waiting for a member." {
		t.Errorf("got %q", got)
	}
}

func TestALongDescriptionIsCutButKeepsItsCaveats(t *testing.T) {
	got := Description(crowded(t))
	if length(got) > 250 || !strings.HasPrefix(got, "Intermittent on A platform") ||
		!strings.HasSuffix(got, "Uploaded by its author. Built elsewhere.") {
		t.Errorf("%d characters: %q", length(got), got)
	}
}

func TestCardsKeepTheirSizeAndMargins(t *testing.T) {
	subjects := map[string]Subject{"split": split(t), "waiting": waiting(t), "crowded": crowded(t),
		"warned": subject(t, reprotest.NearMiss(t)), "race": subject(t, reprotest.Race(t)),
		"slowdown": subject(t, reprotest.Slowdown(t))}
	full := crowded(t)
	full.Result.Warnings = []string{strings.Repeat("A long warning. ", 20)}
	full.Result.Cases[15].Attempts[1].Ending = "SIGSEGV"
	subjects["full"] = full
	full.Result.Warnings = nil
	subjects["detailed"] = full
	for name, title := range map[string]string{
		"unbroken": strings.Repeat("W", 200),
		"cyrillic": "Ядро зависает при втором запуске, только на новом драйвере",
		"chinese":  "内核在第二次启动时挂起 CUDA",
	} {
		s := split(t)
		s.Title = title
		subjects[name] = s
	}
	for name, s := range subjects {
		encoded, err := Card(s)
		if err != nil {
			t.Fatal(err)
		}
		os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), encoded, 0o644)
		picture, err := png.Decode(bytes.NewReader(encoded))
		if err != nil || picture.Bounds().Dx() != 1200 || picture.Bounds().Dy() != 630 {
			t.Fatalf("%s is no PNG of 1200 by 630: %v", name, err)
		}
		for y := 20; y < cardHeight; y++ {
			for x := cardWidth - margin + 4; x < cardWidth; x++ {
				if picture.At(x, y) != picture.At(0, cardHeight-1) {
					t.Fatalf("%s draws in the margin at %d, %d", name, x, y)
				}
			}
		}
	}
}

func TestWhatTheFontLacksIsNeverDrawnAsBoxes(t *testing.T) {
	for _, c := range []struct {
		text, want string
		legible    bool
	}{
		{"Σφάλμα в ядре", "Σφάλμα в ядре", true},
		{"Lỗi bộ nhớ 🐛", "Loi bo nho", true},
		{"cudaMemsetAsync 不 工作", "cudaMemsetAsync …", true},
		{"内核挂起", "…", false},
	} {
		if got, legible := drawable(c.text); got != c.want || legible != c.legible {
			t.Errorf("%q gave %q, %t", c.text, got, legible)
		}
	}
}

func TestBadgeCountsConfigurations(t *testing.T) {
	shown := store.Run{Result: repro.Result{Verdict: repro.Reproduced}}
	clean := store.Run{Result: repro.Result{Verdict: repro.NotReproduced}}
	svg := Badge([]store.Run{shown, shown, clean, shown})
	var badge struct {
		Texts []string `xml:"g>text"`
	}
	err := xml.Unmarshal(svg, &badge)
	if err != nil || strings.Join(badge.Texts, ": ") != "gpurepro: reproduced on 3 of 4 configurations" {
		t.Errorf("%v: %s", err, svg)
	}
}

func TestABugCaseWithNoSymptomIsNotCalledClean(t *testing.T) {
	s := subject(t, reprotest.Script{Repro: reprotest.Load(t, "run = 'true'")})
	if post := Post(s, GitHub); !strings.Contains(post, "| bug | not judged |") {
		t.Errorf("the post is:\n%s", post)
	}
}

func TestARunThatEndedBeforeItBeganCanBeShared(t *testing.T) {
	s := waiting(t)
	s.Result.State = repro.Cancelled
	if _, err := Card(s); err != nil {
		t.Error(err)
	}
	wantAll(t, "the script", s.script(), "In the report: not run")
}
