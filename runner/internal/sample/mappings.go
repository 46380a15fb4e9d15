package sample

import (
	"iter"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
)

// A mapping is one entry of /proc/PID/smaps.
type mapping struct {
	start, end    uint64
	rights        string
	device, inode uint64
	name          string

	size, resident, anonymous repro.Size
	proportional              repro.Size // has each resident page divided among the processes that share it
}

func parseMappings(smaps string) iter.Seq[mapping] {
	return func(yield func(mapping) bool) {
		var m mapping
		for line := range strings.Lines(smaps) {
			switch first, rest, _ := strings.Cut(line, " "); first {
			case "Size:":
				m.size = kilobytes(rest)
			case "Rss:":
				m.resident = kilobytes(rest)
			case "Pss:":
				m.proportional = kilobytes(rest)
			case "Anonymous:":
				m.anonymous = kilobytes(rest)
			case "VmFlags:": // the last line of an entry
				if !yield(m) {
					return
				}
			default:
				if !strings.Contains(first, ":") {
					m = parseHeading(line)
				}
			}
		}
	}
}

// parseHeading reads addresses, rights, offset, device, inode and perhaps a name.
func parseHeading(line string) mapping {
	columns := append(strings.SplitN(line, " ", 6), "", "", "", "", "")
	m := mapping{rights: columns[1], name: strings.TrimSpace(columns[5])}
	m.start, m.end = hexPair(columns[0], "-")
	major, minor := hexPair(columns[3], ":")
	m.device = unix.Mkdev(uint32(major), uint32(minor))
	m.inode, _ = strconv.ParseUint(columns[4], 10, 64)
	return m
}

func hexPair(text, separator string) (first, second uint64) {
	before, after, _ := strings.Cut(text, separator)
	first, _ = strconv.ParseUint(before, 16, 64)
	second, _ = strconv.ParseUint(after, 16, 64)
	return first, second
}
