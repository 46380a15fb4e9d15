package drm

import (
	"slices"
	"strings"
	"testing"

	"gpurepro/runner/internal/machinetest"
	"gpurepro/runner/internal/sandbox"
)

func TestTheSandboxShowsACardWhereLibdrmLooks(t *testing.T) {
	tree := machinetest.New(t)
	radeon := tree.AddRadeon("0000:0a:00.0", 0, 0)
	tree.AddCard(machinetest.Card{Driver: "nvidia", Address: "0000:01:00.0", Number: 1})
	access := Access(tree.Root)
	if !slices.Equal(access.Folders, []string{radeon}) || !slices.Equal(access.DeviceNodes, []string{"/dev/dri/renderD128"}) {
		t.Fatalf("got %+v", access)
	}
	box, err := sandbox.New(t.Context(), sandbox.Config{Links: access.Links, Processes: 100, Scratch: 1 << 20})
	if err != nil {
		t.Skip(err)
	}
	process, err := box.Start(t.Context(), sandbox.Command{
		Dir: "/", Mounts: []sandbox.Mount{{From: tree.Path(radeon), To: radeon}},
		Script: `cd -P /sys/dev/char/226:128/device && echo drm/* && basename "$(readlink subsystem)" && grep SLOT uevent
			cat /sys/class/drm/card0/device/vendor /sys/bus/pci/devices/*/device; readlink /sys/dev/char/226:128`,
	})
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	process.Wait(&stdout, &stderr, nil)
	const want = "drm/card0 drm/renderD128\npci\nPCI_SLOT_NAME=0000:0a:00.0\n0x1002\n0x73bf\n" +
		"../../devices/pci0000:00/0000:00:01.1/0000:0a:00.0/drm/renderD128\n"
	if stdout.String() != want {
		t.Errorf("got:\n%s%s", &stdout, &stderr)
	}
}
