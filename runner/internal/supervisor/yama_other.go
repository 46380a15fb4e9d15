//go:build !amd64 && !arm64

package supervisor

import "golang.org/x/sys/unix"

// callInstruction is empty, so none is found and no call is made.
const callInstruction = ""

func withPrctl(r unix.PtraceRegs, _, _, _ uint64) unix.PtraceRegs { return r }
