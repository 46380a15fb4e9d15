package loadqueue

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A keyedSemaphore has one semaphore for each key that is in use, and forgets the others.
type keyedSemaphore struct {
	size int64 // how many may hold one key at once

	mu    sync.Mutex
	byKey map[string]*keyState // guarded by mu
}

type keyState struct {
	semaphore *semaphore.Weighted
	users     int // those who hold the key or wait for it; guarded by keyedSemaphore.mu
}

func newKeyedSemaphore(size int64) *keyedSemaphore {
	return &keyedSemaphore{size: size, byKey: map[string]*keyState{}}
}

func (k *keyedSemaphore) acquire(ctx context.Context, key string) (release func(), err error) {
	own := k.addUsers(key, +1)
	if err := own.Acquire(ctx, 1); err != nil {
		k.addUsers(key, -1)
		return nil, err
	}
	return func() {
		own.Release(1)
		k.addUsers(key, -1)
	}, nil
}

// addUsers changes the count of a key's users, and returns the key's semaphore.
func (k *keyedSemaphore) addUsers(key string, change int) *semaphore.Weighted {
	k.mu.Lock()
	defer k.mu.Unlock()
	state := k.byKey[key]
	if state == nil {
		state = &keyState{semaphore: semaphore.NewWeighted(k.size)}
		k.byKey[key] = state
	}
	state.users += change
	if state.users == 0 {
		delete(k.byKey, key)
	}
	return state.semaphore
}

func (k *keyedSemaphore) users(key string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	if state := k.byKey[key]; state != nil {
		return state.users
	}
	return 0
}
