package quota

import "sync"

// Bodies and responses are held whole, in memory or on disk, for as long as a slow connection takes, so the
// large ones of visitors are counted.
const (
	// FreeBodyBytes is the largest request body that is not counted. Every form without files fits.
	FreeBodyBytes = 64 << 10
	// FreeResponseBytes is the largest response that is not counted. Ordinary pages fit.
	FreeResponseBytes = 512 << 10
	// AddressTransferBytes is how much one address may have under way. A larger transfer counts as
	// this much, so it goes through when it is that address's only one.
	AddressTransferBytes = 32 << 20
	// totalTransferBytes is how much all visitors together may have under way.
	totalTransferBytes = 4 * AddressTransferBytes
	// spooledDiscount is how many bytes of a download on disk count as one.
	spooledDiscount = 8
)

// transfers counts the bytes that each address has under way. The zero value is ready to use.
type transfers struct {
	mu        sync.Mutex
	total     int            // guarded by mu
	byAddress map[string]int // guarded by mu
}

// add changes an address's count, unless that would pass a limit. A negative change always succeeds.
func (t *transfers) add(address string, bytes int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byAddress[address]+bytes > AddressTransferBytes {
		return Exceeded("your address has other large uploads or downloads under way; let them finish, and try again")
	}
	if t.total+bytes > totalTransferBytes {
		return Exceeded("the server is busy with other visitors' large uploads and downloads; " +
			"try again in a minute, or sign in")
	}
	if t.byAddress == nil {
		t.byAddress = map[string]int{}
	}
	t.total += bytes
	t.byAddress[address] += bytes
	if t.byAddress[address] == 0 {
		delete(t.byAddress, address)
	}
	return nil
}

// TransferBytes is how much is counted for all addresses together.
func (l *Limiter) TransferBytes() int {
	l.transfers.mu.Lock()
	defer l.transfers.mu.Unlock()
	return l.transfers.total
}
