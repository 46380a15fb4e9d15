package sandbox

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"gpurepro/runner/internal/supervisor"
)

// nobody is the id of the user and the group that own no files.
const nobody = 65534

// credential returns the user that bubblewrap starts as, or nil for our own. Root must become nobody, or bubblewrap
// would keep root's capabilities and ignore the process limit. It gets the groups of the GPU nodes, except root's.
func (b *Box) credential() *syscall.Credential {
	if !b.Sandboxed() || os.Geteuid() != 0 {
		return nil
	}
	credential := &syscall.Credential{Uid: nobody, Gid: nobody}
	for _, node := range b.deviceNodes() {
		var status syscall.Stat_t
		if syscall.Stat(node, &status) == nil && status.Gid != 0 && needsGroup(status.Mode) {
			credential.Groups = append(credential.Groups, status.Gid)
		}
	}
	return credential
}

// needsGroup reports whether a file's group may read and write it while others may not.
func needsGroup(mode uint32) bool { return mode&0o060 == 0o060 && mode&0o006 != 0o006 }

// CanRead reports whether commands may look into a folder that the sandbox shows.
func (b *Box) CanRead(folder string) bool { return b.credential() == nil || !closedToOthers(folder) }

func closedToOthers(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && info.Mode()&0o001 == 0
}

// mountPlan finds the folders to show that lie under a folder which the user nobody cannot enter.
func (b *Box) mountPlan(mounts []Mount) (p supervisor.MountPlan) {
	for _, folder := range append(b.readable()[len(systemFolders):], sources(mounts)...) {
		outermost := ""
		for above := filepath.Dir(folder); above != "/"; above = filepath.Dir(above) {
			if closedToOthers(above) {
				outermost = above
			}
		}
		if info, err := os.Stat(folder); err != nil || !info.IsDir() || outermost == "" {
			continue
		}
		p.Shown = append(p.Shown, folder)
		if !slices.Contains(p.Closed, outermost) {
			p.Closed = append(p.Closed, outermost)
		}
	}
	return p
}

// useMountHelper changes cmd to start through the mount helper, if root is starting it and a folder needs that.
// It returns the helper's end of a pipe, which the caller closes after the start.
func (b *Box) useMountHelper(cmd *exec.Cmd, mounts []Mount) (*os.File, error) {
	attributes := cmd.SysProcAttr
	if attributes.Credential == nil {
		return nil, nil
	}
	plan := b.mountPlan(mounts)
	if len(plan.Shown) == 0 {
		return nil, nil
	}
	plan.Credential, plan.Command = *attributes.Credential, cmd.Args
	ours, theirs, err := pipeToChild()
	if err != nil {
		return nil, err
	}
	go func() {
		gob.NewEncoder(ours).Encode(plan) // if this fails, the helper reports the incomplete plan
		ours.Close()
	}()
	cmd.Path = fmt.Sprint("/proc/self/fd/", binaryFD)
	cmd.Args = []string{cmd.Path, supervisor.MountHelperArgument}
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	// In a container, root may be allowed to mount only inside a new user namespace.
	same := []syscall.SysProcIDMap{{Size: nobody + 1}}
	attributes.Credential, attributes.Cloneflags = nil, syscall.CLONE_NEWUSER|syscall.CLONE_NEWNS
	attributes.UidMappings, attributes.GidMappings, attributes.GidMappingsEnableSetgroups = same, same, true
	return theirs, nil
}
