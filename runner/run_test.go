package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gpurepro/repro"
)

func TestCommandsEndAsTheContractSays(t *testing.T) {
	files := []string{"crash", "#!/bin/sh\necho \"$A\"; kill -SEGV $$\n", "kill", "#!/bin/sh\nkill -KILL $$\n"}
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		for command, want := range map[string]string{
			"./crash":               "ended with SIGSEGV",
			"A=1 ./crash 2>&1 # x":  "ended with SIGSEGV",
			"true && exec ./crash":  "ended with SIGSEGV",
			"true && ./crash":       "exited with status 139",
			"./crash | cat":         "exited with status 0",
			"exit 139":              "exited with status 139",
			"no-such-command":       "exited with status 127",
			"if then":               "exited with status 2",
			"./kill":                "was killed by a SIGKILL that we did not send",
			"kill -TERM $PPID; cat": "exited with status 0",
		} {
			got := record(t, r, jobOf(fmt.Sprintf("run = %q", command), files...))
			if got.last().Ending() != want {
				t.Errorf("%s %s, want: %s", command, got.last().Ending(), want)
			}
			if strings.HasPrefix(command, "A=1") {
				got.wantOutput(t, "1")
			}
		}
	})
}

func TestALinePrintedJustBeforeACrashIsKept(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, program(`int main() { puts("last words"); abort(); }`,
			"symptom = { signal = 'SIGABRT', output = 'last words' }"))
		got.wantVerdict(t, repro.Reproduced)
		got.wantOutput(t, "last words")
	})
}

func TestAChildsCrashIsJudgedAndItsForkRepeatsNoLine(t *testing.T) {
	got := record(t, newRunner(t, Options{}), jobIn("worker-aborts"))
	got.wantVerdict(t, repro.Reproduced)
	got.wantOutput(t, "forking\nchild ended with signal 0")
	if !slices.ContainsFunc(slices.Collect(got.Step(2).Lines()),
		func(l repro.Line) bool { return l.Stderr && l.Time > 0 }) {
		t.Errorf("the assertion's message is not marked as stderr:\n%s", got.log())
	}
}

func TestAHangShowsWhereEachThreadStood(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, program(`#include <pthread.h>
			void *rest(void *unused) { pause(); return 0; }
			int main() { pthread_t t; pthread_create(&t, 0, rest, 0); signal(SIGTERM, SIG_IGN); pthread_join(t, 0); }`,
			"timeout = '1s'\nsymptom = { hang = true }"))
		got.wantVerdict(t, repro.Reproduced)
		final := got.last().Snapshots[len(got.last().Snapshots)-1]
		if final.Name != "main" || final.Detail == nil || len(final.Detail.Threads) != 2 ||
			!strings.Contains(final.Detail.Threads[1].State, "sleeping") {
			t.Errorf("the last snapshot is %+v", final)
		}
	})
}

func TestEveryAttemptStartsAfresh(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		record(t, r, jobOf(`repeat = 3
			build = "echo built >made && ln -s made link"
			run = '''cat link; find "$HOME" "$TMPDIR" -name left; ls -1
				touch left "$HOME/left" "$TMPDIR/left"; echo more >>made; pwd'''`),
		).wantOutput(t, "built\nlink\nmade\n/repro")
	})
}

func TestParametersAreVariablesAndNeverCode(t *testing.T) {
	record(t, newRunner(t, Options{}), jobOf(`run = 'printf "%s %s\n" "$word" "$OWN"'
		env = { OWN = "$word" }
		params.word = { default = "$(echo no); '", choices = ["$(echo no); '"] }`),
	).wantOutput(t, "$(echo no); ' $word")
}

// marker is an argument for sleep by which a test finds its own processes.
func marker() string { return fmt.Sprintf("60.%d%d", os.Getpid(), time.Now().Nanosecond()) }

func sleepers(marker string) int {
	count := 0
	for _, name := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		if arguments, _ := os.ReadFile(name); string(arguments) == "sleep\x00"+marker+"\x00" {
			count++
		}
	}
	return count
}

func TestNoProcessOutlivesItsAttempt(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		for name, rest := range map[string]string{"exit": "exit 3", "timeout": "wait", "cancel": "echo ready; wait"} {
			t.Run(name, func(t *testing.T) {
				mark := marker()
				job := script(fmt.Sprintf("(setsid sleep %s &); sleep %[1]s & %s", mark, rest))
				if name == "timeout" {
					job.Repro.Timeout = 300 * time.Millisecond
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				got := recordWhile(ctx, t, r, job, func(e repro.Event) {
					deadline := time.Now().Add(20 * time.Second)
					for ; e.Output != nil && sleepers(mark) < 2; time.Sleep(time.Millisecond) {
						if time.Now().After(deadline) {
							t.Error("the processes were never seen")
							break
						}
					}
					if e.Output != nil {
						cancel()
					}
				})
				want := map[string]string{"exit": "status 3", "timeout": "at the timeout",
					"cancel": "the run was cancelled"}[name]
				if left := sleepers(mark); left > 0 || !strings.Contains(got.last().Ending(), want) {
					t.Errorf("%d processes are left, and the step %s", left, got.last().Ending())
				}
				if cancelled := got.Finish.State == repro.Cancelled; cancelled != (name == "cancel") {
					t.Errorf("the run ended as %s", got.Finish.State)
				}
			})
		}
	})
}

