package sandbox

import (
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
	"gpurepro/runner/internal/cgroup"
	"gpurepro/runner/internal/supervisor"
)

// useCgroup changes cmd to start in a cgroup of its own, and returns that. It returns nil if none can be had.
func (b *Box) useCgroup(cmd *exec.Cmd) *cgroup.Group {
	if b.config.Cgroup == "" {
		return nil
	}
	group, err := b.config.Cgroup.NewGroup()
	if err != nil {
		return nil
	}
	cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(group.Folder.Fd())
	return group
}

// IsShell reports whether a process, by its id on the host, is the shell that we run the command with.
func (p *Process) IsShell(id int) bool { return supervisor.IsShell(id, p.script) }

// SharedMemory returns what the command's cgroup counts as shared memory, less the files in scratch space, which have
// a limit of their own. It is 0 with no cgroup.
func (p *Process) SharedMemory() repro.Size {
	if p.group == nil {
		return 0
	}
	// Files may grow or shrink meanwhile, and must not pass for memory in either case.
	before, shared, after := p.scratchUsed(), p.group.SharedMemory(), p.scratchUsed()
	return max(0, shared-max(before, after))
}

// scratchUsed returns the largest size if it cannot tell.
func (p *Process) scratchUsed() (used repro.Size) {
	root := fmt.Sprint("/proc/", p.Supervisor(), "/root")
	for _, mount := range supervisor.ScratchMounts {
		var space unix.Statfs_t
		if unix.Statfs(root+mount, &space) != nil {
			return math.MaxInt64
		}
		used += repro.Size(space.Blocks-space.Bfree) * repro.Size(space.Bsize)
	}
	return used
}

// SystemVMemory returns the resident size of the sandbox's System V segments, attached or not. It is 0 with no
// sandbox, and before Linux 5.6.
func (p *Process) SystemVMemory() (total repro.Size) {
	column := -1
	for line := range strings.Lines(p.readSegments()) {
		fields := strings.Fields(line)
		if column < 0 {
			column = slices.Index(fields, "rss")
		} else if column < len(fields) {
			bytes, _ := strconv.ParseInt(fields[column], 10, 64)
			total += repro.Size(bytes)
		}
	}
	return total
}

// readSegments borrows the supervisor's descriptor. Opening the list anew would show the host's segments, and
// keeping it open would keep the sandbox's in memory.
func (p *Process) readSegments() string {
	if p.segmentsFD == 0 {
		return ""
	}
	owner, err := unix.PidfdOpen(p.Supervisor(), 0)
	if err != nil {
		return ""
	}
	defer unix.Close(owner)
	fd, err := unix.PidfdGetfd(owner, p.segmentsFD, 0)
	if err != nil {
		return ""
	}
	file := os.NewFile(uintptr(fd), "System V segments")
	defer file.Close()
	list, _ := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	return string(list)
}
