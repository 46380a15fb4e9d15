package runner

import (
	"context"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/repro"
)

func TestNothingIsInstalledDuringAPause(t *testing.T) {
	p := prefetcher{lifetime: t.Context()}
	ended := false
	p.start(func(ctx context.Context) {
		<-ctx.Done()
		ended = true
	})
	resume := p.pause()
	if !ended {
		t.Error("the pause began beside an install")
	}
	p.start(func(context.Context) { t.Error("an install began during the pause") })
	resume()
	started := make(chan struct{})
	p.start(func(context.Context) { close(started) })
	<-started
}

func TestEachPointInstallsTheNextAndStillRunsOnItsOwnVersion(t *testing.T) {
	packagetest.NewMirror(t).Add(tool("1"), tool("2"), tool("3"))
	r := sandboxed(t, installing(t))
	defer r.StopPrefetching()
	point := func(version, next string) recording {
		job := jobOf("packages = ['tool=" + version + "']\nrun = 'tool'")
		job.PrefetchPackages = []repro.Packages{{Conda: []string{"tool=" + next}}}
		got := record(t, r, job)
		got.wantOutput(t, version)
		return got
	}
	point("1", "2")
	point("2", "3") // It begins while its own packages are still on their way.
	for _, install := range r.prefetcher.installs {
		<-install.done
	}
	if got := point("3", "404").outline(); !strings.HasPrefix(got, "default install (cached)") {
		t.Errorf("the steps are %s", got)
	}
}

func TestTheNextPointsToolkitIsInstalledAsItsRunWillAskForIt(t *testing.T) {
	r := withToolkitsToInstall(t, installing(t), tool("1"), tool("2"),
		packagetest.Package{Name: "libcublas-dev", Version: "1"})
	defer r.StopPrefetching()
	point := func(version string) Job {
		return jobOf("needs = ['cuda==12.2']\ntrace = false\npackages = ['tool="+version+"']\nrun = 'true'",
			"main.cu", "#include <cublas_v2.h>")
	}
	first, second := point("1"), point("2")
	first.PrefetchPackages = []repro.Packages{second.Repro.Cases[0].Packages}
	record(t, r, first)
	<-r.prefetcher.installs[0].done
	if got := record(t, r, second).outline(); !strings.HasPrefix(got, "default install (cached)") {
		t.Errorf("the steps are %s", got)
	}
}

func TestAFullDiskEndsTheInstallForTheNextRun(t *testing.T) {
	r, ended := newRunner(t, Options{}), false
	r.prefetcher.start(func(ctx context.Context) {
		<-ctx.Done()
		ended = true
	})
	if r.Evict(); !ended {
		t.Error("the install went on taking room")
	}
}
