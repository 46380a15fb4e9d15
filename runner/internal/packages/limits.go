package packages

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/runner/internal/diskcache"
)

const (
	sizeCheckInterval = 200 * time.Millisecond
	// fullDiskBytes is the free space below which we blame the disk for a failure that has not named it.
	fullDiskBytes = 1 << 20
)

func (in *Installer) withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	reason := fmt.Sprintf("the limit is %s (--max-install-time)", in.config.MaxTime)
	return awake.WithTimeoutCause(ctx, in.config.MaxTime, &Error{Kind: TimeLimit, Reason: reason})
}

func (in *Installer) tooLarge() *Error {
	return &Error{Kind: TooLarge, Reason: fmt.Sprintf("the limit is %s (--max-packages)", in.config.MaxSize)}
}

// withSizeLimit ends ctx when one of the folders outgrows the whole cache, so that a script cannot fill the disk.
// Measuring them is slow, so it waits until the disk has lost that much space.
func (in *Installer) withSizeLimit(ctx context.Context, folders ...string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	limit, freeAtStart := int64(in.config.MaxSize), in.freeBytes()
	stopChecks := every(sizeCheckInterval, func() {
		for _, folder := range folders {
			if freeAtStart-in.freeBytes() > limit && diskcache.Size(folder) > limit {
				cancel(in.tooLarge())
			}
		}
	})
	return ctx, func() {
		stopChecks()
		cancel(nil)
	}
}

// freeBytes is -1 if the disk does not say.
func (in *Installer) freeBytes() int64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(in.config.Folder, &disk) != nil || disk.Blocks == 0 {
		return -1
	}
	return int64(disk.Bavail) * int64(disk.Bsize)
}

func (in *Installer) diskIsFull() bool {
	free := in.freeBytes()
	return free >= 0 && free < fullDiskBytes
}

// every calls f at intervals. No call is running once stop has returned.
func every(interval time.Duration, f func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
				f()
			}
		}
	}()
	return func() { done <- struct{}{} }
}
