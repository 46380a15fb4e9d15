// Package exitwatch reads the kernel's high-water marks of a process's memory just before they are lost, which is
// when it exits or executes another program. Seccomp holds those calls meanwhile. Tracing the process instead would
// break sanitizers and debuggers. The package is for process 1 of a sandbox.
package exitwatch

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"gpurepro/runner/internal/proctree"
)

// Peaks are the highest marks of any one process, in bytes.
type Peaks struct {
	AddressSpace, Resident int64
	// Complete says that every process was read at its end. One that dies of a signal is not.
	Complete bool
	// Disturbed says that the command may have gone wrong because of the watch. A signal can interrupt a held call,
	// which then fails, and the C library crashes if exit_group fails.
	Disturbed bool
}

// A Watch follows one command and its descendants.
type Watch struct {
	ignore  func(id int) bool
	watched chan func() // runs a function on the thread whose calls are held
	command int

	mu          sync.Mutex // guards the rest
	peaks       Peaks
	ended       map[int]bool // the threads that were read at their end
	interrupted bool
	stopping    bool
}

// New returns a watch that leaves out of its peaks the threads that ignore names. It fails on kernels before 5.7,
// and where a container's runtime already listens to seccomp.
func New(ignore func(id int) bool) (*Watch, error) {
	w := &Watch{ignore: ignore, watched: make(chan func()), ended: map[int]bool{}}
	go func() {
		runtime.LockOSThread()
		for do := range w.watched {
			do()
		}
	}()
	var calls listener
	var err error
	w.onWatchedThread(func() {
		calls, err = holdCalls(unix.SYS_EXIT_GROUP, unix.SYS_EXIT, unix.SYS_EXECVE, unix.SYS_EXECVEAT)
	})
	if err != nil {
		return nil, err
	}
	go w.listen(calls)
	return w, nil
}

func (w *Watch) onWatchedThread(do func()) {
	done := make(chan struct{})
	w.watched <- func() {
		defer close(done)
		do()
	}
	<-done
}

// Start calls fork, which starts the command and returns its id.
func (w *Watch) Start(fork func() (int, error)) (int, error) {
	// The forking thread cannot be paused until its child's exec is released. A garbage collection would wait for
	// that thread, with the listener already paused. After this one, the next is megabytes away.
	runtime.GC()
	var err error
	w.onWatchedThread(func() { w.command, err = fork() })
	return w.command, err
}

func (w *Watch) listen(calls listener) {
	// The first call starts the command, from a process that still has our own memory.
	for first := true; ; first = false {
		call, err := calls.receive()
		w.mu.Lock()
		if err == nil && !first {
			w.read(int(call.thread), int(call.number))
		}
		if err == nil {
			err = calls.release(call)
		}
		w.interrupted = w.interrupted || err != nil && !w.stopping
		w.mu.Unlock()
	}
}

// read takes the marks of a thread's process, and notes which threads its call will end.
func (w *Watch) read(thread, call int) {
	figures := proctree.Figures(thread)
	process := int(figures["Tgid"])
	if figures["VmPeak"] == 0 || process == os.Getpid() {
		return
	}
	if !w.ignore(thread) {
		w.peaks.AddressSpace = max(w.peaks.AddressSpace, figures["VmPeak"])
		w.peaks.Resident = max(w.peaks.Resident, figures["VmHWM"])
	}
	if call == unix.SYS_EXIT {
		w.ended[thread] = true
		return
	}
	for _, other := range proctree.Threads(thread) {
		w.ended[other] = call == unix.SYS_EXIT_GROUP || other != process // an exec keeps the process's own id
	}
}

// BeforeKill reads the processes that are left. It does so only once.
func (w *Watch) BeforeKill() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopping {
		return
	}
	w.stopping = true
	for process := range proctree.Descendants(os.Getpid()) {
		w.read(proctree.LiveThread(process), unix.SYS_EXIT_GROUP)
	}
}

// Finish is called once every process has ended, and is told whether the command failed.
func (w *Watch) Finish(failed bool) Peaks {
	complete := w.allEnded()
	suspect := failed || !complete
	if suspect {
		w.catchUp()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.peaks.Complete, w.peaks.Disturbed = complete, suspect && w.interrupted
	return w.peaks
}

// allEnded finds out which threads there have been from their ids, which a sandbox gives out in order.
func (w *Watch) allEnded() bool {
	load, _ := os.ReadFile("/proc/loadavg")
	newest, _ := strconv.Atoi(strings.TrimSpace(string(load[strings.LastIndexByte(string(load), ' ')+1:])))
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, own := range proctree.Threads(os.Getpid()) {
		if own <= newest {
			w.ended[own] = true
		}
	}
	for id := range w.ended {
		if id > newest {
			return false // the ids have run out and begun again
		}
	}
	for id := w.command; id <= newest; id++ {
		if !w.ended[id] {
			return false
		}
	}
	return newest >= w.command
}

// catchUp gives the listener time to learn of interrupted calls. Each exec here fails, but only after the listener
// has had its turn.
func (w *Watch) catchUp() {
	w.onWatchedThread(func() {
		unix.Syscall(unix.SYS_EXECVE, 0, 0, 0)
		time.Sleep(2 * time.Millisecond)
		unix.Syscall(unix.SYS_EXECVE, 0, 0, 0)
	})
}
