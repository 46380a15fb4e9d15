package survey

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Root is a folder that holds a machine's /sys, /dev, /proc and /etc. The zero value is this machine's own.
// Its methods take and give paths as that machine spells them.
type Root string

// Path gives the name by which this process opens a file.
func (r Root) Path(name string) string { return string(r) + name }

// Has reports whether any file matches one of the patterns.
func (r Root) Has(patterns ...string) bool { return len(r.Glob(patterns...)) > 0 }

// Glob lists the files that match the patterns.
func (r Root) Glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(r.Path(pattern))
		for _, path := range found {
			names = append(names, strings.TrimPrefix(path, string(r)))
		}
	}
	return names
}

// Text gives a file's content without the space around it. A file that cannot be read counts as empty.
func (r Root) Text(name string) string {
	content, _ := os.ReadFile(r.Path(name))
	return strings.Trim(string(content), " \t\r\n\x00")
}

// Number reads a file that holds one decimal number.
func (r Root) Number(name string) (number int64, found bool) {
	number, err := strconv.ParseInt(r.Text(name), 10, 64)
	return number, err == nil
}

// Target follows all the links in a name. It gives "" for a file that does not exist.
func (r Root) Target(name string) string {
	target, _ := filepath.EvalSymlinks(r.Path(name))
	return strings.TrimPrefix(target, string(r))
}

// IsWSL reports whether the machine is Windows' subsystem for Linux.
func (r Root) IsWSL() bool {
	return r.Has("/dev/dxg") || strings.Contains(strings.ToLower(r.Text("/proc/sys/kernel/osrelease")), "microsoft")
}

// IsJetson reports whether the machine is one of NVIDIA's Jetson boards.
func (r Root) IsJetson() bool {
	return r.Has("/etc/nv_tegra_release", "/dev/nvhost-ctrl-gpu", "/dev/nvgpu/igpu0")
}

// Distribution gives the short name of the system, such as ubuntu.
func (r Root) Distribution() string { return Find(r.Text("/etc/os-release"), `(?m)^ID="?([\w.-]+)`) }

// Sysctl reads one of the kernel's settings, such as user.max_user_namespaces.
func (r Root) Sysctl(name string) string {
	return r.Text("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
}
