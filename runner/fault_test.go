package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"gpurepro/runner/internal/packages"
)

func TestAPublicErrorKeepsItsCausesAndNoPath(t *testing.T) {
	written := &fs.PathError{Op: "write", Path: "/srv/ann's lab/builds/1", Err: syscall.ENOSPC}
	renamed := &os.LinkError{Op: "rename", Old: "/srv/a", New: "/srv/b", Err: syscall.EROFS}
	got := new(Runner).publicText(fmt.Errorf("it could not be kept: %w", errors.Join(written, renamed)))
	if want := "it could not be kept: no space left on device\nread-only file system"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestOnlyWhatAnotherMachineCouldAvoidIsAMachinesFault(t *testing.T) {
	for err, want := range map[error]bool{
		fmt.Errorf("starting: %w", syscall.EMFILE):      true,
		&packages.Error{Kind: packages.Download}:        true,
		machineFault{error: errors.New("the GPU fell")}: true,
		&packages.Error{Kind: packages.Failed}:          false,
		errors.New("it may be stuck in a driver"):       false,
		errRunTime: false,
	} {
		if isMachineFault(err) != want {
			t.Errorf("%v: want %t", err, want)
		}
	}
}
