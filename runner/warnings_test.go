package runner

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func (r recording) wantWarning(t *testing.T, want string) {
	t.Helper()
	if warnings := r.Result().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], want) {
		t.Errorf("the warnings are %q, want %q\n%s", warnings, want, r.log())
	}
}

func TestAWrapperThatHidesTheSignalGetsAWarning(t *testing.T) {
	r := newRunner(t, Options{})
	for tool, command := range map[string]string{
		"gdb":              "gdb -batch -ex run ./main",
		"valgrind":         "valgrind ./main 2>&1 | grep -v ^Segm",
		"sh":               "./main; echo done",
		"bash":             "bash -c './main; echo done'",
		"make":             "make -s --eval 'run: ; ./main' run",
		"timeout":          "true && timeout 20 ./main",
		"/usr/bin/python3": `/usr/bin/python3 -c "import subprocess; subprocess.run('./main', check=True)"`,
	} {
		t.Run(tool, func(t *testing.T) {
			testbed.Need(t, tool)
			job := program("int main() { return *(volatile int *)0; }", "symptom.signal = 'SIGSEGV'")
			job.Repro.Cases[0].Run = command
			record(t, r, job).wantWarning(t, "reports SIGSEGV")
		})
	}
}

func TestALineThatIsMissedByItsDigitsGetsAWarning(t *testing.T) {
	got := record(t, newRunner(t, Options{}), jobOf(`run = "echo FAILED: result wrong after 251.07 ms"
		symptom.output = '^FAILED: result wrong after 246\.8 ms$'`))
	got.wantVerdict(t, repro.NotReproduced)
	got.wantWarning(t, "“FAILED: result wrong after 251.07 ms”, which misses")
}

func TestNearMissesGiveWayInAnEndThatIsTooLarge(t *testing.T) {
	job := script("echo code 9999 " + strings.Repeat(`\\1`, 500))
	for i := range 600 {
		pattern := fmt.Sprintf("code %d (%s)?", i, strings.Repeat("x", 500))
		job.Repro.Cases[0].Symptoms = append(job.Repro.Cases[0].Symptoms, repro.Symptom{Output: pattern})
	}
	got := record(t, newRunner(t, Options{}), job)
	got.wantVerdict(t, repro.NotReproduced)
	if len(got.last().End.NearMisses) > 0 {
		t.Error("the near misses were kept")
	}
}

func TestACrashQuotesItsLastErrors(t *testing.T) {
	got := record(t, newRunner(t, Options{}), program(`int main() {
			fputs("one\ntwo\nthree\n\nout of bounds", stderr);
			abort();
		}`, "symptom.crash = true"))
	var quoted []string
	for _, clue := range got.Result().Cases[0].Attempts[0].Clues {
		quoted = append(quoted, clue.Text+clue.Remark)
	}
	if !slices.Equal(quoted, []string{"two", "three", "out of bounds", "ended with SIGABRT"}) {
		t.Errorf("it quotes %q", quoted)
	}
}

