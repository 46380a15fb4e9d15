package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"gpurepro/repro"
)

func realRecords(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/cuda.records")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func header(dropped uint64) []byte {
	return binary.LittleEndian.AppendUint64(append([]byte(magic), make([]byte, 8)...), dropped)
}

// kernel lays out a record of process 5 and stream 7, as native/record.c does.
func kernel(name string, start, end uint64) []byte {
	record := append(make([]byte, headSize), name+"\x00\x00\x00"...)
	record = append(record, make([]byte, -len(record)&(alignment-1))...)
	binary.LittleEndian.PutUint32(record, uint32(len(record)))
	record[4], record[5], record[8], record[12] = 1, 2, 5, 7
	binary.LittleEndian.PutUint64(record[16:], start)
	binary.LittleEndian.PutUint64(record[24:], end)
	return record
}

func names(s repro.Span) string { return s.Name }

func TestSpansAreOnTheRunsClock(t *testing.T) {
	file := slices.Concat(header(3), kernel("early", 99, 200), kernel("_Z1APi", 100, 150), kernel("open", 170, 0))
	var got []repro.Span
	dropped, err := Read(bytes.NewReader(file), 100, func(s repro.Span) { got = append(got, s) })
	want := []repro.Span{
		{Kind: repro.SpanKernel, Name: "A(int*)", Start: 0, End: 50, Process: 5, Lane: "stream 7"},
		{Kind: repro.SpanKernel, Name: "open", Start: 70, End: 70, Process: 5, Lane: "stream 7", Unfinished: true},
	}
	if !slices.Equal(got, want) || dropped != 3 || err != nil {
		t.Errorf("got %+v, %d dropped, %v", got, dropped, err)
	}
}

func TestAMalformedRecordHidesNoOther(t *testing.T) {
	with := func(at int, value byte) []byte {
		record := kernel("bad", 2, 3)
		record[at] = value
		return record
	}
	for name, bad := range map[string][]byte{
		"withdrawn or half written": with(4, 0),
		"unknown lane":              with(5, 99),
		"longer than its chunk":     with(3, 1),
		"text without an end":       append(kernel("bad", 2, 3)[:headSize], "unending"...),
		"no name":                   kernel("", 2, 3),
		"backwards":                 kernel("bad", 3, 2),
		"beyond the clock":          kernel("bad", 2, math.MaxUint64),
		"claimed but not written":   make([]byte, 48),
	} {
		t.Run(name, func(t *testing.T) {
			file := slices.Concat(header(0), kernel("before", 1, 2), bad, kernel("after", 4, 5))
			decode(t, file).expect(t, names, "before", "after")
		})
	}
}

func TestATruncatedFileKeepsItsWholeRecords(t *testing.T) {
	data := realRecords(t)
	whole, kept := decode(t, data).spans, 0
	for size := range len(data) + 1 {
		spans := decode(t, data[:size]).spans
		if len(spans) < kept || len(spans) > kept+1 ||
			slices.ContainsFunc(spans, func(s repro.Span) bool { return !slices.Contains(whole, s) }) {
			t.Fatalf("%d bytes gave %d spans, and one more byte gave %+v", size-1, kept, spans)
		}
		kept = len(spans)
	}
}

func TestAnotherKindOfFileHasNoSpans(t *testing.T) {
	decode(t, slices.Concat(make([]byte, fileHeaderSize), kernel("stray", 1, 2))).expect(t, names)
}

func TestReadingStopsAtTheFileLimit(t *testing.T) {
	file := make([]byte, maxFileSize+chunkSize)
	copy(file, header(math.MaxUint64))
	copy(file[maxFileSize-40:], kernel("last", 1, 2))
	copy(file[maxFileSize:], kernel("over", 3, 4))
	r := decode(t, file)
	r.expect(t, names, "last")
	if r.dropped != maxDropped {
		t.Errorf("a forged count gave %d", r.dropped)
	}
}

func TestLongAndBinaryNamesBecomeShortText(t *testing.T) {
	r := decode(t, slices.Concat(header(0), kernel(strings.Repeat("é", maxText), 1, 2), kernel("a\xff", 2, 3),
		kernel("_Z!", 3, 4)))
	r.expect(t, names, strings.Repeat("é", 510)+"…", "a\uFFFD", "_Z!")
}

func TestAFailedReadIsAnError(t *testing.T) {
	broken := errors.New("broken")
	file := io.MultiReader(bytes.NewReader(header(0)), iotest.ErrReader(broken))
	if _, err := Read(file, 0, func(repro.Span) {}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(realRecords(f))
	f.Add(append(header(1), kernel("_ZN1a1bIiEEvT_", 1, 2)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := decode(t, data)
		if r.dropped < 0 || len(r.spans) > len(data)/headSize {
			t.Errorf("%d bytes gave %d spans and %d dropped", len(data), len(r.spans), r.dropped)
		}
		for _, s := range r.spans {
			if s.Start < 0 || s.End < s.Start || s.Name == "" || s.Kind == "" {
				t.Errorf("got %+v", s)
			}
			for _, text := range []string{s.Name, s.Detail, s.Error} {
				if len(text) > maxText || !utf8.ValidString(text) {
					t.Errorf("got the text %q", text)
				}
			}
		}
	})
}
