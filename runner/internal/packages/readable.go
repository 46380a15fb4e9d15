package packages

import (
	"io/fs"
	"os"
	"path/filepath"
)

// makeReadable lets commands read a folder whatever the owner's umask, since root's run as nobody. It removes pipes
// and sockets, through which commands could reach each other even on a read-only mount.
func makeReadable(folder string) error {
	return filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		if !entry.IsDir() && !entry.Type().IsRegular() {
			return os.Remove(name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if entry.IsDir() || info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		if info.Mode()&^fs.ModeDir == mode {
			return nil
		}
		return os.Chmod(name, mode)
	})
}
