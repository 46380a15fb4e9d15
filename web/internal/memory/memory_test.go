package memory

import (
	"slices"
	"testing"
	"time"

	"gpurepro/repro"
)

func only(snapshots ...repro.Snapshot) *Process {
	processes, _ := Processes(&repro.Step{Snapshots: snapshots}, 1)
	return processes[0]
}

func TestAProcessHasItsPeaksAndItsLatestName(t *testing.T) {
	step := &repro.Step{Began: time.Second, Snapshots: []repro.Snapshot{
		{Time: 3 * time.Second, Process: 7, Name: "main", VmSize: 10, VmPeak: 90, VmRSS: 5, Threads: 1},
		{Time: 2 * time.Second, Process: 7, Name: "sh", VmSize: 20, VmHWM: 8, Threads: 4},
		{Time: 2 * time.Second, Process: 8, Name: "tiny", VmRSS: 1},
	}}
	processes, others := Processes(step, 1)
	p := processes[0]
	if others != 1 || p.Name != "main" || p.AddressSpace != 90 || p.Resident != 8 ||
		p.Threads != 4 || p.LastSampled() != 2*time.Second {
		t.Errorf("got %+v and %d others", p, others)
	}
}

func TestABreakdownIsOfTheLargestSnapshot(t *testing.T) {
	detail := func(mappings ...repro.Mapping) *repro.ProcessDetail { return &repro.ProcessDetail{Mappings: mappings} }
	b := only(
		repro.Snapshot{Time: 1, VmSize: 10, Detail: detail(repro.Mapping{Name: "heap", Size: 10})},
		repro.Snapshot{Time: 2, VmSize: 1033, Detail: detail(
			repro.Mapping{Name: "a", Size: 1}, repro.Mapping{Name: "heap", Size: 30, Resident: 20},
			repro.Mapping{Name: "device", Size: 1000, Reserved: 990}, repro.Mapping{Name: "b", Size: 2})},
		repro.Snapshot{Time: 3, VmSize: 5, Detail: detail(repro.Mapping{Name: "heap", Size: 5})},
	).Breakdown(2)
	want := []Part{
		{repro.Mapping{Name: "device", Size: 1000, Reserved: 990}, 1000},
		{repro.Mapping{Name: "heap", Size: 30, Resident: 20}, 20},
		{repro.Mapping{Name: "2 smaller groups", Size: 3}, 3},
	}
	if !slices.Equal(b.Parts, want) || b.Time != 2 || b.Total.Size != 1033 || b.Total.Reserved != 990 {
		t.Errorf("got %+v", b)
	}
}

func TestSnapshotsCompareByLine(t *testing.T) {
	status := func(fields ...repro.Field) repro.Snapshot {
		return repro.Snapshot{Detail: &repro.ProcessDetail{Status: fields}}
	}
	threads, swap := repro.Field{Name: "Threads", Value: "1"}, repro.Field{Name: "VmSwap", Value: "4 kB"}
	rows := Compare([]repro.Snapshot{status(threads), status(swap, threads)},
		func(d *repro.ProcessDetail) []repro.Field { return d.Status })
	if len(rows) != 2 || rows[0].Changed() || !rows[1].Changed() ||
		!slices.Equal(rows[1].Values, []string{"", "4 kB"}) {
		t.Errorf("got %+v", rows)
	}
}

func TestAChartKeepsABriefSpike(t *testing.T) {
	chart := only(
		repro.Snapshot{Time: 0, VmRSS: 10},
		repro.Snapshot{Time: 500 * time.Millisecond, VmRSS: 100},
		repro.Snapshot{Time: 501 * time.Millisecond, VmRSS: 10},
	).Chart(time.Second)
	if len(chart) != 1 || chart[0].Highest != "100 B" || chart[0].Line != "M0 90H496V0H496V90H500" ||
		chart[0].Samples != "0=10 B;500=" {
		t.Errorf("got %+v", chart)
	}
}

func TestTheFirstProcessAndAHungOneAreNeverCrowdedOut(t *testing.T) {
	processes, others := Processes(&repro.Step{Snapshots: []repro.Snapshot{
		{Time: 1, Process: 1, VmRSS: 1}, {Time: 2, Process: 2, VmRSS: 50}, {Time: 3, Process: 3, VmRSS: 90},
		{Time: 4, Process: 4, VmRSS: 1, Detail: &repro.ProcessDetail{Threads: []repro.Thread{{ID: 4}}}},
	}}, 3)
	ids := []int{processes[0].ID, processes[1].ID, processes[2].ID}
	if !slices.Equal(ids, []int{1, 3, 4}) || others != 1 {
		t.Errorf("got %v and %d others", ids, others)
	}
}
