package stacks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gpurepro/repro"
	"gpurepro/runner/internal/supervisor"
)

func folderAt(path string, names ...string) Folder {
	of := &repro.Repro{Files: repro.Files{}}
	for _, name := range names {
		of.Files[name] = nil
	}
	return Folder{Repro: of, Path: path, Redact: func(text string) string { return text }}
}

// inspectWith runs a program until it prints, and then the script, which finds only one debugger, under a name.
func inspectWith(t *testing.T, debugger, name string, command *exec.Cmd) []repro.Stack {
	tools := t.TempDir()
	for program, link := range map[string]string{debugger: name, "cat": "cat", "readlink": "readlink", "grep": "grep"} {
		path, err := exec.LookPath(program)
		if err != nil {
			t.Skipf("%s is not installed", program)
		}
		os.Symlink(path, filepath.Join(tools, link))
	}
	if scope, err := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); err == nil && scope[0] != '0' {
		t.Skip("only a supervisor can admit a debugger here")
	}
	ready, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Skip(err)
	}
	defer command.Wait()
	defer command.Process.Kill()
	ready.Read(make([]byte, 1))
	command.Process.Signal(syscall.SIGSTOP)
	gpu := &GPU{Debugger: "gpu-gdb", Library: "/libgpu.so"}
	script := exec.Command("/bin/sh", "-c", gpu.Script(), "sh", fmt.Sprint(command.Process.Pid))
	script.Env = []string{"PATH=" + tools, "HUNG=1"}
	output, _ := script.CombinedOutput()
	return gpu.ReadInspection(supervisor.Inspection{Program: command.Path, Output: output})
}

func TestEachDebuggerGivesTheSameFrame(t *testing.T) {
	const source = `#include <unistd.h>
namespace pool { struct Worker { void idle(const char *secret, void (*)(int)) const { write(1, "!", 1); pause(); } }; }
int main() { pool::Worker().idle("hunter2", nullptr); }`
	folder := folderAt(t.TempDir(), "main.cpp")
	os.WriteFile(folder.Path+"/main.cpp", []byte(source), 0o644)
	compile := exec.Command("c++", "-g", "main.cpp", "-o", "main")
	compile.Dir = folder.Path
	if err := compile.Run(); err != nil {
		t.Skip("there is no C++ compiler")
	}
	for name, debugger := range map[string]string{"gdb": "gdb", "eu-stack": "eu-stack", "gpu-gdb": "gdb"} {
		t.Run(name, func(t *testing.T) {
			found := folder.Publish(inspectWith(t, debugger, name, exec.Command(folder.Path+"/main")))
			want := repro.Frame{Function: "pool::Worker::idle", File: "main.cpp", Line: 2}
			if len(found) != 1 || !slices.Contains(found[0].Frames, want) || found[0].Frames[0].Library != "libc.so.6" {
				t.Errorf("%+v", found)
			}
		})
	}
}

func TestPySpyGivesPythonsFrames(t *testing.T) {
	folder := folderAt(t.TempDir(), "main.py")
	os.WriteFile(folder.Path+"/main.py", []byte("import os\nos.write(1, b'!'); os.read(os.pipe()[0], 1)"), 0o644)
	found := folder.Publish(inspectWith(t, "py-spy", "py-spy", exec.Command("/usr/bin/python3", folder.Path+"/main.py")))
	if len(found) != 1 || found[0].Frames[0] != (repro.Frame{Function: "<module>", File: "main.py", Line: 2}) {
		t.Errorf("%+v", found)
	}
}

func TestANameLosesOnlyItsParameters(t *testing.T) {
	for name, want := range map[string]string{
		"pocl::Kernel::getParallelRegions(llvm::LoopInfo&, std::vector<int>*)": "pocl::Kernel::getParallelRegions",
		"(anonymous namespace)::run(void (*)(int)) const":                      "(anonymous namespace)::run",
		"Task::operator()(int) &&":                                             "Task::operator()",
		"Task::operator()":                                                     "Task::operator()",
		"name[abi:cxx11](int) [clone .cold]":                                   "name",
		"fill(int*)<<<(4,1,1),(32,1,1)>>>":                                     "fill",
		"pthread_cond_wait@@GLIBC_2.3.2":                                       "pthread_cond_wait",
		"libcudart_static_" + strings.Repeat("4d8b", 10):                       "",
		"??": "",
	} {
		if got := BareName(name); got != want {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func TestOnlyTheReprosFilesKeepTheirFolders(t *testing.T) {
	got := folderAt("/repro", "src/main.c", "util.c").Publish([]repro.Stack{{Frames: []repro.Frame{
		{File: "/home/ann/pocl/util.c", Line: 1, Library: "/home/ann/lib/libpocl.so"},
		{File: "/home/ann/static/util.c", Line: 2, Library: "/repro/main"},
		{File: "/repro/build/../src/main.c", Line: 3, Library: "/repro/libown.so"},
		{File: "main.c", Line: 4},
	}}})[0].Frames
	want := []repro.Frame{
		{File: "util.c", Line: 1, Library: "libpocl.so"}, {}, {File: "src/main.c", Line: 3}, {File: "src/main.c", Line: 4},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestDeepStacksKeepTheReportersLineWithinTheLimits(t *testing.T) {
	var found []repro.Stack
	for thread := range 100 {
		frames := slices.Repeat([]repro.Frame{{Function: fmt.Sprint(thread, strings.Repeat("é", 400))}}, 200)
		frames[100] = repro.Frame{File: "/repro/main.c", Line: 1}
		found = append(found, repro.Stack{Frames: frames})
	}
	folder := folderAt("/repro", "main.c")
	got := folder.Publish(found)
	first := got[0]
	if len(got) != maxFramesInAll/repro.MaxFrames || len(first.Frames) != repro.MaxFrames || first.Omitted != 68 ||
		!folder.Repro.Wrote(first.Frames[32]) || len(first.Frames[0].Function) > repro.MaxStackBytes {
		t.Errorf("%d stacks, and the first is %+v", len(got), first)
	}
}
