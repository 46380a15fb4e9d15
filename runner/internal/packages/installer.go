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

	"golang.org/x/sync/semaphore"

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

	prefetchTurns *semaphore.Weighted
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

		prefetchTurns: semaphore.NewWeighted(1),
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
	return in.obtain(ctx, want, constraints, progress, nil)
}

// EvictOldest removes the unused environment or download that was used longest ago, and reports whether there was one.
func (in *Installer) EvictOldest() bool { return in.cache.EvictOldest() }

// Prefetch installs for a later Install, which waits for it. Prefetches download one at a time, so that the earlier
// ends first, and none fetches what another is about to have.
func (in *Installer) Prefetch(ctx context.Context, want repro.Packages, constraints *repro.Lock) (err error) {
	env := in.Cached(want, constraints)
	if env == nil {
		env, err = in.obtain(ctx, want, constraints, io.Discard, in.prefetchTurns)
	}
	env.Close()
	return err
}

// obtain fills the folder of an environment under the constraints, or with none if those cannot be kept.
func (in *Installer) obtain(
	ctx context.Context, want repro.Packages, constraints *repro.Lock, progress io.Writer,
	downloadTurns *semaphore.Weighted,
) (*Environment, error) {
	if err := checkRequest(want, constraints); err != nil {
		return nil, err
	}
	ctx, cancel := in.withTimeLimit(ctx)
	defer cancel()
	defer in.cache.Evict()
	log := &progressLog{to: progress}
	attempt := func(pins repro.Lock) (*diskcache.Entry, error) {
		waiting := func() { log.say("Waiting for another install of the same packages") }
		return in.cache.Obtain(ctx, in.entryName(want, pins), waiting, func(folder string) error {
			return in.withJob(ctx, folder, func(ctx context.Context, j *job) error {
				j.want, j.pins, j.log, j.downloadTurns = want, pins, log, downloadTurns
				return j.install(ctx, folder)
			})
		})
	}
	pins := pinsOf(constraints)
	entry, err := attempt(pins)
	if Is(err, Unsolvable) && hasPins(pins) {
		log.say("The locked versions cannot be installed here, so solving afresh")
		entry, err = attempt(repro.Lock{})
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
