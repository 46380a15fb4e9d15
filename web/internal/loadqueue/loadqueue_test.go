package loadqueue

import (
	"context"
	"testing"
	"testing/synctest"

	"gpurepro/repro"
)

type sizedLoad struct {
	Load
	size repro.Size
}

func load(address, subject string, size repro.Size) sizedLoad {
	return sizedLoad{Load: Load{Address: address, Subject: subject}, size: size}
}

// waits starts a load that lasts until ctx ends, and reports whether it had to wait.
func waits(ctx context.Context, q *Queue, l sizedLoad) bool {
	acquired := make(chan bool, 1)
	go func() {
		if release, err := q.Acquire(ctx, l.Load, func() (repro.Size, error) { return l.size, nil }); err == nil {
			acquired <- true
			context.AfterFunc(ctx, release)
		}
	}()
	synctest.Wait()
	return len(acquired) == 0
}

func TestLoadsAreSharedOutByAddressRunAndSize(t *testing.T) {
	const medium, huge = smallLoadBytes + 1, 2 * largeLoadsBytes
	var flood, crowd []sizedLoad
	for _, name := range []string{"a", "b", "c", "d"} {
		flood = append(flood, load("eager", name, 0))
		crowd = append(crowd, load(name, "a", medium))
	}
	heavy := []sizedLoad{load("one", "a", huge), load("one", "b", huge)}
	for name, c := range map[string]struct {
		earlier []sizedLoad
		next    sizedLoad
		waits   bool
	}{
		"a flood waits for itself":           {earlier: flood, next: load("eager", "e", 0), waits: true},
		"a flood leaves room for others":     {earlier: flood, next: load("other", "e", 0)},
		"a crowd at a run takes turns":       {earlier: crowd, next: load("other", "a", medium), waits: true},
		"a crowd leaves room for other runs": {earlier: crowd, next: load("other", "e", medium)},
		"a huge run is the only large one":   {earlier: heavy, next: load("other", "e", medium), waits: true},
		"a huge run holds up no small load":  {earlier: heavy, next: load("one", "a", 0)},
	} {
		synctest.Test(t, func(t *testing.T) {
			q := New()
			ctx, cancel := context.WithCancel(t.Context())
			for _, l := range c.earlier {
				waits(ctx, q, l)
			}
			if waits(ctx, q, c.next) != c.waits {
				t.Errorf("it is not so that %s", name)
			}
			cancel()
			synctest.Wait()
			for _, p := range []*pool{q.small, q.large} {
				if left := len(p.addresses.byKey) + len(p.subjects.byKey); left > 0 {
					t.Errorf("%s: %d keys are remembered", name, left)
				}
			}
		})
	}
}
