package runner

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

// kept lists each case's artifacts with their contents.
func (r recording) kept() string {
	var all []string
	for _, kept := range r.KeptFiles(r.Result()) {
		for _, a := range kept.Artifacts {
			all = append(all, fmt.Sprintf("%s:%s=%s", kept.Case, a.Name, kept.Step.Content(a.Name)))
		}
	}
	return strings.Join(all, " ")
}

func TestArtifactsAreTheMatchingFilesOfWhatDecided(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, jobOf(`artifacts = ["./*.ptx", "dump/**"]
			repeat = 2
			timeout = "3s"
			[[case]]
			name = "ran"
			run = """mkdir -p dump/in other; printf a >a.ptx; printf b >dump/in/b; printf c >other/c.ptx; : >dump/empty
				ln -s ../other/c.ptx dump/link; ln -s ../other dump/folder; mkfifo dump/pipe"""
			[[case]]
			name = "hung"
			repeat = 1
			run = "printf h >h.ptx; sleep 60"
			[[case]]
			name = "broken"
			build = "printf d >d.ptx; false"
			run = "true"
			[[case]]
			name = "built"
			build = "printf e >e.ptx"
			[[case]]
			name = "gone"
			run = 'rm -r "$PWD"'
			[[case]]
			name = "none"
			artifacts = []
			run = "printf f >f.ptx"`))
		want := "ran:a.ptx=a ran:dump/empty= ran:dump/in/b=b hung:h.ptx=h broken:d.ptx=d built:e.ptx=e"
		if got.kept() != want || got.Result().State != repro.Finished {
			t.Errorf("kept %q in %+v", got.kept(), got.Result())
		}
		for _, step := range got.Steps {
			if step.Attempt > 1 && len(step.End.Artifacts) > 0 {
				t.Errorf("%s kept files, although an earlier attempt had its outcome", step.Title())
			}
		}
	})
}

func TestTheFirstAttemptOfEachOutcomeMayDecide(t *testing.T) {
	r := reprotest.Load(t, "run = 'x'\nrepeat = 5\nsymptom.output = 'boom'")
	attempts := map[string][]reprotest.Attempt{"default": reprotest.Prints("fine", "fine", "boom", "fine", "boom")}
	record, got := repro.Record{Repro: r}, ""
	for _, e := range (reprotest.Script{Repro: r, Attempts: attempts}).Events() {
		if e.End != nil && record.MayDecide(*e.End) {
			got += fmt.Sprint(e.Step)
		}
		if err := record.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	if got != "13" {
		t.Errorf("the steps are %s", got)
	}
}

func TestANoteNamesTheArtifactsThatPassedALimit(t *testing.T) {
	got := record(t, newRunner(t, Options{}), jobOf(`artifacts = ["*"]
		run = "truncate -s 17M big; truncate -s 1M fits; for i in $(seq 100 304); do : >n$i; done"`))
	step, notes := got.Steps[0], strings.Join(got.Notes, "\n")
	if len(step.End.Artifacts) != repro.MaxArtifacts || len(step.Content("fits")) != 1<<20 ||
		!strings.Contains(notes, `lack "big", "n299", "n300" and 4 more`) {
		t.Errorf("kept %d files, and noted %q", len(step.End.Artifacts), notes)
	}
}

func TestArtifactsAreLeftOutForAServerThatKnowsNone(t *testing.T) {
	job := jobOf("artifacts = ['*']\nrun = 'echo a >a'")
	job.NoArtifacts = true
	if got := record(t, newRunner(t, Options{}), job); got.kept() != "" {
		t.Errorf("kept %q", got.kept())
	}
}
