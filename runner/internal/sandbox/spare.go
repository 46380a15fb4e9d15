package sandbox

import (
	"fmt"
	"os"
)

// takeSupervisor returns a supervisor that has had no command yet: the spare one if it is still good, or a new one.
func (b *Box) takeSupervisor() (*Process, error) {
	b.mu.Lock()
	spare, fresh := b.spare, b.spareStamp == b.stamp()
	b.spare = nil
	b.mu.Unlock()
	if spare != nil && fresh && spare.alive() {
		return spare, nil
	}
	if spare != nil {
		spare.close()
	}
	return b.launch()
}

func (b *Box) prepareSpare() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.keepsSpare && b.spare == nil {
		b.spareStamp = b.stamp()
		b.spare, _ = b.launch() // the next command meets the same error, and reports it
	}
}

func (b *Box) dropSpare() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spare != nil {
		b.spare.close()
	}
	b.keepsSpare, b.spare = false, nil
}

// stamp changes when the mounts of the spare sandbox may be out of date: when libraries are installed,
// devices appear, or an exposed folder is replaced.
func (b *Box) stamp() string {
	var stamp []byte
	for _, path := range append([]string{"/etc/ld.so.cache", "/dev"}, b.config.Folders...) {
		if info, err := os.Stat(path); err == nil {
			stamp = fmt.Append(stamp, info.ModTime().UnixNano(), " ")
		}
	}
	return string(stamp)
}
