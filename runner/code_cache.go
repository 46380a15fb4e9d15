package runner

import (
	"crypto/sha256"
	"encoding/json"
	"io"

	"gpurepro/internal/listing"
	"gpurepro/runner/internal/devicecode"
)

// identifyingBytes is how much of a built folder's stream is hashed. Its start has the times of its first files.
const identifyingBytes = 16 << 10

// cacheKey is empty for a build that no later run will find. It covers the built folder itself, so that a build
// which was evicted and made again does not get the listing of the earlier one.
func (k *codeKeeper) cacheKey() string {
	if k.built.key == "" {
		return ""
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, io.LimitReader(k.built.folder.Reader(), identifyingBytes)); err != nil {
		return ""
	}
	request := k.dumpRequest()
	return cacheKey("code", devicecode.Version, k.built.key, digest.Sum(nil), request.Capability, request.ForcesJIT)
}

// cached returns a listing with its JSON, which is nil if the cache has none.
func (k *codeKeeper) cached(key string) (found listing.Listing, content []byte) {
	if key == "" {
		return found, nil
	}
	entry := k.runner.cache.Get(key)
	if entry == nil {
		return found, nil
	}
	defer entry.Close()
	content, err := io.ReadAll(entry.Reader())
	if err != nil || json.Unmarshal(content, &found) != nil {
		return listing.Listing{}, nil
	}
	return found, content
}

// cache ignores a failure, which only costs the next run some time.
func (k *codeKeeper) cache(key string, content []byte) {
	if key == "" {
		return
	}
	entry, _ := k.runner.cache.Put(key, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
	entry.Close()
}
