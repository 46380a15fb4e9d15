package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
)

// key covers all that a build can depend on.
func (b *builder) key(begin repro.Begin) string {
	if b.stamp == "" {
		machine, exposed := b.seat.Machine, b.runner.options.Expose
		if b.isPreset() { // a preset builds on the toolchain alone, and a Python environment takes a second to walk
			exposed = nil
		}
		b.stamp = cacheKey(b.job.Repro.Sources().Digest(), treeStamp(exposed), machine.Compiler, machine.Toolkit,
			machine.Driver, machine.Capability, machine.Arch, machine.CPU, machine.Sandboxed)
	}
	script := suspects.Named(begin.Suspect).BuildScript(begin.Command)
	return cacheKey(b.stamp, b.environments[begin.Case].stamp, cmp.Or(script, begin.Command), begin.Env)
}

func cacheKey(parts ...any) string {
	text, _ := json.Marshal(parts) // strings and maps of them cannot fail
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// systemStamp changes when programs, headers or libraries are installed or removed.
func systemStamp(env variables) string {
	paths := []string{
		"/etc/ld.so.cache", "/etc/alternatives", "/var/lib/dpkg/status",
		"/usr/include", "/usr/local/include", "/usr/local/lib",
	}
	for _, name := range []string{"PATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"} {
		paths = slices.Concat(paths, filepath.SplitList(env[name]))
	}
	var stamp []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp = fmt.Appendln(stamp, path, info.ModTime().UnixNano())
		}
	}
	return string(stamp)
}

// treeStamp changes with any file in the folders, such as a library that is being bisected.
func treeStamp(folders []string) string {
	stamp := sha256.New()
	for _, folder := range folders {
		filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil // what we cannot read, a build cannot either
			}
			if info, err := entry.Info(); err == nil {
				// Unlike the time of modification, the time of change cannot be set by cp -p or tar.
				fmt.Fprintln(stamp, path, info.Size(), info.Sys().(*syscall.Stat_t).Ctim)
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", stamp.Sum(nil))
}
