package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"gpurepro/runner/internal/proctree"
)

// admitDebuggers is for Yama's ptrace_scope of 1, under which a process may be traced only by its ancestors, or by the
// descendants of one that it names. We are an ancestor, and a debugger is not, so we have the process name us.
// If that fails, so does the debugger, and the run says so.
func (in *inspector) admitDebuggers(process int) {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if string(bytes.TrimSpace(scope)) == "1" {
		in.prctlIn(proctree.LiveThread(process), unix.PR_SET_PTRACER, uint64(os.Getpid()))
	}
}

// prctlIn has a stopped thread make one call, and then puts its registers back.
func (in *inspector) prctlIn(thread int, option, value uint64) error {
	if err := unix.PtraceSeize(thread); err != nil {
		return err
	}
	defer unix.PtraceDetach(thread)
	if _, err := in.awaitStop(thread); err != nil {
		return err
	}
	instruction, err := findCallInstruction(thread)
	if err != nil {
		return err
	}
	var saved unix.PtraceRegs
	if err := unix.PtraceGetRegs(thread, &saved); err != nil {
		return err
	}
	defer unix.PtraceSetRegs(thread, &saved)
	call := withPrctl(saved, instruction, option, value)
	if err := unix.PtraceSetRegs(thread, &call); err != nil {
		return err
	}
	for range 8 { // A pending signal stops the thread before it has taken its step.
		unix.PtraceSingleStep(thread)
		if stop, err := in.awaitStop(thread); err != nil || stop.status.TrapCause() == 0 {
			return err
		}
	}
	return errors.New("the thread took no step")
}

func (in *inspector) awaitStop(thread int) (traceStop, error) {
	for timeUp := time.After(traceWait); ; {
		select {
		case stop := <-in.stops:
			if stop.thread == thread {
				return stop, nil
			}
		case <-in.over:
			return traceStop{}, errors.New("the command is being ended")
		case <-timeUp:
			return traceStop{}, errors.New("the thread did not stop")
		}
	}
}

// findCallInstruction looks in the code that the kernel maps into every process, so that no code need be changed.
func findCallInstruction(thread int) (address uint64, err error) {
	maps, _ := os.ReadFile(fmt.Sprint("/proc/", thread, "/maps"))
	for line := range bytes.Lines(maps) {
		if !bytes.HasSuffix(line, []byte(" [vdso]\n")) {
			continue
		}
		var from, to uint64
		fmt.Sscanf(string(line), "%x-%x", &from, &to)
		code := make([]byte, min(to-from, 64<<10))
		unix.PtracePeekText(thread, uintptr(from), code)
		if at := bytes.Index(code, []byte(callInstruction)); at > 0 {
			return from + uint64(at), nil
		}
	}
	return 0, errors.New("there is no instruction to make a call with")
}
