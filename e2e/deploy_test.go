package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestThePastedCommandJoinsANewMachine(t *testing.T) {
	testbed.Need(t, "curl", "cc")
	testbed.NeedOpenCL(t)
	server := testbed.StartServer(t, "--local-agent=false")
	page := server.Post("/agents", url.Values{"name": {"new machine"}}).Want(http.StatusCreated).Body
	pasted := html.UnescapeString(regexp.MustCompile(`>(curl [^<]+)<`).FindStringSubmatch(page)[1])
	run := server.SubmitPreset("opencl-init").Runs[0]

	shell := command(t, "sh", "-c", pasted+" --once --max-idle 3m")
	shell.Dir = t.TempDir()
	shell.Env = append(shell.Env, "XDG_CACHE_HOME="+shell.Dir+"/.cache")
	if joined := invoke(t, shell); joined.status != 0 {
		t.Fatal(joined)
	}
	run = server.Run(run.ID)
	if run.State != repro.Finished {
		t.Errorf("the run is %s: %s", run.State, run.Reason)
	}
}

func TestPastingTheCommandAgainSaysThatTheAgentIsRunning(t *testing.T) {
	testbed.Need(t, "curl", "cc")
	testbed.NeedOpenCL(t)
	server := testbed.StartServer(t, "--local-agent=false")
	page := server.Post("/agents", url.Values{"name": {"new machine"}}).Want(http.StatusCreated).Body
	pasted := html.UnescapeString(regexp.MustCompile(`>(curl [^<]+)<`).FindStringSubmatch(page)[1])
	home := t.TempDir()
	pasted = "cd " + home + " && export XDG_CACHE_HOME=$PWD/.cache && " + pasted
	first := testbed.NewProcess(t, "sh", "-c", strings.Replace(pasted, "GPUREPRO_TOKEN", "exec env GPUREPRO_TOKEN", 1))
	first.Start()
	server.Await(server.SubmitPreset("opencl-init").Runs[0].ID)

	again := invoke(t, command(t, "sh", "-c", pasted))
	if again.status == 0 || !strings.Contains(again.stderr, "stop the agent that is running") {
		t.Error(again)
	}
}

func TestSlurmJobsShareATokenAndTakeOneRunEach(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	_, token := server.Register("cluster")
	home := t.TempDir()
	orFail(t, os.MkdirAll(home+"/.config/gpurepro", 0o700))
	settings := "GPUREPRO_SERVER=" + server.URL + "\nGPUREPRO_TOKEN=" + token + "\n"
	orFail(t, os.WriteFile(home+"/.config/gpurepro/agent.env", []byte(settings), 0o600))
	job := func(args ...string) *testbed.Process {
		script := testbed.Path(t, "docs/deploy/slurm-agent.sh")
		p := testbed.NewProcess(t, append([]string{"sh", script, "--accept", "approved"}, args...)...)
		path := filepath.Dir(testbed.Binary(t)) + ":" + os.Getenv("PATH")
		p.Env = []string{"HOME=" + home, "SLURM_MEM_PER_NODE=8192", "PATH=" + path}
		return p.Start()
	}
	if status := job("--max-idle", "1s").Wait(); status != 0 {
		t.Errorf("an idle job exited with %d", status)
	}
	cancelled := job()
	cancelled.WaitOutput("msg=connected")
	if status := cancelled.Stop(); status != 0 {
		t.Errorf("a cancelled job exited with %d", status)
	}
	var runs []string
	for range 3 {
		runs = append(runs, server.Submit(briefManifest).Runs[0].ID)
	}
	for _, started := range []*testbed.Process{job(), job()} {
		if status := started.Wait(); status != 0 {
			t.Errorf("a job exited with %d", status)
		}
	}
	done := slices.DeleteFunc(runs, func(id string) bool { return server.Run(id).Verdict != repro.Reproduced })
	if len(done) != 2 {
		t.Errorf("two jobs finished %d runs", len(done))
	}
}

// A scheduler may end a job by sending SIGTERM to every process in it.
func TestASignalToTheWholeJobIsNeverAVerdict(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("job", "--accept", "approved")
	report := server.Submit("title = 'Fails'\ntimeout = '10m'\nrun = 'sleep 600 & echo ready; wait; exit 1'\n" +
		"[symptom]\nexit = 'nonzero'\n")
	server.WaitLine(report.Runs[0].ID, "ready")

	job := []int{agent.ID()}
	for i := 0; i < len(job); i++ {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", job[i]))
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				id, _ := strconv.Atoi(child)
				job = append(job, id)
			}
		}
	}
	for _, id := range job {
		_ = syscall.Kill(id, syscall.SIGTERM) // it may have ended with its parent
	}
	run := server.Await(report.Runs[0].ID)
	if run.State != repro.Lost || !strings.Contains(run.Reason, "signalled all") {
		t.Errorf("the run is %s %s: %s", run.State, run.Verdict, run.Reason)
	}
	if status := agent.Wait(); status != 0 || len(server.Report(report.ID).Runs) != 2 {
		t.Errorf("want a clean exit and a retry, got status %d", status)
	}
}
