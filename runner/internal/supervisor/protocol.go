// Package supervisor is the parent of every command, and process 1 of its sandbox. It reports how
// the command really ended, which neither a shell nor bubblewrap does, and leaves no process behind.
//
// Any binary that imports this package becomes a supervisor when started with Argument. That
// happens in init, ahead of slow initialisers such as the syntax highlighter's. Go initialises
// ready packages in order of name, so importing one that comes late, such as regexp or net, would let
// the slow ones go first. A test in e2e checks the real program.
//
// On stdin the supervisor reads a Request, and then a dirstream for each of its Folders. Freeze and Inspect
// may follow. When stdin closes, because the runner closed it or died, the supervisor ends every process. On stdout it
// writes one Report as the command starts, another when every process has ended, and then a dirstream of the folder
// to Collect.
package supervisor

import (
	"syscall"

	"gpurepro/runner/internal/exitwatch"
)

// Argument makes a binary a supervisor.
const Argument = "gpurepro-supervisor"

// These bytes take the place of closing stdin for a command that has hung, and that has a Debugger.
const (
	Freeze  = 'f' // stop every process, and report the command as it is now, whatever happens later
	Inspect = 'i' // run the Debugger, and then end every process
)

// The descriptors that become the command's stdout and stderr.
const (
	stdoutFD = 3
	stderrFD = 4
)

// ScratchMounts hold all the files that a command can write in a sandbox.
var ScratchMounts = []string{"/", "/dev/shm"}

// A Request is one command to supervise.
type Request struct {
	// Root is a temporary folder to make and remove. It is empty in a sandbox, where every folder is temporary.
	Root    string
	Empty   []string // folders to make
	Folders []string // folders to fill from the dirstreams that follow
	Dir     string
	Script  string
	Env     []string
	Collect string // a folder to send back, if any
	Notes   string // a small file to send back in the last Report, if any

	Debugger Debugger // the zero value for none

	// These apply in a sandbox only.
	Tasks      uint64 // the kernel's limit on processes and threads
	Scratch    int64  // the bytes that files may take
	ExactPeaks bool   // read the memory of each process as it ends
}

// A Report says how the command ended. The first, as it starts, has only a Failure or SegmentsFD.
type Report struct {
	Failure    string // the supervisor's own error, never the command's
	SegmentsFD int    // the supervisor's descriptor of the sandbox's /proc/sysvipc/shm, or 0

	Status      syscall.WaitStatus
	Killed      bool // the supervisor ended the command
	Stragglers  bool // some processes outlived the command, and had to be ended
	ScratchFull bool
	Peaks       exitwatch.Peaks
	Notes       []byte
	Inspections []Inspection
}
