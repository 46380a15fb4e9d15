package supervisor

import (
	"bufio"
	"encoding/gob"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/exitwatch"
	"gpurepro/runner/internal/proctree"
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == MountHelperArgument {
		os.Stderr.WriteString(mountHelper().Error() + "\n")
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

func supervise(stdin *bufio.Reader, reports *gob.Encoder) error {
	if err := protect(); err != nil {
		return err
	}
	var request Request
	if err := gob.NewDecoder(stdin).Decode(&request); err != nil {
		return err
	}
	if request.Root != "" {
		if err := os.Mkdir(request.Root, 0o700); err != nil {
			return err
		}
		defer remove(request.Root)
	}
	if err := request.makeFolders(stdin); err != nil {
		return err
	}
	watch := request.watchExits()
	inspector := newInspector(request.Debugger)
	command, err := request.start(watch, inspector)
	if err != nil {
		return err
	}
	// This fails only if the runner has gone, which also closes stdin.
	reports.Encode(Report{SegmentsFD: request.openSegments()})

	orders := make(chan byte)
	go func() {
		defer close(orders)
		for order, err := stdin.ReadByte(); err == nil; order, err = stdin.ReadByte() {
			orders <- order
		}
	}()
	if err := reports.Encode(request.wait(command, watch, inspector, orders)); err != nil || request.Collect == "" {
		return err
	}
	restoreAccess(request.Collect)
	return dirstream.Pack(os.Stdout, os.DirFS(request.Collect))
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
	// When memory runs out, the kernel should kill a repro before the owner's own work.
	os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	unix.Umask(0o022)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

func (r Request) sandboxed() bool { return r.Root == "" }

func (r Request) makeFolders(streams *bufio.Reader) error {
	for _, folder := range r.Empty {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	for _, folder := range r.Folders {
		if err := dirstream.Unpack(streams, folder); err != nil {
			return err
		}
	}
	return nil
}

// start returns the process id of the command.
func (r Request) start(watch *exitwatch.Watch, inspector *inspector) (int, error) {
	lowerLimit(unix.RLIMIT_CORE, 1) // unlike 0, this also keeps a core from being piped to the host's crash handler
	if r.sandboxed() {
		lowerLimit(unix.RLIMIT_NPROC, r.Tasks)
	}
	devNull, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer devNull.Close()
	defer syscall.Close(stdoutFD)
	defer syscall.Close(stderrFD)
	fork := func() (int, error) {
		command, err := syscall.ForkExec("/bin/sh", shellArguments(r.Script), &syscall.ProcAttr{
			Dir: r.Dir, Env: r.Env,
			Files: []uintptr{devNull.Fd(), stdoutFD, stderrFD},
			Sys:   &syscall.SysProcAttr{Setpgid: true, Ptrace: inspector.AtCrash},
		})
		return command, os.NewSyscallError("starting sh", err)
	}
	if inspector.AtCrash {
		return inspector.startTraced(fork)
	}
	if watch != nil {
		return watch.Start(fork)
	}
	return fork()
}

func lowerLimit(resource int, to uint64) {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) == nil {
		to = min(to, limit.Max)
		unix.Setrlimit(resource, &unix.Rlimit{Cur: to, Max: to})
	}
}

func remove(root string) {
	if os.RemoveAll(root) != nil {
		restoreAccess(root)
		os.RemoveAll(root)
	}
}

// restoreAccess gives back the owner's permissions on files and folders from which the command removed them.
func restoreAccess(folder string) {
	fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		wanted := fs.FileMode(0o400)
		if entry.IsDir() {
			wanted = 0o700
		}
		if info, err := entry.Info(); err == nil && info.Mode()&wanted != wanted { // a link has every permission
			os.Chmod(folder+"/"+name, info.Mode()|wanted)
		}
		return nil
	})
}
