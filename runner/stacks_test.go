package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
)

const crashingSource = `#include <pthread.h>
#include <sys/wait.h>
__attribute__((noinline)) void *store(void *secret) {
  *(volatile int *)8 = 1; // here
  return secret;
}
int main(int argc, char **argv) {
  pthread_t thread;
  if (argc > 1 && fork()) return wait(0), puts("the worker died"), 0;
  pthread_create(&thread, 0, store, "hunter2");
  pthread_join(thread, 0);
}
`

const hangingSource = `#include <pthread.h>
void *idle(void *none) {
  for (;;) pause(); // here
}
void resumed(int signal) { puts("resumed"); }
int main(void) {
  pthread_t thread;
  signal(SIGCONT, resumed);
  fork();
  for (int i = 0; i < 3; i++) pthread_create(&thread, 0, idle, 0);
  puts("waiting");
  pthread_join(thread, 0);
}
`

func needPrograms(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("%s is not installed", name)
		}
	}
}

// wantMarkedLine returns the first stack of a kind whose innermost line of the reporter's ends in "here".
func (r recording) wantMarkedLine(t *testing.T, kind repro.StackKind, function string) repro.Stack {
	t.Helper()
	result := r.Result()
	for _, s := range result.Stacks {
		if i := slices.IndexFunc(s.Frames, r.Repro.Wrote); i >= 0 && s.Kind == kind {
			line := strings.Split(string(r.Repro.Files[s.Frames[i].File]), "\n")[s.Frames[i].Line-1]
			if strings.HasSuffix(line, " here") && s.Frames[i].Function == function {
				return s
			}
		}
	}
	t.Fatalf("no %s stack is at the line in %s: %+v\n%q\n%s", kind, function, result.Stacks, r.Notes, r.log())
	return repro.Stack{}
}

func (r recording) inspected() (runs, builds int) {
	for _, step := range r.Steps {
		if step.Inspected && step.Build {
			builds++
		} else if step.Inspected {
			runs++
		}
	}
	return runs, builds
}

func crashing(build, run, more string) Job {
	return jobOf(fmt.Sprintf("build = %q\nrun = %q\n%s", build, run, more), "main.c", cHeaders+crashingSource,
		"Makefile", "CFLAGS ?= -O2\nLDFLAGS = -s -pthread\nmain: main.c\n",
		"CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(main main.c)\n")
}

func TestACrashGetsTheReportersLine(t *testing.T) {
	needPrograms(t, "gdb")
	const plain, crashes = "cc -O2 main.c -o main -pthread", "symptom.crash = true"
	for name, c := range map[string]struct {
		job    Job
		builds int
	}{
		"with lines already":  {job: crashing(plain+" -g", "./main", crashes)},
		"behind a shell":      {job: crashing(plain+" -g", "./main | cat", "symptom.output = 'Segmentation'")},
		"in a child":          {job: crashing(plain, "./main fork", "symptom.output = 'died'"), builds: 1},
		"stripped under make": {job: crashing("make", "./main", crashes), builds: 1},
		"under cmake":         {job: crashing("cmake -B b && make -C b", "b/main", crashes), builds: 1},
		"built as it runs":    {job: crashing("true", plain+" && ./main", "symptom.exit = 139"), builds: 1},
	} {
		t.Run(name, func(t *testing.T) {
			needPrograms(t, strings.Fields(c.job.Repro.Cases[0].Build)[0])
			got := record(t, sandboxed(t, Options{}), c.job)
			got.wantVerdict(t, repro.Reproduced)
			stack := got.wantMarkedLine(t, repro.HostStack, "store")
			_, builds := got.inspected()
			if stack.Fault != "SIGSEGV" || stack.Process != "main" || builds != c.builds {
				t.Errorf("after %d more builds: %+v", builds, stack)
			}
		})
	}
}

func TestStacksHaveNoPathOrArgument(t *testing.T) {
	needPrograms(t, "gdb")
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, crashing("cc -g main.c -o main -pthread", "./main", "symptom.crash = true"))
		got.wantMarkedLine(t, repro.HostStack, "store")
		if text := fmt.Sprint(got.Result().Stacks); strings.ContainsAny(text, "/=") || strings.Contains(text, "hunter") {
			t.Error(text)
		}
	})
}

