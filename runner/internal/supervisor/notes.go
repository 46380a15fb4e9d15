package supervisor

import (
	"io"
	"os"
	"syscall"
)

// maxNotesBytes is how much of the file of notes is sent back.
const maxNotesBytes = 1 << 20

// readNotes takes only a plain file, since the command could have put a pipe or a link there.
func (r Request) readNotes() []byte {
	file, err := os.OpenFile(r.Notes, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	notes, _ := io.ReadAll(io.LimitReader(file, maxNotesBytes))
	return notes
}
