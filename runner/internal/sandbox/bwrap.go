package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Every sandbox has the same user and host name, so that neither says whose machine this is.
const (
	User     = "repro"
	hostName = "gpurepro"
	userID   = "1000"
)

// The kernel's limits lie far beyond ours, so we end a program at our limit before it sees a failure, which would
// pass for its own.
const (
	taskSlack = 4096 // is more processes and threads than a program can start between two checks
	// tmpfsBytes is more than any disk has. A tmpfs refuses an fallocate over its size at once, and leaves no trace.
	tmpfsBytes = 1 << 50
)

// networkDevices is empty in a sandbox. Without it, UCX prints errors into the output of every Open MPI program.
const networkDevices = "/sys/class/net"

var (
	systemFolders = strings.Fields(`/usr /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/alternatives
		/etc/os-release /sys/devices/system`)
	// These are links into /usr on most systems, and folders on the rest.
	systemLinks = []string{"/bin", "/sbin", "/lib", "/lib32", "/lib64"}

	etcFiles = map[string][]byte{
		"passwd": []byte(User + ":x:" + userID + ":" + userID + "::/home/" + User + ":/bin/sh\n"),
		"group":  []byte(User + ":x:" + userID + ":\n"),
		"hosts":  []byte("127.0.0.1 localhost " + hostName + "\n::1 localhost\n"),
	}
)

// readable lists the system's folders, and then those of the Config that lie outside them.
func (b *Box) readable() []string {
	folders := slices.Clone(systemFolders)
	for _, folder := range slices.Sorted(slices.Values(b.config.Folders)) {
		if !slices.ContainsFunc(folders, func(shown string) bool { return Within(folder, shown) }) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// arguments describes the sandbox. Nothing of the host is writable in it, unless a mount says so.
func (b *Box) arguments(filterFD int, mounts []Mount) []string {
	args := strings.Fields("--unshare-all --unshare-user --as-pid-1 --cap-drop ALL")
	add := func(more ...string) { args = append(args, more...) }
	tmpfs := func(at string) {
		if b.canSizeTmpfs {
			add("--size", fmt.Sprint(int64(tmpfsBytes)))
		}
		add("--tmpfs", at)
	}
	add("--uid", userID, "--gid", userID, "--hostname", hostName, "--seccomp", fmt.Sprint(filterFD))
	tmpfs("/")
	add("--proc", "/proc", "--dev", "/dev")
	tmpfs("/dev/shm")
	for _, node := range b.deviceNodes() {
		add("--dev-bind-try", node, node)
	}
	add("--remount-ro", "/dev")
	for _, path := range systemLinks {
		if target, err := os.Readlink(path); err == nil {
			add("--symlink", target, path)
		} else {
			add("--ro-bind-try", path, path)
		}
	}
	for _, folder := range b.readable() {
		add("--ro-bind-try", folder, folder)
	}
	for _, link := range slices.Sorted(maps.Keys(b.config.Links)) {
		if !b.Shows(link) {
			add("--symlink", b.config.Links[link], link)
		}
	}
	if !b.Shows(networkDevices) {
		add("--dir", networkDevices)
	}
	for _, m := range mounts {
		add(m.arguments()...)
	}
	return append(args, "--chdir", "/")
}

// deviceNodes looks anew each time, because a driver may make its nodes late.
func (b *Box) deviceNodes() []string {
	var nodes []string
	for _, pattern := range b.config.DeviceNodes {
		found, _ := filepath.Glob(pattern)
		nodes = append(nodes, found...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
