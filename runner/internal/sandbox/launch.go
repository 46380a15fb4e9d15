package sandbox

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"gpurepro/runner/internal/supervisor"
)

// The descriptors that a new supervisor inherits, after the terminals for stdout and stderr.
const (
	binaryFD = 5 // this program
	filterFD = 6 // the seccomp filter, for bubblewrap
)

// launch starts a supervisor, which then waits for its request.
func (b *Box) launch(mounts []Mount) (*Process, error) {
	p := &Process{box: b, gone: make(chan struct{})}
	credential := b.credential()
	var theirs []*os.File // the child's ends, which we close whatever happens
	defer func() {
		for _, file := range theirs {
			file.Close()
		}
	}()
	var failure error
	// pair takes the result of opening both ends of something, and notes the child's end and the error.
	pair := func(ours, their *os.File, err error) (*os.File, *os.File) {
		theirs, failure = append(theirs, their), errors.Join(failure, err)
		return ours, their
	}
	var stdin, stdout, filter *os.File
	inherited := make([]*os.File, 4)
	p.stdout, inherited[0] = pair(openTerminal(credential))
	p.stderr, inherited[1] = pair(openTerminal(credential))
	_, inherited[2] = pair(openSelf())
	filter, inherited[3] = pair(pipeToChild())
	p.requests, stdin = pair(pipeToChild())
	p.results, stdout = pair(os.Pipe())
	filter.Write(b.filter) // this cannot block, since a pipe holds far more
	filter.Close()

	// The binary is started through a descriptor, so it need not be in the sandbox, and its path does not show.
	args := []string{fmt.Sprint("/proc/self/fd/", binaryFD), supervisor.Argument}
	if b.Sandboxed() {
		args = append(append([]string{b.bwrap}, b.arguments(filterFD, mounts)...), args...)
	}
	cmd := &exec.Cmd{
		Path: args[0], Args: args, Dir: "/", Env: []string{"GOMAXPROCS=4"},
		Stdin: stdin, Stdout: stdout, Stderr: &p.ownErrors, ExtraFiles: inherited,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Credential: credential},
	}
	planPipe, err := b.useMountHelper(cmd, mounts)
	pair(nil, planPipe, err)
	p.group = b.useCgroup(cmd)
	if failure == nil {
		failure = cmd.Start()
	}
	if failure != nil {
		p.group.Remove()
		p.close()
		return nil, failure
	}
	p.id = cmd.Process.Pid
	p.resultReader = bufio.NewReader(p.results)
	p.reports = gob.NewDecoder(p.resultReader)
	go func() {
		cmd.Wait()
		p.group.Remove()
		close(p.gone)
	}()
	return p, nil
}

func openSelf() (none, binary *os.File, err error) {
	binary, err = os.Open("/proc/self/exe")
	return nil, binary, err
}

func pipeToChild() (ours, theirs *os.File, err error) {
	theirs, ours, err = os.Pipe()
	return ours, theirs, err
}

// openTerminal returns a terminal that passes bytes unchanged. On a pipe, C's streams would buffer
// their lines, which a crash would then lose and a fork would print twice.
func openTerminal(owner *syscall.Credential) (ours, theirs *os.File, err error) {
	master, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("opening a terminal: %w", err)
	}
	defer master.Close()
	if owner != nil {
		theirs.Chown(int(owner.Uid), int(owner.Gid)) // so that /dev/stderr can be opened
	}
	pty.Setsize(theirs, &pty.Winsize{Rows: 50, Cols: 160})
	raw := &unix.Termios{Cflag: unix.CS8 | unix.CREAD | unix.B38400}
	if err := unix.IoctlSetTermios(int(theirs.Fd()), unix.TCSETS, raw); err != nil {
		return nil, theirs, err
	}
	// Only a descriptor that does not block can have a deadline.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, theirs, err
	}
	unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), "terminal"), theirs, nil
}
