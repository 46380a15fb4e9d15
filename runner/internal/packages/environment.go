package packages

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/diskcache"
	"gpurepro/runner/internal/sandbox"
)

const (
	// MountPoint is where a sandbox shows an environment.
	MountPoint = "/env"
	// layout is part of every environment's name. Raise it when the same request should give different files.
	layout = 1

	prefixFolder = "env"
	contentsFile = "contents.json"
)

// An Environment is finished, and is not evicted until it is closed.
type Environment struct {
	Lock repro.Lock
	// KeptConstraints is false if there were constraints that could not be kept, so that it was solved afresh.
	KeptConstraints bool
	// Mount is for the Mounts of each command that uses the environment. It is read-only.
	Mount sandbox.Mount
	// Prefix is where commands find it: MountPoint, or with no sandbox its folder on the host.
	Prefix string

	variables map[string]string
	entry     *diskcache.Entry
}

// contents is what we remember of an environment. It lies beside the prefix, where no script can write.
type contents struct {
	Lock      repro.Lock        `json:"lock"`
	Variables map[string]string `json:"variables"`
}

// Close does nothing on a nil Environment.
func (e *Environment) Close() {
	if e != nil {
		e.entry.Close()
	}
}

// Cached returns what Install would if that needs no work, and otherwise nil. It needs no tool and no network.
func (in *Installer) Cached(want repro.Packages, constraints *repro.Lock) *Environment {
	pins := pinsOf(constraints)
	if entry := in.cache.Get(in.entryName(want, pins)); entry != nil {
		env, _ := in.open(entry, pins)
		return env
	}
	// A report's lock usually came from an install with no constraints, which can then serve again.
	entry := in.cache.Get(in.entryName(want, repro.Lock{}))
	if entry == nil {
		return nil
	}
	env, _ := in.open(entry, pins)
	if _, err := os.Stat(unkeptMark(entry, pins)); env != nil && !env.KeptConstraints && err != nil {
		env.Close()
		return nil
	}
	return env
}

// open takes over the entry.
func (in *Installer) open(entry *diskcache.Entry, pins repro.Lock) (*Environment, error) {
	var stored contents
	if err := readJSON(filepath.Join(entry.Path, contentsFile), &stored); err != nil {
		entry.Close()
		return nil, err
	}
	entry.Touch()
	mount := prefixMount(entry.Path)
	return &Environment{
		Lock:            stored.Lock,
		KeptConstraints: keeps(stored.Lock.Conda, pins.Conda) && keeps(stored.Lock.Pip, pins.Pip),
		Mount:           mount,
		Prefix:          in.box.Where(mount),
		variables:       stored.Variables,
		entry:           entry,
	}, nil
}

func prefixMount(entry string) sandbox.Mount {
	return sandbox.Mount{From: filepath.Join(entry, prefixFolder), To: MountPoint}
}

// entryName includes the pins, so that a lock which lies cannot affect a request that does not carry it.
func (in *Installer) entryName(want repro.Packages, pins repro.Lock) string {
	home := MountPoint
	if !in.box.Sandboxed() {
		home = in.config.Folder // the path is written into the files
	}
	conda, pip := slices.Sorted(slices.Values(want.Conda)), slices.Sorted(slices.Values(want.Pip))
	return "environments/" + digest(layout, in.machine(), home, conda, pip, pins)
}

// rememberUnkept notes that an environment is the answer for pins that it breaks, which spares solving them again.
func rememberUnkept(entry *diskcache.Entry, pins repro.Lock) {
	os.WriteFile(unkeptMark(entry, pins), nil, 0o644)
}

func unkeptMark(entry *diskcache.Entry, pins repro.Lock) string {
	return filepath.Join(entry.Path, "unkept-"+digest(pins))
}

// machineStamp changes with what the solvers learn from the machine: its C library and its CUDA driver.
func machineStamp() string {
	glibc, _ := exec.Command("getconf", "GNU_LIBC_VERSION").Output()
	driver, _ := os.ReadFile("/sys/module/nvidia/version")
	return digest(runtime.GOARCH, glibc, driver, os.Getenv("CONDA_OVERRIDE_CUDA"), os.Getenv("CONDA_OVERRIDE_GLIBC"))
}

func digest(parts ...any) string {
	encoded, _ := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(encoded))[:24]
}

// readJSON refuses a pipe or a link, which a package could have put there.
func readJSON(path string, into any) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, os.ErrInvalid)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
