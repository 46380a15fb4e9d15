// Package lockfile keeps two processes from using one folder.
package lockfile

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Open opens or creates a file and locks it. The lock lasts until the file is closed or the process dies.
func Open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, fmt.Errorf("another gpurepro is using %s (%w)", filepath.Dir(path), err)
	}
	return file, nil
}
