package packages

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/repro"
)

func TestWheelsComeWithAPythonThatTheyExistFor(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	minor := mirror.AddPython()
	for _, other := range pythons {
		if other != minor {
			mirror.Add(pkg{Name: "python", Version: other + ".0"})
		}
	}
	mirror.AddWheels(wheel{Name: "lib", Version: "1"}, wheel{
		Name: "app", Version: "2", Tag: "cp" + strings.Replace(minor, ".", "", 1) + "-none-any", Requires: []string{"lib"},
		Files: map[string]string{
			"app-2.dist-info/entry_points.txt": "[console_scripts]\napp = app:main\n",
			"app-2.data/data/lib/libapp.so":    "data",
		},
	})
	in := newInstaller(t, Config{})
	env := install(t, in, pip("app"), nil)
	wantLock(t, env, "app=2 lib=1")
	wantOutput(t, in, env, "app; cat /env/lib/libapp.so", "2\ndata")
	wantOutput(t, in, env, "python -c 'import lib, os; print(os.path.exists(lib.__cached__))'", "True")
}

func TestALockConstrainsWheelsAndNeverAddsOne(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	mirror.AddPython()
	mirror.AddWheels(wheel{Name: "lib", Version: "1"}, wheel{Name: "lib", Version: "2"}, wheel{Name: "extra", Version: "1"})
	in := newInstaller(t, Config{})
	lock := install(t, in, pip("lib"), nil).Lock
	lock.Pip = []repro.Pin{{Name: "lib", Version: "1"}, {Name: "extra", Version: "1"}}
	wantLock(t, install(t, in, pip("lib"), &lock), "lib=1")
	for _, version := range []string{"7", "unreadable"} {
		lock.Pip[0].Version = version
		if env := install(t, in, pip("lib"), &lock); env.KeptConstraints {
			t.Errorf("it claims to have kept %s, with %v", version, env.Lock.Pip)
		}
	}
}

func TestAWheelUsesWhatCondaProvidesAndNeverReplacesANamedPackage(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	site := "lib/python" + mirror.AddPython() + "/site-packages/"
	for _, name := range []string{"lib", "nowheel"} {
		files := wheel{Name: name, Version: "1"}.Contents(site)
		mirror.Add(pkg{Name: name, Version: "1", Depends: []string{"python"}, Files: files})
	}
	mirror.AddWheels(
		wheel{Name: "lib", Version: "2"}, wheel{Name: "app", Version: "1", Requires: []string{"lib", "nowheel"}},
		wheel{Name: "picky", Version: "1", Requires: []string{"lib>=2"}},
	)
	in := newInstaller(t, Config{})
	env := install(t, in, repro.Packages{Conda: []string{"lib", "nowheel"}, Pip: []string{"app"}}, nil)
	wantLock(t, env, "lib=1 nowheel=1 app=1")
	wantFailure(t, in, repro.Packages{Conda: []string{"lib=1"}, Pip: []string{"picky"}}, Unsolvable, "lib==1")
}

func TestAWheelReplacesWhatCondaBroughtUnasked(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	site := "lib/python" + mirror.AddPython() + "/site-packages/"
	old := wheel{Name: "lib", Version: "1", Files: map[string]string{"gone.py": ""}}
	mirror.Add(
		pkg{Name: "lib", Version: "1", Files: old.Contents(site)}, pkg{Name: "app", Version: "1", Depends: []string{"lib"}},
	)
	mirror.AddWheels(wheel{Name: "lib", Version: "2"})
	in := newInstaller(t, Config{})
	env := install(t, in, repro.Packages{Conda: []string{"app"}, Pip: []string{"lib>=2"}}, nil)
	wantOutput(t, in, env, "cd /env/"+site+"; echo *.py *-info", "lib.py lib-2.dist-info")
}

func TestNoPythonPackagesCodeRunsOnTheHost(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	mirror.AddPython()
	mark := filepath.Join(t.TempDir(), "ran")
	code := "import os; os.system('touch " + mark + " 2>/dev/null')\n"
	mirror.AddSource("source", "1", code)
	mirror.AddWheels(wheel{Name: "hook", Version: "1", Files: map[string]string{"hook.pth": code}})
	in := newInstaller(t, Config{})
	install(t, in, pip("hook"), nil)
	wantFailure(t, in, pip("source"), Unsolvable, "no usable wheels")
	if _, err := os.Stat(mark); err == nil {
		t.Error("it ran on the host")
	}
}
