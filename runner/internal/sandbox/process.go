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

	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/proctree"
	"gpurepro/runner/internal/supervisor"
)

// patience bounds the wait for processes that have been killed. One stuck in a driver never ends.
const patience = 30 * time.Second

// A Command is a shell command with all that it needs. Paths are as the command sees them.
type Command struct {
	Root    string // from NewRoot
	Script  string
	Env     []string
	Dir     string
	Empty   []string             // folders to make
	Folders map[string]io.Reader // folders to fill, each from a parcel
	Collect string               // a folder to bring back
}

// A Process is a supervisor with its command. Whoever starts one must Wait for it.
type Process struct {
	box *Box
	id  int

	stdout, stderr  *os.File
	orders, results *os.File
	parcels         *bufio.Reader // of results
	reports         *gob.Decoder  // of parcels

	gone       chan struct{} // closed once the process has been reaped
	complaints bytes.Buffer  // bubblewrap's and the supervisor's; read it only once gone
}

// Start returns once the command is running.
func (b *Box) Start(ctx context.Context, c Command) (*Process, error) {
	p, err := b.take()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	order := supervisor.Order{
		Root: c.Root, Empty: c.Empty, Dir: c.Dir, Script: inShellsPlace(c.Script), Env: c.Env, Collect: c.Collect,
		Tasks: uint64(b.config.Processes + taskSlack), Scratch: int64(b.config.Scratch),
	}
	var parcels []io.Reader
	for folder, content := range c.Folders {
		order.Folders, parcels = append(order.Folders, folder), append(parcels, content)
	}
	if b.Sandboxed() {
		order.Folders, parcels = append(order.Folders, "/etc"), append(parcels, dirstream.Of(etcFiles))
	}
	// Whatever makes these fail also ends the supervisor, whose account of it is the better one.
	if gob.NewEncoder(p.orders).Encode(order) != nil {
		p.Stop()
	} else if _, err := io.Copy(p.orders, io.MultiReader(parcels...)); err != nil {
		p.Stop()
	}
	if _, err := p.report(); err != nil {
		p.close()
		return nil, err
	}
	go b.prepareSpare()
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

// Stop has every process ended. Wait still reports on them.
func (p *Process) Stop() {
	p.orders.Close()
	p.results.SetReadDeadline(time.Now().Add(patience))
}

// Wait copies the command's output until every process has ended. It then passes collect the
// parcel that the command asked for, unless collect is nil.
func (p *Process) Wait(stdout, stderr io.Writer, collect func(supervisor.Report, *bufio.Reader)) (supervisor.Report, error) {
	defer p.close()
	var copying sync.WaitGroup
	copying.Go(func() { copyOutput(stdout, p.stdout) })
	copying.Go(func() { copyOutput(stderr, p.stderr) })
	report, err := p.report()

	// With every writer gone, little is left to read. But a program could have given its terminal away.
	deadline := time.Now().Add(patience)
	if err != nil {
		deadline = time.Now()
	}
	p.stdout.SetReadDeadline(deadline)
	p.stderr.SetReadDeadline(deadline)
	copying.Wait()
	if err == nil && collect != nil {
		p.results.SetReadDeadline(time.Time{})
		collect(report, p.parcels)
	}
	if err == nil && !p.box.Sandboxed() {
		io.Copy(io.Discard, p.parcels) // which ends once the temporary folder is gone
	}
	return report, err
}

// copyOutput ends at the terminal's end of file, which is an error, or at its deadline. That may
// have passed while the writer was blocked, so what the terminal still holds is taken in one go.
func copyOutput(to io.Writer, terminal *os.File) {
	if _, err := io.Copy(to, terminal); errors.Is(err, os.ErrDeadlineExceeded) {
		terminal.SetReadDeadline(time.Now().Add(time.Second))
		rest, _ := io.ReadAll(io.LimitReader(terminal, 1<<20))
		to.Write(rest)
	}
}

func (p *Process) report() (supervisor.Report, error) {
	var report supervisor.Report
	switch err := p.reports.Decode(&report); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return report, errors.New("a process did not end when it was killed, so it may be stuck in a driver")
	case err != nil:
		p.orders.Close()
		<-p.gone
		return report, errors.New(cmp.Or(strings.TrimSpace(p.complaints.String()), "the supervisor was killed"))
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
	for _, file := range []*os.File{p.orders, p.results, p.stdout, p.stderr} {
		file.Close()
	}
}
