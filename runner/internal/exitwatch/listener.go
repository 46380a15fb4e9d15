package exitwatch

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A listener is the descriptor on which seccomp announces the calls that it holds. See seccomp_unotify(2).
type listener uintptr

// A heldCall has the layout of struct seccomp_notif.
type heldCall struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      [60]byte
}

// An answer has the layout of struct seccomp_notif_resp.
type answer struct {
	id    uint64
	_     [12]byte
	flags uint32
}

// holdCalls makes these calls wait for the listener, in this thread and in all that descend from it.
// The sandbox's own filter has already ruled out the calls of other architectures.
func holdCalls(numbers ...uint32) (listener, error) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // loads the call's number
	for _, number := range numbers {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	install := func(flag uintptr) (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|flag, uintptr(unsafe.Pointer(&program)))
		return fd, errno
	}
	// From Linux 5.19, a signal cannot interrupt a call that the listener has received.
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		// This flag of Linux 5.7 does nothing here, but keeps out the kernels that cannot release a held call.
		fd, errno = install(unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH)
	}
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	// From Linux 6.6 the listener can be woken on the caller's processor, which shortens the wait.
	unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return listener(fd), nil
}

// receive waits for the next call. It fails once for each call that a signal interrupted before it was received.
func (l listener) receive() (heldCall, error) {
	var call heldCall
	err := l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call))
	return call, err
}

// release lets a call go ahead. It fails if a signal has interrupted the call.
func (l listener) release(call heldCall) error {
	goAhead := answer{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	return l.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&goAhead))
}

func (l listener) control(request uintptr, argument unsafe.Pointer) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(argument))
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}
