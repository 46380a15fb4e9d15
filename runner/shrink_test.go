package runner

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gpurepro/repro"
)

// shrunk runs a search to its end, and returns all that is left of the sources.
func shrunk(t *testing.T, r *Runner, job Job) (left string, got recording) {
	t.Helper()
	job.Kind = repro.ShrinkRun
	got = record(t, r, job)
	files, _, found := got.Smallest()
	if !found || !got.Shrink.Done || !got.Shrink.Confirmed {
		t.Fatalf("the search ended with %+v %q\n%s", got.Shrink, got.Notes, got.log())
	}
	delete(files, repro.ManifestName)
	for _, name := range files.Names() {
		left += string(files[name])
	}
	if strings.Contains(left, "noise") {
		t.Errorf("there is noise left:\n%s", left)
	}
	return left, got
}

func wantKept(t *testing.T, left string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(left, text) {
			t.Errorf("%q is gone from:\n%s", text, left)
		}
	}
}

func cRepro(manifest, source string) Job {
	return jobOf("build = 'cc main.c -o main'\n"+manifest, "main.c", source)
}

const withControl = `
symptom.output = '^wrong'
[[case]]
name = 'bug'
run = 'sh main.sh 1'
[[case]]
name = 'good'
role = 'control'
run = 'sh main.sh 0'
`

func TestShrinkKeepsTheWorkThatGivesTheWrongSum(t *testing.T) {
	state := t.TempDir()
	r := sandboxed(t, Options{StateDir: state})
	job := cRepro("run = './main'\nsymptom.output = 'wrong'", `#include <stdio.h>
int sum;
void add(void) {
  for (int i = 1; i < 10; i++) sum += i;
}
int main(void) {
  puts("noise");
  add();
  if (sum != 55) printf("main.c:%d: wrong sum %d\n", __LINE__, sum);
}
`)
	record(t, r, job)
	builds := must(os.ReadDir(filepath.Join(state, "builds")))
	left, got := shrunk(t, r, job)
	wantKept(t, left, "sum += i", "add();", "if (sum != 55)")
	if now := must(os.ReadDir(filepath.Join(state, "builds"))); len(now) != len(builds) || len(got.Steps) != 2 {
		t.Errorf("candidates left %d builds in the cache, and %d steps", len(now)-len(builds), len(got.Steps)-2)
	}
}

// A random number stands for the counts that a race loses.
const lossyCount = `echo noise
sum=0
lost=$(od -An -N3 -tu4 /dev/urandom)
[ $1 = 1 ] && sum=$((99999999 - 1 - lost))
[ $1 = 0 ] && sum=99999999
[ $sum = 99999999 ] || echo wrong sum $sum
`

func TestShrinkWantsAFigureThatVariedToGoOnVarying(t *testing.T) {
	left, _ := shrunk(t, newRunner(t, Options{}), jobOf(withControl, "main.sh", lossyCount))
	wantKept(t, left, "urandom", "- lost", "&& sum=99999999")
}

func TestShrinkRefusesAFigureThatVariesWithNoControl(t *testing.T) {
	job := jobOf("run = 'sh main.sh 1'\nsymptom.output = '^wrong'", "main.sh", lossyCount)
	job.Kind = repro.ShrinkRun
	got := record(t, newRunner(t, Options{}), job)
	got.wantVerdict(t, repro.Reproduced)
	if p := got.Shrink; !p.Done || p.Best != nil || p.Tried > 0 || !strings.Contains(p.Reason, "add a control") {
		t.Errorf("the search ended with %+v", p)
	}
}

func TestShrinkKeepsASteadyBugSteady(t *testing.T) {
	// A pipe stands for a race that every second attempt loses.
	folder := t.TempDir()
	race := filepath.Join(folder, "race")
	if err := syscall.Mkfifo(race, 0o666); err != nil {
		t.Fatal(err)
	}
	pipe := must(os.OpenFile(race, os.O_RDWR, 0))
	defer pipe.Close()
	must(pipe.WriteString(strings.Repeat("1\n0\n", 1000)))
	job := jobOf("run = 'sh main.sh'\nsymptom.output = 'wrong'", "main.sh", `echo noise
bad=1
# gpurepro:keep
[ "$bad" ] || read -r bad <`+race+`
[ $bad = 0 ] || echo wrong
# gpurepro:end
`)
	left, got := shrunk(t, newRunner(t, Options{Expose: []string{folder}}), job)
	wantKept(t, left, "bad=1")
	if strings.Contains(got.Shrink.Reason, "failed a full run") {
		t.Error(got.Shrink.Reason)
	}
}

func TestShrinkKeepsAnIntermittentBugIntermittent(t *testing.T) {
	// Luck may screen out any one cut, so there are several to make.
	left, _ := shrunk(t, newRunner(t, Options{}), jobOf("repeat = 16"+withControl, "main.sh", `echo one
echo two
echo three
lucky=0
lucky=$(($(od -An -N1 -tu1 /dev/urandom) % 2))
[ $1$lucky != 10 ] || echo wrong
`))
	wantKept(t, left, "urandom")
}

func TestShrinkKeepsAWorkaroundWorking(t *testing.T) {
	manifest := withControl + "[[case]]\nname = 'cure'\nrole = 'workaround'\nrun = 'sh main.sh 1 cure'"
	left, _ := shrunk(t, newRunner(t, Options{}), jobOf(manifest, "main.sh",
		"echo noise\n[ \"$2\" = cure ] && exit\n[ $1 = 0 ] && exit\necho wrong\n"))
	wantKept(t, left, "cure", "$1 = 0")
}

