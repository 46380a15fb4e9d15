package packages

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/pkgspec"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/runner/internal/sandbox"
)

func mirrorWithApp(t *testing.T) *packagetest.Mirror {
	mirror := packagetest.NewMirror(t)
	mirror.Add(
		pkg{Name: "app", Version: "1", Depends: []string{"lib", "__glibc"}, Files: map[string]string{
			"bin/app": "#!/bin/sh\ncat \"$CONDA_PREFIX/share/lib\"",
		}},
		pkg{Name: "lib", Version: "1.9"}, pkg{Name: "lib", Version: "1.10"}, pkg{Name: "extra", Version: "1"},
	)
	return mirror
}

func TestAChannelOnDiskInstallsWhateverTheUmask(t *testing.T) {
	mirrorWithApp(t)
	defer syscall.Umask(syscall.Umask(0o077))
	in := newInstaller(t, Config{})
	env := install(t, in, conda("app"), nil)
	wantOutput(t, in, env, "app", "1.10")
	wantLock(t, env, "app=1 lib=1.10")
}

func TestACachedEnvironmentNeedsNoToolOrNetwork(t *testing.T) {
	mirror := mirrorWithApp(t)
	mirror.Serve()
	in := newInstaller(t, Config{})
	first := install(t, in, conda("app", "lib"), nil)
	requests := mirror.Requests.Load()
	t.Setenv("PATH", "")
	for _, constraints := range []*repro.Lock{nil, &first.Lock} {
		if again := install(t, in, conda("lib", "app"), constraints); again.Mount != first.Mount || !again.KeptConstraints {
			t.Errorf("got %+v", again)
		}
	}
	if mirror.Requests.Load() != requests {
		t.Error("the mirror was asked again")
	}
	if _, err := in.Check(t.Context()); !Is(err, MissingTool) {
		t.Errorf("Check gave %v", err)
	}
	wantFailure(t, in, conda("extra"), MissingTool, "put it on the PATH")
}

func TestALockConstrainsAndNeverAdds(t *testing.T) {
	mirrorWithApp(t)
	in := newInstaller(t, Config{})
	lock := &repro.Lock{Conda: []repro.Pin{
		{Name: "lib", Version: "1.9", Build: "0"}, {Name: "extra", Version: "1"}, {Name: "unheard-of", Version: "1"},
	}}
	env := install(t, in, conda("app"), lock)
	wantLock(t, env, "app=1 lib=1.9")
	if !env.KeptConstraints {
		t.Error("the constraints count as broken")
	}
	wantLock(t, install(t, in, conda("app"), nil), "app=1 lib=1.10")
}

func TestALockThatCannotBeKeptIsSolvedAfreshOnce(t *testing.T) {
	mirrorWithApp(t)
	in := newInstaller(t, Config{})
	for _, pin := range []repro.Pin{
		{Name: "lib", Version: "7"},
		{Name: "app", Version: "7"},
		{Name: "lib", Version: "1..2"},
		{Name: "lib", Version: strings.Repeat("9", 30)},
		{Name: "lib", Version: "1.10", Build: "0", SHA256: strings.Repeat("0", 64)},
	} {
		lock := &repro.Lock{Conda: []repro.Pin{pin}}
		env := install(t, in, conda("app=1"), lock)
		wantLock(t, env, "app=1 lib=1.10")
		again := in.Cached(conda("app=1"), lock)
		if env.KeptConstraints || again == nil || again.KeptConstraints {
			t.Errorf("with %v, got %+v and then %+v", pin, env, again)
		}
		again.Close()
	}
}

func TestPackagesThatCannotBeSolvedSayWhy(t *testing.T) {
	mirror := mirrorWithApp(t)
	mirror.Add(pkg{Name: "future", Version: "1", Depends: []string{"__glibc >=99"}})
	in := newInstaller(t, Config{})
	wantFailure(t, in, conda("app=2"), Unsolvable, "app =2 does not exist")
	wantFailure(t, in, conda("future"), Unsolvable, "__glibc >=99")
	wantFailure(t, in, conda("app=1..2"), Unsolvable, "malformed")
	wantFailure(t, in, conda("--file=x"), Unsolvable, "is an option")
}

func TestAScriptThatFailsLeavesNoEnvironment(t *testing.T) {
	packagetest.NewMirror(t).Add(pkg{Name: "bad", Version: "1", PostLink: "chmod 0 $PREFIX/share; exit 3"})
	wantFailure(t, newInstaller(t, Config{}), conda("bad"), Failed, "the script of bad failed")
}

