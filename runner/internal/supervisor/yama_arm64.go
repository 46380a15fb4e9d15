package supervisor

import "golang.org/x/sys/unix"

const callInstruction = "\x01\x00\x00\xd4" // svc #0

func withPrctl(r unix.PtraceRegs, instruction, option, value uint64) unix.PtraceRegs {
	r.Pc, r.Regs[8], r.Regs[0], r.Regs[1] = instruction, unix.SYS_PRCTL, option, value
	r.Regs[2], r.Regs[3], r.Regs[4] = 0, 0, 0
	return r
}
