package runner

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gpurepro/repro"
)

func TestABuildIsReusedUntilSomethingThatItDependsOnChanges(t *testing.T) {
	shown := t.TempDir()
	header := writeFile(shown+"/deep/header", "h1")
	options := Options{StateDir: t.TempDir(), Expose: []string{shown}}
	r := sandboxed(t, options)
	check := func(source, command, value, want string, wantMade int) {
		t.Helper()
		got := record(t, r, jobOf("build = '{ cat source "+header+"; echo "+command+"$V; } >out'\n"+
			"run = 'cat out; echo spoilt >out'\nenv.V = '"+value+"'", "source", source))
		if made, cached := got.builds(); made != wantMade || made+cached != 1 {
			t.Errorf("for %s, %d builds were made and %d reused", want, made, cached)
		}
		got.wantOutput(t, want)
	}
	check("s1", "c1", "v1", "s1h1c1v1", 1)
	r = sandboxed(t, options)
	check("s1", "c1", "v1", "s1h1c1v1", 0)
	check("s2", "c1", "v1", "s2h1c1v1", 1)
	check("s1", "c2", "v1", "s1h1c2v1", 1)
	check("s1", "c1", "v2", "s1h1c1v2", 1)
	check("s1", "c1", "v1", "s1h1c1v1", 0)
	writeFile(header, "h22")
	check("s1", "c1", "v1", "s1h22c1v1", 1)
	for _, entry := range must(filepath.Glob(options.StateDir + "/builds/*")) {
		os.Truncate(entry, 40)
	}
	check("s1", "c1", "v1", "s1h22c1v1", 1)
}

func TestOwnCodeIsAlwaysRebuiltWithNoSandbox(t *testing.T) {
	r, outside := unsandboxed(t, Options{StateDir: t.TempDir()}), filepath.Join(t.TempDir(), "header")
	for _, content := range []string{"old", "new"} {
		record(t, r, jobOf("build = 'cp "+writeFile(outside, content)+" out'\nrun = 'cat out'")).wantOutput(t, content)
	}
}

func TestCasesShareABuildAndAFailedOneIsOneAttemptEach(t *testing.T) {
	r := newRunner(t, Options{StateDir: t.TempDir()})
	for range 2 {
		got := record(t, r, jobOf("build = 'exit 1'\nrun = 'true'\nrepeat = 5\nsymptom = { exit = 1 }\n"+
			"case = [{ name = 'a' }, { name = 'b' }]"))
		got.wantVerdict(t, repro.Inconclusive)
		if made, _ := got.builds(); made != 1 || len(got.Steps) != 1 || len(got.Trials) != 2 {
			t.Errorf("%d builds, %d steps and %d attempts", made, len(got.Steps), len(got.Trials))
		}
	}
}

func TestABuildThatIsTheResultIsMadeEveryTime(t *testing.T) {
	r := newRunner(t, Options{StateDir: t.TempDir()})
	for range 2 {
		got := record(t, r, jobOf(`repeat = 2
			symptom = { build_error = 'error: #error old' }
			case = [{ name = 'old', build = 'cc -c -DOLD a.c' },
				{ name = 'new', role = 'control', build = 'cc -c a.c' }]`,
			"a.c", "#ifdef OLD\n#error old\n#endif\n"))
		got.wantVerdict(t, repro.Reproduced)
		if made, cached := got.builds(); made != 4 || cached != 0 {
			t.Errorf("%d builds were made and %d reused", made, cached)
		}
	}
}

func TestASparseBuildCannotFillTheCache(t *testing.T) {
	got := record(t, sandboxed(t, Options{Scratch: 8 << 20}), jobOf("build = 'truncate -s 64M big'\nrun = 'true'"))
	if !strings.Contains(got.Finish.Reason, "scratch space limit of 8.0 MiB") {
		t.Errorf("got %+v", got.Finish)
	}
}

func TestPrebuiltProgramsStandInForTheBuildAndItsNeeds(t *testing.T) {
	r := newRunner(t, Options{})
	job := jobOf("needs = ['cmd:cross-cc', 'lib:board']\nbuild = 'cross-cc'\nrun = './main'\n"+
		"symptom = { output = 'input' }", "data", "input", "main", "source")
	job.Prebuilt = filepath.Dir(writeFile(t.TempDir()+"/main", "#!/bin/sh\ncat data"))
	got := record(t, r, job)
	got.wantVerdict(t, repro.Reproduced)
	if !got.Result().Prebuilt || len(got.Steps) != 1 {
		t.Errorf("got %+v", got.Result())
	}

	aboutItsBuild := jobOf("build = 'true'")
	twoBuilds := jobOf("run = './main'\ncase = [{ name = 'fast', build = 'cc -O3' }, " +
		"{ name = 'slow', role = 'control', build = 'cc -O0' }]")
	aboutItsBuild.Prebuilt, twoBuilds.Prebuilt, job.Prebuilt = job.Prebuilt, job.Prebuilt, job.Prebuilt+"/missing"
	for _, job := range []Job{job, aboutItsBuild, twoBuilds} {
		err := r.Run(t.Context(), job, func(repro.Event) error { return errors.New("an event") })
		if _, ok := errors.AsType[*repro.Problem](err); !ok {
			t.Errorf("got %v", err)
		}
	}
}

func TestAPathThatABuildWroteDownStillLeadsToItsFolder(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, jobOf("build = 'echo $PWD/where >where'\nrun = 'test -f $(cat where)'\n"+
			"repeat = 2\nsymptom = { exit = 1 }"))
		got.wantVerdict(t, repro.NotReproduced)
	})
}

func TestAnExposedFileThatKeepsItsSizeAndDateStillCountsAsChanged(t *testing.T) {
	folder := t.TempDir()
	stamp := func(content string) string {
		time.Sleep(20 * time.Millisecond) // past the grain of the file system's clock
		must(0, os.Chtimes(writeFile(folder+"/version.h", content), time.Time{}, time.Unix(1, 0)))
		return treeStamp([]string{folder})
	}
	if stamp("1") == stamp("2") {
		t.Error("the stamp is the same")
	}
}

func TestABuildMayLeaveFilesThatNobodyCanRead(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		record(t, r, jobOf("build = 'mkdir d; echo kept >d/f; chmod 0 d/f d'\nrun = 'cat d/f'")).wantOutput(t, "kept")
	})
}

func TestMakeRebuildsAProgramThatWasLeftInTheFolder(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not installed")
	}
	record(t, newRunner(t, Options{}), jobOf("build = 'make repro'\nrun = './repro'\nsymptom = { exit = 1 }",
		"Makefile", "repro: main.c\n\tcc main.c -o repro", "main.c", "int main() { return 1; }", "repro",
		string(must(os.ReadFile("/bin/true")))),
	).wantVerdict(t, repro.Reproduced)
}
