package runner

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
)

func TestTheSandboxShowsOnlyWhatItIsGiven(t *testing.T) {
	dir := t.TempDir()
	hidden, shown := writeFile(dir+"/hidden/file", "hidden\n"), writeFile(dir+"/shown/file", "shown\n")
	writeFile(dir+"/shown/bin/tool", "#!/bin/sh\necho tool")
	os.Symlink(hidden, dir+"/shown/link")
	r := sandboxed(t, Options{Expose: []string{dir + "/shown"}, StateDir: dir + "/state"})
	commands := fmt.Sprintf(`exec 2>/dev/null; cat %s %s %s/shown/link; tool; ls %[3]s
		echo changed >%[2]s || echo read-only`, hidden, shown, dir)
	record(t, r, script(commands)).wantOutput(t, "shown\ntool\nshown\nread-only")
	record(t, r, jobOf(fmt.Sprintf("build = %q", commands))).wantOutput(t, "shown\ntool\nshown\nread-only")
}

func TestCommandsHaveNoPrivilegeAndSeeNoOtherProcess(t *testing.T) {
	record(t, sandboxed(t, Options{}), script(`set -- /proc/[0-9]*; echo $#; id -un; uname -n
		grep -E '^(CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | tr -d '\t'
		test -w /usr || test -w /dev || test -w /proc/sys/kernel/hostname || test -r /proc/1/mem || echo confined
		ls /proc/self/fd | tr '\n' ' '`),
	).wantOutput(t, "2\nrepro\ngpurepro\nCapEff:0000000000000000\nCapBnd:0000000000000000\n"+
		"NoNewPrivs:1\nSeccomp:2\nconfined\n0 1 2 3 ")
}

func TestTheSandboxReachesNoSocketOfTheHost(t *testing.T) {
	name := "gpurepro-test-" + marker()
	port, abstract := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("unix", "@"+name))
	defer port.Close()
	defer abstract.Close()
	job := program(fmt.Sprintf(`#include <arpa/inet.h>
		#include <sys/un.h>
		int main() {
			struct sockaddr_in port = {AF_INET, htons(%d), {htonl(INADDR_LOOPBACK)}};
			struct sockaddr_un name = {AF_UNIX, "\0%s"};
			printf("%%d ", connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&port, sizeof port));
			printf("%%d", connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&name, 3 + strlen(name.sun_path + 1)));
		}`, port.Addr().(*net.TCPAddr).Port, name), "")
	record(t, unsandboxed(t, Options{}), job).wantOutput(t, "0 0")
	record(t, sandboxed(t, Options{}), job).wantOutput(t, "-1 -1")
}

func TestTheFilterRefusesCallsThatNoReproNeeds(t *testing.T) {
	record(t, sandboxed(t, Options{}), program(`#include <sched.h>
		#include <sys/ioctl.h>
		#include <sys/socket.h>
		#include <sys/syscall.h>
		#define TRY(call) printf("%s ", (call) < 0 ? strerrorname_np(errno) : "allowed")
		int main() {
			TRY(unshare(0));
			TRY(syscall(SYS_clone, CLONE_NEWUSER | CLONE_FS, 0, 0, 0, 0)); // the kernel itself would say EINVAL
			TRY(syscall(SYS_keyctl, -1));
			TRY(syscall(SYS_io_uring_setup, 0, 0));
			TRY(ioctl(-1, TIOCSTI, ""));
			TRY(socket(AF_PACKET, SOCK_RAW, 0));
			TRY(socket(AF_UNIX, SOCK_STREAM, 0));
		}`, "")).wantOutput(t, "EPERM EPERM EPERM EPERM EPERM EAFNOSUPPORT allowed ")
}

func TestAddressSanitizerWorksInTheSandbox(t *testing.T) {
	job := program(`int main() { char *p = malloc(1); p = 0; }`, "symptom = { output = 'detected memory leaks' }")
	job.Repro.Needs, job.Repro.Cases[0].Build = []repro.Need{"lib:asan"}, "cc -fsanitize=address main.c -o main"
	got := record(t, sandboxed(t, Options{}), job)
	if got.Result().Verdict == repro.Unsupported {
		t.Skip("libasan is not installed")
	}
	got.wantVerdict(t, repro.Reproduced)
}

func TestLinksInABuiltFolderAreNeverFollowed(t *testing.T) {
	dir := t.TempDir()
	secret := writeFile(dir+"/private/file", "planted text")
	r := sandboxed(t, Options{StateDir: dir + "/state"})
	record(t, r, jobOf(fmt.Sprintf(`build = "ln -s %s file && ln -s %s folder && mkfifo pipe"
		run = "cat file folder/file 2>/dev/null; ls | cat"`, secret, filepath.Dir(secret))),
	).wantOutput(t, "file\nfolder")
	for _, entry := range must(filepath.Glob(dir + "/state/builds/*")) {
		if strings.Contains(string(must(os.ReadFile(entry))), "planted text") {
			t.Errorf("%s holds the file that was linked to", entry)
		}
	}
}

