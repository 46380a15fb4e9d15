package agent

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gpurepro/internal/lockfile"
)

// state is the agent's folder, which one process has at a time.
type state struct {
	spools   string
	instance string // as in wire.Hello
	lock     *os.File
}

func openState(dir string) (*state, error) {
	s := &state{spools: filepath.Join(dir, "spool")}
	if err := os.MkdirAll(s.spools, 0o700); err != nil {
		return nil, fmt.Errorf("%w; name a folder that this user can write with --state", err)
	}
	var err error
	s.lock, err = lockfile.Open(filepath.Join(dir, "instance"))
	if err != nil {
		return nil, fmt.Errorf("%w; stop the agent that is running, or give each its own --state folder", err)
	}
	instance, err := io.ReadAll(s.lock)
	s.instance = string(instance)
	if err == nil && s.instance == "" {
		s.instance = rand.Text()
		_, err = s.lock.WriteString(s.instance)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *state) close() { s.lock.Close() }

func (s *state) spoolPath(runID string) string { return filepath.Join(s.spools, runID) }

// recoverRuns finds the runs of an earlier process, whose evidence the server may yet want.
func (s *state) recoverRuns() (map[string]*run, error) {
	entries, err := os.ReadDir(s.spools)
	if err != nil {
		return nil, err
	}
	runs := map[string]*run{}
	for _, entry := range entries {
		spool, err := recoverSpool(s.spoolPath(entry.Name()))
		if err != nil {
			return nil, err
		}
		runs[entry.Name()] = newRun(entry.Name(), spool, func() {})
	}
	return runs, nil
}
