package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newBox(t *testing.T) *Box {
	box, err := New(t.Context(), Config{Processes: 100, Scratch: 1 << 20})
	if err != nil {
		t.Skip(err)
	}
	return box
}

func output(t *testing.T, box *Box, script string, mounts ...Mount) string {
	t.Helper()
	process, err := box.Start(t.Context(), Command{Script: script, Dir: "/", Mounts: mounts})
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	if _, err := process.Wait(&stdout, &stderr, nil); err != nil {
		t.Fatal(err)
	}
	return stdout.String()
}

func folderNamed(t *testing.T, folder, name string) Mount {
	os.Mkdir(folder, 0o755)
	if err := os.WriteFile(filepath.Join(folder, "name"), []byte(name), 0o644); err != nil {
		t.Fatal(err)
	}
	return Mount{From: folder, To: "/env"}
}

func TestACommandSeesOnlyItsOwnMounts(t *testing.T) {
	box, parent := newBox(t), t.TempDir()
	a, b := folderNamed(t, parent+"/a", "a"), folderNamed(t, parent+"/b", "b")
	const script = "cat /env/name"
	for range 3 {
		if got := output(t, box, script, a) + output(t, box, script) + output(t, box, script, b); got != "ab" {
			t.Fatalf("the commands read %q", got)
		}
	}
	box.prepareSpare([]Mount{a})
	os.Rename(a.From, parent+"/old")
	if got := output(t, box, script, folderNamed(t, a.From, "new")); got != "new" {
		t.Errorf("after its folder was replaced, a command read %q", got)
	}
}

func TestASpareWithTheSameMountsIsUsed(t *testing.T) {
	box := newBox(t)
	mounts := []Mount{folderNamed(t, t.TempDir()+"/a", "a")}
	box.prepareSpare(mounts)
	box.mu.Lock()
	ready := box.spares[box.findSpare(mounts)].process
	box.mu.Unlock()
	taken, err := box.takeSupervisor(mounts)
	if err != nil || taken != ready {
		t.Fatalf("the spare was not used: %v", err)
	}
	taken.close()
}

func TestOnlyAWritableMountCanBeChanged(t *testing.T) {
	box := newBox(t)
	mount := folderNamed(t, t.TempDir()+"/a", "a")
	if err := box.MakeWritable(mount.From); err != nil {
		t.Fatal(err)
	}
	const script = "touch /env/new && echo changed"
	readOnly := output(t, box, script, mount)
	mount.Writable = true
	if writable := output(t, box, script, mount); readOnly != "" || writable != "changed\n" {
		t.Errorf("read-only gave %q, and writable %q", readOnly, writable)
	}
}
