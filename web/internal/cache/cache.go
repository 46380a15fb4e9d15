// Package cache keeps the responses that many people ask for when a link to a report is posted.
package cache

import (
	"hash/maphash"
	"strconv"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

const (
	// maxResponses and maxResponseBytes keep the cache to 64 MiB before compression. The least
	// recently used response goes first, and a larger one is made again for each request.
	maxResponses     = 128
	maxResponseBytes = 512 << 10
	// versionCounters is how many counters all reports share, so that memory does not grow with their
	// number. Reports that share one only invalidate each other's responses early.
	versionCounters = 1024
)

// A Cache is safe for concurrent use.
type Cache struct {
	responses *lru.Cache[string, *Response]
	building  singleflight.Group

	// A report's version is part of its keys, and a change to the report raises it. A response that
	// was being built during the change is then stored under a key that nobody asks for again.
	versions [versionCounters]atomic.Int64
	seed     maphash.Seed
}

// New makes an empty cache.
func New() *Cache {
	responses, _ := lru.New[string, *Response](maxResponses) // fails only for a size below 1
	return &Cache{responses: responses, seed: maphash.MakeSeed()}
}

func (c *Cache) version(reportID string) *atomic.Int64 {
	return &c.versions[maphash.String(c.seed, reportID)%versionCounters]
}

// Invalidate outdates every key that ReportKey has given for the report.
func (c *Cache) Invalidate(reportID string) { c.version(reportID).Add(1) }

// ReportKey makes the key of a response that is valid until its report changes. The name must
// differ between reports.
func (c *Cache) ReportKey(reportID, name string) string {
	return strconv.FormatInt(c.version(reportID).Load(), 10) + name
}

// Get builds a missing response once, however many ask for it at the same time. It keeps the response
// only if build says so.
func (c *Cache) Get(key string, build func() (response *Response, keep bool, err error)) (*Response, error) {
	if found, ok := c.responses.Get(key); ok {
		return found, nil
	}
	shared, err, _ := c.building.Do(key, func() (any, error) {
		response, keep, err := build()
		if err == nil && keep && len(response.Body) <= maxResponseBytes {
			c.responses.Add(key, response)
		}
		return response, err
	})
	return shared.(*Response), err
}
