package dirstream

import (
	"bytes"
	"maps"
	"slices"
	"time"
)

// Of packs files that are in memory. They have no times, so binary files are dated an hour back.
// Otherwise make would not rebuild a program that its author left among the sources.
func Of(files map[string][]byte) *bytes.Reader {
	var packed bytes.Buffer
	w := NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entry := Entry{Name: name, Size: int64(len(files[name]))}
		if bytes.IndexByte(files[name], 0) >= 0 {
			entry.Modified = time.Now().Add(-time.Hour).UnixNano()
		}
		w.Add(entry, bytes.NewReader(files[name])) // writing to memory cannot fail
	}
	w.Close()
	return bytes.NewReader(packed.Bytes())
}
