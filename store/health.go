package store

import (
	"context"
	"os"
)

// probeBytes is what the disk must take to count as writable again: room for a full batch of events.
const probeBytes = 2 << 20

// WriteProblem is why the disk refused a write, or nil if it takes them again. It finds that out
// by itself, since a server that is called unhealthy may be sent nothing more to write.
func (s *Store) WriteProblem(ctx context.Context) error {
	s.probing.Lock()
	defer s.probing.Unlock()
	problem := s.writer.problem.Load()
	if problem == nil {
		return nil
	}
	probe := s.path + "-probe"
	defer os.Remove(probe)
	touch := func(tx *change) error {
		_, err := tx.Exec(`PRAGMA user_version = 0`)
		return err
	}
	if os.WriteFile(probe, make([]byte, probeBytes), 0o600) != nil || s.write(ctx, touch) != nil {
		return *problem
	}
	s.writer.problem.CompareAndSwap(problem, nil)
	return nil
}
