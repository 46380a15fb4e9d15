package sandbox

import (
	"encoding/binary"
	"slices"
	"strings"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// denied lists calls that no GPU program needs, and that open much of the kernel to attack.
// ptrace is not among them: AddressSanitizer's leak check uses it, and it cannot leave the sandbox.
var denied = strings.Fields(`
	unshare setns mount umount2 pivot_root chroot open_tree move_mount fsopen fsconfig fsmount fspick mount_setattr
	add_key request_key keyctl bpf perf_event_open userfaultfd io_uring_setup io_uring_enter io_uring_register
	name_to_handle_at open_by_handle_at fanotify_init quotactl quotactl_fd lookup_dcookie syslog acct
	init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff
	settimeofday clock_settime iopl ioperm modify_ldt uselib vhangup`)

// Offsets in struct seccomp_data. An argument's offset is that of its low 32 bits on a little-endian machine.
const (
	callOffset           = 0
	archOffset           = 4
	firstArgumentOffset  = 16
	secondArgumentOffset = 24
)

// seccompFilter returns the filter as the kernel takes it.
func seccompFilter() ([]byte, error) {
	native, err := arch.GetInfo("")
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Clone(denied), func(name string) bool {
		_, exists := native.SyscallNames[name]
		return !exists
	})
	policy := seccomp.Policy{
		DefaultAction: seccomp.ActionAllow,
		Syscalls:      []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, Names: names}},
	}
	byName, err := policy.Assemble()
	if err != nil {
		return nil, err
	}
	program, err := bpf.Assemble(append(specialRules(uint32(native.ID)), byName...))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, program)
}

// specialRules are those that the library cannot express: other error numbers, other
// architectures, and arguments of which the kernel reads only 32 bits.
func specialRules(native uint32) []bpf.Instruction {
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }
	fail := func(errno unix.Errno) bpf.Instruction {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	on := func(call uint32, rule ...bpf.Instruction) []bpf.Instruction {
		skipOtherCalls := bpf.JumpIf{Val: call, SkipFalse: uint8(len(rule))}
		return append([]bpf.Instruction{load(callOffset), skipOtherCalls}, rule...)
	}
	return slices.Concat(
		// Another architecture's calls have other numbers, and would pass every rule.
		[]bpf.Instruction{
			load(archOffset), bpf.JumpIf{Val: native, SkipTrue: 1},
			bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		},
		// A filter cannot read clone3's flags. The C library falls back on clone.
		on(unix.SYS_CLONE3, fail(unix.ENOSYS)),
		on(unix.SYS_CLONE, load(firstArgumentOffset),
			bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.CLONE_NEWUSER, SkipFalse: 1}, fail(unix.EPERM)),
		// Some families, such as vsock, are not confined by a network namespace.
		on(unix.SYS_SOCKET, load(firstArgumentOffset),
			bpf.JumpIf{Val: unix.AF_UNIX, SkipTrue: 4}, bpf.JumpIf{Val: unix.AF_INET, SkipTrue: 3},
			bpf.JumpIf{Val: unix.AF_INET6, SkipTrue: 2}, bpf.JumpIf{Val: unix.AF_NETLINK, SkipTrue: 1},
			fail(unix.EAFNOSUPPORT)),
		on(unix.SYS_IOCTL, load(secondArgumentOffset),
			bpf.JumpIf{Val: unix.TIOCSTI, SkipTrue: 2}, bpf.JumpIf{Val: unix.TIOCSETD, SkipTrue: 1},
			bpf.JumpIf{Val: unix.TIOCLINUX, SkipFalse: 1}, fail(unix.EPERM)),
	)
}
