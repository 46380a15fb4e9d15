package cuda

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// migLine is a line of nvidia-smi -L, such as "  MIG 1g.5gb  Device  0: (UUID: MIG-…)".
var migLine = regexp.MustCompile(`^\s+MIG (\S*?(\d+)gb\S*)\s+Device\s+\d+: \(UUID: (MIG-[^)]+)\)`)

// migInstances lists the partitions of the cards, given the output of nvidia-smi -L. They are numbered after the cards.
func migInstances(listing string, cards []gpu.Device) (instances []gpu.Device) {
	next := 0
	for _, card := range cards {
		next = max(next, card.Index+1)
	}
	parent := -1
	for line := range strings.Lines(listing) {
		if strings.HasPrefix(line, "GPU ") {
			parent = slices.IndexFunc(cards, hasUUID(survey.Find(line, `\(UUID: ([^)]+)\)`)))
		}
		if found := migLine.FindStringSubmatch(line); found != nil && parent >= 0 {
			instance := cards[parent]
			gigabytes, _ := strconv.Atoi(found[2])
			instance.Index, instance.PartOf = next+len(instances), instance.UUID
			instance.UUID, instance.Selector = found[3], found[3]
			instance.Name, instance.Memory = instance.Name+" MIG "+found[1], repro.Size(gigabytes)*1e9
			instances = append(instances, instance)
		}
	}
	return instances
}

// inPlaceOfCards puts its partitions in the place of each card that has any, since CUDA cannot use such a card whole.
func inPlaceOfCards(devices, instances []gpu.Device) (usable []gpu.Device) {
	for _, device := range devices {
		ofAnother := func(part gpu.Device) bool { return part.PartOf != device.UUID }
		parts := slices.DeleteFunc(slices.Clone(instances), ofAnother)
		if len(parts) == 0 {
			parts = []gpu.Device{device}
		}
		for _, part := range parts {
			if !slices.ContainsFunc(usable, hasUUID(part.UUID)) {
				usable = append(usable, part)
			}
		}
	}
	return usable
}

// testEach tests the GPUs one by one. Where a card has partitions, CUDA shows a process one of them and nothing else.
func (v Vendor) testEach(ctx context.Context, devices []gpu.Device) []gpu.Device {
	for i, device := range devices {
		if err := v.SelfTest(ctx, device); err != nil {
			devices[i].Problem = err.Error()
		}
	}
	return devices
}
