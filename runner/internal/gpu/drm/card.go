// Package drm finds GPUs through Linux's own graphics drivers, which describe them in /sys.
package drm

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// A Card is a device with a render node, through which programs compute without touching a display.
type Card struct {
	Root   survey.Root
	Node   string // such as /dev/dri/renderD128
	Folder string // the device's own, under /sys/devices
	Driver string // the kernel's, such as amdgpu
}

// Cards lists those of the named drivers, or all if none is named. They are in the order of their addresses,
// since the numbers of their nodes can change from one boot to the next.
func Cards(root survey.Root, drivers ...string) (cards []Card) {
	for _, entry := range root.Glob("/sys/class/drm/renderD*") {
		card := Card{Root: root, Node: "/dev/dri/" + path.Base(entry), Folder: root.Target(entry + "/device")}
		driver, _ := os.Readlink(root.Path(card.Folder + "/driver"))
		card.Driver = path.Base(driver)
		if card.Folder != "" && (len(drivers) == 0 || slices.Contains(drivers, card.Driver)) {
			cards = append(cards, card)
		}
	}
	slices.SortStableFunc(cards, func(a, b Card) int { return strings.Compare(a.Address(), b.Address()) })
	return cards
}

// UsableCards leaves out those that this process may not open, as in a container that was given another.
func UsableCards(root survey.Root, drivers ...string) []Card {
	return slices.DeleteFunc(Cards(root, drivers...), func(card Card) bool { return card.Check() != nil })
}

// Address is the card's place on the PCI bus, if it has one.
func (c Card) Address() string { return survey.Find(c.Text("uevent"), `(?m)^PCI_SLOT_NAME=(.+)`) }

// Text reads one of the files in the card's folder.
func (c Card) Text(name string) string { return c.Root.Text(c.Folder + "/" + name) }

// IsAsleep reports whether the card is powered down. Asking it anything else may wake it.
func (c Card) IsAsleep() bool { return c.Text("power/runtime_status") == "suspended" }

// Open opens the card's node, as every driver does first.
func (c Card) Open() (*os.File, error) { return os.OpenFile(c.Root.Path(c.Node), os.O_RDWR, 0) }

// Check says why the card cannot be opened.
func (c Card) Check() error {
	node, err := c.Open()
	if err != nil {
		return err
	}
	return node.Close()
}

// Device fills in what is told in the same way for every maker.
func (c Card) Device(maker string) gpu.Device {
	version := c.Root.Text("/sys/module/" + c.Driver + "/version")
	if version == "" { // A driver that comes with Linux has no version of its own.
		version = c.Root.Text("/proc/sys/kernel/osrelease")
	}
	return gpu.Device{
		Maker: maker, PCIAddress: c.Address(), Name: c.name(maker), Driver: survey.Find(version, `^(\d+(?:\.\d+)*)`),
	}
}

// Find looks a device's card up anew, since a driver that fails lets go of it.
func Find(root survey.Root, device gpu.Device) (Card, error) {
	for _, card := range Cards(root) {
		if card.Address() == device.PCIAddress {
			return card, nil
		}
	}
	return Card{}, fmt.Errorf("%s's driver no longer lists the GPU", device.Maker)
}

// Check says whether a device is still there, and still opens.
func Check(root survey.Root, device gpu.Device) error {
	card, err := Find(root, device)
	if err != nil {
		return err
	}
	return card.Check()
}
