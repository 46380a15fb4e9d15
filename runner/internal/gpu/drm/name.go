package drm

import (
	"cmp"
	"strings"

	"gpurepro/runner/internal/survey"
)

// ID gives the card's vendor and device numbers, such as 1002 and 744c.
func (c Card) ID() (vendor, device string) {
	return strings.TrimPrefix(c.Text("vendor"), "0x"), strings.TrimPrefix(c.Text("device"), "0x")
}

// DisplayControllers describes every PCI device that is a GPU of some kind, whether a driver serves it or not.
func DisplayControllers(root survey.Root) (lines []string) {
	for _, folder := range root.Glob("/sys/bus/pci/devices/*") {
		card := Card{Root: root, Folder: folder}
		const display, accelerator = "0x03", "0x12"
		if class := card.Text("class"); strings.HasPrefix(class, display) || strings.HasPrefix(class, accelerator) {
			vendor, device := card.ID()
			driver := survey.Find(card.Text("uevent"), `(?m)^DRIVER=(.+)`)
			lines = append(lines, vendor+":"+device+", driver "+cmp.Or(driver, "none"))
		}
	}
	return lines
}

// name looks the card up in the system's list of PCI devices.
func (c Card) name(maker string) string {
	vendor, device := c.ID()
	list := cmp.Or(c.Root.Text("/usr/share/misc/pci.ids"), c.Root.Text("/usr/share/hwdata/pci.ids"))
	_, list, _ = strings.Cut(list, "\n"+vendor+"  ")
	_, list, _ = strings.Cut(list, "\n")
	for line := range strings.Lines(list) {
		if !strings.HasPrefix(line, "\t") && !strings.HasPrefix(line, "#") { // The next vendor begins.
			break
		}
		if name, found := strings.CutPrefix(line, "\t"+device+"  "); found {
			// The chip's code name comes first, as in "DG2 [Arc A770]".
			return maker + " " + cmp.Or(survey.Find(name, `\[(.+)\]`), strings.TrimSpace(name))
		}
	}
	return maker + " GPU " + device
}
