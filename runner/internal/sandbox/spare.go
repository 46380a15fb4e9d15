package sandbox

import (
	"fmt"
	"slices"
	"syscall"
)

// maxSpares allows for cases that take turns, each with an environment of its own.
const maxSpares = 4

// A spare is a sandbox that waits for its command. It serves only one that asks for exactly its mounts.
type spare struct {
	process *Process
	mounts  []Mount
	stamp   string
}

// takeSupervisor returns a supervisor that has had no command yet: a spare one if it is still good, or a new one.
func (b *Box) takeSupervisor(mounts []Mount) (*Process, error) {
	var taken spare
	b.mu.Lock()
	if i := b.findSpare(mounts); i >= 0 {
		taken = b.spares[i]
		b.spares = slices.Delete(b.spares, i, i+1)
	}
	b.mu.Unlock()
	if taken.process != nil && taken.stamp == b.stamp(mounts) && taken.process.alive() {
		return taken.process, nil
	}
	if taken.process != nil {
		taken.process.close()
	}
	return b.launch(mounts)
}

func (b *Box) findSpare(mounts []Mount) int {
	return slices.IndexFunc(b.spares, func(s spare) bool { return slices.Equal(s.mounts, mounts) })
}

// prepareSpare starts a sandbox for another command with these mounts. It keeps none that could write to the host.
func (b *Box) prepareSpare(mounts []Mount) {
	writable := slices.ContainsFunc(mounts, func(m Mount) bool { return m.Writable })
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.keepsSpare || writable || b.findSpare(mounts) >= 0 {
		return
	}
	stamp := b.stamp(mounts)
	process, err := b.launch(mounts)
	if err != nil {
		return // the next command meets the same error, and reports it
	}
	b.spares = append(b.spares, spare{process: process, mounts: mounts, stamp: stamp})
	if len(b.spares) > maxSpares {
		b.spares[0].process.close()
		b.spares = b.spares[1:]
	}
}

func (b *Box) dropSpares() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.spares {
		s.process.close()
	}
	b.keepsSpare, b.spares = false, nil
}

// stamp changes when the mounts of a spare sandbox may be out of date: when libraries are installed,
// devices appear, or a folder that it shows is replaced.
func (b *Box) stamp(mounts []Mount) string {
	var stamp []byte
	for _, path := range slices.Concat([]string{"/etc/ld.so.cache", "/dev"}, b.config.Folders, sources(mounts)) {
		var status syscall.Stat_t
		if syscall.Stat(path, &status) == nil {
			stamp = fmt.Append(stamp, status.Ino, status.Ctim.Nano(), " ")
		}
	}
	return string(stamp)
}

func sources(mounts []Mount) (folders []string) {
	for _, m := range mounts {
		folders = append(folders, m.From)
	}
	return folders
}