func TestAHangIsReadInTheAttemptThatHung(t *testing.T) {
	needPrograms(t, "gdb")
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		const manifest = "build = 'cc -g main.c -o main -pthread'\nrun = './main'\ntimeout = '1s'\nrepeat = 2\n" +
			"symptom.hang = true"
		got := record(t, r, jobOf(manifest, "main.c", cHeaders+hangingSource))
		got.wantVerdict(t, repro.Reproduced)
		got.wantOutput(t, "waiting\nwaiting")
		stack := got.wantMarkedLine(t, repro.HostStack, "idle")
		if runs, _ := got.inspected(); stack.Threads != 6 || stack.Fault != "" || stack.Step != 2 || runs != 0 {
			t.Errorf("after %d more attempts: %+v", runs, got.Result().Stacks)
		}
	})
}

// exposed is a runner that finds the script under the name before any other program.
func exposed(t *testing.T, name, script string) *Runner {
	folder := must(os.MkdirTemp("", "gpurepro-test"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	os.Chmod(folder, 0o755)
	writeFile(filepath.Join(folder, "bin", name), "#!/bin/sh\n"+script)
	return sandboxed(t, Options{Expose: []string{folder}})
}

func TestWhatFollowsTheTimeoutDoesNotCount(t *testing.T) {
	r := exposed(t, "gdb", "touch /tmp/go; kill -CONT -1; sleep 1")
	got := record(t, r, jobOf(`run = 'until [ -e /tmp/go ]; do sleep 0.05; done; echo late'
timeout = '1s'
symptom.output = 'late'`))
	if end := got.last().End; !end.Hung || len(end.Matches) > 0 || got.output() != "" {
		t.Errorf("%+v\n%s", end, got.log())
	}
	if !strings.Contains(fmt.Sprint(got.Notes), "could not read the processes") {
		t.Errorf("the notes are %q", got.Notes)
	}
}

func TestPythonsFramesStandBesideTheNativeOnes(t *testing.T) {
	needPrograms(t, "gdb", "/usr/bin/python3")
	for call, symptom := range map[string]string{"ctypes.string_at(8)": "crash", "time.sleep(60)": "hang"} {
		t.Run(symptom, func(t *testing.T) {
			got := record(t, sandboxed(t, Options{}), jobOf(
				"run = '/usr/bin/python3 src/main.py'\ntimeout = '3s'\nsymptom."+symptom+" = true",
				"src/main.py", "import ctypes, time\ndef work():\n  "+call+" # here\nwork()\n"))
			got.wantVerdict(t, repro.Reproduced)
			got.wantMarkedLine(t, repro.PythonStack, "work")
			if found := got.Result().Stacks; len(found) != 2 || found[1].Kind != repro.HostStack {
				t.Errorf("%+v", found)
			}
		})
	}
}

func TestAnIntermittentCrashGetsMoreTries(t *testing.T) {
	needPrograms(t, "gdb")
	const source = `int main(void) {
  if (!getenv("PYTHONFAULTHANDLER") && getc(fopen("/dev/urandom", "r")) % 2) abort();
}`
	got := record(t, sandboxed(t, Options{}), program(source, "repeat = 30\nsymptom.crash = true"))
	if runs, _ := got.inspected(); runs <= steadyStackTries || !strings.Contains(fmt.Sprint(got.Notes), "did not show") {
		t.Errorf("after %d tries, the notes are %q", runs, got.Notes)
	}
}

func TestNoStacksAreTakenUnlessABugCaseNeedsThem(t *testing.T) {
	r := sandboxed(t, Options{})
	for _, manifest := range []string{
		"run = 'echo wrong; exit 1'\nsymptom.output = 'wrong'",
		"run = 'kill -SEGV $$'\nstacks = false\nsymptom.crash = true",
		"run = 'sleep 9'\nstacks = false\ntimeout = '1s'\nsymptom.hang = true",
		"symptom.exit = 1\n[[case]]\nname = 'a'\nrole = 'bug'\nrun = 'exit 1'\n" +
			"[[case]]\nname = 'b'\nrole = 'control'\nrun = 'kill -SEGV $$'",
	} {
		got := record(t, r, jobOf(manifest))
		if runs, _ := got.inspected(); runs > 0 || len(got.Result().Stacks) > 0 {
			t.Errorf("%s\n%s", manifest, got.log())
		}
	}
}

func TestAParentsWordsHintAtAChildsCrash(t *testing.T) {
	for line, want := range map[string]trouble{
		"worker failed": hintedCrash, "Child 12 was killed": hintedCrash, "exit status 139": hintedCrash,
		"child: cublasXtDgemm failed with error=14": "", "status 137": "", "the test failed": "",
	} {
		if got := troubleOnHost(&repro.End{Exit: 1, LastLine: &repro.Match{Text: line}}); got != want {
			t.Errorf("%q is taken for %q", line, got)
		}
	}
}
