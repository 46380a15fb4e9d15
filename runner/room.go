package runner

import (
	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
)

// Evict removes the cached build that was used longest ago or, with none left, the installed packages that were.
// It reports whether anything could go. An install for a later run ends first, since it holds room and takes more.
func (r *Runner) Evict() bool {
	r.StopPrefetching()
	return r.cache.EvictOldest() || r.evictPackages()
}

func (r *Runner) evictPackages() bool { return r.options.StateDir != "" && r.installer.EvictOldest() }

// MakeRoom evicts until the disk of Options.StateDir has that much free, and reports whether it has.
func (r *Runner) MakeRoom(wanted repro.Size) bool {
	for {
		if free, _ := cache.DiskSpace(r.options.StateDir); free >= int64(wanted) {
			return true
		}
		if !r.Evict() {
			return false
		}
	}
}

// evictAll reports whether anything could go.
func (r *Runner) evictAll() (evicted bool) {
	for r.Evict() {
		evicted = true
	}
	return evicted
}
