package packages

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gpurepro/internal/packagetest"
)

func TestACutDownloadFailsAndTheNextSucceeds(t *testing.T) {
	mirror := mirrorWithApp(t)
	mirror.AddPython()
	mirror.AddWheels(wheel{Name: "lib", Version: "1"})
	mirror.Serve()
	in := newInstaller(t, Config{})
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/lib-1") {
			return false
		}
		whole := must(os.ReadFile(mirror.Folder + r.URL.Path))
		w.Header().Set("Content-Length", strconv.Itoa(len(whole)))
		w.Write(whole[:len(whole)/2])
		return true
	})
	wantFailure(t, in, conda("app"), Download, "cut short")
	wantFailure(t, in, pip("lib"), Download, "")
	mirror.Intercept(nil)
	wantOutput(t, in, install(t, in, conda("app"), nil), "app", "1.10")
	wantLock(t, install(t, in, pip("lib"), nil), "lib=1")
}

func TestAnArchiveWithTheWrongHashIsRefused(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	mirror.Add(pkg{Name: "lib", Version: "1"})
	index := mirror.Folder + "/conda-forge/noarch/repodata.json"
	promised := must(os.ReadFile(index))
	mirror.Add(pkg{Name: "lib", Version: "1", PostLink: "true"})
	os.WriteFile(index, promised, 0o644)
	wantFailure(t, newInstaller(t, Config{}), conda("lib"), Download, "wrong hash")
}

func TestHalfOfAChannelIsAFailedDownload(t *testing.T) {
	mirror := mirrorWithApp(t)
	mirror.Serve()
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		broken := strings.Contains(r.URL.Path, "/linux-")
		if broken {
			w.WriteHeader(http.StatusBadGateway)
		}
		return broken
	})
	wantFailure(t, newInstaller(t, Config{}), conda("built-for-linux"), Download, "kept failing")
}

func TestAnInstallEndsAtItsLimits(t *testing.T) {
	packagetest.NewMirror(t).Add(
		pkg{Name: "slow", Version: "1", PostLink: "sleep 60"},
		pkg{Name: "large", Version: "1", PostLink: "head -c 60000000 /dev/zero >$PREFIX/big; sleep 5"},
	)
	in := newInstaller(t, Config{MaxTime: time.Second})
	wantFailure(t, in, conda("slow"), TimeLimit, "1s")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := in.Install(ctx, conda("slow"), nil, io.Discard); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("when its caller ended it, it gave %v", err)
	}
	wantFailure(t, newInstaller(t, Config{MaxSize: 40 << 20}), conda("large"), TooLarge, "40 MiB")
}

func TestAFullDiskIsNamedAndLeavesRoomForTheNext(t *testing.T) {
	packagetest.NewMirror(t).Add(
		pkg{Name: "unpacks", Version: "1", Files: map[string]string{"big": strings.Repeat("x", 70<<20)}},
		pkg{Name: "links", Version: "1", Files: map[string]string{"big": strings.Repeat("x", 25<<20)}},
		pkg{Name: "writes", Version: "1", PostLink: "head -c 70000000 /dev/zero >$PREFIX/big; true"},
		pkg{Name: "small", Version: "1"},
	)
	in := newInstaller(t, Config{})
	os.Mkdir(in.config.Folder, 0o700)
	smallDisk := []string{"bwrap", "--dev-bind", "/", "/", "--size", "62000000", "--tmpfs", in.config.Folder}
	output, err := otherProcess(t, in, smallDisk, "unpacks", "links", "writes", "small").CombinedOutput()
	named := strings.Count(string(output), " gave "+headlines[DiskFull])
	if named != 3 || !strings.Contains(string(output), "small gave <nil>") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestAKilledInstallIsNeverUsed(t *testing.T) {
	packagetest.NewMirror(t).Add(pkg{
		Name: "app", Version: "1", PostLink: "echo began >>$PREFIX/log; sleep 1; echo ended >>$PREFIX/log",
	})
	in := newInstaller(t, Config{})
	other := otherProcess(t, in, nil, "app")
	must(0, other.Start())
	log := filepath.Join(in.config.Folder, in.entryName(conda("app"), pinsOf(nil)), prefixFolder, "log")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(log); err == nil {
			break
		}
	}
	other.Process.Kill()
	other.Wait()
	if in.Cached(conda("app"), nil) != nil {
		t.Fatal("the half-made environment is offered")
	}
	wantOutput(t, in, install(t, in, conda("app"), nil), "cat /env/log", "began\nended")
	if left := append(entries(in, "scratch"), entries(in, "environments")...); len(left) != 1 {
		t.Errorf("these are left: %v", left)
	}
}

func TestProcessesThatInstallAtOnceMakeEachEnvironmentOnce(t *testing.T) {
	mirror := mirrorWithApp(t)
	mirror.Serve()
	in := newInstaller(t, Config{})
	var all sync.WaitGroup
	outputs := make([]string, 4)
	for i, specs := range [][]string{{"app", "lib"}, {"app", "extra"}, {"lib", "app"}, {"extra", "lib"}} {
		all.Go(func() {
			output, _ := otherProcess(t, in, nil, specs...).CombinedOutput()
			outputs[i] = string(output)
		})
	}
	all.Wait()
	if said := strings.Join(outputs, ""); strings.Count(said, "gave <nil>") != 8 || strings.Count(said, "Linking") != 3 {
		t.Error(said)
	}
	wantOutput(t, in, install(t, in, conda("app"), nil), "app", "1.10")
}

func TestAnIndexThatWasReadHalfWrittenIsReadAgain(t *testing.T) {
	mirrorWithApp(t)
	in, bin := newInstaller(t, Config{}), t.TempDir()
	failsOnce := "#!/bin/sh\nln -sf " + findProgram("micromamba") + " \"$0\"\n" +
		"echo 'critical [json.exception.parse_error.101] attempting to parse an empty input' >&2; exit 1"
	os.WriteFile(filepath.Join(bin, "micromamba"), []byte(failsOnce), 0o755)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	wantOutput(t, in, install(t, in, conda("app"), nil), "app", "1.10")
}
