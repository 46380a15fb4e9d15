package intel

import (
	"cmp"
	"encoding/binary"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu/drm"
)

// Neither driver puts a card's memory in /sys. These follow the kernel's i915_drm.h and xe_drm.h.
const (
	i915Query, i915MemoryRegions, i915HeaderBytes = 0xc0106479, 4, 16
	xeQuery, xeMemoryRegions, xeHeaderBytes       = 0xc0286440, 1, 8

	// Both drivers begin a region with its class, and have its size at the same place.
	regionBytes, sizeOffset = 88, 8
	systemClass, cardClass  = 0, 1
)

// memory is a card's own, or for a GPU inside the CPU the main memory that it can use. It is 0 if unknown.
func memory(card drm.Card) repro.Size {
	node, err := card.Open()
	if err != nil {
		return 0
	}
	defer node.Close()
	ask, headerBytes := askI915, i915HeaderBytes
	if card.Driver == "xe" {
		ask, headerBytes = askXe, xeHeaderBytes
	}
	length := ask(node, nil)
	if length <= headerBytes {
		return 0
	}
	answer := make([]byte, length)
	ask(node, answer)
	return totalOf(answer[headerBytes:])
}

func totalOf(regions []byte) repro.Size {
	byClass := map[uint16]repro.Size{}
	for region := range slices.Chunk(regions, regionBytes) {
		if len(region) == regionBytes {
			byClass[binary.NativeEndian.Uint16(region)] += repro.Size(binary.NativeEndian.Uint64(region[sizeOffset:]))
		}
	}
	return cmp.Or(byClass[cardClass], byClass[systemClass])
}

// askI915 and askXe fill in the answer, and return its length. With no room for it, they only tell the length.
func askI915(node *os.File, answer []byte) int {
	type item struct {
		id     uint64
		length int32
		_      uint32
		data   *byte
	}
	query := struct {
		count, _ uint32
		item     *item
	}{count: 1, item: &item{id: i915MemoryRegions, length: int32(len(answer)), data: unsafe.SliceData(answer)}}
	unix.Syscall(unix.SYS_IOCTL, node.Fd(), i915Query, uintptr(unsafe.Pointer(&query)))
	return int(query.item.length)
}

func askXe(node *os.File, answer []byte) int {
	query := struct {
		_          uint64
		id, length uint32
		data       *byte
		_          [2]uint64
	}{id: xeMemoryRegions, length: uint32(len(answer)), data: unsafe.SliceData(answer)}
	unix.Syscall(unix.SYS_IOCTL, node.Fd(), xeQuery, uintptr(unsafe.Pointer(&query)))
	return int(query.length)
}
