package runner

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gpurepro/repro"
)

func TestALimitIsNamedAndNeverPassesForASymptom(t *testing.T) {
	r := sandboxed(t, Options{Memory: 96 << 20, Processes: 24, Scratch: 16 << 20})
	for want, source := range map[string]string{
		"memory limit of 96 MiB":            `memset(malloc(160 << 20), 1, 160 << 20);`,
		"limit of 24 processes and threads": `for (int i = 0; i < 40 && fork(); i++);`,
		"scratch space limit of 16 MiB":     `system("head -c 12M /dev/zero >a; head -c 12M /dev/zero >/dev/shm/b");`,
	} {
		for _, symptom := range []string{"hang = true", "signal = 'SIGKILL'", "output = 'began'"} {
			got := record(t, r, program(`int main() { puts("began"); `+source+` sleep(25); }`,
				"symptom = { "+symptom+" }"))
			got.wantVerdict(t, repro.Inconclusive)
			if atLimit := got.last().End.AtMemoryLimit; atLimit != strings.HasPrefix(want, "memory") {
				t.Errorf("at the %s, AtMemoryLimit is %t", want, atLimit)
			}
			if step := got.last(); step.Build || !strings.HasSuffix(step.End.Stopped, want) {
				t.Errorf("%s %s, want the %s", step.Title(), step.Ending(), want)
			}
		}
	}
}

func TestAddressSpaceAndSharedPagesAreNotMemory(t *testing.T) {
	record(t, sandboxed(t, Options{Memory: 96 << 20}), program(`#include <sys/mman.h>
		#include <sys/wait.h>
		int main() {
			if (mmap(0, 20L << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) return 1;
			memset(malloc(40 << 20), 1, 40 << 20);
			for (int i = 0; i < 4; i++) if (!fork()) return usleep(400000);
			while (wait(0) > 0);
		}`, "symptom = { exit = 1 }")).wantVerdict(t, repro.NotReproduced)
}

func TestOurTimeLimitsAreNotHangs(t *testing.T) {
	r := newRunner(t, Options{})
	for _, manifest := range []string{"build = 'sleep 20'\nrun = 'true'\ntimeout = '100ms'", "run = 'sleep 20'"} {
		job := jobOf(manifest + "\nsymptom = { hang = true }")
		job.Limits.AttemptTime = 200 * time.Millisecond
		got := record(t, r, job)
		got.wantVerdict(t, repro.Inconclusive)
		if got.last().End.Stopped != "we ended it at the time limit of 200ms" {
			t.Errorf("it %s", got.last().Ending())
		}
	}
	job := jobOf("run = 'sleep 20'\nsymptom = { hang = true }")
	job.Limits.RunTime = 300 * time.Millisecond
	got := record(t, r, job).Result()
	if got.State != repro.Errored || got.Verdict != "" || !strings.Contains(got.Reason, "time limit of 300ms") {
		t.Errorf("got %+v", got)
	}
}

func TestALongLogKeepsEachHeadAndTailAndIsMatchedWhole(t *testing.T) {
	job := jobOf("run = 'seq 100000'\nrepeat = 4\nsymptom = { output = '^50000$', exit = 0 }")
	job.Limits.Log = 64 << 10
	got := record(t, newRunner(t, Options{}), job)
	got.wantVerdict(t, repro.Reproduced)
	for _, step := range got.Steps {
		lines := slices.Collect(step.Lines())
		gap := slices.ContainsFunc(lines, func(l repro.Line) bool { return l.Skipped > 0 })
		first, last := lines[0], lines[len(lines)-1]
		if string(first.Text) != "1" || string(last.Text) != "100000" || last.Number != 100000 || !gap ||
			step.End.DroppedBytes == 0 {
			t.Errorf("%s kept %q to %q, with the end %+v", step.Title(), first.Text, last.Text, step.End)
		}
	}
}

func TestBytesAndAVeryLongLineArriveUnchanged(t *testing.T) {
	got := record(t, newRunner(t, Options{}), jobOf(`run = '''printf 'a\r\n\0\377\3\4\n'
		head -c 3000000 /dev/zero | tr '\0' x; printf end'''
		symptom = { output = '^x+end$' }`))
	got.wantVerdict(t, repro.Reproduced)
	got.wantOutput(t, "a\r\n\x00\xff\x03\x04\n"+strings.Repeat("x", 3000000)+"end")
}

func TestSnapshotsKeepToTheirLimit(t *testing.T) {
	job := jobOf("run = 'for i in 1 2 3 4 5 6 7 8; do sleep 0.3 & done; wait'\nrepeat = 2")
	job.Limits.Snapshots = 12
	for _, step := range record(t, newRunner(t, Options{}), job).Steps { // record fails a run that is over a limit
		if len(step.Snapshots) == 0 {
			t.Errorf("%s has no snapshot", step.Title())
		}
	}
}

func TestOneRequestPastTheScratchLimitIsNoSymptom(t *testing.T) {
	r := sandboxed(t, Options{Scratch: 16 << 20})
	if r.box.MayRefuseSpace() {
		t.Skip("this needs bubblewrap 0.7")
	}
	for _, command := range []string{
		"fallocate -l 1G big", "fallocate -l 10T big 2>&-", "fallocate -l 1T /dev/shm/big || echo wrong",
	} {
		got := record(t, r, jobOf("run = '"+command+"'\nsymptom.any = [{ exit = 'nonzero' }, { output = 'wrong' }]"))
		got.wantVerdict(t, repro.Inconclusive)
		if !strings.HasSuffix(got.last().End.Stopped, "scratch space limit of 16 MiB") {
			t.Errorf("%s %s", command, got.last().Ending())
		}
	}
}

func TestAProgramsOwnLackOfSpaceIsNotOurLimit(t *testing.T) {
	r := sandboxed(t, Options{Scratch: 16 << 20})
	if r.box.MayRefuseSpace() {
		t.Skip("this needs bubblewrap 0.7")
	}
	for _, command := range []string{"seq 9 >/dev/full", "echo No space left on device; exit 1"} {
		job := jobOf("run = '" + command + "'\nsymptom = { exit = 1, output = 'No space left' }")
		record(t, r, job).wantVerdict(t, repro.Reproduced)
	}
}

func TestWaitingForUsToTakeOutputIsNoHang(t *testing.T) {
	job := jobOf("run = 'seq 100000'\ntimeout = '3s'\nsymptom = { hang = true }")
	var once sync.Once
	recordWhile(t.Context(), t, newRunner(t, Options{}), job, func(e repro.Event) {
		if e.Output != nil {
			once.Do(func() { time.Sleep(job.Repro.Timeout + time.Second/2) })
		}
	}).wantVerdict(t, repro.NotReproduced)
}
