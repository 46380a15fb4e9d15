package runner

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"gpurepro/runner/internal/packages"
)

// maxErrorBytes keeps a sentence that quotes an error within what a server accepts.
const maxErrorBytes = 1000

// A machineFault is an error that says something about this machine, and nothing about the repro.
type machineFault struct{ error }

func (f machineFault) Unwrap() error { return f.error }

// exhausted are the ways in which a system call says that the machine is full or broken.
var exhausted = []syscall.Errno{
	syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EIO,
	syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN,
}

// isMachineFault reports whether another machine may well succeed. Only known causes count, since a repro that
// hangs a driver or passes a limit would do so again.
func isMachineFault(err error) bool {
	_, marked := errors.AsType[machineFault](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	return marked || slices.Contains(exhausted, errno) ||
		packages.Is(err, packages.DiskFull) || packages.Is(err, packages.Download)
}

// publicText words an error for the evidence: without the owner's paths, redacted, short, and with no full stop.
func (r *Runner) publicText(err error) string {
	text := r.redactor.String(withoutPaths(err.Error(), err))
	return strings.TrimSuffix(strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], ""), ".")
}

// withoutPaths leaves only the cause of each failure on a file that err wraps.
func withoutPaths(text string, err error) string {
	switch failure := err.(type) {
	case *fs.PathError, *os.LinkError:
		return strings.ReplaceAll(text, err.Error(), errors.Unwrap(err).Error())
	case interface{ Unwrap() error }:
		return withoutPaths(text, failure.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range failure.Unwrap() {
			text = withoutPaths(text, part)
		}
	}
	return text
}
