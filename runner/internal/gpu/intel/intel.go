// Package intel finds and watches Intel's GPUs through the i915 and xe drivers.
package intel

import (
	"context"
	"errors"
	"time"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/drm"
	"gpurepro/runner/internal/survey"
)

// loadTime is how long a GPU is watched to learn its load.
const loadTime = 50 * time.Millisecond

// Vendor is Intel's row in the runner's table.
type Vendor struct{ Root survey.Root }

func (Vendor) Maker() string { return gpu.Intel }

func (v Vendor) Devices(context.Context) (devices []gpu.Device) {
	for i, card := range drm.UsableCards(v.Root, "i915", "xe") {
		device := card.Device(gpu.Intel)
		device.Index, device.Memory = i, memory(card)
		devices = append(devices, device)
	}
	return devices
}

func (v Vendor) SelfTest(_ context.Context, device gpu.Device) error {
	return drm.Check(v.Root, device)
}

func (Vendor) Uses(context.Context) ([]gpu.Use, error) { return nil, errors.ErrUnsupported }

// Activity goes by the time that a GPU spends resting, which is the one figure that any user may read.
func (v Vendor) Activity(_ context.Context, devices []gpu.Device) map[int]gpu.Activity {
	all := map[int]gpu.Activity{}
	for _, device := range devices {
		card, err := drm.Find(v.Root, device)
		if err != nil {
			continue
		}
		if card.IsAsleep() {
			all[device.Index] = gpu.Activity{}
		} else if before := restTime(card); before > 0 { // It stays 0 where resting is switched off.
			began := time.Now()
			time.Sleep(loadTime)
			watched := time.Since(began)
			all[device.Index] = gpu.Activity{Load: max(0, 100-int(100*(restTime(card)-before)/watched))}
		}
	}
	return all
}

func restTime(card drm.Card) time.Duration {
	const ofI915, ofXe = "/drm/card*/power/rc6_residency_ms", "/tile0/gt0/gtidle/idle_residency_ms"
	for _, file := range card.Root.Glob(card.Folder+ofI915, card.Folder+ofXe) {
		milliseconds, _ := card.Root.Number(file)
		return time.Duration(milliseconds) * time.Millisecond
	}
	return 0
}

func (Vendor) Serials(context.Context) []string { return nil }

// Access adds nothing to what package drm shows.
func (Vendor) Access() gpu.Access { return gpu.Access{} }

// Selection is empty, since OpenCL and Vulkan each choose their device in a way of their own.
func (Vendor) Selection([]gpu.Device) map[string]string { return nil }
