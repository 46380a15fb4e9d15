// Package loadqueue bounds the memory of requests that load a run or a repro, by having them wait
// for each other. Small loads never wait for large ones.
package loadqueue

import (
	"context"

	"golang.org/x/sync/semaphore"

	"gpurepro/repro"
)

const (
	// smallLoadBytes is the most JSON that counts as a small load.
	smallLoadBytes = 4 << 20
	// maxLoads is how many small loads may be under way at once, and also how many large ones.
	maxLoads = 4
	// largeLoadsBytes is how much JSON the large loads may hold together. A load that is larger than
	// this runs alone.
	largeLoadsBytes = 128 << 20
	// loadsPerAddress is how many loads of either size one address may have under way. It is below
	// maxLoads, so a flood from one address leaves room for others.
	loadsPerAddress = 2
	// loadsPerSubject is the same for one run or page, so a crowd at one run leaves room for others.
	loadsPerSubject = 1
	// bodiesBytes is how large the request bodies that are being worked on may be together. A larger one goes alone.
	bodiesBytes = 8 << 20
)

// A Queue is safe for concurrent use.
type Queue struct{ small, large, bodies *pool }

// New makes an empty queue.
func New() *Queue {
	return &Queue{small: newPool(maxLoads), large: newPool(largeLoadsBytes), bodies: newPool(bodiesBytes)}
}

// A Load says who asks for what.
type Load struct {
	Address string // the client's
	Subject string // a run's id, or a page's path
}

// AcquireSmall waits until a load that is known to be small may begin. The caller must not write to
// its client before it calls release, or a slow client would hold up others.
func (q *Queue) AcquireSmall(ctx context.Context, load Load) (release func(), err error) {
	return q.small.acquire(ctx, load, 1)
}

// Acquire is AcquireSmall for a load of any size. Measuring reads the database, so it counts as a
// small load itself.
func (q *Queue) Acquire(
	ctx context.Context, load Load, measure func() (repro.Size, error),
) (release func(), err error) {
	release, err = q.AcquireSmall(ctx, load)
	if err != nil {
		return nil, err
	}
	size, err := measure()
	if err == nil && size <= smallLoadBytes {
		return release, nil
	}
	release()
	if err != nil {
		return nil, err
	}
	weight := min(max(size, largeLoadsBytes/maxLoads), largeLoadsBytes)
	return q.large.acquire(ctx, load, int64(weight))
}

// AcquireBody waits until a request's body, which has arrived, may be worked on. Bodies have a queue of their own,
// so the caller may go on to load a run.
func (q *Queue) AcquireBody(ctx context.Context, address string, size repro.Size) (release func(), err error) {
	return q.bodies.acquire(ctx, Load{Address: address, Subject: address}, int64(min(size, bodiesBytes)))
}

// LargeLoads is how many large loads of a subject are waiting or under way.
func (q *Queue) LargeLoads(subject string) int { return q.large.subjects.users(subject) }

// A pool makes a load wait first behind others of its address, then behind others of its subject, and
// only then for the capacity that all share.
type pool struct {
	addresses, subjects *keyedSemaphore
	capacity            *semaphore.Weighted
}

func newPool(capacity int64) *pool {
	return &pool{
		addresses: newKeyedSemaphore(loadsPerAddress),
		subjects:  newKeyedSemaphore(loadsPerSubject),
		capacity:  semaphore.NewWeighted(capacity),
	}
}

func (p *pool) acquire(ctx context.Context, load Load, weight int64) (release func(), err error) {
	releaseAddress, err := p.addresses.acquire(ctx, load.Address)
	if err != nil {
		return nil, err
	}
	releaseSubject, err := p.subjects.acquire(ctx, load.Subject)
	if err != nil {
		releaseAddress()
		return nil, err
	}
	if err := p.capacity.Acquire(ctx, weight); err != nil {
		releaseSubject()
		releaseAddress()
		return nil, err
	}
	return func() {
		p.capacity.Release(weight)
		releaseSubject()
		releaseAddress()
	}, nil
}
