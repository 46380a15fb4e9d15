package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const mountPoint = "/sys/fs/cgroup"

// Delegated prepares the cgroup that this process is in to have groups, or says why it cannot. A cgroup that was
// not delegated belongs to whoever made it, and is left alone even by root. The first call must come before this
// process starts any other.
var Delegated = sync.OnceValues(func() (Parent, error) {
	folder := ownFolder()
	switch {
	case folder == "" || !slices.Contains(words(folder, "cgroup.controllers"), "memory"):
		return "", errors.New("gpurepro's cgroup has no memory controller of version 2")
	case !isDelegated(folder):
		return "", errors.New("gpurepro's cgroup is not delegated to it")
	case !slices.Equal(words(folder, "cgroup.procs"), []string{strconv.Itoa(os.Getpid())}):
		return "", errors.New("gpurepro shares its cgroup with other processes")
	}
	if err := enableMemory(folder); err != nil {
		return "", fmt.Errorf("gpurepro cannot write to its cgroup: %w", err)
	}
	return Parent(folder), nil
})

func ownFolder() string {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		if path, found := strings.CutPrefix(strings.TrimSpace(line), "0::"); found {
			return filepath.Join(mountPoint, path)
		}
	}
	return ""
}

// isDelegated looks for the mark that systemd sets from version 251, and for a cgroup that was handed to our user.
func isDelegated(folder string) bool {
	mark := make([]byte, 1)
	if _, err := unix.Getxattr(folder, "user.delegate", mark); err == nil {
		return mark[0] == '1'
	}
	return isOurs(folder) && !isOurs(filepath.Dir(folder))
}

func isOurs(folder string) bool {
	var status unix.Stat_t
	return unix.Stat(folder, &status) == nil && int(status.Uid) == os.Geteuid()
}

// enableMemory first moves this process into a child, since a cgroup with processes of its own cannot count its
// children's memory. Whatever limits the cgroup has hold for the child too.
func enableMemory(folder string) error {
	own := filepath.Join(folder, "gpurepro")
	if err := os.MkdirAll(own, 0o755); err != nil {
		return err
	}
	err := errors.Join(moveTo(own), os.WriteFile(filepath.Join(folder, "cgroup.subtree_control"), []byte("+memory"), 0))
	if err != nil {
		moveTo(folder)
		os.Remove(own)
	}
	return err
}

func moveTo(folder string) error {
	return os.WriteFile(filepath.Join(folder, "cgroup.procs"), []byte(strconv.Itoa(os.Getpid())), 0)
}

func words(folder, file string) []string {
	content, _ := os.ReadFile(filepath.Join(folder, file))
	return strings.Fields(string(content))
}
