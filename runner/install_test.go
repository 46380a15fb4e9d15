package runner

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func installing(t testing.TB) Options { return Options{StateDir: t.TempDir(), InstallPackages: true} }

// tool is a package with a command of that name, which prints its version.
func tool(version string) packagetest.Package {
	return packagetest.Package{
		Name: "tool", Version: version, Files: map[string]string{"bin/tool": "#!/bin/sh\necho " + version},
	}
}

func (r recording) wantSoftware(t testing.TB, want string) {
	t.Helper()
	var got []string
	for _, c := range r.Result().Cases {
		got = append(got, fmt.Sprint(c.DeclaredSoftware()))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the cases declare %v, want %s", got, want)
	}
}

func (r recording) wantEnd(t testing.TB, state repro.State, verdict repro.Verdict, reason string) {
	t.Helper()
	if got := r.Result(); got.State != state || got.Verdict != verdict || !strings.Contains(got.Reason, reason) {
		t.Errorf("got %s %q (%s), want %s %q (%s)\n%s", got.State, got.Verdict, got.Reason, state, verdict, reason, r.log())
	}
}

func (r recording) outline() string {
	var titles []string
	for _, step := range r.Steps {
		titles = append(titles, step.Title()+map[bool]string{true: " (cached)"}[step.Cached])
	}
	return strings.ReplaceAll(strings.Join(titles, ", "), " · ", " ")
}

func TestEachCaseIsBuiltAndRunInItsOwnEnvironment(t *testing.T) {
	job := jobOf(`packages = ["tool=2"]
		needs = ["cmd:tool"]
		build = "tool >built"
		run = "echo $(cat built) $(tool)"
		symptom = { output = "^2 2$" }
		case = [{ name = "new" }, { name = "old", role = "control", packages = ["tool=1"] }, { name = "again" }]`)
	for name, start := range map[string]func(testing.TB, Options) *Runner{"with": sandboxed, "without": unsandboxed} {
		t.Run(name+" a sandbox", func(t *testing.T) {
			mirror := packagetest.NewMirror(t)
			mirror.Add(tool("1"), tool("2"))
			r := start(t, installing(t))
			first := record(t, r, job)
			first.wantVerdict(t, repro.Reproduced)
			first.wantSoftware(t, "[tool 2] [tool 1] [tool 2]")
			const want = "new install, old install, new build, old build, new attempt 1, old attempt 1, again attempt 1"
			if first.outline() != want || len(first.Locks()) != 2 || !strings.Contains(first.log(), "Installed 1 package") {
				t.Errorf("the steps are %s, with the locks %v\n%s", first.outline(), first.Locks(), first.log())
			}

			os.RemoveAll(mirror.Folder)
			second := record(t, r, job)
			second.wantVerdict(t, repro.Reproduced)
			if !strings.HasPrefix(second.outline(), "new install (cached), old install (cached)") {
				t.Errorf("with no channel, the steps are %s", second.outline())
			}
		})
	}
}

func TestALockHoldsVersionsAndIsPartOfABuildsKey(t *testing.T) {
	packagetest.NewMirror(t).Add(tool("1"), tool("2"))
	r, job := sandboxed(t, installing(t)), jobOf("packages = ['tool']\nbuild = 'tool >built'\nrun = 'cat built'")
	record(t, r, job).wantOutput(t, "2")
	for locked, want := range map[string]string{"1": "1", "3": "2"} {
		job.Locks = []repro.Lock{{For: job.Repro.Cases[0].Packages, Conda: []repro.Pin{{Name: "tool", Version: locked}}}}
		got := record(t, r, job)
		got.wantOutput(t, want)
		if noted := strings.Contains(fmt.Sprint(got.Notes), "solved afresh"); noted != (locked != want) {
			t.Errorf("locked to %s, the notes are %q", locked, got.Notes)
		}
	}
}

func TestAFailedInstallIsNeverTheBug(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	mirror.Add(tool("1"), packagetest.Package{Name: "slow", Version: "1", PostLink: "sleep 60"})
	mirror.Serve()
	options, told := installing(t), ""
	options.OnInstallFailure = func(message string) { told = message }
	r := sandboxed(t, options)
	job := func(more string) Job { return jobOf("run = 'false'\nsymptom = { exit = 'nonzero' }\n" + more) }

	record(t, r, job("packages = ['tool=9']")).wantEnd(t, repro.Finished, repro.Unsupported, "tool =9")
	record(t, sandboxed(t, Options{}), job("packages = ['tool']")).
		wantEnd(t, repro.Finished, repro.Unsupported, "--install-packages")

	slow := job("packages = ['slow']")
	slow.Limits.InstallTime = 500 * time.Millisecond
	record(t, r, slow).wantEnd(t, repro.Errored, "", "--max-install-time")
	ctx, cancel := context.WithCancel(t.Context())
	recordWhile(ctx, t, r, job("packages = ['slow']"), func(e repro.Event) {
		if e.Output != nil {
			cancel()
		}
	}).wantEnd(t, repro.Cancelled, "", "cancelled")

	mirror.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		refused := strings.HasSuffix(request.URL.Path, ".conda")
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	got := record(t, r, job("packages = ['tool']"))
	got.wantEnd(t, repro.Errored, "", "could not be downloaded")
	if told == "" || strings.Contains(got.encoded+got.log(), "127.0.0.1") {
		t.Errorf("the owner was told %q, and the log is\n%s", told, got.log())
	}

	t.Setenv("PATH", t.TempDir())
	record(t, r, job("packages = ['tool']")).wantEnd(t, repro.Finished, repro.Unsupported, "micromamba is not installed")
}

