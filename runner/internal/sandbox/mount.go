package sandbox

import "os"

// A Mount shows a folder of the host to one command. With no sandbox it does nothing, and the command
// finds the folder at From.
type Mount struct {
	From, To string
	Writable bool // the folder must have been through MakeWritable
}

// MakeWritable lets commands write to a folder of ours that a writable Mount shows them.
func (b *Box) MakeWritable(folder string) error {
	if credential := b.credential(); credential != nil {
		return os.Chown(folder, int(credential.Uid), int(credential.Gid))
	}
	return nil
}

// Where returns the path at which commands find a mount's folder.
func (b *Box) Where(m Mount) string {
	if b.Sandboxed() {
		return m.To
	}
	return m.From
}

func (m Mount) arguments() []string {
	if m.Writable {
		return []string{"--bind", m.From, m.To}
	}
	return []string{"--ro-bind", m.From, m.To}
}
