package devicecode

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"gpurepro/internal/listing"
	"gpurepro/repro"
	"gpurepro/runner/internal/dirstream"
)

const (
	// maxDumpBytes is how much of the tools' output is read, of each build.
	maxDumpBytes = 24 << 20
	// maxDumpFiles bounds the folder, which the repro's own build could write to.
	maxDumpFiles = 2000
	// libraryBytes is the room for code with no line of the repro, such as cudadevrt's, beside code that has some.
	libraryBytes = 64 << 10
)

// These are the remarks on a kernel.
const (
	compiledAtLoad = "The build has no SASS that this run used, so the driver compiled the PTX as the program ran. " +
		"Build with -arch=native to see SASS."
	notRebuilt = "It has no lines, because a second build with -lineinfo could not be made."
	differs    = " is not tied to lines, because a build with -lineinfo gave other instructions."
)

// Read makes a listing of the folder of dumps. redact is applied to all of their text.
func (r Request) Read(folder *bufio.Reader, locate Locator, redact func(string) string) (listing.Listing, error) {
	dumps, err := readDumps(folder)
	judged, rebuilt := r.readBuild(dumps, "judged/", locate), r.readBuild(dumps, "rebuilt/", locate)
	spills := readSpills(dumps["ptxas"])
	twins := map[[3]string][]compiled{}
	for _, f := range rebuilt.functions {
		twins[f.identity()] = append(twins[f.identity()], f)
	}
	var own, others []listing.Kernel
	for _, f := range judged.functions {
		k := r.tie(f, twins[f.identity()], spills)
		publish(&k, redact)
		if firstPlace(k).File != "" || slices.ContainsFunc(twins[f.identity()], compiled.hasPlaces) {
			own = append(own, k)
		} else {
			others = append(others, k)
		}
	}
	slices.SortStableFunc(own, func(a, b listing.Kernel) int {
		first, second := firstPlace(a), firstPlace(b)
		return cmp.Or(cmp.Compare(first.File, second.File), first.Line-second.Line)
	})
	return withinLimits(own, others, judged.unread), err
}

// firstPlace is the zero value for a kernel with no line of the repro.
func firstPlace(k listing.Kernel) listing.Place {
	for _, lines := range [][]listing.Line{k.SASS, k.PTX} {
		if i := slices.IndexFunc(lines, func(l listing.Line) bool { return l.File != "" }); i >= 0 {
			return lines[i].Place
		}
	}
	return listing.Place{}
}

func readDumps(folder *bufio.Reader) (map[string]string, error) {
	dumps, sizes := map[string]string{}, map[bool]int64{}
	err := dirstream.Read(folder, func(entry dirstream.Entry, content io.Reader) error {
		isJudged := strings.HasPrefix(entry.Name, "judged/")
		if !entry.Mode.IsRegular() || sizes[isJudged]+entry.Size > maxDumpBytes || len(dumps) == maxDumpFiles {
			return nil
		}
		text, err := io.ReadAll(content)
		dumps[entry.Name], sizes[isJudged] = string(text), sizes[isJudged]+entry.Size
		return err
	})
	return dumps, err
}

func (c compiled) identity() [3]string { return [3]string{c.Program, c.Name, c.Arch} }

func (c compiled) hasPlaces() bool { return listing.HasPlaces(c.code().lines) }

func linesOf(f *function) []listing.Line {
	if f == nil {
		return nil
	}
	return slices.Clone(f.lines)
}

// tie gives a judged function the lines and spills of a twin from the second build that has the same instructions.
func (r Request) tie(f compiled, twins []compiled, spills spillTable) listing.Kernel {
	k := listing.Kernel{Kernel: f.Kernel, SASS: linesOf(f.sass), PTX: linesOf(f.ptx)}
	sameSASS, samePTX := false, false
	for _, twin := range twins {
		if !sameSASS && borrowPlaces(k.SASS, linesOf(twin.sass)) {
			sameSASS = true
			k.Spills = spills.of(twin.code(), twin.Registers)
		}
		samePTX = samePTX || borrowPlaces(k.PTX, linesOf(twin.ptx))
	}
	for _, line := range k.SASS {
		if line.Address != "" {
			k.Instructions++
		}
	}
	switch {
	case f.sass == nil && r.Capability != "":
		k.Spills, k.Remark = nil, compiledAtLoad
	case len(twins) == 0 && firstPlace(k).File == "":
		k.Remark = notRebuilt
	case !sameSASS && !listing.HasPlaces(k.SASS):
		k.Remark = "Its SASS" + differs
	case !samePTX && !listing.HasPlaces(k.PTX):
		k.Remark = "Its PTX" + differs
	}
	return k
}

func borrowPlaces(lines, from []listing.Line) (same bool) {
	same = listing.Same(lines, from)
	for i := 0; same && i < len(lines); i++ {
		lines[i].Place = from[i].Place
	}
	return same
}

func publish(k *listing.Kernel, redact func(string) string) {
	for _, text := range []*string{&k.Name, &k.Program, &k.Arch} {
		*text = redact(*text)
		*text = strings.ToValidUTF8((*text)[:min(len(*text), repro.MaxKernelTextBytes)], "")
	}
	for _, lines := range [][]listing.Line{k.SASS, k.PTX} {
		for i := range lines {
			lines[i].Text = redact(lines[i].Text)
		}
	}
}

func withinLimits(own, others []listing.Kernel, unread int) listing.Listing {
	const otherFields = 100
	l, room := listing.Listing{Omitted: unread}, int(listing.MaxBytes)-otherFields
	for i, k := range slices.Concat(own, others) {
		if i == len(own) && len(l.Kernels) > 0 {
			room = min(room, libraryBytes)
		}
		text, _ := json.Marshal(k) // Strings and numbers cannot fail.
		if len(text) < room && len(l.Kernels) < listing.MaxKernels {
			l.Kernels, room = append(l.Kernels, k), room-len(text)-1
		} else {
			l.Omitted++
		}
	}
	return l
}
