package supervisor

import (
	"encoding/gob"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// MountHelperArgument makes a binary the mount helper, which carries out a MountPlan.
	MountHelperArgument = "gpurepro-mount-helper"
	// mountPlanFD is the descriptor from which the mount helper reads its plan.
	mountPlanFD = 7
)

// A MountPlan lets bubblewrap reach a folder such as /root/venv when root starts it as the user nobody, who cannot
// enter /root. In a mount namespace of its own, the mount helper covers each closed folder with an empty one,
// mounts the folders to show in it, changes user and executes bubblewrap.
type MountPlan struct {
	Closed     []string // folders that the user cannot enter
	Shown      []string // folders inside those, which the sandbox must show
	Credential syscall.Credential
	Command    []string
}

// mountHelper ends by executing the command, so it returns only when it fails.
func mountHelper() error {
	var p MountPlan
	file := os.NewFile(mountPlanFD, "mount plan")
	if err := gob.NewDecoder(file).Decode(&p); err != nil {
		return err
	}
	file.Close()
	if err := p.mount(); err != nil {
		return err
	}
	var groups []int
	for _, group := range p.Credential.Groups {
		groups = append(groups, int(group))
	}
	if err := syscall.Setgroups(groups); err != nil {
		return err
	}
	if err := syscall.Setgid(int(p.Credential.Gid)); err != nil {
		return err
	}
	if err := syscall.Setuid(int(p.Credential.Uid)); err != nil {
		return err
	}
	return syscall.Exec(p.Command[0], p.Command, os.Environ())
}

// mount changes nothing on the host: mounts do not propagate out of a new user namespace.
func (p MountPlan) mount() error {
	unix.Umask(0o022)
	var sources []string
	for _, folder := range p.Shown {
		fd, err := unix.Open(folder, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("opening %s: %w", folder, err)
		}
		sources = append(sources, fmt.Sprint("/proc/self/fd/", fd))
	}
	for _, folder := range p.Closed {
		if err := unix.Mount("tmpfs", folder, "tmpfs", 0, "mode=0755"); err != nil {
			return fmt.Errorf("covering %s: %w", folder, err)
		}
	}
	for i, folder := range p.Shown {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(sources[i], folder, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return fmt.Errorf("showing %s: %w", folder, err)
		}
	}
	return nil
}
