// Package runner takes a repro to a result on this machine.
//
// A program that imports it also serves as the supervisor of each command: the runner starts the
// program's own binary again, and an initialiser takes over before main.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/cgroup"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/packages"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/survey"
)

const (
	defaultProcesses = 1024    // processes and threads of one command
	defaultScratch   = 4 << 30 // bytes of the files that one command writes in the sandbox
	cacheBytes       = 2 << 30 // of the build cache, past which the least recently used builds go
)

// Options are the choices of a machine's owner. The zero value of a limit means its default.
type Options struct {
	StateDir  string   // holds builds and packages; with none, nothing is cached or installed
	Expose    []string // more folders that commands may read, such as a Python environment
	GPUs      []int    // only these, by the index of their seats
	Memory    repro.Size
	Processes int
	Scratch   repro.Size

	// Retest runs the self-tests again, also those whose answers are remembered in StateDir.
	Retest bool
	// selfTestDir stands in for StateDir's folder of those answers, so that tests can share one.
	selfTestDir string

	// InstallPackages lets repros install from conda-forge and PyPI, or from the owner's mirrors of those.
	InstallPackages bool
	Packages        repro.Size // of their cache
	// OnInstallFailure, if set, gets a tool's own message. That may name a mirror, so the evidence leaves it out.
	OnInstallFailure func(message string)
}

// A Runner runs jobs, any number at once. Its caller keeps two of them off the same GPU.
type Runner struct {
	options        Options
	box            *sandbox.Box
	sandboxProblem error
	cgroupProblem  error
	cache          cache.Cache
	selfTests      cache.Cache
	installer      *packages.Installer
	prefetcher     prefetcher
	redactor       capture.Redactor
	gpus           []gpu.Device
	deviceNodes    []string // patterns
	seats          []seat   // as they were at the start
	retested       sync.Map // of a seat's ID to that seat since RetestGPU
	metNeeds       sync.Map // of metNeed
	latestUse      atomic.Pointer[useCheck]
}

// New surveys the machine. Until ctx ends, the Runner keeps a sandbox ready for the next command.
func New(ctx context.Context, options Options) (*Runner, error) {
	options.Memory = cmp.Or(options.Memory, survey.Memory()/2)
	options.Processes = cmp.Or(options.Processes, defaultProcesses)
	options.Scratch = cmp.Or(options.Scratch, defaultScratch)
	exposed, err := exposedFolders(options.Expose)
	if err != nil {
		return nil, err
	}
	options.Expose = exposed
	r := &Runner{options: options, prefetcher: prefetcher{lifetime: ctx}}
	if options.StateDir != "" {
		r.cache = cache.Cache{Folder: filepath.Join(options.StateDir, "builds"), MaxBytes: cacheBytes}
		r.cache.EvictOther = r.evictPackages
		options.selfTestDir = cmp.Or(options.selfTestDir, filepath.Join(options.StateDir, "self-tests"))
	}
	r.selfTests = cache.Cache{Folder: options.selfTestDir, MaxBytes: cacheBytes}

	parent, cgroupProblem := cgroup.Delegated() // before any other process is started
	r.cgroupProblem = cgroupProblem
	var devices []gpu.Device
	var serials []string
	var finding sync.WaitGroup
	finding.Go(func() { devices, serials = findGPUs(ctx) })
	toolkits := findToolkits(ctx)
	config := sandboxConfig(options, toolkits)
	config.Cgroup, r.deviceNodes = parent, config.DeviceNodes
	r.openSandbox(ctx, config)
	r.installer = newInstaller(r.box, options)
	finding.Wait()

	r.redactor = append(ownersSecrets(r.box.Sandboxed()), cardsSecrets(devices, serials)...)
	r.gpus, err = lentGPUs(devices, options.GPUs)
	if err != nil {
		return nil, err
	}
	for _, folder := range options.Expose {
		if !r.box.CanRead(folder) {
			return nil, exposeProblem(folder,
				"root's commands run as nobody, who may not read it; allow that with chmod -R o+rX")
		}
	}
	r.seats = r.findSeats(ctx, toolkits)
	return r, ctx.Err()
}

func (r *Runner) openSandbox(ctx context.Context, config sandbox.Config) {
	r.box, r.sandboxProblem = sandbox.New(ctx, config)
	if r.sandboxProblem != nil && config.Cgroup != "" { // as before Linux 5.7
		config.Cgroup = ""
		r.cgroupProblem = errors.New("a sandbox cannot be started in a cgroup here")
		r.box, r.sandboxProblem = sandbox.New(ctx, config)
	}
	if r.sandboxProblem != nil {
		r.box = sandbox.Open()
	}
}

func sandboxConfig(options Options, toolkits []gpu.Toolkit) sandbox.Config {
	config := sandbox.Config{
		Folders: slices.Clone(options.Expose), Processes: options.Processes, Scratch: options.Scratch,
	}
	for _, toolkit := range toolkits {
		config.Folders = append(config.Folders, toolkit.Root)
	}
	for _, api := range apis {
		config.DeviceNodes = append(config.DeviceNodes, api.DeviceNodes...)
		if api.Folders != nil {
			config.Folders = append(config.Folders, api.Folders()...)
		}
		owners := environment{variables: ownersVariables()}
		for _, driver := range owners.drivers(api) {
			config.Folders = append(config.Folders, driver.Paths()...)
		}
	}
	showDrivers(&config)
	return config
}

// SandboxProblem says why commands run with no sandbox, and what to do. It is nil when they have one.
func (r *Runner) SandboxProblem() error { return r.sandboxProblem }

// exposedFolders makes the names absolute. A folder that is reached by a link is shown under both names.
func exposedFolders(names []string) ([]string, error) {
	var folders []string
	for _, name := range names {
		folder, _ := filepath.Abs(name)
		if info, err := os.Stat(folder); name == "" || err != nil || !info.IsDir() {
			return nil, exposeProblem(name, "there is no such folder")
		}
		target, _ := filepath.EvalSymlinks(folder)
		for _, own := range []string{workDir, homeDir, tempDir, "/etc", "/proc", "/dev"} {
			if sandbox.Within(own, folder) || sandbox.Within(own, target) {
				return nil, exposeProblem(name, "it would hide the sandbox's own %s; name a folder inside it", own)
			}
		}
		folders = append(folders, folder, target)
	}
	return slices.Compact(folders), nil
}

func exposeProblem(folder, format string, args ...any) error {
	return &repro.Problem{Key: "--expose " + folder, Message: fmt.Sprintf(format, args...)}
}
