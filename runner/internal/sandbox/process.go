package sandbox

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"gpurepro/runner/internal/cgroup"
	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/proctree"
	"gpurepro/runner/internal/supervisor"
)

// killWait bounds the wait for processes that have been killed. One stuck in a driver never ends.
const killWait = 30 * time.Second

// A Command is a shell command with all that it needs. Paths are as the command sees them.
type Command struct {
	Root    string // from NewRoot
	Script  string
	Env     []string
	Dir     string
	Empty   []string             // folders to make
	Folders map[string]io.Reader // folders to fill, each from a dirstream
	Collect string               // a folder to bring back
	Notes   string               // a small file to bring back, in the Report
	Mounts  []Mount
	// ExactPeaks has the memory of each process read as it ends, which delays it a little. It needs a sandbox.
	ExactPeaks bool
	Debugger   supervisor.Debugger // it cannot go with ExactPeaks
}

// A Process is a supervisor with its command. Whoever starts one must Wait for it.
type Process struct {
	box *Box
	id  int

	script     string        // as the shell gets it
	group      *cgroup.Group // nil if there is none
	segmentsFD int           // as the supervisor reported it

	stdout, stderr    *os.File
	requests, results *os.File      // the supervisor's stdin and stdout
	resultReader      *bufio.Reader // reads results
	reports           *gob.Decoder  // reads resultReader

	gone      chan struct{} // closed once the process has been reaped
	ownErrors bytes.Buffer  // the stderr of bubblewrap and the supervisor; read it only after gone is closed
}

// Start returns once the command is running.
func (b *Box) Start(ctx context.Context, c Command) (*Process, error) {
	p, err := b.takeSupervisor(c.Mounts)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	p.script = withExec(c.Script)
	request := supervisor.Request{
		Root: c.Root, Empty: c.Empty, Dir: c.Dir, Script: p.script, Env: c.Env, Collect: c.Collect, Notes: c.Notes,
		Tasks: uint64(b.config.Processes + taskSlack), Scratch: int64(b.config.Scratch), ExactPeaks: c.ExactPeaks,
		Debugger: c.Debugger,
	}
	var streams []io.Reader
	for folder, content := range c.Folders {
		request.Folders = append(request.Folders, folder)
		streams = append(streams, content)
	}
	if b.Sandboxed() {
		request.Folders = append(request.Folders, "/etc")
		streams = append(streams, dirstream.Of(etcFiles))
	}
	// If sending fails, the supervisor ends too, and its own report explains the failure better.
	if gob.NewEncoder(p.requests).Encode(request) != nil {
		p.Stop()
	} else if _, err := io.Copy(p.requests, io.MultiReader(streams...)); err != nil {
		p.Stop()
	}
	started, err := p.report()
	if err != nil {
		p.close()
		return nil, err
	}
	p.segmentsFD = started.SegmentsFD
	go b.prepareSpare(c.Mounts)
	return p, nil
}

// Supervisor returns the id, on the host, of the process whose descendants are the command's.
// It is 0 once that has gone.
func (p *Process) Supervisor() int {
	if !p.box.Sandboxed() {
		return p.id
	}
	for id := range proctree.Descendants(p.id) {
		return id
	}
	return 0
}

// Stop asks the supervisor to end every process. Wait still reports on them.
func (p *Process) Stop() {
	p.requests.Close()
	p.results.SetReadDeadline(time.Now().Add(killWait))
}

// Order sends supervisor.Freeze or supervisor.Inspect.
func (p *Process) Order(order byte) { p.requests.Write([]byte{order}) }

// Wait copies the command's output until every process has ended. Then, unless collect is nil,
// it calls collect with a dirstream of the folder that Command.Collect named.
func (p *Process) Wait(
	stdout, stderr io.Writer, collect func(supervisor.Report, *bufio.Reader),
) (supervisor.Report, error) {
	defer p.close()
	var copying sync.WaitGroup
	copying.Go(func() { copyOutput(stdout, p.stdout) })
	copying.Go(func() { copyOutput(stderr, p.stderr) })
	report, err := p.report()

	// Every process has ended, so little is left to read. A deadline is still needed, because a program
	// could have passed its terminal to a process outside.
	deadline := time.Now().Add(killWait)
	if err != nil {
		deadline = time.Now()
	}
	p.stdout.SetReadDeadline(deadline)
	p.stderr.SetReadDeadline(deadline)
	copying.Wait()
	if err == nil && collect != nil {
		p.results.SetReadDeadline(time.Time{})
		collect(report, p.resultReader)
	}
	if err == nil && !p.box.Sandboxed() {
		io.Copy(io.Discard, p.resultReader) // this ends once the supervisor has removed its temporary folder
	}
	return report, err
}

type terminalReader interface {
	io.Reader
	SetReadDeadline(time.Time) error
}

// copyOutput copies until the terminal closes, which it reports as an error, or until its deadline. Then it reads
// once more, since the deadline may have passed while the writer was blocked. Linux can also report a terminal as
// closed just before it hands over the last bytes.
func copyOutput(to io.Writer, terminal terminalReader) {
	io.Copy(to, terminal)
	terminal.SetReadDeadline(time.Now().Add(time.Second))
	io.Copy(to, io.LimitReader(terminal, 1<<20))
}

func (p *Process) report() (supervisor.Report, error) {
	var report supervisor.Report
	switch err := p.reports.Decode(&report); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return report, errors.New("a process did not end when it was killed, so it may be stuck in a driver")
	case err != nil:
		p.requests.Close()
		<-p.gone
		return report, errors.New(cmp.Or(strings.TrimSpace(p.ownErrors.String()), "the supervisor was killed"))
	case report.Failure != "":
		return report, errors.New(report.Failure)
	}
	return report, nil
}

func (p *Process) alive() bool {
	select {
	case <-p.gone:
		return false
	default:
		return true
	}
}

func (p *Process) close() {
	for _, file := range []*os.File{p.requests, p.results, p.stdout, p.stderr} {
		file.Close()
	}
}