func TestEvidenceSaysNothingOfTheOwner(t *testing.T) {
	home := filepath.Join(t.TempDir(), "owners-home")
	os.MkdirAll(home+"/env/bin", 0o755)
	must(0, os.WriteFile(home+"/env/bin/nap", must(os.ReadFile("/bin/sh")), 0o755))
	pretendGPUs(t)
	t.Setenv("HOME", home)
	t.Setenv("GPUREPRO_TOKEN", "planted-secret")
	bothWays(t, Options{Expose: []string{home + "/env"}}, func(t *testing.T, r *Runner) {
		got := record(t, r, jobOf(`run = '''nap -c 'sleep 1; :'; env; uname -n
			cat /proc/$PPID/environ; command -v nap'''
			symptom = { output = 'VISIBLE' }`))
		all := got.encoded + got.log()
		if !strings.Contains(got.log(), "~/env/bin/nap\n") || !strings.Contains(got.encoded, `"name":"~/env/bin/nap"`) {
			t.Errorf("the home folder is not shown as ~ in the log and the mappings:\n%s", all)
		}
		secrets := []string{"planted-secret", "owners-home", "1111-2222"}
		if host := must(os.Hostname()); host != "localhost" {
			secrets = append(secrets, "\n"+host+"\n")
		}
		for _, secret := range secrets {
			if strings.Contains(all, secret) {
				t.Errorf("the evidence holds %q", secret)
			}
		}
	})
}

func TestEvidenceNamesNeitherUserNorHost(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		r.redactor = secretNames("gpu7.lab.example", "annika", r.box.Sandboxed())
		printed := "/data/annika/venv /scratch/gpu7/x"
		if !r.box.Sandboxed() {
			printed += " annika@gpu7.lab.example"
		}
		got := record(t, r, jobOf("run = 'cat names'\nsymptom = { output = 'venv (.*)' }", "names", printed))
		got.wantVerdict(t, repro.Reproduced)
		all := got.encoded + got.log()
		if regexp.MustCompile(`annika|gpu7|lab\.example`).MatchString(all) ||
			!strings.Contains(all, "/data/[user]/venv") {
			t.Error(all)
		}
	})
}

func TestAGPUsUUIDIsBlankedAlsoWithoutItsPrefix(t *testing.T) {
	pretendGPUs(t)
	got := record(t, newRunner(t, Options{}), script(`echo "uuid=${CUDA_VISIBLE_DEVICES#GPU-}, as PyTorch prints it"`))
	got.wantOutput(t, "uuid=xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx, as PyTorch prints it")
}

func TestAGPUsSerialNumberIsBlanked(t *testing.T) {
	pretendGPUs(t)
	got := record(t, newRunner(t, Options{}), script("echo $(nvidia-smi --query-gpu=serial)"))
	got.wantOutput(t, "[serial] 0 [N/A]")
}

func TestUUIDsThatAreBlankedStillDiffer(t *testing.T) {
	r := newRunner(t, Options{})
	for digit, want := range map[string]repro.Verdict{"0": repro.NotReproduced, "1": repro.Reproduced} {
		record(t, r, jobOf(`run = 'echo on GPU-0000000$N-1111-2222-3333-444444444444'
			symptom.differs = { pattern = 'on (.*)', from = "first" }
			case = [{ name = "other", env.N = `+digit+` }, { name = "first", role = "control", env.N = 0 }]`),
		).wantVerdict(t, want)
	}
}

func TestAFolderThatCannotBeExposedIsRefused(t *testing.T) {
	for _, folder := range []string{"/", "/tmp", "/proc", filepath.Join(t.TempDir(), "missing"),
		writeFile(t.TempDir()+"/file", "")} {
		_, err := New(t.Context(), Options{Expose: []string{folder}})
		if _, ok := errors.AsType[*repro.Problem](err); !ok || !strings.Contains(err.Error(), folder) {
			t.Errorf("exposing %s: %v", folder, err)
		}
	}
}

func TestSnapshotsTellReservedFromResidentMemory(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, program(`#include <sys/mman.h>
			int main() {
				mmap(0, 1L << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
				memset(malloc(32 << 20), 1, 32 << 20);
				if (!fork()) printf("%d\n", getpid());
				pause();
			}`, "timeout = '1s'"))
		child := slices.ContainsFunc(got.last().Snapshots, func(s repro.Snapshot) bool {
			return fmt.Sprint(s.Process) == got.output() && s.Parent > 1 && s.VmPeak > 1<<30 &&
				s.VmRSS > 32<<20 && s.VmRSS < 64<<20 &&
				s.Detail != nil && s.Detail.Mappings[0].Reserved >= 1<<30 && s.Detail.Mappings[0].Resident == 0
		})
		if !child || !slices.ContainsFunc(got.last().End.Libraries,
			func(name string) bool { return strings.HasPrefix(name, "libc") }) {
			t.Errorf("process %s: %+v, with %v", got.output(), got.last().Snapshots, got.last().End.Libraries)
		}
	})
}