func TestTheOwnersOwnPackageCacheDoesNotGetInTheWay(t *testing.T) {
	mirrorWithApp(t)
	home := os.Getenv("HOME")
	writeLines(home+"/.condarc", []string{"pkgs_dirs: [" + home + "/pkgs]", "always_softlink: true"})
	byHand(t, "micromamba create -y -c conda-forge -p ~/own app")
	in := newInstaller(t, Config{})
	wantOutput(t, in, install(t, in, conda("app"), nil), "app", "1.10")
}

func TestAnInstallThatWaitsForAnotherShowsItsProgressAndNeverHoldsItUp(t *testing.T) {
	mirror := mirrorWithApp(t)
	mirror.Serve()
	asked, answer := make(chan bool, 1), make(chan bool)
	mirror.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/app-1-0.conda") {
			asked <- true
			<-answer
		}
		return false
	})
	in := newInstaller(t, Config{})
	start := func(progress io.Writer) *sync.WaitGroup {
		var install sync.WaitGroup
		install.Go(func() {
			env, _ := in.Install(t.Context(), conda("app"), nil, progress)
			env.Close()
		})
		return &install
	}
	first := start(io.Discard)
	<-asked
	shown := &fullDisk{until: first}
	second := start(shown)
	testbed.Eventually(t, "the second install to wait", func() bool {
		_, waits := in.waiting.Load(in.entryName(conda("app"), repro.Lock{}))
		return waits
	})
	close(answer)
	second.Wait()
	if got := shown.text; !strings.HasPrefix(got, "Waiting") || strings.Count(got, "Installed 2 packages") != 1 {
		t.Errorf("it showed:\n%s", got)
	}
}

// A fullDisk has room for one line. For more, it waits until an install has ended, as a run's log does.
type fullDisk struct {
	until *sync.WaitGroup
	text  string
}

func (d *fullDisk) Write(line []byte) (int, error) {
	if d.text != "" {
		d.until.Wait()
	}
	d.text += string(line)
	return len(line), nil
}

func TestWithNoSandboxAnEnvironmentIsUsedWhereItLies(t *testing.T) {
	mirrorWithApp(t)
	sandboxed := newInstaller(t, Config{})
	in := New(sandbox.Open(), sandboxed.config)
	env := install(t, in, conda("app"), nil)
	wantOutput(t, in, env, "app", "1.10")
	if env.Prefix != env.Mount.From || sandboxed.Cached(conda("app"), nil) != nil {
		t.Errorf("it is at %s, or serves sandboxes too", env.Prefix)
	}
}

func TestVersionsAreInOrder(t *testing.T) {
	mirror := mirrorWithApp(t)
	packagetest.NeedUV(t)
	mirror.Add(pkg{Name: "lib", Version: "2.0rc1"})
	mirror.AddWheels(
		wheel{Name: "lib", Version: "1.9.0"}, wheel{Name: "lib", Version: "1.9.1", Tag: "cp38-none-any"},
		wheel{Name: "lib", Version: "1.10.0", Tag: "cp312-none-any"}, wheel{Name: "lib", Version: "2.0rc1"},
	)
	mirror.AddSource("lib", "1.11", "")
	in := newInstaller(t, Config{})
	for source, want := range map[pkgspec.Source][]string{
		pkgspec.Conda: {"1.9", "1.10"}, pkgspec.Pip: {"1.9.1", "1.10.0"},
	} {
		if got, err := in.Versions(t.Context(), source, "lib"); !slices.Equal(got, want) {
			t.Errorf("%s has %v (%#v), want %v", source, got, err, want)
		}
		if _, err := in.Versions(t.Context(), source, "unheard-of"); !Is(err, Unsolvable) {
			t.Errorf("an unknown name in %s gave %#v", source, err)
		}
	}
}

func TestTheLeastRecentlyUsedGoButNeverOneInUse(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		mirror.Add(pkg{Name: name, Version: "1", PostLink: "head -c 30000000 /dev/zero >$PREFIX/big"})
	}
	in := newInstaller(t, Config{MaxSize: 100e6})
	held := install(t, in, conda("a"), nil)
	install(t, in, conda("b"), nil).Close()
	install(t, in, conda("c"), nil).Close()
	in.Cached(conda("b"), nil).Close()
	must(in.Install(t.Context(), conda("d"), nil, io.Discard)).Close()
	for name, want := range map[string]bool{"a": true, "b": true, "c": false, "d": true} {
		env := in.Cached(conda(name), nil)
		env.Close()
		if (env != nil) != want {
			t.Errorf("%s is cached: %v", name, env != nil)
		}
	}
	if downloads := entries(in, downloadsKind); len(downloads) != 1 {
		t.Errorf("downloads older than what went are left: %v", downloads)
	}
	wantOutput(t, in, held, "wc -c </env/big", "30000000")
}