func needGDB(t *testing.T) {
	if _, err := exec.LookPath("gdb"); err != nil {
		t.Skip("gdb is not installed")
	}
}

func TestShrinkTellsACrashFromThatOfARemovedAllocation(t *testing.T) {
	needGDB(t)
	left, _ := shrunk(t, newRunner(t, Options{}), cRepro("run = './main'\nsymptom.crash = true", `#include <stdlib.h>
struct { int *next; } table;
int main(void) {
  getenv("noise");
  table.next = calloc(1, sizeof(int));
  long far = (1L << 45) + *table.next;
  table.next[far] = 1;
}
`))
	wantKept(t, left, "calloc")
}

func TestShrinkSaysThatItHadNoStackToCompare(t *testing.T) {
	_, got := shrunk(t, newRunner(t, Options{}), cRepro("run = './main'\nsymptom.crash = true\nstacks = false",
		"int *missing;\nint main(void) {\n  int noise;\n  return *missing;\n}\n"))
	wantKept(t, got.Shrink.Reason, "With no stack")
}

func TestShrinkTellsAHangFromALoopThatNoLongerEnds(t *testing.T) {
	needGDB(t)
	left, _ := shrunk(t, newRunner(t, Options{}), cRepro("run = './main'\ntimeout = '1s'\nsymptom.hang = true",
		`#include <unistd.h>
volatile int steps;
int main(void) {
  int noise;
  while (steps < 3) {
    steps++;
    usleep(1);
  }
  if (steps >= 3) pause();
}
`))
	wantKept(t, left, "steps++", "pause()")
}

func TestShrinkAddsNoWarning(t *testing.T) {
	left, _ := shrunk(t, newRunner(t, Options{}), cRepro("run = './main'\nsymptom.exit = 3", `#include <unistd.h>
int main(void) {
  int noise;
  _exit(3);
}
`))
	wantKept(t, left, "unistd.h")
}

func needSystemPython(t *testing.T) {
	if _, err := os.Stat("/usr/bin/python3"); err != nil {
		t.Skip("Python is not installed")
	}
}

func TestShrinkTakesAFailedAssertionForAWrongResult(t *testing.T) {
	needSystemPython(t)
	const work = "import os\nprint('noise')\ntotal = 0\ntotal += int.from_bytes(os.urandom(4), 'big')\n"
	const manifest = "run = '/usr/bin/python3 -S main.py'\nsymptom.exit = 1"
	for _, check := range []string{"assert total == 1, total\n", "if total != 1:\n    raise ValueError(total)\n"} {
		left, got := shrunk(t, newRunner(t, Options{}), jobOf(manifest, "main.py", work+check))
		wantKept(t, left, "total +=")
		wantKept(t, got.Shrink.Reason, "With no control")
	}
}

func TestShrinkHoldsAnExceptionToItsLine(t *testing.T) {
	needSystemPython(t)
	left, _ := shrunk(t, newRunner(t, Options{}), jobOf("run = '/usr/bin/python3 main.py'\nsymptom.exit = 1", "main.py",
		"print('noise')\nrows = []\nrows.append(1)\nfirst = rows[0]\nrows[first]\n"))
	wantKept(t, left, "rows.append(1)")
}

func TestShrinkLowersParametersButNoBoundOfTheSymptom(t *testing.T) {
	const metrics = `metrics = [{ pattern = 'took (\d+)', above = '$bound' }]`
	manifest := `params.size = { default = 64, min = 1, max = 64 }
params.bound = { default = 10, min = 1, max = 10 }` +
		strings.Replace(withControl, "output = '^wrong'", metrics, 1)
	_, got := shrunk(t, newRunner(t, Options{}), jobOf(manifest, "main.sh", "echo noise\necho took $(($1 * size))\n"))
	if lowered := got.Shrink.Best.Lowered; len(lowered) != 1 || lowered["size"] != "16" {
		t.Errorf("it lowered %v", lowered)
	}
}

func TestShrinkKeepsTheLineOfACompilersError(t *testing.T) {
	left, _ := shrunk(t, newRunner(t, Options{}), cRepro("symptom.build_error = 'error: .*negative'",
		"int noise;\nenum { SIZE = -1 };\nint table[SIZE];\nint main(void) { return 0; }\n"))
	wantKept(t, left, "SIZE = -1", "table[SIZE]")
}

func TestShrinkEndsWhenACandidateWedgesTheGPU(t *testing.T) {
	toolkit := pretendGPUs(t)
	job := jobOf("timeout = '5m'"+withControl, "main.sh",
		"wait=0\nsleep ${wait:-3600}; [ $1 = 0 ] || echo wrong\n")
	job.Kind = repro.ShrinkRun
	got := recordWhile(t.Context(), t, newRunner(t, Options{}), job, func(e repro.Event) {
		if e.Shrink != nil {
			writeFile(toolkit+"/bin/nvidia-smi", "#!/bin/sh\n")
		}
	})
	got.wantVerdict(t, repro.Reproduced)
	if p := got.Shrink; !p.Done || p.Confirmed || !strings.Contains(p.Reason, "health check") {
		t.Errorf("the search ended with %+v", p)
	}
}

func TestShrinkEndsWithItsProgressWhenCancelled(t *testing.T) {
	job := jobOf(withControl, "main.sh", lossyCount)
	job.Kind = repro.ShrinkRun
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := recordWhile(ctx, t, newRunner(t, Options{}), job, func(e repro.Event) {
		if e.Shrink != nil {
			cancel()
		}
	})
	if p := got.Shrink; got.Finish.State != repro.Cancelled || !p.Done || !strings.Contains(p.Reason, "cancelled") {
		t.Errorf("the run is %s, with %+v", got.Finish.State, p)
	}
}
