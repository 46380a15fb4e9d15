package sample

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/proctree"
)

// A status is /proc/PID/status at one moment.
type status struct {
	id, ownID, parent int // ownID is the id inside the sandbox
	liveThread        int // the id under which /proc shows its memory
	name              string
	threads           int

	peak, size, residentPeak, resident, code repro.Size

	fields []repro.Field
}

// readProcess takes the figures from another thread if the main one has ended.
func readProcess(id int, sandboxed bool) status {
	leader := readStatus(id, sandboxed)
	if leader.size > 0 || leader.threads < 2 {
		return leader
	}
	live := readStatus(proctree.LiveThread(id), sandboxed)
	live.id, live.ownID, live.name = leader.id, leader.ownID, leader.name
	return live
}

func readStatus(id int, sandboxed bool) status {
	s := status{id: id, ownID: id, liveThread: id, fields: readFields(id, "status")}
	for _, field := range s.fields {
		switch field.Name {
		case "Name":
			s.name = field.Value
		case "PPid":
			s.parent, _ = strconv.Atoi(field.Value)
		case "NSpid":
			if sandboxed {
				s.ownID, _ = strconv.Atoi(field.Value[strings.LastIndexAny(field.Value, " \t")+1:])
			}
		case "Threads":
			s.threads, _ = strconv.Atoi(field.Value)
		case "VmPeak":
			s.peak = kilobytes(field.Value)
		case "VmSize":
			s.size = kilobytes(field.Value)
		case "VmHWM":
			s.residentPeak = kilobytes(field.Value)
		case "VmRSS":
			s.resident = kilobytes(field.Value)
		case "VmLib":
			s.code = kilobytes(field.Value)
		}
	}
	return s
}

func (s status) snapshot(at time.Duration) repro.Snapshot {
	return repro.Snapshot{
		Time: at, Process: s.ownID, Parent: s.parent, Name: s.name, Threads: s.threads,
		VmPeak: s.peak, VmSize: s.size, VmHWM: s.residentPeak, VmRSS: s.resident,
	}
}

// differsMuch reports whether the process has run another program, loaded a library, or grown or
// shrunk by a fifth.
func (s status) differsMuch(before status) bool {
	much := func(a, b repro.Size) bool { return max(a-b, b-a) > max(b/5, 4<<20) }
	return s.name != before.name || s.code != before.code ||
		much(s.size, before.size) || much(s.resident, before.resident)
}

// read returns a file of /proc/PID, which is empty if the process has gone.
func read(id int, file string) string {
	content, _ := os.ReadFile(fmt.Sprint("/proc/", id, "/", file))
	return string(content)
}

// readFields parses a file of "Name: value" lines.
func readFields(id int, file string) []repro.Field {
	var fields []repro.Field
	for line := range strings.Lines(read(id, file)) {
		if name, value, ok := strings.Cut(line, ":"); ok && !strings.Contains(name, " ") {
			fields = append(fields, repro.Field{Name: name, Value: strings.TrimSpace(value)})
		}
	}
	return fields
}

func kilobytes(value string) repro.Size {
	number, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(value), "kB")), 10, 64)
	return repro.Size(number << 10)
}
