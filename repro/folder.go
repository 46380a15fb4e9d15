package repro

import (
	"fmt"
	"io/fs"
	"strings"
)

// ReadFolder collects a folder's files, and stops as soon as they pass the limits. It leaves out
// hidden names, such as .git, and Python's caches. Of an unpacked bundle it takes just the repro, whole.
func (l Limits) ReadFolder(folder fs.FS) (Files, error) {
	has := func(name string) bool {
		_, err := fs.Stat(folder, name)
		return err == nil
	}
	bundle := !has(ManifestName) && has("run.sh") && has("repro/"+ManifestName)
	if bundle {
		folder, _ = fs.Sub(folder, "repro") // fails only on an invalid name
	}
	files := Files{}
	var total, most Size
	var largest string
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		ignored := !bundle && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__")
		switch {
		case ignored && entry.IsDir():
			return fs.SkipDir
		case ignored || entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			return &Problem{File: name, Message: "is a link or a special file; put a plain copy in its place"}
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		total += Size(info.Size())
		if Size(info.Size()) > most {
			largest, most = name, Size(info.Size())
		}
		if err := l.checkSize(len(files)+1, total); err != nil && total > l.Bytes {
			return fmt.Errorf("%w (%q takes %s)", err, largest, most)
		} else if err != nil {
			return err
		}
		files[name], err = fs.ReadFile(folder, name)
		return err
	})
	return files, err
}
