// Package machinetest lays out the /sys and /dev of machines that tests do not have, as their drivers would.
// Plain files stand for device nodes.
package machinetest

import (
	"fmt"
	"os"
	"path"
	"testing"

	"gpurepro/runner/internal/survey"
)

// A Tree is a folder that stands for a machine's root.
type Tree struct {
	survey.Root
	t *testing.T
}

// New makes the tree of a machine with no GPU.
func New(t *testing.T) Tree {
	tree := Tree{Root: survey.Root(t.TempDir()), t: t}
	tree.Write("/proc/sys/kernel/osrelease", "6.8.0-45-generic")
	return tree
}

// Write takes the name and then the content of each file. All can be run.
func (tree Tree) Write(namesAndContents ...string) {
	for i := 0; i < len(namesAndContents); i += 2 {
		name := tree.Path(namesAndContents[i])
		tree.check(os.MkdirAll(path.Dir(name), 0o755))
		tree.check(os.WriteFile(name, []byte(namesAndContents[i+1]+"\n"), 0o755))
	}
}

// Remove takes a file or a folder away.
func (tree Tree) Remove(name string) { tree.check(os.RemoveAll(tree.Path(name))) }

func (tree Tree) link(name, target string) {
	tree.check(os.MkdirAll(path.Dir(tree.Path(name)), 0o755))
	tree.check(os.Symlink(target, tree.Path(name)))
}

func (tree Tree) check(err error) {
	if err != nil {
		tree.t.Fatal(err)
	}
}

// A Card is a PCI device with a graphics driver.
type Card struct {
	Driver, Address          string
	Vendor, Device, Revision string // in hexadecimal
	Number                   int    // card1 has the render node renderD129
}

// AddCard returns the card's folder.
func (tree Tree) AddCard(c Card) string {
	below := "/devices/pci0000:00/0000:00:01.1/" + c.Address
	folder := "/sys" + below
	tree.Write(folder+"/vendor", "0x"+c.Vendor, folder+"/device", "0x"+c.Device, folder+"/revision", "0x"+c.Revision,
		folder+"/uevent", "DRIVER="+c.Driver+"\nPCI_CLASS=30000\nPCI_SLOT_NAME="+c.Address,
		folder+"/power/runtime_status", "active")
	tree.link(folder+"/driver", "../../../../bus/pci/drivers/"+c.Driver)
	tree.link(folder+"/subsystem", "../../../../bus/pci")
	for kind, minor := range map[string]int{"card": c.Number, "renderD": 128 + c.Number} {
		node := fmt.Sprint(kind, minor)
		tree.Write(folder+"/drm/"+node+"/dev", fmt.Sprint("226:", minor), "/dev/dri/"+node, "")
		tree.link(folder+"/drm/"+node+"/device", "../../../"+c.Address)
		tree.link("/sys/class/drm/"+node, "../.."+below+"/drm/"+node)
	}
	return folder
}

// AddRadeon adds a Radeon RX 6800 XT that ROCm knows as its node Number+1, with the id 5000+Number.
func (tree Tree) AddRadeon(address string, number int, uniqueID uint64) string {
	folder := tree.AddCard(Card{
		Driver: "amdgpu", Address: address, Vendor: "1002", Device: "73bf", Revision: "c1", Number: number,
	})
	const nodes = "/sys/devices/virtual/kfd/kfd/topology/nodes/"
	const properties = "cpu_cores_count 0\nsimd_count 144\ngfx_target_version 100300\ndrm_render_minor %d\nunique_id %d"
	tree.Write(folder+"/mem_info_vram_total", "17163091968", folder+"/gpu_busy_percent", "1",
		folder+"/unique_id", fmt.Sprintf("%016x", uniqueID), "/dev/kfd", "",
		"/usr/share/libdrm/amdgpu.ids", "1.0.0\n73BF,\tC0,\tAMD Radeon RX 6900 XT\n73BF,\tC1,\tAMD Radeon RX 6800 XT",
		nodes+"0/gpu_id", "0", nodes+"0/properties", "cpu_cores_count 16\nsimd_count 0\ndrm_render_minor 0",
		fmt.Sprint(nodes, number+1, "/gpu_id"), fmt.Sprint(5000+number),
		fmt.Sprint(nodes, number+1, "/properties"), fmt.Sprintf(properties, 128+number, uniqueID))
	return folder
}

// AddArc adds an Arc A770 with one of Intel's drivers.
func (tree Tree) AddArc(driver, address string, number int) string {
	tree.Write("/usr/share/misc/pci.ids", "# List of PCI ID's\n1425  Chelsio Communications Inc\n"+
		"\t56a0  T540-50A0 Unified Wire Storage Controller\n8086  Intel Corporation\n\t56a0  DG2 [Arc A770]\n"+
		"8088  Beijing Wangxun Technology Co., Ltd.\n\te20b  Not a GPU")
	return tree.AddCard(Card{
		Driver: driver, Address: address, Vendor: "8086", Device: "56a0", Revision: "08", Number: number,
	})
}
