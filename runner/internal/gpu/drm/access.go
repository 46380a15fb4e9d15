package drm

import (
	"path"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// Access shows each card's own folder in /sys, and the links by which libdrm and the makers' runtimes reach it.
// It covers cards that have no seat too, such as a small board's. NVIDIA's own driver needs none of this.
func Access(root survey.Root) gpu.Access {
	access := gpu.Access{Links: map[string]string{}}
	for _, card := range Cards(root) {
		if card.Driver == "nvidia" {
			continue
		}
		access.DeviceNodes = append(access.DeviceNodes, card.Node)
		access.Folders = append(access.Folders, card.Folder)
		if address := card.Address(); address != "" {
			access.Links["/sys/bus/pci/devices/"+address] = "../../.." + card.Folder[len("/sys"):]
		}
		for _, number := range root.Glob(card.Folder + "/drm/*/dev") {
			node := path.Dir(number)
			// Intel's runtime takes the card's address from the text of the link, so it is spelled as Linux does.
			target := "../.." + node[len("/sys"):]
			access.Links["/sys/dev/char/"+root.Text(number)] = target
			access.Links["/sys/class/drm/"+path.Base(node)] = target
		}
	}
	return access
}