func TestAnInstallDoesNotCountAgainstTheRunsTime(t *testing.T) {
	packagetest.NewMirror(t).Add(packagetest.Package{Name: "slow", Version: "1", PostLink: "sleep 3"})
	job := jobOf("packages = ['slow']\nrun = 'false'\nsymptom = { exit = 1 }")
	job.Limits.RunTime, job.Limits.AttemptTime = 3*time.Second, 3*time.Second
	record(t, sandboxed(t, installing(t)), job).wantVerdict(t, repro.Reproduced)
}

func TestANeedThatPackagesMayMeetIsProbedAfterTheInstall(t *testing.T) {
	packagetest.NewMirror(t).Add(tool("1"))
	r, job := sandboxed(t, installing(t)), jobOf("packages = ['tool']\nneeds = ['cmd:tool', 'cmd:other']\nrun = 'true'")
	if lacks := must(r.Lacks(t.Context(), job)); len(lacks) > 0 {
		t.Errorf("beforehand it lacks %v", lacks)
	}
	record(t, r, job).wantEnd(t, repro.Finished, repro.Unsupported, "lacks the command other.")
}

func TestARunIsLabelledWithItsEnvironmentsDriverAndKeepsItsConfiguration(t *testing.T) {
	testbed.NeedOpenCL(t)
	driver := must(os.ReadFile(must(filepath.Glob("/etc/OpenCL/vendors/*.icd"))[0]))
	packagetest.NewMirror(t).Add(tool("1"), packagetest.Package{
		Name: "pocl-cpu", Version: "7.1", Files: map[string]string{"etc/OpenCL/vendors/pocl.icd": string(driver)},
	})
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	t.Setenv("OCL_ICD_FILENAMES", "")
	r := sandboxed(t, installing(t))
	if lacks := must(r.Lacks(t.Context(), jobOf("packages = ['tool']\nneeds = ['opencl']\nrun = 'true'"))); len(lacks) == 0 {
		t.Error("packages with no driver are taken to meet the need")
	}
	for range 2 { // the second has the probe's answer from the cache
		got := record(t, r, jobOf("packages = ['pocl-cpu']\nneeds = ['opencl']\nrun = 'true'\ntrace = false"))
		got.wantSoftware(t, "[pocl-cpu 7.1 pocl 7.1]")
		machine, seat := got.Result().Machine, r.Seats()[0].Machine
		if len(seat.OpenCL) > 0 || len(machine.OpenCL) == 0 || machine.Configuration() != seat.Configuration() {
			t.Errorf("the run has %+v, and the seat %+v", machine, seat)
		}
	}
}

func TestAnInstalledDriverThatFailsIsNotBlamedOnTheMachine(t *testing.T) {
	testbed.NeedOpenCL(t)
	packagetest.NewMirror(t).Add(packagetest.Package{
		Name: "pocl-cpu", Version: "1.3", Files: map[string]string{"etc/OpenCL/vendors/pocl.icd": "libgone.so"},
	})
	record(t, sandboxed(t, installing(t)), jobOf("packages = ['pocl-cpu']\nneeds = ['opencl']\nrun = 'true'")).
		wantEnd(t, repro.Finished, repro.Unsupported, "lacks an OpenCL platform: with the repro's packages, ")
}

func TestThePythonDistributionBehindANeedIsNamedAndBounded(t *testing.T) {
	testbed.Need(t, "python3")
	site := t.TempDir()
	os.Chmod(site, 0o755)
	wheel := packagetest.Wheel{Name: "Sample_Kit", Version: "2.4.1+cpu", Files: map[string]string{"sk/__init__.py": ""}}
	for name, content := range wheel.Contents(site + "/") {
		writeFile(name, content)
	}
	writeFile(site+"/loose.py", "print('hello', end='')\n__version__ = '1.5'")
	t.Setenv("PYTHONPATH", site)
	r := sandboxed(t, Options{Expose: []string{site}})
	for need, want := range map[string]string{
		"sk": "[sample-kit 2.4.1+cpu]", "Sample_Kit==2.4": "[sample-kit 2.4.1+cpu]", "sk>=2,<2.5": "[sample-kit 2.4.1+cpu]",
		"json": "[]", "loose": "[]", "loose<2": "[loose 1.5]", "sk<2": "", "loose>=2": "", "absent>=1": "",
	} {
		got := record(t, r, jobOf("run = 'true'\nneeds = ['python:"+need+"']"))
		if want == "" {
			got.wantVerdict(t, repro.Unsupported)
		} else {
			got.wantSoftware(t, want)
		}
	}
}

func TestAPinnedWheelWinsOverTheOwnersPythonPath(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	mirror.AddPython()
	mirror.AddWheels(packagetest.Wheel{Name: "kit", Version: "1.0"}, packagetest.Wheel{Name: "kit", Version: "2.0"})
	options := installing(t)
	options.Expose = []string{t.TempDir()}
	writeFile(options.Expose[0]+"/kit.py", "def main(): print('the owner has this')")
	t.Setenv("PYTHONPATH", options.Expose[0])
	got := record(t, sandboxed(t, options), jobOf(`pip = ["kit<2"]
		needs = ["python:kit"]
		run = "python3 -c 'import kit; kit.main()'"`))
	got.wantOutput(t, "1.0")
	got.wantSoftware(t, "[kit 1.0]")
}