func TestAFailureToStoreAnEventEndsTheRun(t *testing.T) {
	full, mark := errors.New("the disk is full"), marker()
	err := newRunner(t, Options{}).Run(t.Context(), script("echo ready; exec sleep "+mark), func(e repro.Event) error {
		if e.Output != nil {
			return full
		}
		return nil
	})
	if err != full || sleepers(mark) > 0 {
		t.Errorf("got %v, with %d processes left", err, sleepers(mark))
	}
}

func TestJobsRunSideBySide(t *testing.T) {
	r := newRunner(t, Options{StateDir: t.TempDir()})
	var jobs sync.WaitGroup
	for i := range 6 {
		jobs.Go(func() {
			word := fmt.Sprint(i % 2)
			record(t, r, jobOf("build = 'cp in out'\nrun = 'cat out'", "in", word)).wantOutput(t, word)
		})
	}
	jobs.Wait()
}

func TestOtherPeoplesCodeNeverRunsWithoutTheSandbox(t *testing.T) {
	proof := filepath.Join(t.TempDir(), "ran")
	job := script("touch " + proof)
	job.SandboxOnly = true
	got := record(t, unsandboxed(t, Options{}), job)
	_, err := os.Stat(proof)
	if err == nil || got.Finish.State != repro.Errored || !strings.Contains(got.Finish.Reason, "only in the sandbox") {
		t.Errorf("got %+v, and the file: %v", got.Finish, err)
	}
}

func TestARunWithNoSandboxLeavesNoFolderBehind(t *testing.T) {
	temporary := t.TempDir()
	r := unsandboxed(t, Options{})
	t.Setenv("TMPDIR", temporary)
	record(t, r, jobOf("build = 'true'\nrun = 'mkdir -p a/b && chmod 0 a/b a && echo made'")).wantOutput(t, "made")
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAMistypedCommandIsNoSymptom(t *testing.T) {
	r := newRunner(t, Options{})
	files := []string{"data/file", "", "typo.sh", "#!/bin/sh\n./mian", "broken.sh", "#!/bin/sh\nif then", "typo.py",
		"#!/usr/bin/env pyton"}
	for _, command := range []string{
		"./mian", "true && ./mian", "echo (", "./data", "./typo.sh", "./broken.sh", "./typo.py", "env A=1 ./data",
		"timeout 9 ./mian",
		"bash mian.sh", "bash typo.sh", "bash broken.sh",
	} {
		t.Run(command, func(t *testing.T) {
			got := record(t, r, jobOf("run = '"+command+"'\nsymptom = { exit = 'nonzero' }", files...))
			got.wantVerdict(t, repro.Inconclusive)
		})
	}
}

func TestAProgramsOwnStatusIsNonzeroWhateverItsNumber(t *testing.T) {
	r := newRunner(t, Options{})
	for _, body := range []string{`return 126;`, `return 127;`,
		`fopen("absent", "r"); perror("absent"); return 127;`, `system("absent"); return 2;`} {
		t.Run(body, func(t *testing.T) {
			got := record(t, r, program("int main() { "+body+" }", "symptom = { exit = 'nonzero' }"))
			got.wantVerdict(t, repro.Reproduced)
		})
	}
}

func TestAMessagePastedAsAPatternIsPointedOut(t *testing.T) {
	r := newRunner(t, Options{})
	for pattern, want := range map[string]string{
		`failed (code 14)`: `write 'failed \(code 14\)'`,
		"call\u00a0\"f\"": `has non-breaking spaces, and so misses a line that default printed. ` +
			`If that line is meant, write 'call "f"'`,
		`call “f”`:           `has curly quotes`,
		`code \d+\) `:        `write 'code \d+\)$'`,
		`code 1 `:            "",
		`failed \(code 14\)`: "",
	} {
		got := record(t, r, jobOf("run = 'cat said'\nsymptom.output = '"+pattern+"'", "said",
			`call "f" failed (code 14)`))
		if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, want) || (notes == "") != (want == "") {
			t.Errorf("/%s/ gave %q", pattern, got.Notes)
		}
	}
}

func TestParametersThatAJobLeavesOutHaveTheirDefaults(t *testing.T) {
	job := jobOf(`run = 'echo "ms=1 of $most"'
		params.most = { default = 5, min = 0, max = 9 }
		symptom.metrics = [{ pattern = 'ms=(\d+)', above = "$most" }]`)
	job.Values = nil
	got := record(t, newRunner(t, Options{}), job)
	got.wantOutput(t, "ms=1 of 5")
	got.wantVerdict(t, repro.NotReproduced)
}
