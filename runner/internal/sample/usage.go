package sample

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
	"gpurepro/runner/internal/proctree"
)

// overMemoryLimit tries a quick upper bound first, since the real figure takes a walk through every page table.
func (s *Sampler) overMemoryLimit(tree []status) bool {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // this cannot fail
	atMost := repro.Size(machine.Sharedram) * repro.Size(machine.Unit)
	for _, process := range tree {
		atMost += process.resident
	}
	return atMost > s.MaxMemory && s.memoryUsed(tree) > s.MaxMemory
}

// memoryUsed counts a shared page once. It leaves out the pages of files, which the kernel can drop or which are
// scratch space.
func (s *Sampler) memoryUsed(tree []status) repro.Size {
	u := usage{sandboxed: s.Sandboxed, mapped: map[uint64]repro.Size{}, whole: map[uint64]repro.Size{}}
	for _, process := range tree {
		u.addMappings(process.liveThread)
		u.addMemfds(process.liveThread)
	}
	shared := max(u.systemV, s.Command.SystemVMemory())
	for inode, size := range u.mapped {
		u.whole[inode] = max(u.whole[inode], size)
	}
	for _, size := range u.whole {
		shared += size
	}
	return u.private + max(shared, s.Command.SharedMemory())
}

// A usage adds up what /proc shows of the memory of several processes.
type usage struct {
	sandboxed bool
	private   repro.Size
	systemV   repro.Size // the mapped pages of System V segments
	// These have memfds and shared anonymous mappings by inode: their mapped pages and, where known, all their pages.
	mapped, whole map[uint64]repro.Size
}

func (u *usage) addMappings(id int) {
	smaps := read(id, "smaps")
	if smaps == "" { // the process hides its mappings, or has gone
		u.private += repro.Size(proctree.Figures(id)["RssAnon"])
	}
	for m := range parseMappings(smaps) {
		private := min(m.anonymous, m.proportional)
		inScratch := u.sandboxed && strings.HasPrefix(m.name, "/dev/shm/")
		switch shared := m.device == sharedMemoryDevice(); {
		case shared && strings.HasPrefix(m.name, "/SYSV"):
			u.systemV += m.proportional
		case shared:
			u.mapped[m.inode] += m.proportional - private
			u.addWhole(fmt.Sprintf("/proc/%d/map_files/%x-%x", id, m.start, m.end)) // only root may look there
		case strings.HasPrefix(m.name, "/dev/") && !inScratch: // such as a GPU driver's pinned pages
			private = m.proportional
		}
		u.private += private
	}
}

func (u *usage) addMemfds(id int) {
	folder := fmt.Sprint("/proc/", id, "/fd/")
	for _, fd := range proctree.Numbered(folder) {
		link := fmt.Sprint(folder, fd)
		if target, _ := os.Readlink(link); strings.HasPrefix(target, "/memfd:") {
			u.addWhole(link)
		}
	}
}

func (u *usage) addWhole(link string) {
	const blockBytes = 512
	var file unix.Stat_t
	if unix.Stat(link, &file) == nil && file.Dev == sharedMemoryDevice() {
		u.whole[file.Ino] = repro.Size(file.Blocks) * blockBytes
	}
}

// sharedMemoryDevice is the kernel's own tmpfs, which holds memfds, shared anonymous mappings and System V segments.
var sharedMemoryDevice = sync.OnceValue(func() uint64 {
	var file unix.Stat_t
	if fd, err := unix.MemfdCreate("gpurepro", unix.MFD_CLOEXEC); err == nil {
		unix.Fstat(fd, &file)
		unix.Close(fd)
	}
	return file.Dev
})
