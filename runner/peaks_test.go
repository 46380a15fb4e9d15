package runner

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"gpurepro/repro"
)

// grabber takes the MiB that its argument names, gives them back and exits at once.
const grabber = cHeaders + memoryHelpers + `
void grab(long size) { if (size) munmap(map(size, MAP_PRIVATE | MAP_ANONYMOUS | POPULATE, -1), size); }
void *nothing(void *unused) { return 0; }
int main(int count, char **words) {
	long size = atol(words[1]) * MiB;
	char *way = count > 2 ? words[2] : "";
	if (!strcmp(way, "child") && fork()) return wait(0) < 0;
	grab(size);
	if (!strcmp(way, "exec")) execl("/bin/true", "true", NULL);
	if (!strcmp(way, "threads")) {
		pthread_t thread;
		pthread_attr_t small;
		pthread_attr_init(&small), pthread_attr_setstacksize(&small, MiB);
		pthread_create(&thread, &small, nothing, 0), pthread_join(thread, 0);
		pthread_create(&thread, &small, (void *)pause, 0);
	}
}`

func memorySymptom(kind repro.MemoryKind) string {
	return fmt.Sprintf("symptom = { memory = { of = '%s', above = '128MiB' } }\n", kind)
}

func TestThePeakOfAShortProgramIsExact(t *testing.T) {
	r := sandboxed(t, Options{StateDir: t.TempDir()})
	for kind, populate := range map[repro.MemoryKind]string{repro.AddressSpace: "0", repro.ResidentMemory: "MAP_POPULATE"} {
		for _, command := range []string{
			"./main $MIB", "./main $MIB | cat; /bin/true", "./main $MIB child", "./main $MIB exec", "./main $MIB threads",
			"./main $MIB &",
		} {
			t.Run(fmt.Sprint(kind, " of ", command), func(t *testing.T) {
				got := record(t, r, jobOf(fmt.Sprintf("build = 'cc main.c -o main -pthread -DPOPULATE=%s'\nrun = '%s'\n%s"+`
					case = [{ name = "takes", env = { MIB = "200" } }, { name = "not", role = "control", env = { MIB = "0" } }]`,
					populate, command, memorySymptom(kind)), "main.c", grabber))
				got.wantVerdict(t, repro.Reproduced)
				for _, step := range got.Steps {
					peak, least := step.End.Peaks[kind], map[string]repro.Size{"takes": 199 << 20, "not": 1}[step.Case]
					if !step.Build && (!peak.Exact || peak.Bytes < least || peak.Bytes > least+100<<20) {
						t.Errorf("%s has the peak %+v", step.Title(), peak)
					}
				}
			})
		}
	}
}

func TestOurShellIsNotTheProgram(t *testing.T) {
	job := jobOf(`run = 'text=$(head -c 8M /dev/zero | tr "\0" x); sleep 0.2'
		symptom = { memory = { of = "resident", above = "6MiB" } }`)
	record(t, sandboxed(t, Options{}), job).wantVerdict(t, repro.NotReproduced)
}

func TestAProcessThatDiesUnreadCannotMakeAProgramClean(t *testing.T) {
	job := inMain(`if (!fork()) raise(SIGKILL); wait(0);`, memorySymptom(repro.AddressSpace))
	got := record(t, sandboxed(t, Options{}), job)
	if got.wantVerdict(t, repro.Inconclusive); got.last().End.Peaks[repro.AddressSpace].Exact {
		t.Error("the peak is called exact")
	}
}

func TestAProcessThatWeEndIsReadFirst(t *testing.T) {
	job := afterMainThread(`munmap(map(2048 * MiB, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1), 2048 * MiB); pause();`,
		"timeout = '500ms'\nsymptom = { hang = true, memory = { of = 'address-space', above = '2GiB' } }")
	got := record(t, sandboxed(t, Options{}), job)
	if got.wantVerdict(t, repro.Reproduced); !got.last().End.Peaks[repro.AddressSpace].Exact {
		t.Errorf("got the peaks %+v", got.last().End.Peaks)
	}
}

func TestAnExitThatOurReadingLetsASignalInterruptIsNoCrash(t *testing.T) {
	// The children's calls queue up ahead of the parent's exit, so that it waits long enough for the timer.
	job := program(memoryHelpers+`void tick(int unused) {}
		int main() {
			for (int child = 0; child < 8; child++) if (!fork()) {
				for (int i = 0; i < 40; i++) execl("/missing", "missing", NULL);
				return 0;
			}
			usleep(2000);
			sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, 0);
			setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);
		}`, "repeat = 10\nsymptom = { any = [{ crash = true }, { memory = { of = 'resident', above = '1GiB' } }] }")
	interrupted := 0
	for _, step := range record(t, sandboxed(t, Options{}), job).Steps {
		if strings.Contains(step.End.Stopped, "a signal arrived") {
			interrupted++
		} else if !step.End.Succeeded() {
			t.Errorf("%s %s", step.Title(), step.Ending())
		}
	}
	if interrupted == 0 {
		t.Skip("no signal happened to interrupt an exit")
	}
}

func TestWithNoMemorySymptomPeaksAreOnlySampled(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		peaks := record(t, r, inMain(`take(20 * MiB); usleep(600000);`, "")).last().End.Peaks
		for _, kind := range []repro.MemoryKind{repro.AddressSpace, repro.ResidentMemory} {
			if peak := peaks[kind]; peak.Exact || peak.Bytes < 20<<20 || peak.Sampled < 100*time.Millisecond {
				t.Errorf("the peak %s is %+v", kind.Describe(), peak)
			}
		}
	})
}

func TestWithNoSandboxAShortProgramCanShowItsMemoryButNotBeClean(t *testing.T) {
	r := unsandboxed(t, Options{})
	record(t, r, inMain(`take(200 * MiB);`, memorySymptom(repro.ResidentMemory))).wantVerdict(t, repro.Reproduced)
	record(t, r, inMain(``, memorySymptom(repro.ResidentMemory))).wantVerdict(t, repro.Inconclusive)
}

func TestGPUMemoryThatNoDriverReportsIsUnmeasured(t *testing.T) {
	job := jobOf("run = 'sleep 1.2'\n" + memorySymptom(repro.GPUMemory))
	record(t, newRunner(t, Options{}), job).wantVerdict(t, repro.Inconclusive)
}

func TestASilentLeakOfGPUMemoryIsJudgedOnAGPU(t *testing.T) {
	if os.Getenv("GPUREPRO_TEST_GPU") == "" {
		t.Skip("needs an NVIDIA GPU: run make test-gpu")
	}
	r := newRunner(t, Options{StateDir: t.TempDir()})
	for _, bound := range []string{`above = "2GiB"`, `above = 2, relative_to = "frees"`} {
		got := record(t, r, jobOf(`needs = ["cuda"]
			build = "nvcc leak.cu -o leak"
			symptom = { memory = { of = "gpu", `+bound+` } }
			case = [{ name = "leaks", run = "./leak" }, { name = "frees", role = "control", run = "./leak free" }]`,
			"leak.cu", string(must(os.ReadFile("testdata/leak.cu")))))
		for _, step := range got.Steps {
			t.Logf("%s: %+v", step.Title(), step.End.Peaks)
		}
		got.wantVerdict(t, repro.Reproduced)
	}
}
