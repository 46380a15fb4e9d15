// Package packages installs a repro's packages with micromamba and uv, and keeps the environments.
//
// Those tools solve and download on the host, with the owner's settings, and run no package's code there. What they
// fetched is stripped of addresses, and then linked in the sandbox, which has no network. With no sandbox, the same
// steps run with the owner's rights, as a repro's own commands then do.
package packages

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"sync"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/diskcache"
	"gpurepro/runner/internal/sandbox"
)

// The defaults for a Config.
const (
	DefaultMaxSize = repro.Size(20 << 30)
	DefaultMaxTime = 30 * time.Minute
)

// Config is where and within what limits an Installer works. The zero value of a limit means its default.
type Config struct {
	Folder  string        // for the Installer alone; several processes may share it
	MaxSize repro.Size    // of environments and downloads together
	MaxTime time.Duration // for one install
}

// An Installer makes environments, any number at once.
type Installer struct {
	config  Config
	box     *sandbox.Box
	cache   diskcache.Cache
	machine func() string
	waiting sync.Map // of an environment's name to the chan<- string of an install that waits for it
}

// New touches nothing, and works without the tools. Package scripts run in the box.
func New(box *sandbox.Box, config Config) *Installer {
	config.MaxSize = cmp.Or(config.MaxSize, DefaultMaxSize)
	config.MaxTime = cmp.Or(config.MaxTime, DefaultMaxTime)
	config.Folder, _ = filepath.Abs(config.Folder)
	return &Installer{
		config:  config,
		box:     box,
		cache:   diskcache.Cache{Folder: config.Folder, MaxBytes: int64(config.MaxSize)},
		machine: sync.OnceValue(machineStamp),
	}
}

// Install returns the environment for some packages, from the cache if it is there. The constraints may be nil.
// Progress gets whole lines, which hold no address or path. The error is an *Error, or that of ctx.
func (in *Installer) Install(
	ctx context.Context, want repro.Packages, constraints *repro.Lock, progress io.Writer,
) (*Environment, error) {
	if env := in.Cached(want, constraints); env != nil {
		return env, nil
	}
	if err := checkRequest(want, constraints); err != nil {
		return nil, err
	}
	ctx, cancel := in.withTimeLimit(ctx)
	defer cancel()
	defer in.cache.Evict()
	pins := pinsOf(constraints)
	entry, err := in.obtain(ctx, want, pins, progress)
	if Is(err, Unsolvable) && hasPins(pins) {
		io.WriteString(progress, "The locked versions cannot be installed here, so solving afresh\n")
		entry, err = in.obtain(ctx, want, repro.Lock{}, progress)
		if err == nil {
			rememberUnkept(entry, pins)
		}
	}
	if err != nil {
		return nil, in.explain(ctx, err)
	}
	env, err := in.open(entry, pins)
	return env, in.explain(ctx, err)
}

// EvictOldest removes the unused environment or download that was used longest ago, and reports whether there was one.
func (in *Installer) EvictOldest() bool { return in.cache.EvictOldest() }

// obtain makes an environment, or waits for whoever is making it. If that is this Installer, their progress is shown.
func (in *Installer) obtain(
	ctx context.Context, want repro.Packages, pins repro.Lock, progress io.Writer,
) (*diskcache.Entry, error) {
	name := in.entryName(want, pins)
	log := &progressLog{to: progress}
	lines, stop := log.follow()
	defer stop()
	defer in.waiting.CompareAndDelete(name, lines)
	wait := func() {
		log.say("Waiting for another install of the same packages")
		in.waiting.Store(name, lines)
	}
	return in.cache.Obtain(ctx, name, wait, func(folder string) error {
		in.waiting.CompareAndDelete(name, lines) // The other install has failed, if there was one.
		log.follower = func() chan<- string {
			stored, _ := in.waiting.Load(name)
			follower, _ := stored.(chan<- string)
			return follower
		}
		return in.withJob(ctx, folder, func(ctx context.Context, j *job) error {
			j.want, j.pins, j.log = want, pins, log
			return j.install(ctx, folder)
		})
	})
}

func checkRequest(want repro.Packages, constraints *repro.Lock) error {
	lock := pinsOf(constraints)
	lock.For = want
	if err := lock.Check(); err != nil {
		return &Error{Kind: Unsolvable, Reason: err.Error()}
	}
	if want.IsZero() {
		return &Error{Kind: Unsolvable, Reason: "no package is named"}
	}
	return nil
}
