package runner

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/cgroup"
)

const memoryHelpers = `#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#define MiB (1L << 20)
void take(long size) { memset(malloc(size), 1, size); }
void *map(long size, int flags, int fd) { return mmap(0, size, PROT_READ | PROT_WRITE, flags, fd, 0); }
int filled(int fd, long size) { return posix_fallocate(fd, 0, size) ? -1 : fd; }
`

// afterMainThread is a program whose other thread does the work, once the main thread has ended.
func afterMainThread(work, manifest string) Job {
	return program(memoryHelpers+`pthread_t leader;
		void *work(void *unused) { pthread_join(leader, 0); `+work+` return 0; }
		int main() { pthread_t t; leader = pthread_self(); pthread_create(&t, 0, work, 0); pthread_exit(0); }`, manifest)
}

func inMain(work, manifest string) Job {
	return program(memoryHelpers+"int main() { "+work+" }", manifest)
}

func (r recording) wantStoppedAt(t testing.TB, limit string) {
	t.Helper()
	if step := r.last(); step.Build || !strings.HasSuffix(step.End.Stopped, limit) {
		t.Errorf("%s %s, want the %s\n%.1000s", step.Title(), step.Ending(), limit, r.log())
	}
	r.wantVerdict(t, repro.Inconclusive)
}

func TestTheMemoryLimitHoldsAfterTheMainThreadHasEnded(t *testing.T) {
	bothWays(t, Options{Memory: 96 << 20}, func(t *testing.T, r *Runner) {
		for _, work := range []string{
			`take(160 * MiB);`, `if (!fork()) take(160 * MiB);`, `filled(memfd_create("m", 0), 160 * MiB);`,
		} {
			got := record(t, r, afterMainThread(work+"sleep(25);", "symptom = { signal = 'SIGKILL' }"))
			got.wantStoppedAt(t, "memory limit of 96 MiB")
		}
	})
}

func TestAHangAfterTheMainThreadHasEndedHasItsDetails(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, afterMainThread(`take(20 * MiB); fork(); pause();`, "timeout = '1s'\nsymptom = { hang = true }"))
		got.wantVerdict(t, repro.Reproduced)
		hung := slices.DeleteFunc(slices.Clone(got.last().Snapshots), func(s repro.Snapshot) bool {
			return s.Detail == nil || len(s.Detail.Threads) == 0
		})
		if len(hung) != 2 {
			t.Fatalf("got %d processes at the hang, want a parent and a child", len(hung))
		}
		parent, child := hung[0], hung[1]
		threads := parent.Detail.Threads
		if parent.VmRSS < 20<<20 || len(parent.Detail.Mappings) == 0 || child.Parent != parent.Process {
			t.Errorf("got the parent %+v and the child %+v", parent, child)
		}
		if len(threads) != 2 || threads[0].ID != parent.Process || threads[0].State[0] != 'Z' || threads[1].State[0] != 'S' {
			t.Errorf("process %d has the threads %+v", parent.Process, threads)
		}
	})
}

func TestSharedMemoryCountsTowardsTheLimit(t *testing.T) {
	r := sandboxed(t, Options{Memory: 96 << 20})
	for name, work := range map[string]string{
		"a memfd that is not mapped": `filled(memfd_create("m", 0), 160 * MiB);`,
		"a memfd and the heap":       `filled(memfd_create("m", 0), 60 * MiB); take(60 * MiB);`,
		"a shared mapping":           `memset(map(160 * MiB, MAP_SHARED | MAP_ANONYMOUS, -1), 1, 160 * MiB);`,
		"detached System V segments": `for (int i = 0; i < 16; i++)
			shmdt(memset(shmat(shmget(IPC_PRIVATE, 10 * MiB, 0600), 0, 0), 1, 10 * MiB));`,
	} {
		t.Run(name, func(t *testing.T) {
			got := record(t, r, inMain(work+"sleep(25);", "symptom = { signal = 'SIGKILL' }"))
			got.wantStoppedAt(t, "memory limit of 96 MiB")
		})
	}
}

func TestMemoryIsCountedOnceAndFilesNotAtAll(t *testing.T) {
	exposed := t.TempDir()
	writeFile(exposed+"/large", strings.Repeat("x", 120<<20))
	r := sandboxed(t, Options{Memory: 96 << 20, Expose: []string{exposed}})
	for name, work := range map[string]string{
		"a memfd that two processes hold and map": `
			char *p = map(60 * MiB, MAP_SHARED, filled(memfd_create("m", 0), 60 * MiB)); fork(); memset(p, 1, 60 * MiB);`,
		"an attached segment": `memset(shmat(shmget(IPC_PRIVATE, 60 * MiB, 0600), 0, 0), 1, 60 * MiB);`,
		"a sparse memfd":      `ftruncate(memfd_create("m", 0), 4096 * MiB);`,
		"a mapped file in scratch space": `int fd = filled(open("/dev/shm/f", O_RDWR | O_CREAT, 0600), 120 * MiB);
			memset(map(120 * MiB, MAP_SHARED, fd), 1, 120 * MiB);`,
		"a mapped read-only file": `int fd = open("` + exposed + `/large", O_RDONLY);
			if (memchr(map(120 * MiB, MAP_PRIVATE, fd), 0, 120 * MiB)) return 1;`,
	} {
		t.Run(name, func(t *testing.T) {
			got := record(t, r, inMain(work+"usleep(400000); wait(0);", "symptom = { exit = 1 }"))
			got.wantVerdict(t, repro.NotReproduced)
		})
	}
}

func TestAnUnlinkedFileIsScratchSpace(t *testing.T) {
	job := inMain(`filled(open("/dev/shm", O_RDWR | O_TMPFILE, 0600), 160 * MiB); sleep(25);`, "symptom = { exit = 1 }")
	got := record(t, sandboxed(t, Options{Memory: 96 << 20, Scratch: 128 << 20}), job)
	got.wantStoppedAt(t, "scratch space limit of 128 MiB")
}

func TestACgroupCountsMemoryThatNoProcessHolds(t *testing.T) {
	parent, err := cgroup.Delegated()
	if err != nil {
		t.Skipf("%v; run the test binary with systemd-run --scope -p Delegate=yes", err)
	}
	t.Run("a memfd that waits in a socket", func(t *testing.T) {
		r := sandboxed(t, Options{Memory: 96 << 20})
		record(t, r, inMain(`int ends[2]; socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
			for (int i = 0; i < 16; i++) {
				struct { struct cmsghdr head; int fd; } rights = {
					{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}, filled(memfd_create("m", 0), 10 * MiB)};
				sendmsg(ends[0], &(struct msghdr){.msg_control = &rights, .msg_controllen = sizeof rights}, 0);
				close(rights.fd);
			}
			sleep(25);`, "symptom = { signal = 'SIGKILL' }")).wantStoppedAt(t, "memory limit of 96 MiB")
		if described := r.DescribeMemoryLimit(); described != "96 MiB, counted through a cgroup" {
			t.Error(described)
		}
	})
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		left := must(filepath.Glob(filepath.Join(string(parent), "command-*")))
		if len(left) == 0 {
			return
		}
		if time.Since(began) > 10*time.Second {
			t.Fatal("these cgroups were not removed:", left)
		}
	}
}
