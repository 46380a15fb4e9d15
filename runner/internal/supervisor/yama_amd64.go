package supervisor

import "golang.org/x/sys/unix"

const callInstruction = "\x0f\x05" // syscall

func withPrctl(r unix.PtraceRegs, instruction, option, value uint64) unix.PtraceRegs {
	r.Rip, r.Rax, r.Rdi, r.Rsi = instruction, unix.SYS_PRCTL, option, value
	r.Rdx, r.R10, r.R8 = 0, 0, 0
	r.Orig_rax = ^uint64(0) // The kernel must not restart the call that the thread was waiting in.
	return r
}
