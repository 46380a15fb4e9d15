package memory

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gpurepro/repro"
)

const (
	maxFields = 40      // the most lines that a page shows of one /proc file
	maxSize   = 1 << 47 // a whole address space; larger sizes are clamped, so that sums cannot overflow
)

// A Breakdown says what a process's address space was made of when it was largest.
type Breakdown struct {
	Time  time.Duration
	Parts []Part // the largest first
	Total Part
	// Since is the time of the earlier snapshot that growth is counted from, if Compared.
	Since    time.Duration
	Compared bool
}

// A Part is a group of mappings, and how much it has grown.
type Part struct {
	repro.Mapping
	Growth repro.Size
}

func (p *Part) add(other Part) {
	p.Count += other.Count
	p.Size += other.Size
	p.Reserved += other.Reserved
	p.Resident += other.Resident
	p.Growth += other.Growth
}

// Details returns the fuller snapshots that are worth comparing: the first, the largest and the last.
func (p *Process) Details() []repro.Snapshot {
	all := slices.DeleteFunc(slices.Clone(p.Snapshots), func(s repro.Snapshot) bool { return s.Detail == nil })
	if len(all) == 0 {
		return nil
	}
	chosen := []repro.Snapshot{all[0], largest(all), all[len(all)-1]}
	return slices.CompactFunc(chosen, func(a, b repro.Snapshot) bool { return a.Detail == b.Detail })
}

func largest(snapshots []repro.Snapshot) repro.Snapshot {
	return slices.MaxFunc(snapshots, func(a, b repro.Snapshot) int {
		return cmp.Or(cmp.Compare(a.VmSize, b.VmSize), cmp.Compare(a.Time, b.Time))
	})
}

// Breakdown lists the limit largest groups of mappings, and sums the rest. It is nil when no snapshot has any.
func (p *Process) Breakdown(limit int) *Breakdown {
	details := p.Details()
	if len(details) == 0 || len(largest(details).Detail.Mappings) == 0 {
		return nil
	}
	first, peak := details[0], largest(details)
	b := &Breakdown{Time: peak.Time, Since: first.Time, Compared: first.Detail != peak.Detail}
	before := map[string]repro.Size{}
	for _, m := range first.Detail.Mappings {
		before[m.Name] = clamp(m.Size, maxSize)
	}
	for _, m := range peak.Detail.Mappings {
		m.Size = clamp(m.Size, maxSize)
		m.Reserved = clamp(m.Reserved, m.Size)
		m.Resident = clamp(m.Resident, m.Size)
		part := Part{Mapping: m, Growth: m.Size - before[m.Name]}
		b.Parts = append(b.Parts, part)
		b.Total.add(part)
	}
	slices.SortStableFunc(b.Parts, func(a, b Part) int { return cmp.Compare(b.Size, a.Size) })
	if len(b.Parts) > limit+1 {
		var rest Part
		for _, part := range b.Parts[limit:] {
			rest.add(part)
		}
		rest.Name = fmt.Sprintf("%d smaller groups", len(b.Parts)-limit)
		b.Parts = append(b.Parts[:limit], rest)
	}
	return b
}

// Widest is the size of the largest part, the rest included.
func (b *Breakdown) Widest() repro.Size { return max(b.Parts[0].Size, b.Parts[len(b.Parts)-1].Size) }

func clamp(size, limit repro.Size) repro.Size { return min(max(size, 0), limit) }

// A Comparison is one line of a /proc file, across snapshots.
type Comparison struct {
	Name   string
	Values []string
}

// Changed reports whether the line's value differs between the snapshots.
func (c Comparison) Changed() bool { return len(slices.Compact(slices.Clone(c.Values))) > 1 }

// Compare sets one /proc file of some detailed snapshots side by side.
func Compare(snapshots []repro.Snapshot, file func(*repro.ProcessDetail) []repro.Field) []Comparison {
	var rows []Comparison
	for column, s := range snapshots {
		fields := file(s.Detail)
		for _, field := range fields[:min(len(fields), maxFields)] {
			i := slices.IndexFunc(rows, func(c Comparison) bool { return c.Name == field.Name })
			if i < 0 {
				i = len(rows)
				rows = append(rows, Comparison{Name: field.Name, Values: make([]string, len(snapshots))})
			}
			rows[i].Values[column] = field.Value
		}
	}
	return rows
}

// HungThreads says where each thread stood when the process was found to hang.
func (p *Process) HungThreads() []repro.Thread {
	for _, s := range slices.Backward(p.Snapshots) {
		if s.Detail != nil && len(s.Detail.Threads) > 0 {
			return s.Detail.Threads
		}
	}
	return nil
}
