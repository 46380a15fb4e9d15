package share

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

// runLocked runs the bundle of a run whose first case had the lock, with the tools and their settings.
func runLocked(t *testing.T, manifest string, lock repro.Lock, env ...string) (said, output string) {
	s := subject(t, reprotest.Script{Repro: reprotest.Load(t, manifest)})
	s.Record.Steps[0].End.Lock = &lock
	sh := exec.Command("/bin/sh", filepath.Join(unpack(t, s), "run.sh"))
	sh.Env = append(os.Environ(), env...)
	text, _ := sh.CombinedOutput()
	for _, match := range saidLine.FindAllStringSubmatch(string(text), -1) {
		said += match[1] + ";"
	}
	return said, string(text)
}

func addTools(mirror *packagetest.Mirror) {
	mirror.Add(packagetest.Package{Name: "base", Version: "1"}, packagetest.Package{Name: "base", Version: "2"},
		packagetest.Package{Name: "planted", Version: "1"})
	for _, version := range []string{"1.0", "1.1", "2.0"} {
		mirror.Add(packagetest.Package{Name: "tool", Version: version, Depends: []string{"base"}, Files: map[string]string{
			"bin/tool":                     "#!/bin/sh\ncd $CONDA_PREFIX/share; echo said $MODE $(grep '' *)",
			"etc/conda/activate.d/tool.sh": "export MODE=activated",
		}})
	}
}

func TestRunScriptTakesTheLockOnlyAsConstraints(t *testing.T) {
	addTools(packagetest.NewMirror(t))
	const manifest = `
packages = ["tool <2"]
run = "tool"
case = [
  { name = "old" }, { name = "same", env = { MODE = "own" } }, { name = "new", packages = ["tool=2.0"] },
]`
	said, output := runLocked(t, manifest, repro.Lock{
		For: repro.Packages{Conda: []string{"tool <2", "planted"}},
		Conda: []repro.Pin{
			{Name: "tool", Version: "1.0", Build: "0"}, {Name: "base", Version: "1"}, {Name: "planted", Version: "1"},
		},
	})
	const want = "activated base:1 tool:1.0;own base:1 tool:1.0;activated base:2 tool:2.0;"
	if said != want || strings.Contains(output, "afresh") || strings.Count(output, ": install") != 2 {
		t.Errorf("got %q, want %q:\n%s", said, want, output)
	}
}

func TestRunScriptSaysWhenItSolvesAfresh(t *testing.T) {
	addTools(packagetest.NewMirror(t))
	for _, version := range []string{"0.9", "2.0"} { // one has gone, and the manifest rules out the other
		lock := repro.Lock{Conda: []repro.Pin{{Name: "tool", Version: version}}}
		said, output := runLocked(t, "packages = ['tool<2']\nrun = 'tool'", lock)
		if said != "activated base:2 tool:1.1;" || !strings.Contains(output, "solved afresh") {
			t.Errorf("with the pin %s:\n%s", version, output)
		}
	}
}

func TestRunScriptInstallsOnlyWheels(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	python := mirror.AddPython()
	mirror.AddWheels(packagetest.Wheel{Name: "lib", Version: "1"}, packagetest.Wheel{Name: "lib", Version: "2"})
	built := filepath.Join(t.TempDir(), "built")
	mirror.AddSource("source", "1", "open('"+built+"', 'w')")
	lock := repro.Lock{
		Conda: []repro.Pin{{Name: "python", Version: python + ".0"}},
		Pip:   []repro.Pin{{Name: "lib", Version: "1"}, {Name: "planted", Version: "1"}},
	}
	const run = "\nrun = '''python3 -c 'import lib; print(\"said\", lib.__version__)' '''"
	if said, output := runLocked(t, "pip = ['lib']"+run, lock); said != "1;" {
		t.Errorf("got %q:\n%s", said, output)
	}
	_, output := runLocked(t, "pip = ['source']"+run, lock)
	if _, err := os.Stat(built); err == nil || !strings.Contains(output, "packages of default cannot be installed") {
		t.Errorf("a source distribution was built:\n%s", output)
	}
}

func TestRunScriptSaysHowToGetMicromamba(t *testing.T) {
	if _, err := os.Stat("/usr/bin/micromamba"); err == nil {
		t.Skip("micromamba is among the system's programs")
	}
	output, err := runScript(t, bundleOf(t, "packages = ['tool']\nrun = 'echo ran'"))
	if err == nil || !strings.Contains(output, "needs micromamba") || strings.Contains(output, "\nran") {
		t.Errorf("%v:\n%s", err, output)
	}
}
