// Package cgroup gives each command a control group, in which the kernel counts even the memory that no process maps.
// The groups only measure. They set no limit, so the kernel never kills a program on their account.
package cgroup

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gpurepro/repro"
)

// A Parent is the folder of the cgroup that was delegated to this process.
type Parent string

// A Group is the cgroup of one command.
type Group struct {
	// Folder is open, so that a process can be started in the group. Moving one there can take tens of milliseconds.
	Folder *os.File
}

// NewGroup makes an empty group, which the caller must Remove. Those that a killed caller leaves are removed by
// whoever delegated the parent, together with it.
func (p Parent) NewGroup() (*Group, error) {
	name, err := os.MkdirTemp(string(p), "command-")
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(name)
	if err != nil {
		os.Remove(name)
		return nil, err
	}
	return &Group{Folder: folder}, nil
}

// SharedMemory returns the group's memfds, shared mappings, System V segments and files in a tmpfs. It leaves out
// the cached pages of files on a disk.
func (g *Group) SharedMemory() repro.Size {
	stat, _ := os.ReadFile(filepath.Join(g.Folder.Name(), "memory.stat"))
	for line := range strings.Lines(string(stat)) {
		if value, found := strings.CutPrefix(line, "shmem "); found {
			bytes, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			return repro.Size(bytes)
		}
	}
	return 0
}

// Remove is called once the group's processes have ended. A nil group needs no removing.
func (g *Group) Remove() {
	if g != nil {
		g.Folder.Close()
		os.Remove(g.Folder.Name())
	}
}
