package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// exposedFiles makes a folder that commands can read, even when they run as nobody.
func exposedFiles(t *testing.T, sets ...map[string]string) string {
	folder := t.TempDir()
	os.Chmod(filepath.Dir(folder), 0o755)
	for _, files := range sets {
		for name, content := range files {
			must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
			must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
		}
	}
	return folder
}

func wheelFiles(name, version string) map[string]string {
	return packagetest.Wheel{Name: name, Version: version}.Contents("")
}

func softwareOf(got recording) string { return fmt.Sprint(got.Result().Cases[0].Software) }

func TestImportsAreSeenHoweverTheProgramEnds(t *testing.T) {
	testbed.Need(t, "python3")
	site := exposedFiles(t, wheelFiles("used", "1.2"), wheelFiles("probed", "3"), wheelFiles("child", "4rc1"),
		map[string]string{
			"space/part.py":                    "",
			"Space_Part-5.dist-info/METADATA":  "Name: Space_Part\r\nVersion: 5\r\n",
			"Space_Part-5.dist-info/RECORD":    "space/part.py,,\n",
			"space_other-6.dist-info/METADATA": "Name: space-other\nVersion: 6\n",
			"space_other-6.dist-info/RECORD":   "space/other.py,,\n",
			"yaml/__init__.py":                 "",
			"PyYAML.egg-info/PKG-INFO":         "Name: PyYAML\nVersion: 6.0\n",
			"PyYAML.egg-info/top_level.txt":    "yaml\n",
		})
	t.Setenv("PYTHONPATH", site)
	bothWays(t, Options{Expose: []string{site}}, func(t *testing.T, r *Runner) {
		got := record(t, r, jobOf("run = 'python3 main.py'\nrepeat = 2", "main.py", `
import importlib.util, os, subprocess, used, space.part
importlib.import_module("yaml")
importlib.util.find_spec("probed")
subprocess.run(["python3", "-c", "import child"])
os.abort()`))
		if want := "[used 1.2 space-part 5 pyyaml 6.0 child 4rc1]"; softwareOf(got) != want {
			t.Errorf("got %s, want %s:\n%s", softwareOf(got), want, got.log())
		}
		if strings.Contains(got.encoded, hookDir) || len(got.last().End.Seen) > 0 {
			t.Errorf("the evidence shows the hook, or repeats the software:\n%s", got.encoded)
		}
	})
}

func TestWatchingImportsChangesNothingThatPythonPrints(t *testing.T) {
	testbed.Need(t, "python3")
	const main = `
import os, sys
print(sys.path[1:], os.environ.get("PYTHONPATH"), sys.modules.get("sitecustomize"), sorted(sys.modules))
import broken`
	for name, files := range map[string]map[string]string{
		"with a sitecustomize": {"sitecustomize.py": "print('the real one')", "broken.py": "1 / 0"},
		"with none":            {"broken.py": "import missing"},
	} {
		t.Run(name, func(t *testing.T) {
			site := exposedFiles(t, files)
			t.Setenv("PYTHONPATH", site)
			r := sandboxed(t, Options{Expose: []string{site}})
			const command = "python3 main.py 2>&1; true"
			watched := record(t, r, jobOf("run = '"+command+"'", "main.py", main)).log()
			unhooked := "PYTHONPATH=${PYTHONPATH#*:} " + command
			plain := record(t, r, jobOf("run = '"+unhooked+"'", "main.py", main)).log()
			if strings.Replace(plain, unhooked, command, 1) != watched || !strings.Contains(watched, "Traceback") {
				t.Errorf("watched:\n%s\nplain:\n%s", watched, plain)
			}
		})
	}
}

func TestAShortProgramsLibrariesAreNamedByTheirPackagesOrFiles(t *testing.T) {
	testbed.Need(t, "cc")
	const site = "lib/python3.12/site-packages/"
	files := map[string]string{
		"conda-meta/cuda-cudart-12.4.127-h1_0.json": "{}",
		"conda-meta/libcufft-11.0-h1_0.json":        "{}",
		"lib/libcudart.so.12":                       "",
		"other/libcuda.so.580.178.04":               "",
		"other/libpocl.so.2.10.0":                   "OpenCL 3.0 PoCL 3.1+debian  Linux",
		"other/libz.so.1.3":                         "",
		site + "nvidia/lib/libcublas.so.12":         "",
		site + "torch/lib/libcufft-0123abcd.so.10":  "",

		site + "nvidia_cublas_cu12-12.6.4.1.dist-info/METADATA": "Name: nvidia-cublas-cu12\nVersion: 12.6.4.1\n",
		site + "nvidia_cublas_cu12-12.6.4.1.dist-info/RECORD":   "nvidia/lib/libcublas.so.12,,\n",
		site + "torch-2.dist-info/METADATA":                     "Name: torch\nVersion: 2\n",
		site + "torch-2.dist-info/RECORD":                       "torch/lib/libcufft-0123abcd.so.10,,\n",
	}
	prefix := exposedFiles(t, files)
	var loads string
	for name, text := range files {
		if strings.Contains(name, ".so") {
			cc := exec.Command("cc", "-shared", "-xc", "-", "-o", filepath.Join(prefix, name))
			cc.Stdin = strings.NewReader(fmt.Sprintf("const char text[] = %q;", text))
			must(cc.Output())
			loads += fmt.Sprintf("dlopen(%q, RTLD_NOW);", filepath.Join(prefix, name))
		}
	}
	job := program("#include <dlfcn.h>\nint main() {"+loads+"usleep(30000);}", "repeat = 3")
	got := record(t, sandboxed(t, Options{Expose: []string{prefix}}), job).Result().Cases[0].Software
	slices.SortFunc(got, func(a, b repro.Software) int { return strings.Compare(a.Name, b.Name) })
	const want = "[cublas 12.6.4.1 cudart 12.4.127 cufft 10 nvidia-driver 580.178.04 pocl 3.1+debian]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNotesNameNothingThatTheSandboxHides(t *testing.T) {
	hidden, shown := exposedFiles(t, wheelFiles("private", "1")), exposedFiles(t, wheelFiles("public", "2"))
	must(0, os.Symlink(hidden, shown+"/link"))
	r := sandboxed(t, Options{Expose: []string{shown}})
	paths := fmt.Sprint(hidden, "/private.py ", shown, "/link/private.py ", shown, "/public.py")
	for command, want := range map[string]string{
		`printf '%s\n' ` + paths + ` >$PYTHONPATH/imported`: "[public 2]",
		`mkfifo $PYTHONPATH/imported`:                       "[]",
	} {
		t.Setenv("PYTHONPATH", "")
		if got := record(t, r, script(command+" # python")); softwareOf(got) != want {
			t.Errorf("%s: got %s:\n%s", command, softwareOf(got), got.log())
		}
	}
}

func TestPythonModulesAreThoseThatCommandsWouldImport(t *testing.T) {
	testbed.Need(t, "python3")
	first, second := exposedFiles(t, wheelFiles("twice", "2")), exposedFiles(t, wheelFiles("twice", "1"))
	t.Setenv("PYTHONPATH", first+":"+second)
	if got := sandboxed(t, Options{Expose: []string{first, second}}).PythonModules(t.Context()); got["twice"] != "twice 2" {
		t.Errorf("got %q", got["twice"])
	}
}
