package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/ianlancetaylor/demangle"

	"gpurepro/repro"
)

// The layout of a record file, which native/record.h describes.
const (
	magic          = "gpurepr1" // begins the file
	fileHeaderSize = 24         // the magic, the writers' position and the count of dropped records
	chunkSize      = 64 << 10   // no record lies in two chunks
	maxFileSize    = 64 << 20   // for an attempt; the tracer counts the records that do not fit
	headSize       = 32         // the part of a record before its texts
	alignment      = 8          // every record's size is a multiple of this

	flagInvalidatedCapture = 1 // the call ended a stream capture with an error
)

const (
	maxText    = 1024    // bytes in a span's name, detail or error; a longer one is shortened
	maxDropped = 1 << 40 // so that a forged count cannot overflow a sum
	// maxSymbols bounds the distinct symbols demangled for one file. Later ones stay mangled.
	maxSymbols = 20_000
)

var (
	kinds = map[byte]repro.SpanKind{
		1: repro.SpanKernel, 2: repro.SpanCopy, 3: repro.SpanMemset,
		4: repro.SpanCall, 5: repro.SpanDriver, 6: repro.SpanRange, 7: repro.SpanMark,
	}
	lanes = map[byte]string{1: "thread", 2: "stream", 3: "queue"}
)

// Read passes each span in a record file to yield, in no particular order, and returns how many
// more the tracer had no room for. The traced program could write anything to the file, so whatever
// is malformed is skipped, and an error is always the reader's own.
//
// origin is the start of the run on CLOCK_MONOTONIC. An Unfinished span has End equal to Start,
// since only the caller knows when the attempt ended.
func Read(file io.Reader, origin time.Duration, yield func(repro.Span)) (dropped int, err error) {
	d := decoder{origin: origin, symbols: map[string]string{}}
	buffer := make([]byte, chunkSize)
	for offset := 0; offset < maxFileSize; offset += chunkSize {
		n, err := io.ReadFull(file, buffer)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return dropped, fmt.Errorf("reading trace records: %w", err)
		}
		chunk := buffer[:n]
		if offset == 0 {
			if n < fileHeaderSize || !bytes.HasPrefix(chunk, []byte(magic)) {
				return 0, nil
			}
			dropped = int(min(binary.LittleEndian.Uint64(chunk[16:]), maxDropped))
			chunk = chunk[fileHeaderSize:]
		}
		d.chunk(chunk, yield)
		if n < chunkSize {
			break
		}
	}
	return dropped, nil
}

type decoder struct {
	origin  time.Duration
	symbols map[string]string // demangled, by symbol
}

func (d decoder) chunk(data []byte, yield func(repro.Span)) {
	for len(data) >= headSize {
		size := int(binary.LittleEndian.Uint32(data))
		if size < headSize || size > len(data) || size%alignment != 0 {
			data = data[alignment:] // padding, or room claimed by a thread that died before it wrote
			continue
		}
		if span, ok := d.span(data[:size]); ok {
			yield(span)
		}
		data = data[size:]
	}
}

func (d decoder) span(record []byte) (repro.Span, bool) {
	kind, lane, flags := kinds[record[4]], lanes[record[5]], record[6]
	start, end := binary.LittleEndian.Uint64(record[16:]), binary.LittleEndian.Uint64(record[24:])
	unfinished := end == 0
	if unfinished {
		end = start
	}
	texts := strings.SplitN(string(record[headSize:]), "\x00", 4)
	if kind == "" || lane == "" || len(texts) < 4 || texts[0] == "" ||
		end < start || end > math.MaxInt64 || time.Duration(start) < d.origin {
		return repro.Span{}, false
	}
	return repro.Span{
		Kind:               kind,
		Name:               d.readable(texts[0]),
		Detail:             d.readable(texts[1]),
		Error:              d.readable(texts[2]),
		Start:              time.Duration(start) - d.origin,
		End:                time.Duration(end) - d.origin,
		Process:            int(binary.LittleEndian.Uint32(record[8:])),
		Lane:               fmt.Sprint(lane, " ", binary.LittleEndian.Uint32(record[12:])),
		InvalidatedCapture: flags&flagInvalidatedCapture != 0,
		Unfinished:         unfinished,
	}, true
}

// readable demangles text if it is a C++ symbol, and makes it short and valid UTF-8.
func (d decoder) readable(text string) string {
	if name, ok := d.symbols[text]; ok {
		return name
	}
	if !strings.HasPrefix(text, "_Z") || len(d.symbols) >= maxSymbols {
		return shorten(text)
	}
	name := shorten(demangle.Filter(text, demangle.NoRust, demangle.MaxLength(11)))
	d.symbols[text] = name
	return name
}

func shorten(text string) string {
	const ellipsis = "…"
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText-len(ellipsis)], "") + ellipsis
	}
	return strings.Clone(text) // so that a span does not keep its whole record alive
}
