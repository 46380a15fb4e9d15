package store

import (
	"os"
	"path/filepath"
	"testing"
)

func TestABackupClearsAwayKilledOnesButNotRunningOnes(t *testing.T) {
	path, folder := filepath.Join(t.TempDir(), FileName), t.TempDir()
	source := connect(path, "mode=rwc", 1)
	defer source.Close()
	if _, err := source.Exec(`CREATE TABLE notes (text)`); err != nil {
		t.Fatal(err)
	}
	partialsAfter := func(backup string) int {
		if err := Backup(t.Context(), path, filepath.Join(folder, backup)); err != nil {
			t.Fatal(err)
		}
		found, _ := filepath.Glob(filepath.Join(folder, partialBackup+"*"))
		return len(found)
	}

	kill := clearKilledBackups(folder)
	for _, name := range []string{"123", "123-journal"} {
		os.WriteFile(filepath.Join(folder, partialBackup+name), []byte("half"), 0o600)
	}
	if left := partialsAfter("first.db"); left != 2 {
		t.Errorf("a running backup has %d of its 2 files", left)
	}
	kill()
	if left := partialsAfter("second.db"); left != 0 {
		t.Errorf("a killed backup left %d files", left)
	}
}
