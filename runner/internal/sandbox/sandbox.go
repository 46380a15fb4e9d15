// Package sandbox runs shell commands under a supervisor, inside bubblewrap or without it.
package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"gpurepro/repro"
	"gpurepro/runner/internal/cgroup"
)

// Config is what a sandbox shows and allows.
type Config struct {
	Folders     []string          // read-only, besides the system's
	DeviceNodes []string          // patterns for the nodes that commands may open
	Links       map[string]string // to make, with the target of each
	Processes   int
	Scratch     repro.Size
	Cgroup      cgroup.Parent // empty for none
}

// A Box starts commands, each in a fresh sandbox.
type Box struct {
	config       Config
	bwrap        string // empty with no sandbox
	canSizeTmpfs bool   // as bubblewrap can from 0.7
	filter       []byte

	mu         sync.Mutex // guards the rest
	keepsSpare bool
	spares     []spare // the oldest first
}

// Open returns a Box that sandboxes nothing. It still supervises, and uses temporary folders.
func Open() *Box { return &Box{} }

// New returns a Box that has been seen to work, or says why there is none and what to do.
// Until ctx ends, the Box keeps one sandbox ready, so that a command need not wait for one to start.
func New(ctx context.Context, config Config) (*Box, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed; on Debian and Ubuntu: sudo apt-get install bubblewrap")
	}
	filter, err := seccompFilter()
	if err != nil {
		return nil, fmt.Errorf("there is no system call filter for this machine: %w", err)
	}
	help, _ := exec.CommandContext(ctx, bwrap, "--help").Output()
	b := &Box{
		config: config, bwrap: bwrap, filter: filter, keepsSpare: true,
		canSizeTmpfs: bytes.Contains(help, []byte("--size")),
	}
	if err := b.runTestCommand(ctx); err != nil {
		b.dropSpares()
		return nil, fmt.Errorf("bubblewrap does not work here (%w); "+
			"it needs unprivileged user namespaces, and gpurepro doctor says how to allow them", err)
	}
	context.AfterFunc(ctx, b.dropSpares)
	return b, nil
}

func (b *Box) runTestCommand(ctx context.Context) error {
	p, err := b.Start(ctx, Command{Script: "true", Dir: "/"})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	ending, err := p.Wait(io.Discard, io.Discard, nil)
	if err == nil && (ending.Status != 0 || ending.ScratchFull) {
		return errors.New("a trial command failed in it")
	}
	return err
}

// Sandboxed reports whether commands are confined.
func (b *Box) Sandboxed() bool { return b.bwrap != "" }

// MayRefuseSpace reports whether a command can be refused scratch space without our seeing it. An old bubblewrap
// leaves the size of a tmpfs at half of the machine's memory.
func (b *Box) MayRefuseSpace() bool { return b.Sandboxed() && !b.canSizeTmpfs }

// NewRoot names the folder under which one command's own folders go. In a sandbox that is the root
// of its file system, and the name is empty.
func (b *Box) NewRoot() string {
	if b.Sandboxed() {
		return ""
	}
	temporary, _ := filepath.Abs(os.TempDir())
	return filepath.Join(temporary, "gpurepro-"+rand.Text()[:12])
}

// Shows reports whether commands can see a path of the host.
func (b *Box) Shows(path string) bool {
	for _, folder := range append(b.readable(), systemLinks...) {
		if Within(path, folder) {
			return true
		}
	}
	return !b.Sandboxed()
}

// Within reports whether path is folder, or is inside it.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