// readableFolder is one that commands could read if it were exposed.
func readableFolder(t *testing.T) string {
	folder := must(os.MkdirTemp("/var/tmp", "software"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	must(0, os.Chmod(folder, 0o755))
	return folder
}

func TestSearchPathsThatTheManifestNamesAndTheSandboxHidesAreListed(t *testing.T) {
	exposed := readableFolder(t)
	r := sandboxed(t, Options{Expose: []string{exposed}})
	for manifest, want := range map[string]string{
		"run = 'true'\nenv.LD_LIBRARY_PATH = '/some/folder:/usr/lib:lib:/var/lib'":      "/some/folder /var/lib",
		`run = 'LD_PRELOAD="/a.so /b.so" true'`:                                         "/a.so /b.so",
		`run = 'export PATH=/a/bin${PATH:+:$PATH} "CPATH=/b"; true'`:                    "/a/bin /b",
		`run = 'exec env -u X VK_DRIVER_FILES=/a.json true'`:                            "/a.json",
		`run = "sh -ec 'D=/a; PYTHONPATH=$D/$V:$HOME/b:$(pwd) true'"`:                   "/a/$V",
		"run = 'CUDA_HOME=/cuda-$v true'\nparams.v = { default = 9, min = 1, max = 9 }": "/cuda-9",
		"build = 'LIBRARY_PATH=/a true'\nrun = 'OCL_ICD_VENDORS=/b true'":               "/a /b",
		"run = 'CPATH=/repro/a:/tmp:/home/repro/b:/env/c:/repro/../d true'":             "/repro/../d",
		"run = 'OUT=/a VK_LOG_FILENAME=/b echo PATH=/c'":                                "",
		"run = 'true'\nenv.PYTHONPATH = '" + exposed + "/absent'":                       "",
	} {
		got := record(t, r, jobOf(manifest+"\nsymptom.exit = 1"))
		result := got.Result()
		advised := result.Verdict == repro.Inconclusive && strings.Contains(result.Reason, "--expose")
		if hidden := strings.Join(got.last().Hidden, " "); hidden != want || advised != (want != "") {
			t.Errorf("%q are hidden, and it is %s, with\n%s", hidden, result.Verdict, manifest)
		}
	}
}

func TestAHiddenPathCountsForABuildThatIsCachedOrShared(t *testing.T) {
	job := jobOf(`build = "CPATH=/some/folder true"
		run = "true"
		symptom.exit = 1
		case = [{ name = "first", role = "control" }, { name = "second" }]`)
	r := sandboxed(t, Options{StateDir: t.TempDir()})
	for _, cached := range []bool{false, true} {
		got := record(t, r, job)
		got.wantVerdict(t, repro.Inconclusive)
		if build := got.Step(1); build.Cached != cached || len(build.Hidden) != 1 {
			t.Errorf("the build is %+v", build.Begin)
		}
	}
	record(t, unsandboxed(t, Options{}), job).wantVerdict(t, repro.NotReproduced)
}

func TestTheCallersShellIsWarnedOfOnlyWhatWouldBeUsed(t *testing.T) {
	folder, exposed := readableFolder(t), readableFolder(t)
	for _, name := range []string{"lib/libm.so.6", "bin/tool", "other/editor", "python/module.py"} {
		writeFile(folder+"/"+name, "")
		writeFile(exposed+"/"+name, "")
	}
	r := sandboxed(t, Options{Expose: []string{exposed}})
	for _, test := range []struct{ name, path, run, warnsOf string }{
		{name: "LD_LIBRARY_PATH", path: "/lib", run: "true", warnsOf: "/lib"},
		{name: "LD_LIBRARY_PATH", path: "/other", run: "true"},
		{name: "LD_LIBRARY_PATH", path: "/absent", run: "true"},
		{name: "LD_PRELOAD", path: "/lib/libm.so.6", run: "true", warnsOf: "/lib/libm.so.6"},
		{name: "PATH", path: "/bin", run: "cd . && exec tool", warnsOf: "/bin/tool"},
		{name: "PATH", path: "/other", run: "cat editor"},
		{name: "PYTHONPATH", path: "/python", run: "python9 main.py", warnsOf: "/python"},
		{name: "PYTHONPATH", path: "/python", run: "true"},
	} {
		t.Run(test.name+test.path, func(t *testing.T) {
			about := func(value string) []string {
				t.Setenv(test.name, value+":/usr/bin")
				return slices.DeleteFunc(r.ShellWarnings(script(test.run).Repro), func(warning string) bool {
					return !strings.Contains(warning, "your "+test.name+" ")
				})
			}
			hidden, shown := about(folder+test.path), about(exposed+test.path)
			warned := len(hidden) == 1 && strings.Contains(hidden[0], folder+test.warnsOf+",")
			if warned != (test.warnsOf != "") || len(shown) > 0 {
				t.Errorf("hidden: %q; exposed: %q", hidden, shown)
			}
		})
	}
}
