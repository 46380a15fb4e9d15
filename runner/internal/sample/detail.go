package sample

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/proctree"
)

// These bounds keep a detailed snapshot small enough for one event.
const (
	maxMappings  = 100 // of one process; the smaller ones are summed into one row
	maxThreads   = 256 // of one process; the rest are left out
	maxLibraries = 256 // of one step; the rest are left out
	maxNameBytes = 120 // of a mapping's name, whose end is kept because it has the file's name
)

var (
	// shownStatus lists the fields that evidence may hold. None names a user, or a process or CPU of the host.
	shownStatus = strings.Fields(`State VmPeak VmSize VmLck VmPin VmHWM VmRSS RssAnon RssFile RssShmem VmData VmStk
		VmExe VmLib VmPTE VmSwap HugetlbPages Threads voluntary_ctxt_switches nonvoluntary_ctxt_switches`)
	libraryName = regexp.MustCompile(`^lib.*\.so(\.[\d.]+)?$`)
	columnGap   = regexp.MustCompile(`\s{2,}`)
)

func readDetail(of status, redact func(string) string) (detail *repro.ProcessDetail, libraries []string) {
	detail = &repro.ProcessDetail{Rollup: readFields(of.liveThread, "smaps_rollup"), Limits: readLimits(of.liveThread)}
	for _, field := range of.fields {
		if slices.Contains(shownStatus, field.Name) {
			detail.Status = append(detail.Status, field)
		}
	}
	mappings := groupMappings(read(of.liveThread, "smaps"))
	for i := range mappings {
		name := redact(mappings[i].Name)
		mappings[i].Name = strings.ToValidUTF8(name[max(0, len(name)-maxNameBytes):], "")
		if file := path.Base(mappings[i].Name); libraryName.MatchString(file) {
			libraries = append(libraries, file)
		}
	}
	if len(mappings) > maxMappings {
		rest := repro.Mapping{Name: "[all the rest]"}
		for _, m := range mappings[maxMappings:] {
			rest.Count += m.Count
			rest.Size += m.Size
			rest.Reserved += m.Reserved
			rest.Resident += m.Resident
		}
		mappings = append(mappings[:maxMappings:maxMappings], rest)
	}
	detail.Mappings = mappings
	return detail, libraries
}

// groupMappings sums smaps by what is mapped, largest first.
func groupMappings(smaps string) []repro.Mapping {
	groups := map[string]*repro.Mapping{}
	for m := range parseMappings(smaps) {
		name := cmp.Or(m.name, anonymousKind(m.rights))
		if groups[name] == nil {
			groups[name] = &repro.Mapping{Name: name}
		}
		group := groups[name]
		group.Count++
		group.Size += m.size
		group.Resident += m.resident
		if strings.HasPrefix(m.rights, "---") {
			group.Reserved += m.size
		}
	}
	var mappings []repro.Mapping
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		mappings = append(mappings, *groups[name])
	}
	slices.SortStableFunc(mappings, func(a, b repro.Mapping) int { return cmp.Compare(b.Size, a.Size) })
	return mappings
}

func anonymousKind(rights string) string {
	switch {
	case strings.HasPrefix(rights, "---"):
		return "[anonymous, reserved]"
	case strings.Contains(rights, "x"):
		return "[anonymous, executable]"
	default:
		return "[anonymous]"
	}
}

// readLimits gives the soft limits, which are the ones that the kernel enforces.
func readLimits(id int) []repro.Field {
	var limits []repro.Field
	for line := range strings.Lines(read(id, "limits")) {
		if !strings.HasPrefix(line, "Max") {
			continue
		}
		columns := append(columnGap.Split(strings.TrimSpace(line), -1), "", "", "")
		name, soft, unit := columns[0], columns[1], columns[3]
		if soft != "unlimited" {
			soft = strings.TrimSpace(soft + " " + unit)
		}
		limits = append(limits, repro.Field{Name: name, Value: soft})
	}
	return limits
}

func readThreads(id int, sandboxed bool, redact func(string) string) []repro.Thread {
	var threads []repro.Thread
	ids := proctree.Threads(id)
	for _, task := range ids[:min(len(ids), maxThreads)] {
		found := readStatus(task, sandboxed)
		state := slices.IndexFunc(found.fields, func(f repro.Field) bool { return f.Name == "State" })
		if state < 0 {
			continue
		}
		threads = append(threads, repro.Thread{
			ID: found.ownID, Name: redact(found.name), State: found.fields[state].Value,
			WaitChannel: strings.TrimPrefix(read(task, "wchan"), "0"),
		})
	}
	return threads
}
