package supervisor

import (
	"bufio"
	"encoding/gob"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/proctree"
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == UsherArgument {
		os.Stderr.WriteString(usher().Error() + "\n")
		syscall.Exit(1)
	}
	if len(os.Args) != 2 || os.Args[1] != Argument {
		return
	}
	reports := gob.NewEncoder(os.Stdout)
	if err := supervise(bufio.NewReaderSize(os.Stdin, 64<<10), reports); err != nil {
		reports.Encode(Report{Failure: err.Error()})
		os.Stderr.WriteString(err.Error() + "\n")
	}
	syscall.Exit(0)
}

func supervise(orders *bufio.Reader, reports *gob.Encoder) error {
	if err := protect(); err != nil {
		return err
	}
	var order Order
	if err := gob.NewDecoder(orders).Decode(&order); err != nil {
		return err
	}
	if order.Root != "" {
		if err := os.Mkdir(order.Root, 0o700); err != nil {
			return err
		}
		defer remove(order.Root)
	}
	if err := order.furnish(orders); err != nil {
		return err
	}
	command, err := order.start()
	if err != nil {
		return err
	}
	reports.Encode(Report{}) // if the runner has gone, stdin says so too

	stop := make(chan struct{})
	go func() {
		io.Copy(io.Discard, orders)
		close(stop)
	}()
	if err := reports.Encode(order.wait(command, stop)); err != nil || order.Collect == "" {
		return err
	}
	unlock(order.Collect)
	return dirstream.Pack(os.Stdout, os.DirFS(order.Collect))
}

// protect keeps the command from reading, tracing or signalling its supervisor.
func protect() error {
	// Signals are caught rather than ignored, because the command would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGILL, unix.SIGTRAP,
		unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGPIPE, unix.SIGTERM, unix.SIGSTKFLT, unix.SIGSYS)
	for _, fd := range proctree.Numbered("/proc/self/fd") {
		if fd >= stdoutFD {
			syscall.CloseOnExec(fd)
		}
	}
	os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // the kernel should pick a repro before the owner's work
	unix.Umask(0o022)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

func (o Order) sandboxed() bool { return o.Root == "" }

func (o Order) furnish(parcels *bufio.Reader) error {
	for _, folder := range o.Empty {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	for _, folder := range o.Folders {
		if err := dirstream.Unpack(parcels, folder); err != nil {
			return err
		}
	}
	return nil
}

func (o Order) start() (int, error) {
	lower(unix.RLIMIT_CORE, 1) // unlike 0, this also keeps a core from being piped to the host's crash handler
	if o.sandboxed() {
		lower(unix.RLIMIT_NPROC, o.Tasks)
	}
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	defer syscall.Close(stdoutFD)
	defer syscall.Close(stderrFD)
	command, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", o.Script}, &syscall.ProcAttr{
		Dir: o.Dir, Env: o.Env,
		Files: []uintptr{nothing.Fd(), stdoutFD, stderrFD},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	return command, os.NewSyscallError("starting sh", err)
}

func lower(resource int, to uint64) {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) == nil {
		to = min(to, limit.Max)
		unix.Setrlimit(resource, &unix.Rlimit{Cur: to, Max: to})
	}
}

func remove(root string) {
	if os.RemoveAll(root) != nil {
		unlock(root)
		os.RemoveAll(root)
	}
}

// unlock gives us back the files and folders that the command closed to their owner.
func unlock(folder string) {
	fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		wanted := fs.FileMode(0o400)
		if entry.IsDir() {
			wanted = 0o700
		}
		if info, err := entry.Info(); err == nil && info.Mode()&wanted != wanted { // never so for a link
			os.Chmod(folder+"/"+name, info.Mode()|wanted)
		}
		return nil
	})
}
